// Each of these has a name on the GPU that the host must know.
#include "shared.cuh"

// So the first definition is another one for each architecture.
#if __CUDA_ARCH__ >= 900
__device__ __noinline__ int newer() { return 900; }
#else
__device__ __noinline__ int older_one() { return 800; }
#endif

namespace space {
static __device__ int hidden = 3;
__constant__ int table[2];
}  // namespace space

namespace {
struct Pair {
  int a, b;
};
__device__ int counter;

__global__ void nameless(int* x, Pair p) {
  x[threadIdx.x] += p.a * space::table[0] + p.b * space::table[1] + space::hidden + counter;
}

void with_a_lambda(int* x, int n) {
  apply<<<1, 4>>>([=] __device__(int v) { return v + n; }, x);
}
}  // namespace

static __global__ void own(int* x) { x[threadIdx.x] += threadIdx.x; }

static void with_another(int* x) {
  apply<<<1, 4>>>([] __host__ __device__(int v) { return v * 3; }, x);
}

template <int N>
__global__ void add(int* x) {
  x[threadIdx.x] += N;
}
template __global__ void add<7>(int*);

void use_names(int* x) {
  const int values[] = {10, 100}, five = 5, six = 6;
  cudaMemcpyToSymbol(space::table, values, sizeof values);
  cudaMemcpyToSymbol(space::hidden, &five, sizeof five);
  cudaMemcpyToSymbol(counter, &six, sizeof six);
  own<<<1, 4>>>(x);
  nameless<<<1, 4>>>(x, {1, 2});
  with_a_lambda(x, 9);
  with_another(x);
  twice<<<1, 4>>>(x);
}
