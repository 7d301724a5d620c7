#include "common/grid.cuh"
#include "common/smoothstep.h"

__global__ void smooth(float* x, int n) {
  for_each_index(n, [&](long i) { x[i] = SMOOTHSTEP(x[i]); });
}
