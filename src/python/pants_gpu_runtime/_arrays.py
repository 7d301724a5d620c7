"""Finds the device address of an array from any library, without a copy, and checks it."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ._gpu import DEFAULT_STREAMS, Gpu
from ._values import align_of, check_elements, kind_of

if TYPE_CHECKING:
    from ._manifest import Pointer

_DLPACK_CPU = 1


class View:
    def __init__(
        self,
        address: int,
        dtype: str | None,
        itemsize: int,
        contiguous: bool,
        device: int,
        writable: bool = True,
    ) -> None:
        self.address, self.dtype, self.itemsize = address, dtype, itemsize
        self.contiguous, self.device, self.writable = contiguous, device, writable


def check_view(layout: Pointer, view: View, device: int) -> None:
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
    if view.address % (align := align_of(layout["to"])):
        raise ValueError(f"needs an address that is a multiple of {align}")


def is_c_contiguous(shape: tuple[int, ...], strides: tuple[int, ...] | None, itemsize: int) -> bool:
    if strides is None or 0 in shape:
        return True
    for extent, stride in zip(reversed(shape), reversed(strides)):
        if extent != 1 and stride != itemsize:
            return False
        itemsize *= extent
    return True


def dtype_name(dtype: Any) -> str | None:
    """Takes NumPy's or PyTorch's. A structured dtype has no name."""
    name: str = getattr(dtype, "name", "") or str(dtype).removeprefix("torch.")
    return None if name.startswith("void") else name


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def torch_stream(device: int) -> int:
    torch = sys.modules["torch"]
    # The public way takes longer than a launch.
    if raw := getattr(torch._C, "_cuda_getCurrentRawStream", None):
        return int(raw(device))
    return int(torch.cuda.current_stream(device).cuda_stream)


def choose_stream(gpu: Gpu, device: int, given: Any, values: tuple[Any, ...]) -> int:
    if given is None:
        current: int = gpu.current_stream().ptr
        if current or not any(map(is_tensor, values)):
            return current
        theirs = torch_stream(device)
        mixed = any(isinstance(value, gpu.cupy.ndarray) for value in values)
        return current if mixed and not gpu.is_capturing(theirs) else theirs
    if isinstance(given, (gpu.cupy.cuda.Stream, gpu.cupy.cuda.ExternalStream)):
        given = given.ptr
    elif hasattr(given, "cuda_stream"):
        given = given.cuda_stream
    elif hasattr(given, "__cuda_stream__"):
        given = given.__cuda_stream__()[1]
    if type(given) is not int or given < 0:
        raise TypeError(f"stream needs a stream or its handle, and got a {kind_of(given)}")
    return given


class Arrays:
    """The arrays of one launch."""

    def __init__(self, gpu: Gpu, device: int, stream: int) -> None:
        self._gpu, self._device, self._stream = gpu, device, stream
        # Arrays whose owners do not say which stream they use.
        self.borrowed: list[Any] = []
        self._producers: set[int] = set()

    def address_of(self, layout: Pointer, value: Any) -> int:
        if value is None:
            return 0
        if isinstance(value, ctypes.c_void_p):
            return value.value or 0
        if isinstance(value, self._gpu.cupy.cuda.MemoryPointer):
            return int(value.ptr)
        view = self._view(value)
        check_view(layout, view, self._device)
        return view.address

    @contextmanager
    def in_order(self) -> Iterator[None]:
        """Orders the work that the block enqueues with the arrays' use by their owners."""
        others = self.other_streams()
        for other in others:
            self._gpu.wait(self._stream, other)
        yield
        # Their owners may read, write or free the arrays as soon as this returns.
        for other in others:
            self._gpu.wait(other, self._stream)
        if self.borrowed and not self._gpu.is_capturing(self._stream):
            self._gpu.keep_until_done(self._stream, self.borrowed)

    def other_streams(self) -> list[int]:
        """The streams on which other libraries use these arrays."""
        same = DEFAULT_STREAMS if self._stream in DEFAULT_STREAMS else (self._stream,)
        others = sorted(self._producers.difference(same))
        # A captured launch runs at replay, and may not wait for work outside its graph.
        return [] if others and self._gpu.is_capturing(self._stream) else others

    def _view(self, value: Any) -> View:
        if isinstance(value, self._gpu.cupy.ndarray):
            dtype, data = value.dtype, value.data
            contiguous = value.flags.c_contiguous
            return View(data.ptr, dtype_name(dtype), dtype.itemsize, contiguous, data.device_id)
        if is_tensor(value):
            return self._tensor(value)
        has_dlpack = hasattr(value, "__dlpack__")
        if has_dlpack and value.__dlpack_device__()[0] == _DLPACK_CPU:
            raise TypeError(f"needs an array on the GPU, and got a {kind_of(value)} in host memory")
        interface = getattr(value, "__cuda_array_interface__", None)
        if interface and (interface.get("stream") or not has_dlpack):
            return self._interface(interface)
        if has_dlpack:
            self.borrowed.append(self._gpu.from_dlpack(value, self._stream))
            view = self._view(self.borrowed[-1])
            # JAX's arrays are immutable, but its interface cannot describe bfloat16 or fp8.
            is_jax = type(value).__module__.partition(".")[0] in ("jax", "jaxlib")
            view.writable = not (is_jax or (interface and interface["data"][1]))
            return view
        raise TypeError(f"needs a GPU array, None or a ctypes.c_void_p, and got a {kind_of(value)}")

    def _tensor(self, tensor: Any) -> View:
        # PyTorch's own protocols refuse bfloat16, fp8 and tensors that require gradients.
        if not tensor.is_cuda:
            raise TypeError(f"needs an array on the GPU, and got a tensor on {tensor.device}")
        if tensor.layout != sys.modules["torch"].strided:
            raise TypeError(f"needs a dense tensor, and got a {tensor.layout}")
        if tensor.is_conj() or tensor.is_neg():
            raise ValueError("got a lazily conjugated or negated tensor. Resolve it first")
        device = tensor.get_device()
        self._producers.add(torch_stream(device))
        dtype, contiguous = dtype_name(tensor.dtype), tensor.is_contiguous()
        return View(tensor.data_ptr(), dtype, tensor.element_size(), contiguous, device)

    def _interface(self, interface: dict[str, Any]) -> View:
        address, read_only = interface["data"]
        dtype = self._gpu.cupy.dtype(interface["typestr"])
        if interface.get("mask") is not None or not dtype.isnative:
            raise ValueError("got a masked or big-endian array")
        if interface.get("stream"):
            self._producers.add(interface["stream"])
        contiguous = is_c_contiguous(interface["shape"], interface.get("strides"), dtype.itemsize)
        device = self._gpu.runtime.pointerGetAttributes(address).device if address else self._device
        return View(address, dtype_name(dtype), dtype.itemsize, contiguous, device, not read_only)
