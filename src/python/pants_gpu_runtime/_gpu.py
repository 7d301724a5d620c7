"""The parts of CuPy that the runtime uses. CuPy is imported here, and late."""

from __future__ import annotations

import functools
import importlib
import threading
from collections.abc import Callable
from typing import Any

from ._images import Device

# Two handles for the legacy default stream.
DEFAULT_STREAMS = (0, 1)


class _StreamHandle:
    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle


class Gpu:
    def __init__(self, cupy: Any) -> None:
        self.cupy = cupy
        self.driver = cupy.cuda.driver
        self.runtime = cupy.cuda.runtime
        self.errors = (self.driver.CUDADriverError, self.runtime.CUDARuntimeError)
        self.is_amd: bool = self.runtime.is_hip
        self.current_stream: Callable[..., Any] = cupy.cuda.get_current_stream
        self._borrowed: list[tuple[Any, object]] = []
        self._borrowed_lock = threading.Lock()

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

    def is_capturing(self, stream: int) -> bool:
        return stream not in DEFAULT_STREAMS and bool(self.runtime.streamIsCapturing(stream))

    def from_dlpack(self, value: Any, stream: int) -> Any:
        """A CuPy view of the array. Its owner makes `stream` wait for the work that fills it."""
        if stream == self.current_stream().ptr:
            return self.cupy.from_dlpack(value)
        cuda = self.cupy.cuda
        # CuPy 14 added the first and deprecated the second.
        if hasattr(cuda.Stream, "from_external"):
            current = cuda.Stream.from_external(_StreamHandle(stream))
        else:
            current = cuda.ExternalStream(stream)
        with current:
            return self.cupy.from_dlpack(value)

    def keep_until_done(self, stream: int, arrays: object) -> None:
        """Stops an owner that cannot be made to wait from reusing memory under a kernel."""
        event = self.cupy.cuda.Event(disable_timing=True)
        self.runtime.eventRecord(event.ptr, stream)
        with self._borrowed_lock:
            while self._borrowed and self._borrowed[0][0].done:
                del self._borrowed[0]
            self._borrowed.append((event, arrays))


@functools.cache
def gpu(requirement: str) -> Gpu:
    try:
        return Gpu(importlib.import_module("cupy"))
    except ImportError as error:
        reason = str(error).strip().splitlines()[0] if error.name == "cupy" else "it fails to load"
        raise RuntimeError(
            f"Launching a kernel needs CuPy ({reason}). Install it, or depend on {requirement}."
        ) from error
