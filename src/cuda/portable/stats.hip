#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "common/grid.cuh"
#include "common/smoothstep.h"

// Adds the sum of smoothstep(sin(x)) to *total. The block's size is a multiple of 64.
__global__ void smooth_sum(const __half* x, float* total, int n) {
  __shared__ float block_total;
  if (threadIdx.x == 0) block_total = 0;
  __syncthreads();

  float mine = 0;
  for_each_index(n, [&](long i) { mine += SMOOTHSTEP(sinf(__half2float(x[i]))); });
  for (int lanes = warpSize / 2; lanes > 0; lanes /= 2) mine += __shfl_down(mine, lanes);
  if (threadIdx.x % warpSize == 0) atomicAdd(&block_total, mine);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, block_total);
}
