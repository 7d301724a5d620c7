// Thrust and CUB put the list of architectures in their kernels' names.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include "shared.cuh"

int use_thrust(int* x, int n) { return thrust::reduce(thrust::device, x, x + n); }
