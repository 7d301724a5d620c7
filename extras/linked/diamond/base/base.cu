#include "base.cuh"

__device__ int calls;

__device__ int next(int x) {
  atomicAdd(&calls, 1);
  return x + 1;
}
