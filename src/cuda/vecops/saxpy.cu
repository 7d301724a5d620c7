#include "common/grid.cuh"

__global__ void saxpy(float a, const float* x, float* y, int n) {
  for_each_index(n, [&](long i) { y[i] += a * x[i]; });
}
