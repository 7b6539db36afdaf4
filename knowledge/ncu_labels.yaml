# The metric behind each label of ncu's details page, by the titles that its section has had.
# Where a label has several ids, the first whose unit in ncu_units.yaml fits is taken. Labels whose
# metric differs between versions of ncu or between GPUs are left out.
- titles: [Compute Workload Analysis]
  labels:
    Executed Ipc Active: sm__inst_executed.avg.per_cycle_active
    Executed Ipc Elapsed: sm__inst_executed.avg.per_cycle_elapsed
    Issued Ipc Active: sm__inst_issued.avg.per_cycle_active
- titles: [GPU Speed Of Light, GPU Speed Of Light Throughput]
  labels:
    Compute (SM) Throughput: sm__throughput.avg.pct_of_peak_sustained_elapsed
    DRAM Frequency: dram__cycles_elapsed.avg.per_second
    DRAM Throughput: gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed
    Duration: gpu__time_duration.sum
    Elapsed Cycles: gpc__cycles_elapsed.max
    L1/TEX Cache Throughput: l1tex__throughput.avg.pct_of_peak_sustained_active
    L2 Cache Throughput: lts__throughput.avg.pct_of_peak_sustained_elapsed
    Memory Throughput: gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed
    SM Active Cycles: sm__cycles_active.avg
    SM Frequency: gpc__cycles_elapsed.avg.per_second
    SOL DRAM: gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed
    SOL L1/TEX Cache: l1tex__throughput.avg.pct_of_peak_sustained_active
    SOL L2 Cache: lts__throughput.avg.pct_of_peak_sustained_elapsed
    SOL Memory: gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed
    SOL SM: sm__throughput.avg.pct_of_peak_sustained_elapsed
    Waves Per SM: launch__waves_per_multiprocessor
- titles: [GPU Speed Of Light Roofline Chart]
  labels:
    DRAM Bandwidth: dram__bytes.sum.per_second
    DRAM Frequency: dram__cycles_elapsed.avg.per_second
    Predicated-On DADD Thread Instructions Executed Per Cycle: smsp__sass_thread_inst_executed_op_dadd_pred_on.sum.per_cycle_elapsed
    Predicated-On DFMA Operations Per Cycle: derived__smsp__sass_thread_inst_executed_op_dfma_pred_on_x2
    Predicated-On DFMA Thread Instructions Executed Per Cycle: smsp__sass_thread_inst_executed_op_dfma_pred_on.sum.per_cycle_elapsed
    Predicated-On DMUL Thread Instructions Executed Per Cycle: smsp__sass_thread_inst_executed_op_dmul_pred_on.sum.per_cycle_elapsed
    Predicated-On FADD Thread Instructions Executed Per Cycle: smsp__sass_thread_inst_executed_op_fadd_pred_on.sum.per_cycle_elapsed
    Predicated-On FFMA Operations Per Cycle: derived__smsp__sass_thread_inst_executed_op_ffma_pred_on_x2
    Predicated-On FFMA Thread Instructions Executed Per Cycle: smsp__sass_thread_inst_executed_op_ffma_pred_on.sum.per_cycle_elapsed
    Predicated-On FMUL Thread Instructions Executed Per Cycle: smsp__sass_thread_inst_executed_op_fmul_pred_on.sum.per_cycle_elapsed
    Theoretical DRAM Bytes Accessible: dram__bytes.sum.peak_sustained
    Theoretical Predicated-On DFMA Operations: derived__sm__sass_thread_inst_executed_op_dfma_pred_on_x2
    Theoretical Predicated-On DFMA Thread Instructions Executed: sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained
    Theoretical Predicated-On FFMA Operations: derived__sm__sass_thread_inst_executed_op_ffma_pred_on_x2
    Theoretical Predicated-On FFMA Thread Instructions Executed: sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained
