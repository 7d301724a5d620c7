"""The driver's own functions: for what CuPy does not wrap, and for calls that do without CuPy."""

from __future__ import annotations

import ctypes
import functools
import sys
import threading
from collections.abc import Sequence
from ctypes import byref, c_void_p
from typing import Any

# Two handles for the legacy default stream.
DEFAULT_STREAMS = (0, 1)

_CLUSTER_DIMENSION, _COOPERATIVE = 4, 2
_NO_TIMING = 2
# NVIDIA's name for each, and AMD's if it has one. Both take the same arguments.
_NAMES = {
    # Whatever it gives stands for a device.
    "current": ("cuCtxGetCurrent", "hipGetDevice"),
    "is_capturing": ("cuStreamIsCapturing", "hipStreamIsCapturing"),
    "create_event": ("cuEventCreate", "hipEventCreateWithFlags"),
    "record_event": ("cuEventRecord", "hipEventRecord"),
    "query_event": ("cuEventQuery", "hipEventQuery"),
    "wait_for_event": ("cuStreamWaitEvent", "hipStreamWaitEvent"),
    "destroy_event": ("cuEventDestroy_v2", "hipEventDestroy"),
    "launch": ("cuLaunchKernel", "hipModuleLaunchKernel"),
    "launch_cooperative": ("cuLaunchCooperativeKernel", ""),
    "launch_clusters": ("cuLaunchKernelEx", ""),
    "error_name": ("cuGetErrorName", "hipDrvGetErrorName"),
    "error_text": ("cuGetErrorString", "hipDrvGetErrorString"),
}
_NOT_READY = 600


class DriverError(RuntimeError):
    pass


class _LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", ctypes.c_uint64), ("value", ctypes.c_uint * 16))


class _LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("shape_and_shared_mem", ctypes.c_uint * 7),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(_LaunchAttribute)),
        ("count", ctypes.c_uint),
    )


class Driver:
    def __init__(self, library: ctypes.CDLL, is_amd: bool) -> None:
        self._library, self.is_amd = library, is_amd
        self._borrowed: list[tuple[c_void_p, object]] = []
        self._borrowed_lock = threading.Lock()

    def function(self, name: str) -> Any:
        """None if the vendor has no such function."""
        symbol = _NAMES[name][self.is_amd]
        return getattr(self._library, symbol) if symbol else None

    def error(self, status: int) -> DriverError:
        name, text = ctypes.c_char_p(), ctypes.c_char_p()
        self.function("error_name")(status, byref(name))
        self.function("error_text")(status, byref(text))
        return DriverError(b": ".join(each.value or b"unknown" for each in (name, text)).decode())

    def _call(self, name: str, *arguments: Any) -> None:
        if status := self.function(name)(*arguments):
            raise self.error(status)

    def current(self) -> int:
        context = c_void_p()
        self._call("current", byref(context))
        return context.value or 0

    def is_capturing(self, stream: int) -> bool:
        state = ctypes.c_int()
        if stream not in DEFAULT_STREAMS:
            self._call("is_capturing", c_void_p(stream), byref(state))
        return bool(state.value)

    def _record(self, stream: int) -> c_void_p:
        event = c_void_p()
        self._call("create_event", byref(event), _NO_TIMING)
        if status := self.function("record_event")(event, c_void_p(stream)):
            self.function("destroy_event")(event)
            raise self.error(status)
        return event

    def wait(self, waiter: int, producer: int) -> None:
        """Makes later work on one stream wait for the work that another has now."""
        event = self._record(producer)
        try:
            self._call("wait_for_event", c_void_p(waiter), event, 0)
        finally:
            self.function("destroy_event")(event)

    def keep_until_done(self, stream: int, arrays: object) -> None:
        """Stops an owner that cannot be made to wait from reusing memory under a kernel."""
        event, query = self._record(stream), self.function("query_event")
        with self._borrowed_lock:
            while self._borrowed and query(self._borrowed[0][0]) != _NOT_READY:
                self.function("destroy_event")(self._borrowed.pop(0)[0])
            self._borrowed.append((event, arrays))

    def launch_clusters(
        self,
        function: int,
        shape: Sequence[int],
        cluster: Sequence[int],
        shared_mem: int,
        stream: int,
        arguments: int,
        cooperative: bool,
    ) -> None:
        attributes = (_LaunchAttribute * 2)(
            _LaunchAttribute(_CLUSTER_DIMENSION, tuple(cluster)),
            _LaunchAttribute(_COOPERATIVE, (1,)),
        )
        config = _LaunchConfig((*shape, shared_mem), stream, attributes, 1 + bool(cooperative))
        self._call("launch_clusters", byref(config), c_void_p(function), c_void_p(arguments), None)


def open_library(is_amd: bool) -> ctypes.CDLL:
    if not is_amd:
        return ctypes.CDLL("libcuda.so.1")
    # A symbol is also looked for in what a file loads, so this is the HIP that is already in use.
    user = sys.modules.get("cupy_backends.cuda.api.driver") or sys.modules["torch._C"]
    return ctypes.CDLL(user.__file__)


@functools.cache
def driver(is_amd: bool) -> Driver:
    """Only for a process in which CuPy or PyTorch has found a GPU."""
    return Driver(open_library(is_amd), is_amd)
