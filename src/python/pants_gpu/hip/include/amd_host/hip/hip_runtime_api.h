// The common part of HIP's host API, as libamdhip64 exports it.
#pragma once

#include <stddef.h>

#ifndef __HIP__
typedef struct dim3 {
  unsigned x, y, z;
} dim3;
#endif

typedef enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorNoDevice = 100,
  hipErrorNotReady = 600,
  hipErrorUnknown = 999,
  // The runtime has more values than are named here.
  hipErrorTbd = 1054
} hipError_t;

typedef enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
} hipMemcpyKind;

typedef struct ihipStream_t* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;

#ifdef __cplusplus
#define HIP_OR(value) = value
extern "C" {
#else
#define HIP_OR(value)
#endif

hipError_t hipGetLastError(void);
hipError_t hipPeekAtLastError(void);
const char* hipGetErrorName(hipError_t);
const char* hipGetErrorString(hipError_t);
hipError_t hipGetDevice(int*);
hipError_t hipGetDeviceCount(int*);
hipError_t hipSetDevice(int);
hipError_t hipDeviceSynchronize(void);
hipError_t hipMalloc(void**, size_t);
hipError_t hipMallocAsync(void**, size_t, hipStream_t);
hipError_t hipFree(void*);
hipError_t hipFreeAsync(void*, hipStream_t);
hipError_t hipMemcpy(void*, const void*, size_t, hipMemcpyKind);
hipError_t hipMemcpyAsync(void*, const void*, size_t, hipMemcpyKind, hipStream_t HIP_OR(0));
hipError_t hipMemset(void*, int, size_t);
hipError_t hipMemsetAsync(void*, int, size_t, hipStream_t HIP_OR(0));
hipError_t hipStreamCreate(hipStream_t*);
hipError_t hipStreamDestroy(hipStream_t);
hipError_t hipStreamSynchronize(hipStream_t);
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned HIP_OR(0));
hipError_t hipEventCreate(hipEvent_t*);
hipError_t hipEventDestroy(hipEvent_t);
hipError_t hipEventRecord(hipEvent_t, hipStream_t HIP_OR(0));
hipError_t hipEventSynchronize(hipEvent_t);
hipError_t hipEventElapsedTime(float*, hipEvent_t, hipEvent_t);
hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t HIP_OR(0), hipStream_t HIP_OR(0));

// What clang turns <<< >>> into.
hipError_t __hipPushCallConfiguration(dim3, dim3, size_t HIP_OR(0), hipStream_t HIP_OR(0));
hipError_t __hipPopCallConfiguration(dim3*, dim3*, size_t*, hipStream_t*);

#ifdef __cplusplus
}

template <class T>
hipError_t hipMalloc(T** pointer, size_t size) {
  return hipMalloc((void**)pointer, size);
}
#endif
#undef HIP_OR
