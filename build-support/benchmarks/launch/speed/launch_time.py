"""The host's time for one launch of a kernel with four arguments."""

import ctypes
import importlib
import importlib.util
import timeit
from functools import partial
from typing import Any

import launchers
import structs
from vecops import ops

from . import peers
from .sampling import compare

# Few enough that the driver's queue never fills, which would measure the GPU instead.
_LAUNCHES = 500
_BARE = "cuLaunchKernel from C"
_CUPY = {
    "kernel": "ops.saxpy(2.0, x, y, 32, grid=1, block=32)",
    "kernel, stream=": "ops.saxpy(2.0, x, y, 32, grid=1, block=32, stream=stream)",
    "kernel, picked by dtype": "structs.axpy(2.0, x, y, 32, grid=1, block=32)",
    "kernel, a struct": "structs.saxpy((2.0, x, y, 32), grid=1, block=32)",
    "kernel, raw pointers": "ops.saxpy(2.0, px, py, 32, grid=1, block=32)",
    "kernel, cluster=": "ops.saxpy(2.0, x, y, 32, grid=2, block=32, cluster=2)",
    "kernel, cooperative=": "ops.saxpy(2.0, x, y, 32, grid=1, block=32, cooperative=True)",
    "launcher": "launchers.launch(2.0, x, y, 32)",
    "RawKernel": "raw((1,), (32,), (float32(2.0), x, y, int32(32)))",
    "tvm_ffi": "tvm_ffi(2.0, x, y, 32)",
}
_PYTORCH = {
    "kernel": "ops.saxpy(2.0, tx, ty, 32, grid=1, block=32)",
    "kernel, stream= its own": "ops.saxpy(2.0, tx, ty, 32, grid=1, block=32, stream=current)",
    "kernel, stream= another": "ops.saxpy(2.0, tx, ty, 32, grid=1, block=32, stream=other)",
    "launcher": "launchers.launch(2.0, tx, ty, 32)",
    "pybind11": "pybind11(2.0, tx, ty, 32)",
    "tvm_ffi": "tvm_ffi(2.0, tx, ty, 32)",
}


def measure() -> None:
    import cupy  # pants: no-infer-dep
    import numpy  # pants: no-infer-dep

    x, y = cupy.zeros(32, "float32"), cupy.zeros(32, "float32")
    scope: dict[str, Any] = {
        **{"ops": ops, "launchers": launchers, "structs": structs, **peers.launchers()},
        **{"x": x, "y": y, "px": ctypes.c_void_p(x.data.ptr), "py": ctypes.c_void_p(y.data.ptr)},
        **{"float32": numpy.float32, "int32": numpy.int32, "stream": cupy.cuda.Stream()},
        "raw": cupy.RawKernel(f'extern "C" {peers.KERNEL}', "saxpy"),
    }
    statements = {f"CuPy: {name}": statement for name, statement in _CUPY.items()}
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        scope["tx"], scope["ty"] = torch.zeros(32, device="cuda"), torch.zeros(32, device="cuda")
        scope["current"], scope["other"] = torch.cuda.current_stream(), torch.cuda.Stream()
        statements.update({f"PyTorch: {name}": statement for name, statement in _PYTORCH.items()})

    def sample(timer: timeit.Timer, number: int = _LAUNCHES) -> float:
        timer.timeit(10 if number > 1 else 0)
        cupy.cuda.Device().synchronize()
        return timer.timeit(number) / _LAUNCHES

    cases = {
        name: partial(sample, timeit.Timer(statement, globals=scope))
        for name, statement in statements.items()
        if "tvm_ffi" in scope or "tvm_ffi" not in name
    }
    driver = ctypes.cast(ctypes.CDLL("libcuda.so.1").cuLaunchKernel, ctypes.c_void_p)
    kernel = ctypes.c_void_p(ops.saxpy.cupy_function().ptr)
    loop = partial(launchers.bare.checked, driver, kernel, x, y, _LAUNCHES)
    cases[_BARE] = partial(sample, timeit.Timer(loop), 1)
    times = compare(f"One launch, as the mean of {_LAUNCHES}", "us", 201, cases)
    for name, time in times.items():
        print(f"  {name} / {_BARE}: {time / times[_BARE]:.3f}")
