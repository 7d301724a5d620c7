#include <ATen/Dispatch.h>
#include <torch/library.h>

#include "swish.h"

template <bool is_slope>
static at::Tensor on_cpu(const at::Tensor& input, double beta) {
  const at::Tensor x = checked(input), y = at::empty_like(x);
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "swish", [&] {
    const scalar_t* in = x.const_data_ptr<scalar_t>();
    scalar_t* out = y.mutable_data_ptr<scalar_t>();
    for (int64_t i = 0; i < x.numel(); i++)
      out[i] = is_slope ? swish_slope<scalar_t>(in[i], beta) : swish<scalar_t>(in[i], beta);
  });
  return y;
}

TORCH_LIBRARY(swish, m) {
  m.def("value(Tensor x, float beta) -> Tensor");
  m.def("slope(Tensor x, float beta) -> Tensor");
}

TORCH_LIBRARY_IMPL(swish, CPU, m) {
  m.impl("value", on_cpu<false>);
  m.impl("slope", on_cpu<true>);
}
