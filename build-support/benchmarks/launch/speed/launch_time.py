"""The host's time for one launch of a kernel with four arguments."""

import ctypes
import importlib.util
import timeit
from functools import partial
from typing import Any
from unittest import mock

from vecops import ops

from .sampling import compare

# Few enough that the driver's queue never fills, which would measure the GPU instead.
_LAUNCHES = 500
_STATEMENTS = {
    "checked": "ops.saxpy(2.0, x, y, 32, grid=1, block=32)",
    "checked, tuples for grid and block": "ops.saxpy(2.0, x, y, 32, grid=(1, 1), block=(32, 1))",
    "checked, as where several GPUs are visible": "several(2.0, x, y, 32, grid=1, block=32)",
    "checked, PyTorch tensors": "ops.saxpy(2.0, tx, ty, 32, grid=1, block=32)",
    "RawKernel": "raw((1,), (32,), (float32(2.0), x, y, int32(32)))",
    "bare driver call": "launch(function, 1, 1, 1, 32, 1, 1, 0, 0, table, 0)",
}
_SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  const long stride = (long)gridDim.x * blockDim.x;
  for (long i = (long)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) y[i] += a * x[i];
}
"""


def _as_with_several_gpus(runtime: Any, x: Any) -> Any:
    """The kernel of a second copy of the module, which looks up and compares devices."""
    module = importlib.util.module_from_spec(ops.__spec__)
    ops.__spec__.loader.exec_module(module)
    with mock.patch.object(runtime, "getDeviceCount", return_value=2):
        for _ in range(10):
            module.saxpy(2.0, x, x, 32, grid=1, block=32)
    return module.saxpy


def measure() -> None:
    import cupy  # pants: no-infer-dep
    import numpy  # pants: no-infer-dep

    x, y = cupy.zeros(32, "float32"), cupy.zeros(32, "float32")
    pointers = [ctypes.c_void_p(array.data.ptr) for array in (x, y)]
    values: list[Any] = [ctypes.c_float(2), *pointers, ctypes.c_int(32)]
    table = (ctypes.c_void_p * 4)(*map(ctypes.addressof, values))
    scope = {
        **{"ops": ops, "x": x, "y": y, "float32": numpy.float32, "int32": numpy.int32},
        "several": _as_with_several_gpus(cupy.cuda.runtime, x),
        "raw": cupy.RawKernel(_SOURCE, "saxpy"),
        "launch": cupy.cuda.driver.launchKernel,
        "function": ops.saxpy.cupy_function().ptr,
        "table": ctypes.addressof(table),
    }

    statements = dict(_STATEMENTS)
    try:
        scope["tx"], scope["ty"] = map(importlib.import_module("torch").from_dlpack, (x, y))
    except ImportError:
        del statements["checked, PyTorch tensors"]

    def sample(timer: timeit.Timer) -> float:
        timer.timeit(10)
        cupy.cuda.Device().synchronize()
        return timer.timeit(_LAUNCHES) / _LAUNCHES

    cases = {
        name: partial(sample, timeit.Timer(statement, globals=scope))
        for name, statement in statements.items()
    }
    times = compare(f"One launch, as the mean of {_LAUNCHES}", "us", 201, cases)
    for other in ("RawKernel", "bare driver call"):
        print(f"  checked / {other}: {times['checked'] / times[other]:.3f}")
