# What device monitors call each quantity. Names match in any letter case, and where a record has
# several of one quantity, the first listed wins. nvidia-smi's are columns without their unit,
# rocm-smi's are keys, amd-smi's are paths of keys, and RPD's are monitor types. A quantity without
# a unit is a flag: 1 while it holds, else 0. amd-smi's lists end with PerfXpert's spellings.
- metric: utilization
  unit: "%"
  nvidia_smi: [utilization.gpu]
  rocm_smi: [GPU use (%)]
  amd_smi: [usage.gfx_activity, usage.gfx_usage, gfx, gfx_busy_pct, utilization]
- metric: utilization_memory
  unit: "%"
  nvidia_smi: [utilization.memory]
  # Despite its name, the second is the share of time that memory was busy, not the share filled.
  rocm_smi: [GPU Memory Read/Write Activity (%), GPU memory use (%)]
  amd_smi: [usage.umc_activity, usage.mem_usage, mem]
- metric: memory_used
  unit: byte
  nvidia_smi: [memory.used]
  rocm_smi: [VRAM Total Used Memory (B)]
  amd_smi: [mem_usage.used_vram, vram_used]
- metric: memory_free
  unit: byte
  nvidia_smi: [memory.free]
  amd_smi: [mem_usage.free_vram, vram_free]
- metric: memory_total
  unit: byte
  nvidia_smi: [memory.total]
  rocm_smi: [VRAM Total Memory (B)]
  amd_smi: [mem_usage.total_vram, vram_total, vram.size]
- metric: memory_allocated
  unit: "%"
  rocm_smi: [GPU Memory Allocated (VRAM%)]
- metric: power
  unit: W
  nvidia_smi: [power.draw, power.draw.average, power.draw.instant]
  rocm_smi: [Average Graphics Package Power (W), Current Socket Graphics Package Power (W)]
  amd_smi: [power.socket_power, power.current_socket_power, power.average_socket_power, power_usage,
            power_w, power.socket, power]
  rpd: [power]
- metric: power_limit
  unit: W
  nvidia_smi: [enforced.power.limit, power.limit]
  rocm_smi: [Max Graphics Package Power (W)]
  amd_smi: [limit.ppt0.socket_power_limit, limit.socket_power_limit, limit.socket_power,
            power.power_limit, max_power]
# NVIDIA's one reading of the die is neither of AMD's two sensors, and has limits of its own.
- metric: temperature_core
  unit: C
  nvidia_smi: [temperature.gpu]
- metric: temperature_edge
  unit: C
  rocm_smi: [Temperature (Sensor edge) (C)]
  amd_smi: [temperature.edge, temp_edge_c, temp]
  rpd: [temp]
- metric: temperature_junction
  unit: C
  rocm_smi: [Temperature (Sensor junction) (C)]
  amd_smi: [temperature.hotspot, hotspot_temperature]
- metric: temperature_memory
  unit: C
  nvidia_smi: [temperature.memory]
  rocm_smi: [Temperature (Sensor memory) (C)]
  amd_smi: [temperature.mem, memory_temperature]
- metric: temperature_margin
  unit: C
  nvidia_smi: [temperature.gpu.tlimit]
- metric: temperature_edge_limit
  unit: C
  amd_smi: [limit.slowdown_edge_temperature]
- metric: temperature_junction_limit
  unit: C
  amd_smi: [limit.slowdown_hotspot_temperature]
- metric: temperature_memory_limit
  unit: C
  amd_smi: [limit.slowdown_vram_temperature, limit.slowdown_mem_temperature]
- metric: clock_graphics
  unit: hz
  nvidia_smi: [clocks.current.graphics, clocks.gr, clocks.current.sm, clocks.sm]
  rocm_smi: ["sclk clock speed:", sclk clock level]
  amd_smi: [clock.gfx_0.clk, gfx_clk, gfx_clock, sclk_mhz, sclk]
  rpd: [sclk]
- metric: clock_graphics_limit
  unit: hz
  nvidia_smi: [clocks.max.graphics, clocks.max.gr, clocks.max.sm]
  amd_smi: [clock.gfx_0.max_clk]
- metric: clock_memory
  unit: hz
  nvidia_smi: [clocks.current.memory, clocks.mem]
  rocm_smi: ["mclk clock speed:", mclk clock level]
  amd_smi: [clock.mem_0.clk, mem_clock, mclk_mhz, mclk]
- metric: clock_memory_limit
  unit: hz
  nvidia_smi: [clocks.max.memory, clocks.max.mem]
  amd_smi: [clock.mem_0.max_clk]
- metric: fan_speed
  unit: "%"
  nvidia_smi: [fan.speed]
  rocm_smi: [Fan speed (%)]
  amd_smi: [fan.usage]
- metric: throttle_any
  amd_smi: [power.throttle_status, throttle_status]
- metric: throttle_gpu_idle
  nvidia_smi: [clocks_event_reasons.gpu_idle]
- metric: throttle_applications_clocks_setting
  nvidia_smi: [clocks_event_reasons.applications_clocks_setting]
- metric: throttle_sw_power_cap
  nvidia_smi: [clocks_event_reasons.sw_power_cap]
  amd_smi: [throttle.ppt_violation_status]
- metric: throttle_hw_slowdown
  nvidia_smi: [clocks_event_reasons.hw_slowdown]
- metric: throttle_sync_boost
  nvidia_smi: [clocks_event_reasons.sync_boost]
- metric: throttle_sw_thermal_slowdown
  nvidia_smi: [clocks_event_reasons.sw_thermal_slowdown]
  amd_smi: [throttle.socket_thermal_violation_status]
- metric: throttle_hw_thermal_slowdown
  nvidia_smi: [clocks_event_reasons.hw_thermal_slowdown]
  amd_smi: [throttle.prochot_violation_status]
- metric: throttle_hw_power_brake_slowdown
  nvidia_smi: [clocks_event_reasons.hw_power_brake_slowdown]
- metric: throttle_memory_thermal
  amd_smi: [throttle.hbm_thermal_violation_status]
- metric: throttle_regulator_thermal
  amd_smi: [throttle.vr_thermal_violation_status]
