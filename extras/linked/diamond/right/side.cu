#include "side.cuh"

// The other side has a private function of this name, in a file of this name.
static __device__ __noinline__ int scaled(int x) { return 3 * x; }

__device__ int right(int x) { return scaled(next(x)); }
