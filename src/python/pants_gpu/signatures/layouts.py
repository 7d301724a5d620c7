"""Describes C types for the manifest: enough for the runtime to check and pack a value."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pants_gpu_runtime._manifest import (
    Field,
    Layout,
    Opaque,
    Pointer,
    Scalar,
)

_SIZES = {
    **{f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)},
    **{"bool": 1, "char": 1, "float16": 2, "bfloat16": 2, "float32": 4, "float64": 8},
    **{"float8_e4m3fn": 1, "float8_e5m2": 1, "complex64": 8, "complex128": 16},
}
_BUILTINS = {
    **{"bool": "bool", "char": "char", "signed char": "int8", "unsigned char": "uint8"},
    **{"short": "int16", "unsigned short": "uint16", "int": "int32", "unsigned int": "uint32"},
    **{"long": "int64", "unsigned long": "uint64", "float": "float32", "double": "float64"},
    **{"long long": "int64", "unsigned long long": "uint64", "_Float16": "float16"},
    **{"wchar_t": "int32", "char16_t": "uint16", "char32_t": "uint32", "__bf16": "bfloat16"},
}
# Classes that stand for one number, by their plain or mangled names.
_NUMBER_CLASSES = {
    r"__half|_ZN7cutlass6half_tE|_ZN3c104HalfE": "float16",
    r"__nv_bfloat16|__hip_bfloat16|_ZN7cutlass10bfloat16_tE|_ZN3c108BFloat16E": "bfloat16",
    r"__nv_fp8_e4m3|_ZN7cutlass12float_e4m3_tE": "float8_e4m3fn",
    r"__nv_fp8_e5m2|_ZN7cutlass12float_e5m2_tE": "float8_e5m2",
    r"_Z(N\w+|St)?7complexIfEE?": "complex64",
    r"_Z(N\w+|St)?7complexIdEE?": "complex128",
}
_PAIRS = {"__half2": "float16", "__nv_bfloat162": "bfloat16", "__hip_bfloat162": "bfloat16"}
_VECTOR = re.compile(r"(u?)(char|short|int|long|longlong|float|double)([1-4])(?:_(16|32)a)?")


def round_up(offset: int, align: int) -> int:
    return -(-offset // align) * align


def opaque(size: int | None = None) -> Opaque:
    return {"kind": "opaque", "size": size}


def scalar(dtype: str) -> Scalar:
    return {"kind": "scalar", "dtype": dtype, "size": _SIZES[dtype], "align": _SIZES[dtype]}


def pointer(to: Layout, const: bool) -> Pointer:
    return {"kind": "pointer", "to": to, "const": const, "size": 8, "align": 8}


def array(of: Layout, count: int) -> Layout:
    if of["kind"] == "opaque" or of["kind"] == "untyped":
        return opaque(of["size"] and of["size"] * count)
    size = of["size"] * count
    return {"kind": "array", "of": of, "count": count, "size": size, "align": of["align"]}


def struct(members: Sequence[tuple[str | None, Layout]], align: int = 1) -> Layout:
    """Lays members out as C does. One with no name is padding."""
    fields: list[Field] = []
    offset = 0
    for name, layout in members:
        if layout["kind"] == "opaque" or layout["kind"] == "untyped":
            return opaque()
        offset = round_up(offset, layout["align"])
        if name:
            fields.append({"name": name, "offset": offset, "layout": layout})
        offset += layout["size"]
        align = max(align, layout["align"])
    return {"kind": "struct", "fields": fields, "size": round_up(offset, align), "align": align}


def aligned(layout: Layout, align: int) -> Layout:
    if layout["kind"] == "opaque" or layout["kind"] == "untyped":
        return layout
    copy = layout.copy()
    copy["align"] = align
    return copy


def builtin(name: str) -> Layout:
    return scalar(_BUILTINS[name]) if name in _BUILTINS else opaque()


def known_class(name: str) -> Layout | None:
    """The toolkits' number and vector types, whose members say too little or are not listed."""
    for pattern, dtype in _NUMBER_CLASSES.items():
        if re.fullmatch(pattern, name):
            return scalar(dtype)
    if name in _PAIRS:
        return struct([(axis, scalar(_PAIRS[name])) for axis in "xy"], align=4)
    if match := _VECTOR.fullmatch("uint3" if name == "dim3" else name):
        base = match[2].replace("longlong", "long")
        base = "unsigned " + base if match[1] else "signed char" if base == "char" else base
        element, count = builtin(base), int(match[3])
        if element["kind"] == "scalar":
            align = 1 if count == 3 else int(match[4] or min(element["size"] * count, 16))
            return struct([(axis, element) for axis in "xyzw"[:count]], align)
    return None
