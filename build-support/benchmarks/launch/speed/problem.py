"""The matrix product that the GEMM rows compute."""

from typing import Any

BLOCK, SHARED_MEM = 128, 49152


def nvcc_options(cutlass: str) -> tuple[str, ...]:
    return "-std=c++17", "--expt-relaxed-constexpr", f"-I{cutlass}"


class Problem:
    def __init__(self, size: int) -> None:
        import cupy  # pants: no-infer-dep
        import numpy  # pants: no-infer-dep

        # Small whole numbers, so that the product is exact.
        self._a, self._b = numpy.random.default_rng(0).integers(-4, 5, (2, size, size))
        self._c = cupy.empty((size, size), "float32")
        inputs = [cupy.asarray(matrix.astype("float16")) for matrix in (self._a, self._b)]
        self._arguments = (*inputs, self._c, *[numpy.int32(size)] * 3)
        self._grid = (size // 128, size // 128)

    def launch_checked(self, kernel: Any) -> None:
        kernel(*self._arguments, grid=self._grid, block=BLOCK, shared_mem=SHARED_MEM)

    def launch_raw(self, kernel: Any) -> None:
        kernel(self._grid, (BLOCK,), self._arguments, shared_mem=SHARED_MEM)

    def check(self) -> None:
        """Compares the last row with NumPy's, and clears the result."""
        if (self._c[-1].get() != self._b @ self._a[-1]).any():
            raise SystemExit("The GEMM's result is wrong.")
        self._c.fill(0)
