"""The time to a GEMM's first result, in a new process whose GPU already has the inputs."""

import importlib
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from .problem import Problem, nvcc_options
from .sampling import compare, in_new_process


def _first_result(how: str, source: str, cutlass: str, symbol: str) -> float:
    import cupy  # pants: no-infer-dep

    problem = Problem(256)
    if how == "bundled, already imported":
        importlib.import_module("gemm.tensor_core")
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    if how.startswith("bundled"):
        problem.launch_checked(importlib.import_module("gemm.tensor_core").gemm)
    else:
        code = Path(source).read_text()
        problem.launch_raw(cupy.RawKernel(code, symbol, nvcc_options(cutlass), backend="nvcc"))
    cupy.cuda.Device().synchronize()
    elapsed = time.perf_counter() - start
    problem.check()
    return elapsed


def measure(source: str, cutlass: str) -> None:
    from gemm import tensor_core

    def sample(how: str) -> float:
        arguments = (how, source, cutlass, tensor_core.gemm.symbol)
        with tempfile.TemporaryDirectory() as cache:
            return in_new_process("-m", __name__, *arguments, CUPY_CACHE_DIR=cache)

    bundled, compiled = ("bundled, with its import", "bundled, already imported"), "CuPy and nvcc"
    sample(bundled[0])  # Writes the .pyc files.
    cases = {how: partial(sample, how) for how in (*bundled, compiled)}
    times = compare("First result of a 256-cubed GEMM", "ms", 3, cases)
    for how in bundled:
        print(f"  {compiled} / {how}: {times[compiled] / times[how]:.0f}")


if __name__ == "__main__":
    print(_first_result(*sys.argv[1:]))
