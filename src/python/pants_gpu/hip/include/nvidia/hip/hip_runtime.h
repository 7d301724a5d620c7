// HIP, in terms of CUDA.
#pragma once

#include <cuda_runtime.h>
#include <hip/hip_runtime_api.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __CUDACC__
#define __HIPCC__ 1
#ifdef __CUDA_ARCH__
#define __HIP_DEVICE_COMPILE__ 1
#endif
#include "../../indices.h"
#include "../../launch.h"

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// CUDA dropped the forms with no mask. As in AMD's own header, all of the warp must take part.
#define __shfl(...) __shfl_sync(~0u, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0u, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0u, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0u, __VA_ARGS__)
#define __ballot(predicate) __ballot_sync(__activemask(), predicate)

// libcu++ has classes of these two names. Renaming suits them too, where a call would not.
inline __device__ int __hip_any(int predicate) { return __any_sync(__activemask(), predicate); }
inline __device__ int __hip_all(int predicate) { return __all_sync(__activemask(), predicate); }
#define __any __hip_any
#define __all __hip_all
#endif
