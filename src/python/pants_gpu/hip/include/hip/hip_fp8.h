// The types of the OCP's formats, which are NVIDIA's too. AMD's `_fnuz` ones are encoded otherwise.
#pragma once

#include <cuda_fp8.h>
#include <hip/hip_bf16.h>

#define __hip_fp8_e4m3 __nv_fp8_e4m3
#define __hip_fp8_e5m2 __nv_fp8_e5m2
#define __hip_fp8_storage_t __nv_fp8_storage_t
#define __hip_fp8x2_e4m3 __nv_fp8x2_e4m3
#define __hip_fp8x2_e5m2 __nv_fp8x2_e5m2
#define __hip_fp8x2_storage_t __nv_fp8x2_storage_t
#define __hip_fp8x4_e4m3 __nv_fp8x4_e4m3
#define __hip_fp8x4_e5m2 __nv_fp8x4_e5m2
#define __hip_fp8x4_storage_t __nv_fp8x4_storage_t
