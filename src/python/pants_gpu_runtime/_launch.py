"""The plain path of a kernel's launch, which handles every case and words every error."""

from __future__ import annotations

import ctypes
import math
import numbers
from typing import TYPE_CHECKING, Any, NoReturn

from ._arrays import Arrays, choose_stream
from ._callee import Callee
from ._driver import DriverError
from ._loading import Function, Loader
from ._shapes import cluster_shape, launch_shape
from ._values import USER_ERRORS, pack, reworded

if TYPE_CHECKING:
    from ._caller import Caller
    from ._manifest import Kernel

_STREAM = -3


class Launcher(Callee):
    """Its arguments are the kernel's, then the six options."""

    def __init__(self, entry: Kernel, loader: Loader) -> None:
        super().__init__(entry["name"], entry["parameters"], loader)
        self._entry = entry
        # The kernel on each device that has launched it.
        self._functions: dict[int, Function] = {}

    def function(self) -> Function:
        device = self.loader.gpu().activate()
        if device not in self._functions:
            self._functions.setdefault(device, self.loader.function(self._entry, device))
        return self._functions[device]

    def as_written(self, arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return arguments, {}

    def arguments_for(
        self, positional: tuple[Any, ...], named: dict[str, Any], stream: int | None
    ) -> tuple[Any, ...]:
        if positional[_STREAM] is not None:
            return positional
        return (*positional[:_STREAM], stream, *positional[_STREAM + 1 :])

    def make_caller(self) -> Caller | None:
        from ._caller import kernel_caller

        return kernel_caller(self, self._entry, self._failed)

    def _failure(self, error: Exception) -> RuntimeError:
        return RuntimeError(f"{self.label} could not be launched: {error}")

    def _failed(self, status: int) -> NoReturn:
        raise self._failure(self.loader.driver().error(status))

    def _packed(self, values: tuple[Any, ...], arrays: Arrays) -> tuple[Any, Any]:
        """A table that points to each argument, and the buffer that holds them."""
        parameters = self._entry["parameters"]
        size = max((p["offset"] + p["size"] for p in parameters), default=0)
        buffer = (ctypes.c_char * size)()
        for parameter, value in zip(parameters, values):
            try:
                data = pack(parameter["layout"], value, arrays.address_of)
            except USER_ERRORS as error:
                message = f"parameter `{parameter['name']}` ({parameter['type']}) {error}"
                raise reworded(error, message) from None
            ctypes.memmove(ctypes.byref(buffer, parameter["offset"]), data, len(data))
        starts = [ctypes.addressof(buffer) + p["offset"] for p in parameters]
        return (ctypes.c_void_p * len(starts))(*starts), buffer

    def run(self, *arguments: Any) -> None:
        values = arguments[: len(self.parameters)]
        grid, block, shared_mem, stream, cooperative, cluster = arguments[len(values) :]
        function, gpu = self.function(), self.loader.gpu()
        try:
            if gpu.is_amd and (cooperative or cluster is not None):
                raise ValueError("CuPy has no cooperative or cluster launch on AMD GPUs")
            shape = launch_shape(grid, block, function.max_threads)
            cluster = cluster if cluster is None else cluster_shape(cluster, shape)
            if not isinstance(shared_mem, numbers.Integral) or int(shared_mem) < 0:
                raise ValueError(f"shared_mem needs a number of bytes, and got {shared_mem!r}")
            stream = choose_stream(self.loader, function.device, stream, values)
            arrays = Arrays(self.loader, function.device, stream)
            packed = self._packed(values, arrays)
        except USER_ERRORS as error:
            raise reworded(error, f"{self.label}: {error}.") from None
        if 0 in shape:
            return
        shared_mem, table = int(shared_mem), ctypes.addressof(packed[0])
        function.allow_shared(shared_mem)
        try:
            with arrays.in_order():
                if cluster:
                    function.allow_cluster(math.prod(cluster))
                    self.loader.driver().launch_clusters(
                        function.ptr, shape, cluster, shared_mem, stream, table, cooperative
                    )
                elif cooperative:
                    gpu.driver.launchCooperativeKernel(
                        function.ptr, *shape, shared_mem, stream, table
                    )
                else:
                    gpu.driver.launchKernel(function.ptr, *shape, shared_mem, stream, table, 0)
        except (*gpu.errors, DriverError) as error:
            raise self._failure(error) from None
        self.learn(function.device, function)
