# Counters that a short list should show first. Words match as in kernels.yaml.
leading:
  any: [^gpu__time_duration.sum, ^sm__throughput.avg.pct_of_peak_sustained_elapsed,
        ^gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed,
        ^gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed,
        ^lts__throughput.avg.pct_of_peak_sustained_elapsed,
        ^sm__warps_active.avg.pct_of_peak_sustained_active, ^sm__maximum_warps_per_active_cycle_pct,
        ^dram__bytes_read.sum, ^dram__bytes_write.sum, ^l1tex__t_sector_hit_rate.pct,
        ^lts__t_sector_hit_rate.pct, ^launch__waves_per_multiprocessor,
        ^SQ_WAVES, ^SQ_WAVE_CYCLES, ^SQ_INSTS_VALU, ^SQ_INSTS_MFMA, ^SQ_INSTS_LDS,
        ^SQ_LDS_BANK_CONFLICT, ^GRBM_GUI_ACTIVE, ^TCC_HIT_sum, ^TCC_MISS_sum, ^FETCH_SIZE, ^WRITE_SIZE]
  except: [.sum., SQ_WAVES_, SQ_INSTS_VALU_, SQ_INSTS_LDS_]