- titles: [GPU and Memory Workload Distribution]
  labels:
    Average DRAM Active Cycles: dram__cycles_active.avg
    Average L1 Active Cycles: l1tex__cycles_active.avg
    Average L2 Active Cycles: lts__cycles_active.avg
    Average MC Channel Active Cycles: mcc__cycles_active.avg
    Average SM Active Cycles: sm__cycles_active.avg
    Average SMSP Active Cycles: smsp__cycles_active.avg
    Total DRAM Elapsed Cycles: dram__cycles_elapsed.sum
    Total L1 Elapsed Cycles: l1tex__cycles_elapsed.sum
    Total L2 Elapsed Cycles: lts__cycles_elapsed.sum
    Total MC Channel Elapsed Cycles: mcc__cycles_elapsed.sum
    Total SM Elapsed Cycles: sm__cycles_elapsed.sum
    Total SMSP Elapsed Cycles: smsp__cycles_elapsed.sum
- titles: [Instruction Statistics]
  labels:
    Avg. Executed Instructions Per Scheduler: smsp__inst_executed.avg
    Avg. Issued Instructions Per Scheduler: smsp__inst_issued.avg
    Executed Instructions: smsp__inst_executed.sum
    Instructions Executed: inst_executed
    Issued Instructions: smsp__inst_issued.sum
- titles: [Launch Statistics]
  labels:
    "# SMs": launch__sm_count
    "# TPCs": launch__tpc_count
    Achieved Occupancy: sm__warps_active.avg.pct_of_peak_sustained_active
    Block Size: launch__block_size
    Cluster Scheduling Policy: launch__cluster_scheduling_policy
    Cluster Size: launch__cluster_size
    Driver Shared Memory Per Block: launch__shared_mem_per_block_driver
    Dynamic Shared Memory Per Block: launch__shared_mem_per_block_dynamic
    Enabled TPC IDs: launch__tpc_enabled
    Function Cache Configuration: launch__func_cache_config
    Grid Size: launch__grid_size
    Registers Per Thread: launch__registers_per_thread
    Shared Memory Configuration Size: launch__shared_mem_config_size
    Stack Size: launch__stack_size
    Static Shared Memory Per Block: launch__shared_mem_per_block_static
    Theoretical Occupancy: sm__maximum_warps_per_active_cycle_pct
    Threads: launch__thread_count
    Uses Green Context: launch__uses_green_context
    Waves Per SM: launch__waves_per_multiprocessor
- titles: [Memory Workload Analysis]
  labels:
    L1/TEX Hit Rate: l1tex__t_sector_hit_rate.pct
    L2 Compression Ratio: lts__average_gcomp_output_sector_compression_achieved_rate.ratio
    L2 Compression Success Rate: lts__average_gcomp_input_sector_success_rate.pct
    L2 Hit Rate: lts__t_sector_hit_rate.pct
    Max Bandwidth: gpu__compute_memory_request_throughput.avg.pct_of_peak_sustained_elapsed
    Mem Busy: gpu__compute_memory_access_throughput.avg.pct_of_peak_sustained_elapsed
    Mem Pipes Busy: sm__memory_throughput.avg.pct_of_peak_sustained_elapsed
    Memory Throughput: dram__bytes.sum.per_second
- titles: [NVLink]
  labels:
    Logical Links: nvlink__count_logical
    Physical Links: nvlink__count_physical
- titles: [Occupancy]
  labels:
    Achieved Active Warps Per SM: sm__warps_active.avg.per_cycle_active
    Achieved Occupancy: sm__warps_active.avg.pct_of_peak_sustained_active
    Block Limit Barriers: launch__occupancy_limit_barriers
    Block Limit Registers: launch__occupancy_limit_registers
    Block Limit SM: launch__occupancy_limit_blocks
    Block Limit Shared Mem: launch__occupancy_limit_shared_mem
    Block Limit Warps: launch__occupancy_limit_warps
    Cluster Occupancy: launch__occupancy_cluster_pct
    GPU Maximum Warps Per Scheduler: smsp__warps_active.avg.peak_sustained
    Max Active Clusters: launch__cluster_max_active
    Max Cluster Size: launch__cluster_max_potential_size
    Overall GPU Occupancy: launch__occupancy_cluster_gpu_pct
    Theoretical Active Warps per SM: sm__maximum_warps_avg_per_active_cycle
    Theoretical Occupancy: sm__maximum_warps_per_active_cycle_pct
    Theoretical Warps Per Scheduler: smsp__maximum_warps_avg_per_active_cycle
