"""The parts of CuPy that the runtime uses. CuPy is imported here, and late."""

from __future__ import annotations

import functools
import importlib
import sys
from typing import Any

from ._images import Device


def is_cupy(value: Any, *names: str) -> bool:
    """Whether it is of the class at a path in CuPy, which this does not import."""
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(value, functools.reduce(getattr, names, cupy))  # type: ignore[arg-type]


def cupy_stream(device: int) -> int:
    """CuPy's current one. Before it is imported, none has been set."""
    cupy = sys.modules.get("cupy")
    return int(cupy.cuda.get_current_stream(device).ptr) if cupy else 0


class Gpu:
    def __init__(self, cupy: Any) -> None:
        self.cupy = cupy
        self.driver = cupy.cuda.driver
        self.runtime = cupy.cuda.runtime
        self.errors = (self.driver.CUDADriverError, self.runtime.CUDARuntimeError)
        self.is_amd: bool = self.runtime.is_hip

    def activate(self) -> int:
        """Makes sure that this thread has the current device's context, and gives that device."""
        try:
            device: int = self.runtime.getDevice()
            self.runtime.setDevice(device)
        except self.errors as error:
            raise RuntimeError(f"No GPU can be used: {error}") from None
        return device

    def describe(self, device: int) -> Device:
        if self.is_amd:
            return Device(self.runtime.getDeviceProperties(device)["gcnArchName"].decode())
        version = self.runtime.driverGetVersion()
        arch = f"sm_{self.cupy.cuda.Device(device).compute_capability}"
        return Device(arch, (version // 1000, version % 1000 // 10))


@functools.cache
def gpu(requirement: str) -> Gpu:
    try:
        return Gpu(importlib.import_module("cupy"))
    except ImportError as error:
        reason = str(error).strip().splitlines()[0] if error.name == "cupy" else "it fails to load"
        raise RuntimeError(
            f"Launching a kernel needs CuPy ({reason}). Install it, or depend on {requirement}."
        ) from error
