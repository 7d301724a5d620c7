"""The GEMM's time on the GPU, beside that of the same source built with plain nvcc."""

import subprocess
import tempfile
from collections.abc import Callable
from functools import partial

from gemm import tensor_core

from .problem import Problem, nvcc_options
from .sampling import compare

_LAUNCHES = 10


def measure(source: str, cutlass: str) -> None:
    import cupy  # pants: no-infer-dep

    with tempfile.TemporaryDirectory() as directory:
        cubin, arch = f"{directory}/gemm.cubin", f"-arch=sm_{cupy.cuda.Device().compute_capability}"
        command = ["nvcc", *nvcc_options(cutlass), arch, "--cubin", source, "-o", cubin]
        subprocess.run(command, check=True)
        plain = cupy.RawModule(path=cubin).get_function(tensor_core.gemm.symbol)
    problem = Problem(4096)
    launches = {
        "bundled": partial(problem.launch_checked, tensor_core.gemm),
        "plain nvcc": partial(problem.launch_raw, plain),
    }
    for launch in launches.values():
        launch()
        problem.check()

    def sample(launch: Callable[[], None]) -> float:
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        launch()  # Keeps the GPU busy while the rest are queued.
        start.record()
        for _ in range(_LAUNCHES):
            launch()
        end.record()
        end.synchronize()
        return float(cupy.cuda.get_elapsed_time(start, end)) / 1e3 / _LAUNCHES

    cases = {name: partial(sample, launch) for name, launch in launches.items()}
    times = compare(f"A 4096-cubed GEMM, as the mean of {_LAUNCHES}", "us", 101, cases)
    print(f"  bundled / plain nvcc: {times['bundled'] / times['plain nvcc']:.4f}")
