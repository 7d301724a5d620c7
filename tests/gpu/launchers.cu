#include <stdexcept>

static __global__ void add_kernel(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

extern "C" cudaError_t add(float a, const float* x, float* y, int n, int block, cudaStream_t stream) {
  if (n < 0) throw std::invalid_argument("n is negative");
  add_kernel<<<(n + block - 1) / block, block, 0, stream>>>(a, x, y, n);
  return cudaGetLastError();
}
