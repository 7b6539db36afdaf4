# The prior range of speed-ups for each change that gets a prediction, and the confidence in it.
# They are PerfXpert's figures; proven_optimizations.yaml says when each applies.
vgpr_reduction: {range: [1.15, 1.70], confidence: 0.70}
mfma_enablement: {range: [4, 10], confidence: 0.75}
fast_math_flag: {range: [2.5, 3.5], confidence: 0.60}
lds_tiling: {range: [2.5, 6], confidence: 0.65}
hip_stream_overlap: {range: [1.3, 1.7], confidence: 0.70}
