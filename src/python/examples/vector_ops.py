"""Runs a plain kernel and a template kernel."""

from vecops import ops

from examples.checking import compare, exit_unless_usable


def main() -> None:
    exit_unless_usable(ops.library)
    import cupy  # pants: no-infer-dep
    import numpy  # pants: no-infer-dep

    x, y = numpy.random.default_rng(0).random((2, 1_000_003), dtype="float32")
    result = cupy.asarray(y)
    ops.saxpy(2.0, cupy.asarray(x), result, x.size, grid=1024, block=256)
    compare("saxpy", result.get(), 2 * x + y, 1e-6)

    result = cupy.asarray(x, dtype="float64")
    ops.scale_f64(result, 0.1, x.size, grid=1024, block=256)
    compare("scale_f64", result.get(), x.astype("float64") * 0.1, 1e-15)


if __name__ == "__main__":
    main()
