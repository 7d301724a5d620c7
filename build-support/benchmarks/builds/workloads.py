"""The sources that are built. A new `salt` changes the code, so that no cache can have it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Workload:
    count: int
    kernel: Callable[[int, int], str]

    @property
    def uses_cutlass(self) -> bool:
        return self.kernel is cutlass_kernel

    def files(self, salt: int) -> dict[str, str]:
        return {**HEADERS, **{f"k{n}.cu": self.kernel(n, salt) for n in range(self.count)}}


WORKLOADS = {"small": Workload(24, small_kernel), "cutlass": Workload(4, cutlass_kernel)}
