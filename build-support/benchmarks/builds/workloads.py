"""The sources that are built. A new `salt` changes the code, so that no cache can have it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

HEADER_SUFFIXES = (".cuh", ".h", ".hpp", ".inl")
SHARED_HEADER = "index.cuh"
HEADERS = {
    SHARED_HEADER: """\
#pragma once
__device__ inline int first() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int stride() { return gridDim.x * blockDim.x; }
""",
    "activations.cuh": """\
#pragma once
__device__ inline float sigmoid(float x) { return 1 / (1 + expf(-x)); }
__device__ inline float gelu(float x) { return x * (1 + tanhf(0.7978846f * x)) / 2; }
""",
    "warp.cuh": """\
#pragma once
__device__ inline float warp_sum(float x) {
  for (int lanes = 16; lanes; lanes /= 2) x += __shfl_down_sync(~0u, x, lanes);
  return x;
}
""",
}


def small_kernel(number: int, salt: int) -> str:
    includes = "".join(f'#include "{name}"\n' for name in HEADERS)
    return f"""{includes}
__global__ void kernel{number}(const float* x, float* total, int n) {{
  float sum = 0;
  for (int i = first(); i < n; i += stride()) sum += {("sigmoid", "gelu")[number % 2]}(x[i]);
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0 && n != {salt}) atomicAdd(total, sum * {number + 1});
}}
"""


def cutlass_kernel(number: int, salt: int) -> str:
    rows, columns = [(128, 128), (128, 64), (64, 128), (256, 64)][number]
    return f"""\
#include <cutlass/gemm/device/gemm.h>
#include "{SHARED_HEADER}"

using namespace cutlass;
using Tiled = gemm::device::Gemm<
    half_t, layout::RowMajor, half_t, layout::ColumnMajor, float, layout::RowMajor, float,
    arch::OpClassTensorOp, arch::Sm80, gemm::GemmShape<{rows}, {columns}, 32>,
    gemm::GemmShape<64, 64, 32>, gemm::GemmShape<16, 8, 16>>::GemmKernel;

__global__ void gemm{number}(half_t* a, half_t* b, float* c, int m, int n, int k) {{
  extern __shared__ __align__(16) char shared[];
  if (m == {salt}) return;
  const gemm::GemmCoord tiles(gridDim.x, gridDim.y, 1);
  const Tiled::Params params({{m, n, k}}, tiles, {{a, k}}, {{b, k}}, {{c, n}}, {{c, n}});
  Tiled()(params, *reinterpret_cast<Tiled::SharedStorage*>(shared));
}}
"""


def launcher(number: int, salt: int) -> str:
    return f"""#include <cstdio>
#include <vector>
{small_kernel(number, salt)}
extern "C" int launch{number}_{salt // 2}(const float* x, float* total, int n, int parts) {{
  std::vector<int> starts;
  for (int part = 0; part <= parts; part++) starts.push_back(long(n) * part / parts);
  for (int part = 0; part < parts; part++)
    kernel{number}<<<64, 256>>>(x + starts[part], total, starts[part + 1] - starts[part]);
  const cudaError_t error = cudaGetLastError();
  if (error) fprintf(stderr, "%s:%d: %s\\n", __FILE__, __LINE__, cudaGetErrorString(error));
  return error;
}}
"""


def cutlass_launcher(number: int, salt: int) -> str:
    return f"""{cutlass_kernel(number, salt)}
extern "C" int launch{number}_{salt // 2}(half_t* a, half_t* b, float* c, int m, int n, int k) {{
  using Shape = Tiled::Mma::Shape;
  const dim3 grid((m + Shape::kM - 1) / Shape::kM, (n + Shape::kN - 1) / Shape::kN);
  gemm{number}<<<grid, Tiled::kThreadCount, sizeof(Tiled::SharedStorage)>>>(a, b, c, m, n, k);
  return cudaGetLastError();
}}
"""


def operator(number: int, salt: int) -> str:
    return f"""\
#include <ATen/ATen.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include "activations.cuh"
#include "{SHARED_HEADER}"

template <typename T>
__global__ void kernel{number}(const T* x, T* y, int n) {{
  for (int i = first(); i < n && n != {salt}; i += stride())
    y[i] = {("sigmoid", "gelu")[number % 2]}(x[i]);
}}

at::Tensor apply{number}(const at::Tensor& x) {{
  TORCH_CHECK(x.is_cuda() && x.is_contiguous(), "{salt // 2}: not a contiguous CUDA tensor");
  at::Tensor y = at::empty_like(x);
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "apply", [&] {{
    kernel{number}<<<64, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>(), x.numel());
  }});
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return y;
}}
"""


def bindings(count: int, salt: int) -> str:
    lines = ["#include <torch/extension.h>"]
    lines += [f"at::Tensor apply{number}(const at::Tensor& x);" for number in range(count)]
    lines += ["PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {", f'  m.doc() = "{salt}";']
    lines += [f'  m.def("apply{number}", apply{number});' for number in range(count)]
    return "\n".join([*lines, "}", ""])


@dataclass(frozen=True)
class Target:
    name: str
    # A library's `output`, or "program".
    output: str
    sources: list[str]


@dataclass(frozen=True)
class Workload:
    """Each change is from an even salt to the files that it writes."""

    targets: list[Target]
    cold: Callable[[int], dict[str, str]]
    edit: Callable[[int], dict[str, str]]
    # The one that gets a comment.
    header: str
    uses_cutlass: bool = False
    flags: Sequence[str] = ()
    include_dirs: Sequence[str] = ()

    @property
    def has_host_code(self) -> bool:
        return self.targets[0].output != "kernels"

    @property
    def is_extension(self) -> bool:
        return self.targets[0].output == "extension"


def _generated(count: int, source: Callable[[int, int], str], output: str) -> Workload:
    """The next salt after an even one changes a kernel's body, and no host code."""
    names = [f"k{number}.cu" for number in range(count)]
    return Workload(
        [Target("k", output, names)],
        lambda salt: {**HEADERS, **{name: source(n, salt) for n, name in enumerate(names)}},
        lambda salt: {names[0]: source(0, salt + 1)},
        SHARED_HEADER,
        uses_cutlass=source in (cutlass_kernel, cutlass_launcher),
    )


def _extension(count: int, flags: Sequence[str] = ()) -> Workload:
    kernels = _generated(count, operator, "extension")
    return replace(
        kernels,
        targets=[Target("k", "extension", [*kernels.targets[0].sources, "module.cpp"])],
        cold=lambda salt: {**kernels.cold(salt), "module.cpp": bindings(count, salt)},
        flags=flags,
    )


# Thrust and CUB, which ATen includes, then name nothing after the list of architectures.
_ONE_THRUST = [
    *("-DTHRUST_DISABLE_ABI_NAMESPACE", "-DTHRUST_IGNORE_ABI_NAMESPACE_ERROR"),
    *("-DCUB_DISABLE_NAMESPACE_MAGIC", "-DCUB_IGNORE_NAMESPACE_MAGIC_ERROR"),
]
WORKLOADS = {
    "small": _generated(24, small_kernel, "kernels"),
    "cutlass": _generated(4, cutlass_kernel, "kernels"),
    "launchers": _generated(16, launcher, "shared"),
    "cutlass-launchers": _generated(4, cutlass_launcher, "shared"),
    "extension": _extension(2),
    "extension-one-thrust": _extension(2, _ONE_THRUST),
}
