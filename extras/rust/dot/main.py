"""Runs a Rust kernel and a CUDA kernel from one library, and checks both against NumPy."""

import sys

from dot import kernels


def main() -> None:
    if problem := kernels.library.problem():
        print(f"No GPU to run on. {problem}\n{kernels.library}")
        return
    import cupy  # pants: no-infer-dep
    import numpy  # pants: no-infer-dep

    x, y = numpy.random.default_rng(0).random((2, 1_000_003), dtype="float32")
    expected = x.astype("float64") @ y
    for name, dot in kernels.library.kernels.items():
        partial = cupy.empty(64 * 256, "float32")
        dot(cupy.asarray(x), cupy.asarray(y), partial, x.size, grid=64, block=256)
        error = abs(partial.get().sum(dtype="float64") / expected - 1)
        if not error < 1e-6:
            sys.exit(f"{name} differs from NumPy: relative error {error:.1e}")
        print(f"{name} matches NumPy: relative error {error:.1e}")


if __name__ == "__main__":
    main()
