"""Multiplies two matrices on tensor cores, with CUTLASS."""

from gemm import tensor_core

from examples.checking import compare, exit_unless_usable


def main() -> None:
    exit_unless_usable(tensor_core.library)
    import cupy  # pants: no-infer-dep
    import numpy  # pants: no-infer-dep

    m, n, k = 1000, 776, 520
    random = numpy.random.default_rng(0)
    a = random.standard_normal((m, k)).astype("float16")
    b = random.standard_normal((n, k)).astype("float16")
    c = cupy.empty((m, n), "float32")
    tiles = (-(-m // 128), -(-n // 128))
    tensor_core.gemm(
        cupy.asarray(a), cupy.asarray(b), c, m, n, k, grid=tiles, block=128, shared_mem=49152
    )
    compare("gemm", c.get(), a.astype("float64") @ b.astype("float64").T, 1e-5)


if __name__ == "__main__":
    main()
