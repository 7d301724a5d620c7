"""How well values fit a kernel's parameters, for _choice.py. Only their types count."""

from __future__ import annotations

import ctypes
import numbers
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._gpu import is_cupy
from ._values import USER_ERRORS, check_elements, integer_range, kind_of, pack
from ._views import dtype_name

if TYPE_CHECKING:
    from ._manifest import Layout, Pointer

_NOT, _CONVERTED, _NATURAL, _EXACT = range(4)
_PROTOCOLS = ("__cuda_array_interface__", "__dlpack__")
# Each converts to those after it.
_NUMBERS = (bool, numbers.Integral, numbers.Real, numbers.Complex)


class Traced:
    """Stands for a tensor of a dtype that torch.compile is tracing, or with none for a struct."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype


def elements_of(value: Any) -> tuple[str | None, int] | None:
    """The name and the size of its dtype, if it has one."""
    dtype: Any = getattr(value, "dtype", None)
    return (dtype_name(dtype), dtype.itemsize) if hasattr(dtype, "itemsize") else None


def _is_address(value: Any) -> bool:
    if isinstance(value, Traced):
        return value.dtype is not None
    if value is None or isinstance(value, ctypes.c_void_p):
        return True
    # Reading a property of an array may synchronise, or raise.
    names = getattr(value, "__dict__", ())
    is_foreign = any(hasattr(type(value), name) or name in names for name in _PROTOCOLS)
    return is_foreign or is_cupy(value, "ndarray") or is_cupy(value, "cuda", "MemoryPointer")


def _fit_of_array(layout: Pointer, value: Any) -> int:
    if not _is_address(value):
        return _NOT
    if not (elements := elements_of(value)) or layout["to"]["kind"] == "opaque":
        return _CONVERTED
    check_elements(layout["to"], *elements)
    return _EXACT if layout["to"]["kind"] == "scalar" else _NATURAL


def fit(layout: Layout, value: Any) -> int:
    try:
        if layout["kind"] == "pointer":
            return _fit_of_array(layout, value)
        if layout["kind"] != "scalar":
            if not isinstance(value, Traced) or _is_address(value):
                pack(layout, value, lambda pointer, value: 0)
            return _NATURAL
    except USER_ERRORS as error:
        return _NATURAL if isinstance(error, OverflowError) else _NOT
    if _is_address(value):
        return _NOT
    if (elements_of(value) or (type(value).__name__,))[0] == layout["dtype"]:
        return _EXACT
    bounds = integer_range(layout)
    wanted = (bounds != (0, 1)) if bounds else 2 + layout["dtype"].startswith("complex")
    given = next((rank for rank, kind in enumerate(_NUMBERS) if isinstance(value, kind)), 4)
    return _NATURAL if given == wanted else _CONVERTED if given < wanted else _NOT


def best(fits: Mapping[int, Sequence[int]]) -> list[int]:
    """As in C++: those that no other beats on one argument and equals on the rest."""
    fitting = {index: tuple(each) for index, each in fits.items() if _NOT not in each}
    kinds = set(fitting.values())
    beaten = {a for a in kinds for b in kinds if a != b and all(x <= y for x, y in zip(a, b))}
    return [index for index, each in fitting.items() if each not in beaten]


def described(value: Any) -> str:
    elements = elements_of(value) if _is_address(value) else None
    return f"an array of {elements[0] or 'records'}" if elements else kind_of(value)
