#include <hip/hip_runtime.h>

static __global__ void negate_each(int* x) { x[threadIdx.x] *= -1; }

extern "C" int run(int* x, int n, hipStream_t stream) {
  hipLaunchKernelGGL(negate_each, dim3(1), dim3(n), 0, stream, x);
  return hipGetLastError();
}
