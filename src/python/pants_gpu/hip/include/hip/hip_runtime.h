// HIP, in terms of CUDA. The whole directory is only for NVIDIA's GPUs: AMD's have AMD's headers.
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __CUDACC__
#include "nvidia_detail/kernels.h"
#endif
