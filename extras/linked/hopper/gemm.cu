// The kernel's TMA descriptors are made on the host, so it needs a launcher.
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using namespace cutlass;
using Block = cute::Shape<cute::_128, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::_1, cute::_1, cute::_1>;

using Epilogue = epilogue::collective::CollectiveBuilder<
    arch::Sm90, arch::OpClassTensorOp, Block, Cluster, epilogue::collective::EpilogueTileAuto,
    float, float, float, layout::RowMajor, 4, float, layout::RowMajor, 4,
    epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;

using Mainloop = gemm::collective::CollectiveBuilder<
    arch::Sm90, arch::OpClassTensorOp, half_t, layout::RowMajor, 8, half_t, layout::ColumnMajor, 8,
    float, Block, Cluster, gemm::collective::StageCount<3>,
    gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;

using Gemm = gemm::device::GemmUniversalAdapter<
    gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>>;

// c = a @ b.T, where a is m by k and b is n by k.
extern "C" const char* multiply(const half_t* a, const half_t* b, float* c, int m, int n, int k,
                                cudaStream_t stream) {
  auto rows = [](int length) { return cute::make_stride(int64_t(length), cute::_1(), int64_t(0)); };
  const Gemm::Arguments arguments{gemm::GemmUniversalMode::kGemm,
                                  {m, n, k},
                                  {a, rows(k), b, rows(k)},
                                  {{1.0f, 0.0f}, c, rows(n), c, rows(n)}};
  Status status = Gemm::can_implement(arguments);
  if (status == Status::kSuccess) status = Gemm().run(arguments, nullptr, stream);
  return cutlassGetStatusString(status);
}