- titles: [PM Sampling]
  labels:
    "# Pass Groups": profiler__pmsampler_pass_groups
    Dropped Samples: profiler__pmsampler_dropped_samples
    Maximum Buffer Size: profiler__pmsampler_buffer_size_bytes
    Maximum Sampling Interval: [profiler__pmsampler_interval_time, profiler__pmsampler_interval_cycles]
- titles: [Scheduler Statistics]
  labels:
    Active Warps Per Scheduler: smsp__warps_active.avg.per_cycle_active
    Eligible Warps Per Scheduler: smsp__warps_eligible.avg.per_cycle_active
    GPU Maximum Warps Per Scheduler: smsp__warps_active.avg.peak_sustained
    Issued Warp Per Scheduler: smsp__issue_active.avg.per_cycle_active
    No Eligible: smsp__issue_inst0.avg.pct_of_peak_sustained_active
    One or More Eligible: smsp__issue_active.avg.pct_of_peak_sustained_active
    Theoretical Active Warps Per Scheduler: smsp__warps_active.avg.peak_sustained
    Theoretical Warps Per Scheduler: smsp__maximum_warps_avg_per_active_cycle
- titles: [Source Counters]
  labels:
    "# Samples": smsp__pcsamp_sample_count
    Access Operation: memory_access_type
    Access Size: memory_access_size_type
    Address Space: memory_type
    Avg Thread Executed: derived__avg_thread_executed
    Avg. Divergent Branches: smsp__sass_branch_targets_threads_divergent.avg
    Avg. Predicated-On Threads Executed: derived__avg_thread_executed_true
    Avg. Threads Executed: derived__avg_thread_executed
    Branch Efficiency: smsp__sass_average_branch_targets_threads_uniform.pct
    Branch Instructions: smsp__inst_executed_op_branch.sum
    Branch Instructions Ratio: derived__smsp__inst_executed_op_branch_pct
    Divergent Branches: smsp__branch_targets_threads_divergent
    Elapsed Cycles: gpc__cycles_elapsed.max
    Executed Instructions: smsp__inst_executed.sum
    Instructions Executed: inst_executed
    L1 Active Cycles: l1tex__cycles_active.sum
    L1 Conflicts Shared N-Way: derived__memory_l1_conflicts_shared_nway
    L1 Elapsed Cycles: l1tex__cycles_elapsed.sum
    L1 Sectors Global: memory_l1_sectors_global
    L1 Sectors Shared: memory_l1_sectors_shared
    L1 Sectors Shared Excessive: derived__memory_l1_sectors_shared_excessive
    L1 Sectors Shared Ideal: memory_l1_sectors_shared_ideal
    L1 Tag Requests Global: memory_l1_tag_requests_global
    L1 Wavefronts Shared: memory_l1_wavefronts_shared
    L1 Wavefronts Shared Excessive: derived__memory_l1_wavefronts_shared_excessive
    L1 Wavefronts Shared Ideal: memory_l1_wavefronts_shared_ideal
    L2 Active Cycles: lts__cycles_active.sum
    L2 Elapsed Cycles: lts__cycles_elapsed.sum
    L2 Explicit Evict Policies: smsp__sass_inst_executed_memdesc_explicit_evict_type
    L2 Explicit Hit Policy Evict First: smsp__sass_inst_executed_memdesc_explicit_hitprop_evict_first
    L2 Explicit Hit Policy Evict Last: smsp__sass_inst_executed_memdesc_explicit_hitprop_evict_last
    L2 Explicit Hit Policy Evict Normal: smsp__sass_inst_executed_memdesc_explicit_hitprop_evict_normal
    L2 Explicit Hit Policy Evict Normal Demote: smsp__sass_inst_executed_memdesc_explicit_hitprop_evict_normal_demote
    L2 Explicit Miss Policy Evict First: smsp__sass_inst_executed_memdesc_explicit_missprop_evict_first
    L2 Explicit Miss Policy Evict Normal: smsp__sass_inst_executed_memdesc_explicit_missprop_evict_normal
    L2 Sectors Global: memory_l2_sectors_global
    L2 Sectors Global Excessive: derived__memory_l2_sectors_global_excessive
    L2 Sectors Global Ideal: memory_l2_sectors_global_ideal
    L2 Sectors Local: memory_l2_sectors_local
    L2 Theoretical Sectors Global: memory_l2_theoretical_sectors_global
    L2 Theoretical Sectors Global Excessive: derived__memory_l2_theoretical_sectors_global_excessive
    L2 Theoretical Sectors Global Ideal: memory_l2_theoretical_sectors_global_ideal
    L2 Theoretical Sectors Local: memory_l2_theoretical_sectors_local
    Predicated-On Thread Instructions Executed: thread_inst_executed_true
    Thread Instructions Executed: thread_inst_executed
