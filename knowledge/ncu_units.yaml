# An .ncu-rep file stores no units. These are the ones that a metric's id makes certain, as ncu
# prints them with --print-units base. The first rule with a matching shell pattern decides.
- {unit: "%/register", ids: [derived__pct_occupancy_per_register_count]}
- {unit: "%/byte", ids: [derived__pct_occupancy_per_shared_mem_size]}
- {unit: "%", ids: ["*.pct", "*.pct_of_peak_*", "*_pct"]}
# The unit of a derived metric follows its formula, not its name.
- {unit: "", ids: ["derived_*", "device__*", "memory_*"]}
- {unit: ns, ids: ["gpu__time_duration.???", profiler__pmsampler_interval_time]}
- {unit: hz, ids: ["*cycles_*.???.per_second"]}
- {unit: byte/s, ids: ["*_bytes*.???.per_second"]}
- {unit: byte/cycle, ids: ["*_bytes*.???.peak_sustained", "*_bytes*.???.per_cycle_*"]}
- {unit: byte/sector, ids: ["*_bytes_per_sector_*.ratio", "*_bytes_per_sector_*.max_rate"]}
- {unit: byte/block, ids: ["launch__shared_mem_per_block*"]}
- unit: byte
  ids: ["*_bytes*.sum", "*_bytes*.avg", "*_bytes*.m[ai][xn]", "*_bytes", launch__shared_mem_config_size]
- {unit: sector/s, ids: ["*_sectors*.???.per_second"]}
- {unit: sector/cycle, ids: ["*_sectors*.???.peak_sustained", "*_sectors*.???.per_cycle_*"]}
- {unit: sector, ids: ["*_sectors*.sum", "*_sectors*.avg"]}
- {unit: request, ids: ["lts__t_requests*.sum"]}
- unit: cycle
  ids:
    - "*__cycles_*.sum"
    - "*__cycles_*.avg"
    - "*__cycles_*.m[ai][xn]"
    - smsp__average_warp_latency_per_inst_issued.ratio
    - smsp__average_warps_active_per_inst_executed.ratio
    - "*_interval_cycles"
- unit: inst/cycle
  ids:
    - "*_inst_executed*.???.per_cycle_*"
    - "*_inst_issued.???.per_cycle_*"
    - "*_inst_executed*.???.peak_sustained"
- unit: inst
  ids:
    - "*_inst_executed.sum"
    - "*_inst_executed.avg"
    - "*_inst_executed_op_*.sum"
    - "*_inst_issued.sum"
    - "*_inst_issued.avg"
    - "smsp__average_warps_issue_stalled_*_per_issue_active.ratio"
    - inst_executed
    - "thread_inst_executed*"
- unit: warp
  ids:
    - "*__warps_*.???.per_cycle_active"
    - "*__warps_active.???.peak_sustained"
    - "*__maximum_warps_avg_per_active_cycle"
- unit: block
  ids: ["launch__occupancy_limit_*", "launch__block_dim_?", launch__cluster_max_potential_size]
- {unit: register/thread, ids: ["launch__registers_per_thread*"]}
- {unit: thread, ids: [launch__thread_count]}
- {unit: SM, ids: [launch__sm_count]}
- {unit: cluster, ids: [launch__cluster_max_active]}
- {unit: pass, ids: ["profiler__replayer_passes*", smsp__pcsamp_aggregated_passes]}
