"""Turns Python values into a parameter's bytes, or says why they do not fit. Needs no GPU."""

from __future__ import annotations

import math
import numbers
import operator
import struct
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._manifest import Array, Field, Known, Layout, Pointer, Struct, Value

    # Gives the address for a pointer's layout and a value.
    AddressOf = Callable[[Pointer, Any], int]

_ANY_POINTER: Pointer = {
    "kind": "pointer",
    "to": {"kind": "opaque", "size": None},
    "const": True,
    "size": 8,
    "align": 8,
}

STRUCT_CODES = {
    **{"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float32": "f", "float64": "d"},
    **{"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q", "float16": "e"},
}
# Exponent bits, fraction bits, and the largest finite value's encoding.
_SMALL_FLOATS = {
    "bfloat16": (8, 7, 0x7F7F),
    "float8_e5m2": (5, 2, 0x7B),
    "float8_e4m3fn": (4, 3, 0x7E),
}


class UnsafeWrite(RuntimeError):
    """A write that autograd forbids. `add_` raises a RuntimeError too."""


USER_ERRORS = (TypeError, ValueError, OverflowError, UnsafeWrite)


def reworded(error: Exception, message: str) -> Exception:
    """One of `USER_ERRORS`, as the plainest of its kind."""
    return next(kind for kind in USER_ERRORS if isinstance(error, kind))(message)


def kind_of(value: Any) -> str:
    name = type(value).__name__
    module = type(value).__module__.partition(".")[0]
    return name if module == "builtins" else f"{module}.{name}"


def _small_float(dtype: str, value: float) -> int:
    exponent_bits, fraction_bits, largest = _SMALL_FLOATS[dtype]
    sign = int(math.copysign(1, value) < 0) << (exponent_bits + fraction_bits)
    if math.isnan(value):
        return (1 << (exponent_bits + fraction_bits)) - 1
    if math.isinf(value):
        if dtype.endswith("fn"):
            raise OverflowError
        return sign | (largest + 1)
    lowest = 2 - (1 << (exponent_bits - 1))
    exponent = max(math.frexp(value)[1] - 1, lowest) if value else lowest
    # `round` goes to even, and a carry out of the fraction raises the exponent, as both should.
    bits = ((exponent - lowest) << fraction_bits) + round(
        math.ldexp(abs(value), fraction_bits - exponent)
    )
    if bits > largest:
        raise OverflowError
    return sign | bits


def _is_real(value: Any) -> bool:
    # ml_dtypes's scalars are not registered as numbers.
    return isinstance(value, numbers.Real) or type(value).__name__ in _SMALL_FLOATS


def _integer(value: Any, size: int, low: int, high: int) -> bytes:
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"needs an integer, and got a {kind_of(value)}")
    number = operator.index(value)
    if not low <= number <= high:
        raise OverflowError(f"cannot hold {number}: its range is {low} to {high}")
    return number.to_bytes(size, "little", signed=number < 0)


def integer_range(layout: Layout) -> tuple[int, int] | None:
    """The least and the greatest that a layout takes, if it takes an integer."""
    if layout["kind"] != "scalar" and layout["kind"] != "untyped":
        return None
    half = 1 << (8 * layout["size"] - 1)
    if layout["kind"] == "untyped":
        return -half, 2 * half - 1
    kind = layout["dtype"].rstrip("0123456789")
    signed = (-half, half - 1)
    return {"bool": (0, 1), "uint": (0, 2 * half - 1), "int": signed, "char": signed}.get(kind)


def is_status(result: Value) -> bool:
    """Whether a function's result can be an error code: an enum, or an integer that is no bool."""
    return integer_range(result["layout"]) not in (None, (0, 1))


def is_texture(value: Any) -> bool:
    return kind_of(value) in ("cupy.TextureObject", "cupy.SurfaceObject")


def takes_text(layout: Pointer) -> bool:
    """Whether a host function's pointer takes `str` and `bytes`."""
    to = layout["to"]
    return layout["const"] and (to["kind"] != "scalar" or to["dtype"] in ("char", "uint8"))


