"""Carries one HIP kernel for both AMD and NVIDIA, and runs whichever fits."""

from portable import stats_amd, stats_nvidia

from examples.checking import compare, exit_unless_usable


def main() -> None:
    stats = stats_nvidia if stats_amd.library.problem() else stats_amd
    exit_unless_usable(stats.library)
    import cupy  # pants: no-infer-dep
    import numpy  # pants: no-infer-dep

    x = numpy.random.default_rng(0).random(1_000_003).astype("float16")
    total = cupy.zeros(1, "float32")
    stats.smooth_sum(cupy.asarray(x), total, x.size, grid=256, block=256)
    s = numpy.sin(x.astype("float64"))
    compare(stats.library.name, total.get(), (s * s * (3 - 2 * s)).sum(keepdims=True), 1e-5)


if __name__ == "__main__":
    main()
