// A program by itself, since not every machine allows managed memory.
#include <cstdio>

__managed__ int total = 1;

static __global__ void own() { atomicAdd(&total, 10); }

int main() {
  if (cudaFree(nullptr) != cudaSuccess) return 0;
  total += 1000;
  own<<<1, 4>>>();
  cudaDeviceSynchronize();
  printf("%d\n", total);
}
