#pragma once

// Calls body(i) for this thread's share of 0 .. n-1, whatever the size of the grid.
template <typename Body>
__device__ void for_each_index(int n, Body body) {
  const long stride = static_cast<long>(gridDim.x) * blockDim.x;
  for (long i = static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += stride) {
    body(i);
  }
}