def _real(dtype: str, size: int, value: Any) -> bytes:
    if dtype.startswith("complex"):
        if not isinstance(value, numbers.Complex):
            raise TypeError(f"needs a complex number, and got a {kind_of(value)}")
        parts = (value.real, value.imag)
        return b"".join(_real(f"float{4 * size}", size // 2, part) for part in parts)
    if not _is_real(value):
        raise TypeError(f"needs a real number, and got a {kind_of(value)}")
    try:
        if dtype in _SMALL_FLOATS:
            return _small_float(dtype, float(value)).to_bytes(size, "little")
        return struct.pack("<" + STRUCT_CODES[dtype], float(value))
    except OverflowError:
        raise OverflowError(f"cannot hold {value}: that is too large for {dtype}") from None


def _raw(layout: Layout, value: Any) -> bytes:
    try:
        data = memoryview(value).tobytes()
    except (TypeError, ValueError):
        by_member = "" if layout["kind"] == "opaque" else "a sequence or dict of its members, or "
        raise TypeError(
            f"needs {by_member}{layout['size']} bytes (bytes, ctypes or NumPy), and got a "
            f"{kind_of(value)}"
        ) from None
    if len(data) != layout["size"]:
        raise ValueError(f"takes {layout['size']} bytes, and got {len(data)}")
    return data


def members_of(layout: Array | Struct) -> list[tuple[str, int, Known]]:
    if layout["kind"] == "array":
        element = layout["of"]
        return [(f"[{i}]", i * element["size"], element) for i in range(layout["count"])]
    return [(field["name"], field["offset"], field["layout"]) for field in layout["fields"]]


def _aggregate(layout: Array | Struct, value: Any, address_of: AddressOf) -> bytes:
    members = members_of(layout)
    names = [name for name, _, _ in members]
    if isinstance(value, Mapping):
        if set(value) != set(names):
            raise TypeError(f"has the members {names}, and got {list(value)}")
        value = [value[name] for name in names]
    elif isinstance(value, numbers.Complex) and not _is_real(value) and names == ["x", "y"]:
        value = (value.real, value.imag)
    elif getattr(getattr(value, "dtype", None), "kind", "V") != "V" and hasattr(value, "tolist"):
        # A plain NumPy value holds numbers, not the struct's bytes.
        value = value.tolist() if getattr(value, "ndim", 0) else [value]
    elif not isinstance(value, (tuple, list)):
        return _raw(layout, value)
    if len(value) != len(members):
        raise TypeError(f"has {len(members)} members, and got {len(value)}")
    data = bytearray(layout["size"])
    for (name, offset, member), item in zip(members, value):
        try:
            data[offset : offset + member["size"]] = pack(member, item, address_of)
        except USER_ERRORS as error:
            raise reworded(error, f"member {name} {error}") from None
    return bytes(data)


def pack(layout: Layout, value: Any, address_of: AddressOf) -> bytes:
    """Raises one of `USER_ERRORS`, worded to follow the parameter's name."""
    if bounds := integer_range(layout):
        size = layout["size"] or 0
        if bounds == (0, 1) and kind_of(value).startswith("numpy.bool"):
            value = bool(value)
        elif size == 8 and is_texture(value):
            value = value.ptr
        elif size == 8 and layout["kind"] == "untyped" and not isinstance(value, numbers.Number):
            value = address_of(_ANY_POINTER, value)
        return _integer(value, size, *bounds)
    if layout["kind"] == "scalar":
        return _real(layout["dtype"], layout["size"], value)
    if layout["kind"] == "pointer":
        return _integer(address_of(layout, value), 8, 0, 2**64 - 1)
    if layout["kind"] == "array" or layout["kind"] == "struct":
        return _aggregate(layout, value, address_of)
    return _raw(layout, value)


def fields_of(layout: Layout) -> list[Field]:
    return layout["fields"] if layout["kind"] == "struct" else []


def align_of(layout: Layout) -> int:
    return 1 if layout["kind"] == "opaque" or layout["kind"] == "untyped" else layout["align"]


def leaves_of(layout: Layout) -> set[str | None]:
    """The dtypes of all that a type holds. None stands for padding, or for what is not known."""
    if layout["kind"] == "scalar":
        return {layout["dtype"]}
    if layout["kind"] == "pointer":
        return {"pointer"}
    if layout["kind"] == "array":
        return leaves_of(layout["of"])
    members = [field["layout"] for field in fields_of(layout)]
    found = {leaf for member in members for leaf in leaves_of(member)}
    dense = members and sum(member["size"] for member in members) == layout["size"]
    return found if dense else {*found, None}


def check_elements(to: Layout, dtype: str | None, itemsize: int) -> None:
    """Whether an array may be passed as a pointer to `to`. A structured array has no `dtype`."""
    if to["kind"] == "opaque":
        return
    leaves = leaves_of(to)
    accepted = []
    if len(leaves) == 1 and (leaf := next(iter(leaves))):
        accepted = {"char": ["int8", "uint8"], "pointer": ["uint64", "int64"]}.get(leaf, [leaf])
        if leaf in ("float32", "float64") and len(fields_of(to)) == 2:
            accepted.append(f"complex{8 * to['size']}")
    is_record = to["kind"] != "scalar"
    if dtype in accepted or (is_record and dtype is None and itemsize == to["size"]):
        return
    wanted = [*accepted, *([f"{to['size']}-byte records"] if is_record else [])]
    got = dtype or f"{itemsize}-byte records"
    raise TypeError(
        f"needs an array of {' or '.join(wanted)}, and got {got}. Convert it, or, to reinterpret "
        "it on purpose, pass its `.data` or a ctypes.c_void_p"
    )


def numpy_form(layout: Layout) -> tuple[tuple[int, ...], str]:
    """The shape and dtype of an array over a variable. What NumPy cannot name is shown as bytes."""
    if layout["kind"] == "array":
        shape, dtype = numpy_form(layout["of"])
        return (layout["count"], *shape), dtype
    leaves = leaves_of(layout)
    if len(leaves) > 1 or not (leaf := next(iter(leaves))):
        return (layout["size"] or 0,), "uint8"
    dtype = {"char": "int8", "pointer": "uint64", "bfloat16": "uint16"}.get(leaf, leaf)
    dtype = "uint8" if dtype.startswith("float8") else dtype
    if layout["kind"] != "struct":
        return (), dtype
    element: Known = layout
    while element["kind"] == "struct" or element["kind"] == "array":
        element = members_of(element)[0][2]
    return (layout["size"] // element["size"],), dtype
