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

# The rocprofv3 counters that give each figure, the most telling first. `arch` lists beginnings of
# architecture names, and "unknown" stands for none; without it a row is for every GPU.
wanted:
  - {for: reads, arch: [gfx950], alone: yes,
     counters: [TCC_EA0_RDREQ_32B_sum, TCC_EA0_RDREQ_64B_sum, TCC_EA0_RDREQ_128B_sum]}
  - {for: reads, arch: [gfx90, gfx94, gfx1, unknown], alone: yes, counters: [FETCH_SIZE]}
  - {for: writes, alone: yes, counters: [WRITE_SIZE]}
  - {for: compute, arch: [gfx90a, gfx94, gfx95],
     counters: [GRBM_GUI_ACTIVE, GRBM_COUNT, SQ_WAVES, SQ_WAVE_CYCLES, SQ_ACTIVE_INST_VALU, SQ_VALU_MFMA_BUSY_CYCLES]}
  - {for: compute, arch: [gfx908, gfx1, unknown], counters: [GRBM_GUI_ACTIVE, GRBM_COUNT, SQ_WAVES, SQ_INSTS_VALU]}
  - {for: conflicts, arch: [gfx9], counters: [SQ_LDS_BANK_CONFLICT, SQ_LDS_IDX_ACTIVE]}
  - {for: accesses, arch: [gfx9], counters: [TCP_TOTAL_CACHE_ACCESSES_sum, TA_TOTAL_WAVEFRONTS_sum]}
  - {for: hits, arch: [gfx9], counters: [TCC_HIT_sum, TCC_MISS_sum]}
  - {for: flops, arch: [gfx90a, gfx94, gfx95],
     counters: [SQ_INSTS_VALU_MFMA_MOPS_F16, SQ_INSTS_VALU_MFMA_MOPS_BF16, SQ_INSTS_VALU_MFMA_MOPS_F32,
                SQ_INSTS_VALU_MFMA_MOPS_F64, SQ_INSTS_VALU_ADD_F32, SQ_INSTS_VALU_MUL_F32, SQ_INSTS_VALU_FMA_F32,
                SQ_INSTS_VALU_TRANS_F32, SQ_INSTS_VALU_ADD_F16, SQ_INSTS_VALU_MUL_F16, SQ_INSTS_VALU_FMA_F16,
                SQ_INSTS_VALU_TRANS_F16, SQ_INSTS_VALU_ADD_F64, SQ_INSTS_VALU_MUL_F64, SQ_INSTS_VALU_FMA_F64,
                SQ_INSTS_VALU_TRANS_F64]}
  - {for: flops, arch: [gfx94, gfx95], counters: [SQ_INSTS_VALU_MFMA_MOPS_F8, SQ_INSTS_VALU_MFMA_MOPS_I8]}

# How many counters of each hardware block fit in one pass.
per_pass: {SQ: 8, SPI: 6, TCC: 4, TCP: 4, GDS: 4, GRBM: 2, TA: 2, TD: 2, CPC: 2, CPF: 2}
