// Devices and their properties, where HIP's differ from CUDA's by more than a name.
#pragma once

#define hipDeviceAttribute_t cudaDeviceAttr
#define hipDeviceAttributeMultiprocessorCount cudaDevAttrMultiProcessorCount
#define hipDeviceAttributeMemoryBusWidth cudaDevAttrGlobalMemoryBusWidth
#define hipDeviceAttributeSharedMemPerBlockOptin cudaDevAttrMaxSharedMemoryPerBlockOptin
#define hipDeviceAttributeSharedMemPerMultiprocessor cudaDevAttrMaxSharedMemoryPerMultiprocessor
#define hipDeviceAttributeMaxBlocksPerMultiProcessor cudaDevAttrMaxBlocksPerMultiprocessor
#define hipDeviceAttributeKernelExecTimeout cudaDevAttrKernelExecTimeout
// Every NVIDIA GPU has textures, and this is never 0.
#define hipDeviceAttributeImageSupport cudaDevAttrMaxTexture1DWidth

typedef CUdevice hipDevice_t;
typedef CUuuid hipUUID;

HIP_API cudaError_t hipInit(unsigned flags) { return (cudaError_t)cuInit(flags); }

HIP_API cudaError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
  cuInit(0);
  return (cudaError_t)cuDeviceGet(device, ordinal);
}

HIP_API cudaError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
  cuInit(0);
  return (cudaError_t)cuDeviceGetName(name, length, device);
}

HIP_API cudaError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) {
  cuInit(0);
  return (cudaError_t)cuDeviceGetUuid(uuid, device);
}

HIP_API cudaError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
  cuInit(0);
  return (cudaError_t)cuDeviceTotalMem(bytes, device);
}

HIP_API cudaError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device) {
  cudaError_t error = cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device);
  return error ? error : cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device);
}

#ifdef __cplusplus
// Every GPU that these CUDA releases build for has all of them.
struct hipDeviceArch_t {
  static constexpr unsigned hasGlobalInt32Atomics = 1, hasGlobalFloatAtomicExch = 1,
                            hasSharedInt32Atomics = 1, hasSharedFloatAtomicExch = 1,
                            hasFloatAtomicAdd = 1, hasGlobalInt64Atomics = 1,
                            hasSharedInt64Atomics = 1, hasDoubles = 1, hasWarpVote = 1,
                            hasWarpBallot = 1, hasWarpShuffle = 1, hasFunnelShift = 1,
                            hasThreadFenceSystem = 1, hasSyncThreadsExt = 1, hasSurfaceFuncs = 1,
                            has3dGrid = 1, hasDynamicParallelism = 1;
};

// The members that CUDA 13 dropped, and AMD's own.
struct hipDeviceProp_t : cudaDeviceProp {
  int clockRate, memoryClockRate, computeMode, kernelExecTimeoutEnabled, deviceOverlap;
  int clockInstructionRate, cooperativeMultiDeviceLaunch, isLargeBar, asicRevision;
  size_t maxSharedMemoryPerMultiProcessor;
  char gcnArchName[256];
  hipDeviceArch_t arch;
};

HIP_API cudaError_t hipGetDeviceProperties(hipDeviceProp_t* all, int device) {
  *all = hipDeviceProp_t();
  cudaError_t error = cudaGetDeviceProperties(all, device);
  if (error) return error;
  cudaDeviceGetAttribute(&all->clockRate, cudaDevAttrClockRate, device);
  cudaDeviceGetAttribute(&all->memoryClockRate, cudaDevAttrMemoryClockRate, device);
  cudaDeviceGetAttribute(&all->computeMode, cudaDevAttrComputeMode, device);
  cudaDeviceGetAttribute(&all->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout, device);
  all->clockInstructionRate = all->clockRate;
  all->deviceOverlap = all->asyncEngineCount > 0;
  all->maxSharedMemoryPerMultiProcessor = all->sharedMemPerMultiprocessor;
  return cudaSuccess;
}
#else
typedef struct cudaDeviceProp hipDeviceProp_t;
#define hipGetDeviceProperties cudaGetDeviceProperties
#endif
