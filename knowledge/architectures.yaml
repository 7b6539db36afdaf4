# What one multiprocessor can hold, for theoretical occupancy.
#
# A "unit" is an SM, a CDNA compute unit or an RDNA workgroup processor. It has four partitions
# (SIMDs), each with its own registers and wave slots.
#
#   wave              threads in a warp or wave
#   waves             resident waves per partition
#   blocks            resident blocks per unit (on AMD: blocks of more than one wave)
#   registers         32-bit registers per lane per partition
#   register_granule  a thread's registers are rounded up to this
#   accumulators      "shared" if accumulation registers come out of the same file
#   shared            shared memory (LDS) per unit, in KiB
#   shared_granule    a block's shared memory is rounded up to this many bytes
#   shared_reserved   bytes that the driver adds to each block
#
# NVIDIA figures follow cuda_occupancy.h and CCCL's arch_traits.h; AMD figures follow the ROCm
# hardware tables and LLVM's AMDGPU back end. The LDS granule of gfx950 is unconfirmed.
- {name: sm_70, wave: 32, waves: 16, blocks: 32, registers: 512, register_granule: 8, shared: 96, shared_granule: 256}
- {name: sm_75, wave: 32, waves: 8, blocks: 16, registers: 512, register_granule: 8, shared: 64, shared_granule: 256}
- {name: sm_80, wave: 32, waves: 16, blocks: 32, registers: 512, register_granule: 8, shared: 164, shared_granule: 128, shared_reserved: 1024}
- {name: sm_86, wave: 32, waves: 12, blocks: 16, registers: 512, register_granule: 8, shared: 100, shared_granule: 128, shared_reserved: 1024}
- {name: sm_89, wave: 32, waves: 12, blocks: 24, registers: 512, register_granule: 8, shared: 100, shared_granule: 128, shared_reserved: 1024}
- {name: sm_90, wave: 32, waves: 16, blocks: 32, registers: 512, register_granule: 8, shared: 228, shared_granule: 128, shared_reserved: 1024}
- {name: sm_100, wave: 32, waves: 16, blocks: 32, registers: 512, register_granule: 8, shared: 228, shared_granule: 128, shared_reserved: 1024}
- {name: gfx908, wave: 64, waves: 10, blocks: 16, registers: 256, register_granule: 4, shared: 64, shared_granule: 512}
- {name: gfx90a, wave: 64, waves: 8, blocks: 16, registers: 512, register_granule: 8, accumulators: shared, shared: 64, shared_granule: 512}
- {name: gfx942, wave: 64, waves: 8, blocks: 16, registers: 512, register_granule: 8, accumulators: shared, shared: 64, shared_granule: 512}
- {name: gfx950, wave: 64, waves: 8, blocks: 16, registers: 512, register_granule: 8, accumulators: shared, shared: 160, shared_granule: 1280}
- {name: gfx1100, wave: 32, waves: 16, blocks: 32, registers: 1536, register_granule: 24, shared: 128, shared_granule: 512}
