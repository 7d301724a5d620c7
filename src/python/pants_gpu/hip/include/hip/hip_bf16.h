#pragma once

#include <cuda_bf16.h>
#include <hip/hip_runtime.h>

#include "nvidia_detail/bf16_names.h"
