#include <cutlass/gemm/device/gemm.h>

using Kernel = cutlass::gemm::device::Gemm<
    cutlass::half_t, cutlass::layout::RowMajor,     // a
    cutlass::half_t, cutlass::layout::ColumnMajor,  // b
    float, cutlass::layout::RowMajor,               // c
    float, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
    cutlass::gemm::GemmShape<128, 128, 32>, cutlass::gemm::GemmShape<64, 64, 32>,
    cutlass::gemm::GemmShape<16, 8, 16>>::GemmKernel;

// What the program passes as `block` and `shared_mem`.
static_assert(Kernel::kThreadCount == 128);
static_assert(sizeof(Kernel::SharedStorage) == 49152);

// c = a @ b.T, where a is m by k and b is n by k. n and k are multiples of 8. Each block makes one
// 128 by 128 tile of c.
__global__ void __launch_bounds__(Kernel::kThreadCount)
    gemm(cutlass::half_t* a, cutlass::half_t* b, float* c, int m, int n, int k) {
  extern __shared__ __align__(16) char shared[];
  const cutlass::gemm::GemmCoord tiles(gridDim.x, gridDim.y, 1);
  const Kernel::Params params({m, n, k}, tiles, {a, k}, {b, k}, {c, n}, {c, n}, {1.0f, 0.0f});
  Kernel()(params, *reinterpret_cast<Kernel::SharedStorage*>(shared));
}
