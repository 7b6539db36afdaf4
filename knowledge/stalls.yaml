# Why a wave cannot issue. An AMD instruction has the first class whose words match it, as in
# kernels.yaml; an NVIDIA one has the class that lists ncu's reason. The last class takes the rest.
# `busy` marks stalls at units that are doing work, which are no loss.
classes:
  - name: att_vmem_latency
    label: VMEM Latency
    what: device memory
    any: [^global_, ^flat_, ^buffer_, ^tbuffer_, ^scratch_, ^image_, vmcnt, vscnt, ^s_wait_loadcnt,
          ^s_wait_storecnt, ^s_wait_samplecnt]
    reasons: [long_scoreboard, lg_throttle, drain]
    advice: Start loads earlier and several at a time, load more bytes with each, and keep reused data on the chip.
  - name: att_lds_conflict
    label: LDS Access
    what: shared memory
    any: [^ds_, ^s_wait_dscnt]
    reasons: [mio_throttle]
    advice: Make fewer and wider accesses to shared memory. Counters can tell whether its banks collide.
  - name: att_short_wait
    label: LDS or Scalar Wait
    what: shared memory, constants or special functions
    any: [lgkmcnt, ^s_wait_kmcnt, ^s_load, ^s_buffer_load]
    reasons: [short_scoreboard, imc_miss]
    advice: Start the read earlier, so that other work lies between it and its first use.
  - name: att_full_queue
    label: Texture or FP64 Queue
    what: the queue of the texture or FP64 units
    reasons: [tex_throttle]
    advice: Make fewer texture and surface accesses, or on a GPU with few FP64 units, fewer FP64 operations.
  - name: att_barrier
    label: Barrier
    what: the other threads of the block
    any: [^s_barrier]
    reasons: [barrier, membar]
    advice: Even out the work between barriers, remove those that are not needed, or use smaller blocks.
  - name: att_busy_unit
    label: Busy Unit
    what: busy arithmetic units
    busy: yes
    any: [^v_mfma, ^v_smfmac, ^v_wmma, ^v_swmmac]
    reasons: [math_pipe_throttle, gmma]
    advice: The units are in use, so only less arithmetic or a smaller data type would help.
  - name: att_dependency_chain
    label: Dependency Chain
    what: the result of an earlier instruction
    any: [^s_wait, ^s_nop, ^s_delay]
    reasons: [wait]
    advice: Unroll the loop, so that independent instructions fill the wait.
  - name: att_divergence
    label: Branch Divergence
    what: branches
    any: [^s_branch, ^s_cbranch, ^v_cmp, saveexec]
    reasons: [branch_resolving, no_instruction, no_instructions]
    advice: Group the data so that neighbouring threads take the same path, or select instead of branching.
  - name: att_other
    label: Other
    what: other instructions
    advice: Look at the instructions that stall most.
