#pragma once

#include "../base/base.cuh"

__device__ int left(int x);