- titles: [Warp State Statistics]
  labels:
    Avg. Active Threads Per Warp: smsp__thread_inst_executed_per_inst_executed.ratio
    Avg. Not Predicated Off Threads Per Warp: smsp__thread_inst_executed_pred_on_per_inst_executed.ratio
    Issued Warp Per Scheduler: smsp__issue_active.avg.per_cycle_active
    Selected: smsp__average_warps_issue_stalled_selected_per_issue_active.ratio
    Stall Barrier: smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio
    Stall Branch Resolving: smsp__average_warps_issue_stalled_branch_resolving_per_issue_active.ratio
    Stall Dispatch Stall: smsp__average_warps_issue_stalled_dispatch_stall_per_issue_active.ratio
    Stall Drain: smsp__average_warps_issue_stalled_drain_per_issue_active.ratio
    Stall IMC Miss: smsp__average_warps_issue_stalled_imc_miss_per_issue_active.ratio
    Stall LG Throttle: smsp__average_warps_issue_stalled_lg_throttle_per_issue_active.ratio
    Stall Long Scoreboard: smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio
    Stall MIO Throttle: smsp__average_warps_issue_stalled_mio_throttle_per_issue_active.ratio
    Stall Math Pipe Throttle: smsp__average_warps_issue_stalled_math_pipe_throttle_per_issue_active.ratio
    Stall Membar: smsp__average_warps_issue_stalled_membar_per_issue_active.ratio
    Stall Misc: smsp__average_warps_issue_stalled_misc_per_issue_active.ratio
    Stall No Instruction: smsp__average_warps_issue_stalled_no_instruction_per_issue_active.ratio
    Stall Not Selected: smsp__average_warps_issue_stalled_not_selected_per_issue_active.ratio
    Stall Short Scoreboard: smsp__average_warps_issue_stalled_short_scoreboard_per_issue_active.ratio
    Stall Sleeping: smsp__average_warps_issue_stalled_sleeping_per_issue_active.ratio
    Stall Tex Throttle: smsp__average_warps_issue_stalled_tex_throttle_per_issue_active.ratio
    Stall Wait: smsp__average_warps_issue_stalled_wait_per_issue_active.ratio
    Warp Cycles Per Executed Instruction: smsp__average_warps_active_per_inst_executed.ratio
    Warp Cycles Per Issued Instruction: smsp__average_warp_latency_per_inst_issued.ratio
