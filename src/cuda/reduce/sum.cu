#include "common/grid.cuh"

// Adds the elements of x to *total. The block's size is a power of two, and it needs one double of
// dynamic shared memory for each thread.
__global__ void sum(const float* x, double* total, int n) {
  extern __shared__ double partial[];
  double mine = 0;
  for_each_index(n, [&](long i) { mine += x[i]; });
  partial[threadIdx.x] = mine;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
