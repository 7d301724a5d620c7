#include <cstdio>

#include "shared.cuh"

static const char text[] = R"(
#if 0

# 7 "kept"
#endif
)";

int main() {
  int *x, got[4];
  printf("%zu %d\n", sizeof text, on_the_host(__LINE__));
  if (cudaMalloc(&x, sizeof got) != cudaSuccess) return 0;
  cudaMemset(x, 0, sizeof got);
  use_names(x);
  add<7><<<1, 4>>>(x);
  twice<<<1, 4>>>(x);
  const int sum = use_thrust(x, 4);
  cudaMemcpy(got, x, sizeof got, cudaMemcpyDeviceToHost);
  printf("%d %d %d %d, %d, %s\n", got[0], got[1], got[2], got[3], sum,
         cudaGetErrorName(cudaGetLastError()));
}
