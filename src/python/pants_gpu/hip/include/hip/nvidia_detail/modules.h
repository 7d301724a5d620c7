// HIP's modules, which in CUDA are the driver's. Only code that calls these is linked with it.
#pragma once

typedef CUmodule hipModule_t;
typedef CUfunction hipFunction_t;

#define HIP_LAUNCH_PARAM_BUFFER_POINTER CU_LAUNCH_PARAM_BUFFER_POINTER
#define HIP_LAUNCH_PARAM_BUFFER_SIZE CU_LAUNCH_PARAM_BUFFER_SIZE
#define HIP_LAUNCH_PARAM_END CU_LAUNCH_PARAM_END

// HIP needs no context to be made first. Freeing nothing makes the runtime make the device's own.
HIP_API cudaError_t hipModuleLoad(hipModule_t* module, const char* file) {
  cudaError_t error = cudaFree(0);
  return error ? error : (cudaError_t)cuModuleLoad(module, file);
}

HIP_API cudaError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  cudaError_t error = cudaFree(0);
  return error ? error : (cudaError_t)cuModuleLoadData(module, image);
}

HIP_API cudaError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* size, hipModule_t module,
                                       const char* name) {
  return (cudaError_t)cuModuleGetGlobal((CUdeviceptr*)address, size, module, name);
}

#define HIP_DRIVER(function, ...) ((cudaError_t)function(__VA_ARGS__))
#define hipModuleUnload(...) HIP_DRIVER(cuModuleUnload, __VA_ARGS__)
#define hipModuleGetFunction(...) HIP_DRIVER(cuModuleGetFunction, __VA_ARGS__)
#define hipModuleLaunchKernel(...) HIP_DRIVER(cuLaunchKernel, __VA_ARGS__)
#define hipModuleLaunchCooperativeKernel(...) HIP_DRIVER(cuLaunchCooperativeKernel, __VA_ARGS__)
#define hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(...) \
  HIP_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, __VA_ARGS__)
#define hipModuleOccupancyMaxPotentialBlockSize(grid, block, function, ...) \
  HIP_DRIVER(cuOccupancyMaxPotentialBlockSize, grid, block, function, 0, __VA_ARGS__)
