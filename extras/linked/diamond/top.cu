#include "left/side.cuh"
#include "right/side.cuh"

static __global__ void child(int* x) { x[threadIdx.x] = left(x[threadIdx.x]) + right(0); }

__global__ void parent(int* x, int n) { child<<<1, n>>>(x); }

// Gives the number of calls that reached the one copy of the base library.
extern "C" int run(int* x, int n, cudaStream_t stream) {
  int count = -1;
  parent<<<1, 1, 0, stream>>>(x, n);
  cudaStreamSynchronize(stream);
  cudaMemcpyFromSymbol(&count, calls, sizeof count);
  return count;
}
