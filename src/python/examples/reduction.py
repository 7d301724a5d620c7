"""Sums an array, in dynamic shared memory."""

from reduce import sums

from examples.checking import compare, exit_unless_usable


def main() -> None:
    exit_unless_usable(sums.library)
    import cupy  # pants: no-infer-dep
    import numpy  # pants: no-infer-dep

    x = numpy.random.default_rng(0).random(10_000_019, dtype="float32")
    total = cupy.zeros(1, "float64")
    sums.sum(cupy.asarray(x), total, x.size, grid=512, block=256, shared_mem=256 * 8)
    compare("sum", total.get(), x.sum(dtype="float64", keepdims=True), 1e-12)


if __name__ == "__main__":
    main()
