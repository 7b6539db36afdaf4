# Datasheet peaks: dense, at the boost clock, with a fused multiply-add as two operations.
#
#   words      all are whole words of the recorded name, and none of `except` is
#   units      SMs or CUs. Where the recording has another number, as in a partition, no row fits
#   memory     GiB, to tell apart products that share a name
#   vector     TFLOP/s (TOP/s) of the ordinary units, by data type
#   matrix     the same for tensor cores or matrix cores. GeForce rates are for FP32 accumulation
#   bandwidth  of device memory, in GB/s
#   link       GB/s that one GPU can send to its peers, over all its links together
#   peers      where each link leads to one peer, how many there are
#
# An AMD Instinct that is recorded under a generic name is told by its architecture, units and
# memory. Where several rows then fit, only the figures that they share are used.
#
# AMD's figures are from the ROCm hardware tables and architecture pages, or are units x clock x the
# rate given there. The others are from copies of the datasheets. An MI250X is two devices.
- {product: MI100, words: [MI100], arch: gfx908, units: 120, bandwidth: 1228, link: 138,
   peers: 3, vector: {fp64: 11.5, fp32: 23.1}, matrix: {fp32: 46.1, fp16: 184.6, bf16: 92.3, int8: 184.6}}
- {product: MI210, words: [MI210], arch: gfx90a, units: 104, bandwidth: 1600, link: 150,
   peers: 3, vector: {fp64: 22.6, fp32: 22.6}, matrix: {fp64: 45.3, fp32: 45.3, fp16: 181, bf16: 181, int8: 181}}
- {product: MI250X, words: [MI250X], arch: gfx90a, units: 110, bandwidth: 1600,
   vector: {fp64: 23.9, fp32: 23.9}, matrix: {fp64: 47.9, fp32: 47.9, fp16: 191.5, bf16: 191.5, int8: 191.5}}
- {product: MI300A, words: [MI300A], arch: gfx942, units: 228, bandwidth: 5300,
   vector: {fp64: 61.3, fp32: 122.6},
   matrix: {fp64: 122.6, fp32: 122.6, tf32: 490.3, fp16: 980.6, bf16: 980.6, fp8: 1961, int8: 1961}}
- {product: MI300X, words: [MI300X], arch: gfx942, units: 304, memory: 192, bandwidth: 5300, link: 448,
   peers: 7, vector: {fp64: 81.7, fp32: 163.4},
   matrix: {fp64: 163.4, fp32: 163.4, tf32: 653.7, fp16: 1307.4, bf16: 1307.4, fp8: 2614.9, int8: 2614.9}}
- {product: MI325X, words: [MI325X], arch: gfx942, units: 304, memory: 256, bandwidth: 6000,
   vector: {fp64: 81.7, fp32: 163.4},
   matrix: {fp64: 163.4, fp32: 163.4, tf32: 653.7, fp16: 1307.4, bf16: 1307.4, fp8: 2614.9, int8: 2614.9}}
- {product: MI350X, words: [MI350X], arch: gfx950, units: 256, bandwidth: 8000, link: 535.5,
   peers: 7, vector: {fp64: 72.1, fp32: 144.2},
   matrix: {fp64: 72.1, fp32: 144.2, fp16: 2300, bf16: 2300, fp8: 4600, int8: 4600}}
- {product: MI355X, words: [MI355X], arch: gfx950, units: 256, bandwidth: 8000,
   vector: {fp64: 78.6, fp32: 157.3},
   matrix: {fp64: 78.6, fp32: 157.3, fp16: 2500, bf16: 2500, fp8: 5000, int8: 5000}}
# PyTorch counts an RDNA GPU's workgroup processors and rocprofv3 its CUs, so these give no units.
- {product: RX 7900 XTX, words: ["7900", XTX], arch: gfx1100, bandwidth: 960, link: 32,
   vector: {fp64: 1.9, fp32: 61.4, fp16: 122.9}}
- {product: RX 9070 XT, words: ["9070", XT], arch: gfx1201, bandwidth: 640, link: 64,
   vector: {fp32: 48.7, fp16: 97.3}}

- {product: V100 SXM2, words: [V100, SXM2], arch: sm_70, units: 80, bandwidth: 900,
   vector: {fp64: 7.8, fp32: 15.7}, matrix: {fp16: 125}}
