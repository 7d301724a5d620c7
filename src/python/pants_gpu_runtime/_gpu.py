"""The parts of CuPy and the driver that the runtime uses. CuPy is imported here, and late."""

from __future__ import annotations

import ctypes
import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

from ._images import Device

_CLUSTER_DIMENSION = 4
_COOPERATIVE = 2


class _LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", ctypes.c_uint64), ("value", ctypes.c_uint * 16))


class _LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("shape_and_shared_mem", ctypes.c_uint * 7),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.POINTER(_LaunchAttribute)),
        ("count", ctypes.c_uint),
    )


class Gpu:
    def __init__(self, cupy: Any) -> None:
        self.cupy = cupy
        self.driver = cupy.cuda.driver
        self.runtime = cupy.cuda.runtime
        self.errors = (self.driver.CUDADriverError, self.runtime.CUDARuntimeError)
        self.is_amd: bool = self.runtime.is_hip
        # Tells devices apart. On NVIDIA it also shows a thread that has no context yet.
        self.context: Callable[[], int] = (
            self.runtime.getDevice if self.is_amd else self.driver.ctxGetCurrent
        )
        streams = importlib.import_module("cupy_backends.cuda.stream")
        self.current_stream: Callable[[], int] = streams.get_current_stream_ptr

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

    def wait(self, waiter: int, producer: int) -> None:
        """Makes later work on one stream wait for the work that another has now."""
        event = self.cupy.cuda.Event(disable_timing=True)
        self.runtime.eventRecord(event.ptr, producer)
        self.runtime.streamWaitEvent(waiter, event.ptr)

    def launch_cluster(
        self,
        function: int,
        shape: Sequence[int],
        cluster: Sequence[int],
        shared_mem: int,
        stream: int,
        arguments: int,
        cooperative: bool,
    ) -> None:
        # CuPy does not wrap cuLaunchKernelEx.
        attributes = (_LaunchAttribute * 2)(
            _LaunchAttribute(_CLUSTER_DIMENSION, tuple(cluster)),
            _LaunchAttribute(_COOPERATIVE, (1,)),
        )
        config = _LaunchConfig((*shape, shared_mem), stream, attributes, 1 + bool(cooperative))
        status = _cuda_driver().cuLaunchKernelEx(
            ctypes.byref(config), ctypes.c_void_p(function), ctypes.c_void_p(arguments), None
        )
        if status:
            raise self.driver.CUDADriverError(status)


@functools.cache
def _cuda_driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


@functools.cache
def gpu(requirement: str) -> Gpu:
    try:
        return Gpu(importlib.import_module("cupy"))
    except ImportError as error:
        reason = str(error).strip().splitlines()[0] if error.name == "cupy" else "it fails to load"
        raise RuntimeError(
            f"Launching a kernel needs CuPy ({reason}). Install it, or depend on {requirement}."
        ) from error
