// What HIP's kernels and launches have beyond CUDA's.
#pragma once

#define __HIPCC__ 1
#ifdef __CUDA_ARCH__
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_ARCH_HAS_3DGRID__ 1
#define __HIP_ARCH_HAS_DOUBLES__ 1
#define __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__ 1
#define __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__ 1
#define __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__ 1
#define __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__ 1
#define __HIP_ARCH_HAS_SHARED_INT64_ATOMICS__ 1
#define __HIP_ARCH_HAS_WARP_BALLOT__ 1
#define __HIP_ARCH_HAS_WARP_SHUFFLE__ 1
#define __HIP_ARCH_HAS_WARP_VOTE__ 1
#endif

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__)

// CUDA dropped the forms with no mask. As in AMD's own header, all of the warp must take part.
#define HIP_SHUFFLE(name, Lane)                                               \
  template <class T>                                                          \
  inline __device__ auto __hip_##name(T value, Lane lane, int width = 32)     \
      -> decltype(__##name##_sync(~0u, value, lane, width)) {                 \
    return __##name##_sync(~0u, value, lane, width);                          \
  }
HIP_SHUFFLE(shfl, int)
HIP_SHUFFLE(shfl_up, unsigned)
HIP_SHUFFLE(shfl_down, unsigned)
HIP_SHUFFLE(shfl_xor, int)
#undef HIP_SHUFFLE
inline __device__ unsigned __hip_ballot(int vote) { return __ballot_sync(__activemask(), vote); }
inline __device__ int __hip_any(int vote) { return __any_sync(__activemask(), vote); }
inline __device__ int __hip_all(int vote) { return __all_sync(__activemask(), vote); }

// CUDA's headers still declare functions and classes of these names. A new name does them no harm,
// where a macro that takes arguments would rewrite their declarations as calls.
#define __shfl __hip_shfl
#define __shfl_up __hip_shfl_up
#define __shfl_down __hip_shfl_down
#define __shfl_xor __hip_shfl_xor
#define __ballot __hip_ballot
#define __any __hip_any
#define __all __hip_all

inline __device__ unsigned __lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

#define unsafeAtomicAdd atomicAdd
#define safeAtomicAdd atomicAdd
