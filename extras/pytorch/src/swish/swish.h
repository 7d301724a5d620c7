// x * sigmoid(beta * x), for the CPU and the GPU alike.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>

#include <cmath>

template <typename T>
C10_HOST_DEVICE T swish(T x, T beta) {
  return x / (1 + std::exp(-beta * x));
}

template <typename T>
C10_HOST_DEVICE T swish_slope(T x, T beta) {
  const T gate = 1 / (1 + std::exp(-beta * x));
  return gate * (1 + beta * x * (1 - gate));
}

inline at::Tensor checked(const at::Tensor& x) {
  TORCH_CHECK_TYPE(x.is_floating_point(), "swish takes floating-point numbers, not ", x.dtype());
  return x.contiguous();
}
