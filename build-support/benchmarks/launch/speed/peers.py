"""The same launcher through pybind11 and through tvm-ffi, built by their own tools with nvcc."""

import importlib
import importlib.util
import tempfile
from typing import Any

KERNEL = """
__global__ void saxpy(float a, const float* x, float* y, int n) {
  const long stride = (long)gridDim.x * blockDim.x;
  for (long i = (long)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) y[i] += a * x[i];
}
"""
_PYBIND11 = """
#include <c10/cuda/CUDAStream.h>
void launch(double a, const at::Tensor& x, const at::Tensor& y, int64_t n) {
  TORCH_CHECK(x.is_cuda() && y.is_cuda() && x.is_contiguous() && y.is_contiguous());
  const cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
  saxpy<<<1, 32, 0, stream>>>(a, x.data_ptr<float>(), y.data_ptr<float>(), n);
}
"""
_TVM_FFI = """
void launch(double a, tvm::ffi::TensorView x, tvm::ffi::TensorView y, int64_t n) {
  const DLDataType real{kDLFloat, 32, 1};
  TVM_FFI_ICHECK(x.dtype() == real && y.dtype() == real && x.IsContiguous() && y.IsContiguous());
  const auto stream = (cudaStream_t)TVMFFIEnvGetStream(kDLCUDA, x.device().device_id);
  saxpy<<<1, 32, 0, stream>>>(a, (const float*)x.data_ptr(), (float*)y.data_ptr(), n);
}
"""


def launchers() -> dict[str, Any]:
    """Of each peer that is installed."""
    found = {}
    declared = "void launch(double, const at::Tensor&, const at::Tensor&, int64_t);"
    for name, package, builder, more in (
        ("pybind11", "torch", "torch.utils.cpp_extension", (declared, _PYBIND11)),
        ("tvm_ffi", "tvm_ffi", "tvm_ffi.cpp", (None, _TVM_FFI)),
    ):
        if importlib.util.find_spec(package):
            with tempfile.TemporaryDirectory() as directory:
                module = importlib.import_module(builder).load_inline(
                    name=f"through_{name}",
                    cpp_sources=more[0],
                    cuda_sources=KERNEL + more[1],
                    functions=["launch"],
                    build_directory=directory,
                )
            found[name] = module.launch
    return found
