#include <cooperative_groups.h>

__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void nothing() {}

__global__ void address(const float* pointer, unsigned long long* out) {
  *out = reinterpret_cast<unsigned long long>(pointer);
}

__global__ void __launch_bounds__(128) shape(unsigned* out) {
  const unsigned sizes[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  for (int i = 0; i < 6; ++i) out[i] = sizes[i];
}

// Slow enough that work which is not ordered after it overtakes it.
__global__ void slow_copy(const float* x, float* y, long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  y[threadIdx.x] = x[threadIdx.x];
}

// Has 16 bytes of static shared memory, and touches the last of the dynamic.
__global__ void use_shared(int bytes, int* total) {
  __shared__ volatile int fixed[4];
  extern __shared__ volatile char dynamic[];
  fixed[bytes % 4] = 1;
  dynamic[bytes - 1] = 1;
  atomicAdd(total, fixed[bytes % 4] * dynamic[bytes - 1]);
}

__global__ void count_blocks(int* arrived, int* seen) {
  atomicAdd(arrived, 1);
  cooperative_groups::this_grid().sync();
  seen[blockIdx.x] = *arrived;
}

#if __CUDA_ARCH__ >= 900
__global__ void cluster_ranks(int* out) {
  out[blockIdx.x] = cooperative_groups::this_cluster().block_rank();
}
#endif

__global__ void texture_to_surface(cudaTextureObject_t from, cudaSurfaceObject_t to) {
  const int x = threadIdx.x, y = threadIdx.y;
  surf2Dwrite(2 * tex2D<float>(from, x, y), to, x * sizeof(float), y);
}
