#include <memory>
#include <stdexcept>

#include "count.h"

__global__ void count(const unsigned char* text, size_t size, unsigned* counts) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
    atomicAdd(counts + text[i], 1);
}

static void check(cudaError_t error) {
  if (error) throw std::runtime_error(cudaGetErrorString(error));
}

std::vector<unsigned> count_on_gpu(const std::string& text) {
  std::vector<unsigned> counts(256);
  const size_t bytes = counts.size() * sizeof(unsigned);
  unsigned* totals;
  check(cudaMalloc(&totals, bytes + text.size()));
  const std::unique_ptr<void, decltype(&cudaFree)> owner(totals, cudaFree);
  auto* copy = reinterpret_cast<unsigned char*>(totals + counts.size());
  check(cudaMemset(totals, 0, bytes));
  check(cudaMemcpy(copy, text.data(), text.size(), cudaMemcpyHostToDevice));
  count<<<64, 256>>>(copy, text.size(), totals);
  check(cudaGetLastError());
  check(cudaMemcpy(counts.data(), totals, bytes, cudaMemcpyDeviceToHost));
  return counts;
}
