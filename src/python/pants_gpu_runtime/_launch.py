"""The launch that handles every case, and that words every error."""

from __future__ import annotations

import ctypes
import math
import numbers
from typing import TYPE_CHECKING, Any

from ._arrays import Arrays, choose_stream
from ._loading import Function, Loader
from ._shapes import cluster_shape, launch_shape
from ._values import pack

if TYPE_CHECKING:
    from ._manifest import Kernel

_USER_ERRORS = (TypeError, ValueError, OverflowError)


class Launcher:
    def __init__(self, entry: Kernel, loader: Loader) -> None:
        self.label = f"{loader.name}.{entry['name']}"
        self.loader = loader
        self._entry = entry
        self._parameters = entry["parameters"]
        # The kernel on each device that has launched it.
        self.functions: dict[int, Function] = {}
        # Argument buffers that no launch is using. The driver reads one with the GIL released.
        self.spare: list[tuple[Any, int, Any]] = []

    def function(self) -> Function:
        device = self.loader.gpu().activate()
        if device not in self.functions:
            self.functions.setdefault(device, self.loader.function(self._entry, device))
        return self.functions[device]

    def new_buffer(self) -> tuple[Any, int, Any]:
        """A buffer, and the address and owner of a table that points to each argument in it."""
        size = max((p["offset"] + p["size"] for p in self._parameters), default=0)
        buffer = (ctypes.c_char * size)()
        starts = [ctypes.addressof(buffer) + p["offset"] for p in self._parameters]
        table = (ctypes.c_void_p * len(starts))(*starts)
        return memoryview(buffer).cast("B") if size else bytearray(), ctypes.addressof(table), table

    def lacks_context(self) -> bool:
        """Whether a launch failed only because it was its thread's first use of the GPU."""
        gpu = self.loader.gpu()
        return not gpu.is_amd and not gpu.driver.ctxGetCurrent()

    def failure(self, error: Exception) -> RuntimeError:
        return RuntimeError(f"{self.label} could not be launched: {error}")

    def _packed(self, values: tuple[Any, ...], arrays: Arrays) -> tuple[Any, int, Any]:
        buffer = self.new_buffer()
        for parameter, value in zip(self._parameters, values):
            try:
                data = pack(parameter["layout"], value, arrays.address_of)
            except _USER_ERRORS as error:
                message = f"parameter `{parameter['name']}` ({parameter['type']}) {error}"
                raise next(k for k in _USER_ERRORS if isinstance(error, k))(message) from None
            buffer[0][parameter["offset"] : parameter["offset"] + len(data)] = data
        return buffer

    def launch(
        self,
        values: tuple[Any, ...],
        grid: Any,
        block: Any,
        shared_mem: Any,
        stream: Any,
        cooperative: bool,
        cluster: Any,
    ) -> None:
        function, gpu = self.function(), self.loader.gpu()
        try:
            if gpu.is_amd and (cooperative or cluster is not None):
                raise ValueError("CuPy has no cooperative or cluster launch on AMD GPUs")
            shape = launch_shape(grid, block, function.max_threads)
            cluster = cluster if cluster is None else cluster_shape(cluster, shape)
            if not isinstance(shared_mem, numbers.Integral) or int(shared_mem) < 0:
                raise ValueError(f"shared_mem needs a number of bytes, and got {shared_mem!r}")
            stream = choose_stream(gpu, function.device, stream, values)
            arrays = Arrays(gpu, function.device, stream)
            buffer = self._packed(values, arrays)
        except _USER_ERRORS as error:
            raise next(k for k in _USER_ERRORS if isinstance(error, k))(
                f"{self.label}: {error}."
            ) from None
        if 0 in shape:
            return
        shared_mem, table = int(shared_mem), buffer[1]
        function.allow_shared(shared_mem)
        try:
            with arrays.in_order():
                if cluster:
                    from ._clusters import launch_clusters

                    function.allow_cluster(math.prod(cluster))
                    if status := launch_clusters(
                        function.ptr, shape, cluster, shared_mem, stream, table, cooperative
                    ):
                        raise gpu.driver.CUDADriverError(status)
                elif cooperative:
                    gpu.driver.launchCooperativeKernel(
                        function.ptr, *shape, shared_mem, stream, table
                    )
                else:
                    gpu.driver.launchKernel(function.ptr, *shape, shared_mem, stream, table, 0)
        except gpu.errors as error:
            raise self.failure(error) from None
