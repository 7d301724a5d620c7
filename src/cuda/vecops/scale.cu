#include "common/grid.cuh"

template <typename T>
__global__ void scale(T* x, T factor, int n) {
  for_each_index(n, [&](long i) { x[i] *= factor; });
}
