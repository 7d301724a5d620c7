#pragma once

#include "../base/base.cuh"

__device__ int right(int x);
