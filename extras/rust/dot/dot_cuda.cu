// Each thread writes its share of the dot product to `partial`.
__global__ void dot_cuda(const float* x, const float* y, float* partial, size_t n) {
  size_t first = blockIdx.x * blockDim.x + threadIdx.x;
  float total = 0;
  for (size_t i = first; i < n; i += gridDim.x * blockDim.x) total += x[i] * y[i];
  partial[first] = total;
}
