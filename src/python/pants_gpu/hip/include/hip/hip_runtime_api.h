// HIP's host API. Most of it is CUDA's under other names, and the rest is in nvidia_detail/.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>
#include <hip/hip_version.h>
#if __has_include(<cuda_profiler_api.h>)
#include <cuda_profiler_api.h>
#endif

#define __HIP_PLATFORM_NVIDIA__ 1
#define HIP_API static inline
#ifdef __cplusplus
#define HIP_OR(value) = value
#else
#define HIP_OR(value)
#endif

#include "nvidia_detail/runtime_names.h"

#include "nvidia_detail/devices.h"
#include "nvidia_detail/graphs.h"
#include "nvidia_detail/memory.h"
#include "nvidia_detail/modules.h"
#undef HIP_API
#undef HIP_OR

#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipErrorNotInitialized cudaErrorInitializationError
#define hipErrorDeinitialized cudaErrorCudartUnloading
#define hipErrorInvalidHandle cudaErrorInvalidResourceHandle
#define hipErrorInvalidContext cudaErrorDeviceUninitialized
#define hipErrorInvalidImage cudaErrorInvalidKernelImage
#define hipErrorNoBinaryForGpu cudaErrorNoKernelImageForDevice
#define hipErrorNotFound cudaErrorSymbolNotFound
#define hipErrorLaunchTimeOut cudaErrorLaunchTimeout
#define hipErrorECCNotCorrectable cudaErrorECCUncorrectable
#define hipCUDAErrorTohipError(error) (error)
#define hipErrorToCudaError(error) (error)
// The driver and the runtime give an error the same number.
#define hipCUResultTohipError(result) ((cudaError_t)(result))

#define hipEventReleaseToDevice 0
#define hipEventReleaseToSystem 0
#define hipFuncCache_t cudaFuncCache
#define hipLimit_t cudaLimit
#define hipDataType cudaDataType
#define HIP_SYMBOL(name) name
