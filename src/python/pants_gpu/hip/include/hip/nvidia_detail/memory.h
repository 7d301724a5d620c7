// Memory, where HIP's functions differ from CUDA's by more than a name.
#pragma once

#define hipHostMallocDefault cudaHostAllocDefault
#define hipHostMallocPortable cudaHostAllocPortable
#define hipHostMallocMapped cudaHostAllocMapped
#define hipHostMallocWriteCombined cudaHostAllocWriteCombined
#define hipHostMallocCoherent 0
#define hipHostMallocNonCoherent 0
#define hipHostFree cudaFreeHost
#define hipMemAllocHost cudaMallocHost
#define hipPointerAttribute_t cudaPointerAttributes

typedef void* hipDeviceptr_t;

HIP_API cudaError_t hipHostMalloc(void** pointer, size_t size, unsigned flags HIP_OR(0)) {
  return cudaHostAlloc(pointer, size, flags);
}

#ifdef __cplusplus
template <class T>
cudaError_t hipHostMalloc(T** pointer, size_t size, unsigned flags = 0) {
  return cudaHostAlloc((void**)pointer, size, flags);
}
#endif

#define hipMemcpyHtoD(...) cudaMemcpy(__VA_ARGS__, cudaMemcpyHostToDevice)
#define hipMemcpyDtoH(...) cudaMemcpy(__VA_ARGS__, cudaMemcpyDeviceToHost)
#define hipMemcpyDtoD(...) cudaMemcpy(__VA_ARGS__, cudaMemcpyDeviceToDevice)
#define hipMemcpyHtoDAsync(to, from, n, s) cudaMemcpyAsync(to, from, n, cudaMemcpyHostToDevice, s)
#define hipMemcpyDtoHAsync(to, from, n, s) cudaMemcpyAsync(to, from, n, cudaMemcpyDeviceToHost, s)
#define hipMemcpyDtoDAsync(to, from, n, s) cudaMemcpyAsync(to, from, n, cudaMemcpyDeviceToDevice, s)
#define hipMemsetD8 cudaMemset
#define hipMemsetD8Async cudaMemsetAsync

HIP_API cudaError_t hipMemsetD16(hipDeviceptr_t to, unsigned short value, size_t count) {
  return (cudaError_t)cuMemsetD16((CUdeviceptr)to, value, count);
}

HIP_API cudaError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count) {
  return (cudaError_t)cuMemsetD32((CUdeviceptr)to, value, count);
}

HIP_API cudaError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count,
                                      cudaStream_t stream HIP_OR(0)) {
  return (cudaError_t)cuMemsetD32Async((CUdeviceptr)to, value, count, stream);
}

HIP_API cudaError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* size, hipDeviceptr_t in) {
  return (cudaError_t)cuMemGetAddressRange((CUdeviceptr*)base, size, (CUdeviceptr)in);
}

HIP_API cudaError_t hipMemcpyWithStream(void* to, const void* from, size_t size,
                                        enum cudaMemcpyKind kind, cudaStream_t stream) {
  cudaError_t error = cudaMemcpyAsync(to, from, size, kind, stream);
  return error ? error : cudaStreamSynchronize(stream);
}

// From CUDA 13 on, these two take a location in place of a device's number.
#if CUDART_VERSION >= 13000
HIP_API struct cudaMemLocation __hip_location(int device) {
  struct cudaMemLocation location;
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device;
  return location;
}
#define HIP_PREFETCH_TO(device) __hip_location(device), 0
#else
#define __hip_location(device) device
#define HIP_PREFETCH_TO(device) device
#endif

HIP_API cudaError_t hipMemPrefetchAsync(const void* pointer, size_t size, int device,
                                        cudaStream_t stream HIP_OR(0)) {
  return cudaMemPrefetchAsync(pointer, size, HIP_PREFETCH_TO(device), stream);
}
#undef HIP_PREFETCH_TO

HIP_API cudaError_t hipMemAdvise(const void* pointer, size_t size, enum cudaMemoryAdvise advice,
                                 int device) {
  return cudaMemAdvise(pointer, size, advice, __hip_location(device));
}
