"""What a pointer needs to know of an array from any library, and the checks of that."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._values import align_of, check_elements

if TYPE_CHECKING:
    from ._manifest import Pointer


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
