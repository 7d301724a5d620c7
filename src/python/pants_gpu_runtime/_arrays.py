"""Finds the device address of an array from any library, without a copy, and checks it."""

from __future__ import annotations

import ctypes
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from ._values import Layout, check_elements, kind_of

if TYPE_CHECKING:
    from ._gpu import Gpu

_LEGACY_STREAM = 1
_DLPACK_CPU = 1


class View(NamedTuple):
    address: int
    # None for a structured array.
    dtype: str | None
    itemsize: int
    contiguous: bool
    device: int
    writable: bool = True


def check_view(layout: Layout, view: View, device: int) -> None:
    check_elements(layout["to"], view.dtype, view.itemsize)
    if not view.contiguous:
        raise ValueError(
            "needs a C-contiguous array. Copy it, or, to pass a strided view on purpose, pass "
            "its `.data` or a ctypes.c_void_p"
        )
    if view.address and view.device != device:
        raise ValueError(f"got an array on device {view.device}, and the current one is {device}")
    if not (view.writable or layout["const"]):
        raise ValueError("is not const, and got a read-only array")
    if view.address % layout["to"].get("align", 1):
        raise ValueError(f"needs an address that is a multiple of {layout['to']['align']}")


def is_c_contiguous(shape: tuple[int, ...], strides: tuple[int, ...] | None, itemsize: int) -> bool:
    if strides is None or 0 in shape:
        return True
    for extent, stride in zip(reversed(shape), reversed(strides)):
        if extent != 1 and stride != itemsize:
            return False
        itemsize *= extent
    return True


def _dtype_name(dtype: Any) -> str | None:
    return None if dtype.name.startswith("void") else str(dtype.name)


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _torch_stream(device: int) -> int:
    return int(sys.modules["torch"].cuda.current_stream(device).cuda_stream)


def choose_stream(gpu: Gpu, device: int, given: Any, values: tuple[Any, ...]) -> int:
    if given is None:
        current = gpu.current_stream()
        only_torch = any(map(_is_tensor, values)) and not any(
            isinstance(value, gpu.cupy.ndarray) for value in values
        )
        return _torch_stream(device) if only_torch and not current else current
    for name in ("ptr", "cuda_stream"):
        given = getattr(given, name, given)
    if hasattr(given, "__cuda_stream__"):
        given = given.__cuda_stream__()[1]
    if type(given) is not int or given < 0:
        raise TypeError(f"stream needs a stream or its handle, and got a {kind_of(given)}")
    return given


class Arrays:
    """The arrays of one launch."""

    def __init__(self, gpu: Gpu, device: int, stream: int) -> None:
        self._gpu, self._device, self._stream = gpu, device, stream
        self._alive: list[Any] = []
        self._producers: set[int] = set()

    def address_of(self, layout: Layout, value: Any) -> int:
        if value is None:
            return 0
        if isinstance(value, ctypes.c_void_p):
            return value.value or 0
        if isinstance(value, self._gpu.cupy.cuda.MemoryPointer):
            return int(value.ptr)
        view = self._view(value)
        check_view(layout, view, self._device)
        return view.address

    def other_streams(self) -> list[int]:
        """The streams on which other libraries use these arrays."""
        same = {0, _LEGACY_STREAM} if self._stream in (0, _LEGACY_STREAM) else {self._stream}
        others = sorted(self._producers - same)
        # A captured launch runs at replay, and may not wait for work outside its graph.
        if others and self._stream and self._gpu.runtime.streamIsCapturing(self._stream):
            return []
        return others

    def _view(self, value: Any) -> View:
        if isinstance(value, self._gpu.cupy.ndarray):
            dtype, data = value.dtype, value.data
            contiguous = value.flags.c_contiguous
            return View(data.ptr, _dtype_name(dtype), dtype.itemsize, contiguous, data.device_id)
        if _is_tensor(value):
            return self._tensor(value)
        has_dlpack = hasattr(value, "__dlpack__")
        if has_dlpack and value.__dlpack_device__()[0] == _DLPACK_CPU:
            raise TypeError(f"needs an array on the GPU, and got a {kind_of(value)} in host memory")
        interface = getattr(value, "__cuda_array_interface__", None)
        if interface and (interface.get("stream") or not has_dlpack):
            return self._interface(interface)
        if has_dlpack:
            # The producer makes the stream that is current here wait for its own work.
            with self._gpu.cupy.cuda.ExternalStream(self._stream):
                self._alive.append(self._gpu.cupy.from_dlpack(value))
            writable = not (interface and interface["data"][1])
            return self._view(self._alive[-1])._replace(writable=writable)
        raise TypeError(f"needs a GPU array, None or a ctypes.c_void_p, and got a {kind_of(value)}")

    def _tensor(self, tensor: Any) -> View:
        # PyTorch's own protocols refuse bfloat16, fp8 and tensors that require gradients.
        if not tensor.is_cuda:
            raise TypeError(f"needs an array on the GPU, and got a tensor on {tensor.device}")
        if tensor.is_conj() or tensor.is_neg():
            raise ValueError("got a lazily conjugated or negated tensor. Resolve it first")
        self._producers.add(_torch_stream(tensor.device.index))
        dtype = str(tensor.dtype).removeprefix("torch.")
        contiguous = tensor.is_contiguous()
        return View(
            tensor.data_ptr(), dtype, tensor.element_size(), contiguous, tensor.device.index
        )

    def _interface(self, interface: dict[str, Any]) -> View:
        address, read_only = interface["data"]
        dtype = self._gpu.cupy.dtype(interface["typestr"])
        if interface.get("mask") is not None or not dtype.isnative:
            raise ValueError("got a masked or big-endian array")
        if interface.get("stream"):
            self._producers.add(interface["stream"])
        contiguous = is_c_contiguous(interface["shape"], interface.get("strides"), dtype.itemsize)
        device = self._gpu.runtime.pointerGetAttributes(address).device if address else self._device
        return View(address, _dtype_name(dtype), dtype.itemsize, contiguous, device, not read_only)
