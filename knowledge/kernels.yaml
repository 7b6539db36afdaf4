# What a kernel's name tells. Words match in any letter case; "^" ties one to the start of the
# name, and "$" to the end of a word.

# Kernels that move data between GPUs. These match the function's own name, without its template
# and call arguments.
communication:
  any: [nccl, rccl, msccl, nvshmem, rocshmem, cross_device_reduce, allreduce, all_reduce, allgather,
        all_gather, reducescatter, reduce_scatter, alltoall, all_to_all, "deep_ep::", userbuffers_]
  # Inductor names a fused kernel after the operators around it, collectives included.
  except: [^triton_, blockallreduce, warpallreduce, block_all_reduce, warp_all_reduce]

# The first category that matches the function's own name wins; failing that, the first that
# matches with its template arguments, where libraries often put the operation.
categories:
  - name: Other
    any: [^__amd_rocclr_]
  - name: Elementwise
    any: [^triton_poi_]
  - name: SDPA
    any: [flash_attention, flashattention, flash_attn, flashattn, flash_fwd, flash_bwd, fmha, sdpa,
          scaled_dot_product, attention, attn_fwd, attn_bwd, paged_attn, flashinfer::batch]
    except: [^triton_red_, ^triton_per_]
  - name: CONV
    any: [conv$, convolution, convolve, conv2d, conv3d, conv1d, winograd, fprop, dgrad, wgrad, scudnn,
          igemm_fwd, igemm_bwd, igemm_wrw, im2col, col2im, im2d2col, sp3asmconv, miopenconv]
    except: [^triton_red_, ^triton_per_]
  - name: GEMM
    any: [gemm, gemv, cijk_, nvjet, matmul, mul_mat, matrix_mul, ^bmm_, wvsplitk, splitkreduce, ^triton_tem_, marlin]
  - name: Normalization
    any: [layer_norm, layernorm, batch_norm, batchnorm, group_norm, groupnorm, rms_norm, rmsnorm,
          instance_norm, bn_fw, bn_bw, rowwisemoments, gammabeta]
  - name: Elementwise
    any: [elementwise, aten_add, aten_mul, relu, gelu, silu, act_and_mul, multi_tensor_apply]
  - name: Reduction
    any: [reduce, reduction, softmax, sum_, amax, ^triton_red_, ^triton_per_]

# Kernels that ship with a library, so that the user changes the call and not the kernel.
library:
  any: ["at::native", "at_cuda_detail", cutlass, cublas, cudnn, cijk_, nvjet, xmma, miopen, igemm_,
        ^volta_, ^turing_, ^ampere_, ^maxwell_, ^sm80_, ^sm90_, ^sm100_, flash, fmha, attn_fwd,
        "cub::", "thrust::", rocprim, ^cupy_, "cudf::", ^__amd_rocclr_, ^bmm_, gemv2, gemvx, gemvnsp,
        ^triton_, dgrad_engine, wgrad_alg, _convolve_, winograd, ^bn_fw, ^bn_bw, _zn2ck, "ck::", ck_tile]

# Kernels that show a program to be built on PyTorch.
pytorch:
  any: ["at::native", "at_cuda_detail", ^triton_poi_, ^triton_red_, ^triton_per_, ^triton_tem_]

# Kernels that torch.compile generated.
compiled:
  any: [^triton__, ^triton_poi_, ^triton_red_, ^triton_per_, ^triton_tem_]

# Kernels that only training runs.
training:
  any: [backward, bwd, dgrad, wgrad, bn_bw, multi_tensor_apply]
