// What the launch benchmark calls on the host. speed/peers.py gives the same launcher to the peers.

static __global__ void saxpy(float a, const float* x, float* y, int n) {
  const long stride = static_cast<long>(gridDim.x) * blockDim.x;
  for (long i = static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += stride) {
    y[i] += a * x[i];
  }
}

extern "C" void launch(float a, const float* x, float* y, int n, cudaStream_t stream) {
  saxpy<<<1, 32, 0, stream>>>(a, x, y, n);
}

// `launch_kernel` is the driver's cuLaunchKernel, and `kernel` takes what saxpy does.
extern "C" int bare(void* launch_kernel, void* kernel, const float* x, float* y, int count) {
  using U = unsigned;
  using Launch = int (*)(void*, U, U, U, U, U, U, U, void*, void**, void**);
  float a = 2;
  int n = 32, status = 0;
  void* table[] = {&a, &x, &y, &n};
  while (count-- && !status) {
    status = reinterpret_cast<Launch>(launch_kernel)(kernel, 1, 1, 1, 32, 1, 1, 0, 0, table, 0);
  }
  return status;
}
