"""Measures a launch, a first result and an import, each beside what it replaces."""

import argparse
import platform

from vecops import ops

from . import first_result, gemm_time, host_time, imports, launch_time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cutlass", help="CUTLASS's include directory. The GEMM rows need it")
    parser.add_argument("--gemm", default="src/cuda/gemm/gemm.cu", help="the GEMM's source")
    options = parser.parse_args()
    print(f"Python {platform.python_version()}. Each row: median (least to greatest).")
    imports.measure()
    host_time.measure()
    if problem := ops.library.problem():
        print(f"No GPU to run on. {problem}")
        return
    import cupy  # pants: no-infer-dep

    print(f"\n{cupy.cuda.runtime.getDeviceProperties(0)['name'].decode()}, CuPy {cupy.__version__}")
    launch_time.measure()
    if options.cutlass:
        first_result.measure(options.gemm, options.cutlass)
        gemm_time.measure(options.gemm, options.cutlass)


if __name__ == "__main__":
    main()
