#include <ATen/Dispatch.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

#include "swish.h"

template <bool is_slope, typename T>
__global__ void apply(const T* x, T* y, T beta, int64_t n) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) y[i] = is_slope ? swish_slope(x[i], beta) : swish(x[i], beta);
}

template <bool is_slope>
static at::Tensor on_gpu(const at::Tensor& input, double beta) {
  const c10::cuda::CUDAGuard guard(input.device());
  const at::Tensor x = checked(input), y = at::empty_like(x);
  if (x.numel() == 0) return y;
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "swish", [&] {
    apply<is_slope, scalar_t><<<(x.numel() + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
        x.const_data_ptr<scalar_t>(), y.mutable_data_ptr<scalar_t>(), beta, x.numel());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return y;
}

TORCH_LIBRARY_IMPL(swish, CUDA, m) {
  m.impl("value", on_gpu<false>);
  m.impl("slope", on_gpu<true>);
}