- {product: T4, words: [T4], arch: sm_75, units: 40, bandwidth: 320, link: 16,
   vector: {fp64: 0.25, fp32: 8.1}, matrix: {fp16: 65}}
- {product: A100 SXM 40 GB, words: [A100], except: [PCIe, 80GB], arch: sm_80, units: 108, memory: 40,
   bandwidth: 1555, link: 300, vector: {fp64: 9.7, fp32: 19.5, fp16: 78},
   matrix: {fp64: 19.5, tf32: 156, fp16: 312, bf16: 312, int8: 624}}
- {product: A100 SXM 80 GB, words: [A100], except: [PCIe, 40GB], arch: sm_80, units: 108, memory: 80,
   bandwidth: 2039, link: 300, vector: {fp64: 9.7, fp32: 19.5, fp16: 78},
   matrix: {fp64: 19.5, tf32: 156, fp16: 312, bf16: 312, int8: 624}}
- {product: A100 PCIe 40 GB, words: [A100, PCIe, 40GB], arch: sm_80, units: 108, bandwidth: 1555,
   vector: {fp64: 9.7, fp32: 19.5, fp16: 78}, matrix: {fp64: 19.5, tf32: 156, fp16: 312, bf16: 312, int8: 624}}
- {product: A100 PCIe 80 GB, words: [A100, PCIe, 80GB], arch: sm_80, units: 108, bandwidth: 1935,
   vector: {fp64: 9.7, fp32: 19.5, fp16: 78}, matrix: {fp64: 19.5, tf32: 156, fp16: 312, bf16: 312, int8: 624}}
- {product: A10, words: [A10], arch: sm_86, units: 72, bandwidth: 600, link: 32,
   vector: {fp32: 31.2, fp16: 31.2}, matrix: {tf32: 62.5, fp16: 125, bf16: 125, int8: 250}}
- {product: RTX 3090, words: ["3090"], except: [Ti], arch: sm_86, units: 82, bandwidth: 936, link: 32,
   vector: {fp64: 0.56, fp32: 35.6, fp16: 35.6}, matrix: {tf32: 35.6, fp16: 71, bf16: 71}}
- {product: L4, words: [L4], arch: sm_89, units: 58, bandwidth: 300, link: 32,
   vector: {fp64: 0.47, fp32: 30.3, fp16: 30.3}, matrix: {fp16: 121, fp8: 242, int8: 242}}
- {product: L40S, words: [L40S], arch: sm_89, units: 142, bandwidth: 864,
   vector: {fp64: 1.43, fp32: 91.6, fp16: 91.6}, matrix: {tf32: 183, fp16: 362, bf16: 362, fp8: 733, int8: 733}}
- {product: RTX 4090, words: ["4090"], except: [D, Laptop], arch: sm_89, units: 128, bandwidth: 1008,
   vector: {fp64: 1.29, fp32: 82.6, fp16: 82.6},
   matrix: {tf32: 82.6, fp16: 165.2, bf16: 165.2, fp8: 330.3, int8: 660.6}}
- {product: H100 SXM, words: [H100], except: [PCIe, NVL], arch: sm_90, units: 132, memory: 80,
   bandwidth: 3350, link: 450, vector: {fp64: 33.5, fp32: 66.9, fp16: 133.8},
   matrix: {fp64: 66.9, tf32: 494.7, fp16: 989.4, bf16: 989.4, fp8: 1978.9, int8: 1978.9}}
- {product: H100 PCIe, words: [H100, PCIe], arch: sm_90, units: 114, bandwidth: 2000,
   vector: {fp64: 26, fp32: 51}, matrix: {fp64: 51, tf32: 378, fp16: 756, bf16: 756, fp8: 1513, int8: 1513}}
- {product: H200 SXM, words: [H200], except: [NVL], arch: sm_90, units: 132, bandwidth: 4800, link: 450,
   vector: {fp64: 33.5, fp32: 66.9, fp16: 133.8},
   matrix: {fp64: 66.9, tf32: 494.7, fp16: 989.4, bf16: 989.4, fp8: 1978.9, int8: 1978.9}}
- {product: B200, words: [B200], arch: sm_100, units: 148, bandwidth: 7700, link: 900,
   vector: {fp64: 37, fp32: 75}, matrix: {fp64: 37, tf32: 1100, fp16: 2250, bf16: 2250, fp8: 4500, int8: 4500}}
