"""Finds the device address of an array from any library, and keeps their streams in order."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ._dlpack import CPU, borrow
from ._driver import DEFAULT_STREAMS
from ._gpu import cupy_stream, is_cupy
from ._torch import check_write, is_tensor, mark_written, tensor_view, torch_stream
from ._values import is_texture, kind_of
from ._views import View, check_view, dtype_name, is_c_contiguous

if TYPE_CHECKING:
    from ._loading import Loader
    from ._manifest import Pointer


def stream_handle(given: Any) -> int:
    if is_cupy(given, "cuda", "Stream") or is_cupy(given, "cuda", "ExternalStream"):
        given = given.ptr
    elif hasattr(given, "cuda_stream"):
        given = given.cuda_stream
    elif hasattr(given, "__cuda_stream__"):
        given = given.__cuda_stream__()[1]
    if type(given) is not int or given < 0:
        raise TypeError(f"stream needs a stream or its handle, and got a {kind_of(given)}")
    return given


def choose_stream(loader: Loader, device: int, given: Any, values: tuple[Any, ...]) -> int:
    if given is not None:
        return stream_handle(given)
    current = cupy_stream(device)
    if current or not any(map(is_tensor, values)):
        return current
    theirs = torch_stream(device)
    mixed = any(is_cupy(value, "ndarray") for value in values)
    return current if mixed and not loader.driver().is_capturing(theirs) else theirs


class Arrays:
    """The arrays of one call."""

    def __init__(self, loader: Loader, device: int, stream: int) -> None:
        self._loader, self.device, self.stream = loader, device, stream
        # Arrays whose owners do not say which stream they use.
        self._borrowed: list[Any] = []
        self._producers: set[int] = set()
        self._written: list[Any] = []

    def address_of(self, layout: Pointer, value: Any) -> int:
        if value is None:
            return 0
        if isinstance(value, ctypes.c_void_p):
            return value.value or 0
        if is_cupy(value, "cuda", "MemoryPointer"):
            return int(value.ptr)
        # HIP's handles of these are pointers.
        if is_texture(value) and layout["to"]["kind"] == "opaque":
            return int(value.ptr)
        view = self._view(value)
        check_view(layout, view, self.device)
        if is_tensor(value) and not layout["const"]:
            check_write(value)
            self._written.append(value)
        return view.address

    @contextmanager
    def in_order(self) -> Iterator[None]:
        """Orders the work that the block enqueues with the arrays' use by their owners."""
        driver, others = self._loader.driver(), self._other_streams()
        mark_written(self._written)
        for other in others:
            driver.wait(self.stream, other)
        yield
        # Their owners may read, write or free the arrays as soon as this returns.
        for other in others:
            driver.wait(other, self.stream)
        if self._borrowed and not driver.is_capturing(self.stream):
            driver.keep_until_done(self.stream, self._borrowed)

    def _other_streams(self) -> list[int]:
        """The streams on which other libraries use these arrays."""
        same = DEFAULT_STREAMS if self.stream in DEFAULT_STREAMS else (self.stream,)
        others = sorted(self._producers.difference(same))
        # A captured launch runs at replay, and may not wait for work outside its graph.
        return [] if others and self._loader.driver().is_capturing(self.stream) else others

    def _view(self, value: Any) -> View:
        if is_cupy(value, "ndarray"):
            dtype, data = value.dtype, value.data
            contiguous = value.flags.c_contiguous
            return View(data.ptr, dtype_name(dtype), dtype.itemsize, contiguous, data.device_id)
        if is_tensor(value):
            view = tensor_view(value)
            self._producers.add(torch_stream(view.device))
            return view
        jax = sys.modules.get("jax")
        if jax and isinstance(value, jax.core.Tracer):
            raise TypeError(
                "got a JAX tracer, which has no memory. Make the call outside jax.jit, jax.grad "
                "and jax.vmap, on the arrays that they return"
            )
        has_dlpack = hasattr(value, "__dlpack__")
        if has_dlpack and value.__dlpack_device__()[0] == CPU:
            raise TypeError(f"needs an array on the GPU, and got a {kind_of(value)} in host memory")
        interface = getattr(value, "__cuda_array_interface__", None)
        if interface and (interface.get("stream") or not has_dlpack):
            return self._interface(interface)
        if has_dlpack:
            view, capsule = borrow(value, self.stream, self._loader.for_amd)
            self._borrowed.append(capsule)
            # JAX's arrays are immutable, and its capsules do not say so.
            is_jax = type(value).__module__.partition(".")[0] in ("jax", "jaxlib")
            view.writable &= not (is_jax or (interface and interface["data"][1]))
            return view
        raise TypeError(f"needs a GPU array, None or a ctypes.c_void_p, and got a {kind_of(value)}")

    def _interface(self, interface: dict[str, Any]) -> View:
        gpu, (address, read_only) = self._loader.gpu(), interface["data"]
        dtype = gpu.cupy.dtype(interface["typestr"])
        if interface.get("mask") is not None or not dtype.isnative:
            raise ValueError("got a masked or big-endian array")
        if interface.get("stream"):
            self._producers.add(interface["stream"])
        contiguous = is_c_contiguous(interface["shape"], interface.get("strides"), dtype.itemsize)
        device = gpu.runtime.pointerGetAttributes(address).device if address else self.device
        return View(address, dtype_name(dtype), dtype.itemsize, contiguous, device, not read_only)
