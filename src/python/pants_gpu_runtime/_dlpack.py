"""Reads an array's DLPack capsule. CuPy's reader drops the read-only flag, and knows no fp8."""

from __future__ import annotations

import ctypes
from typing import Any

from ._values import kind_of
from ._views import View, is_c_contiguous

CPU, CUDA, ROCM, _MANAGED = 1, 2, 10, 13
_READ_ONLY, _IS_A_COPY = 1, 2
_BY_BITS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_NAMED = {6: "bool", 10: "float8_e4m3fn", 12: "float8_e5m2"}

_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        *((name, ctypes.c_int32) for name in ("device_type", "device", "dimensions")),
        *(("code", ctypes.c_uint8), ("bits", ctypes.c_uint8), ("lanes", ctypes.c_uint16)),
        *((name, ctypes.POINTER(ctypes.c_int64)) for name in ("shape", "strides")),
        ("byte_offset", ctypes.c_uint64),
    )


class _Versioned(ctypes.Structure):
    _fields_ = (("head", ctypes.c_uint64 * 3), ("flags", ctypes.c_uint64), ("tensor", _Tensor))


def _dtype(tensor: _Tensor) -> str:
    other = f"{tensor.bits}-bit elements of DLPack's type {tensor.code}"
    name = f"{_BY_BITS[tensor.code]}{tensor.bits}" if tensor.code in _BY_BITS else other
    return _NAMED.get(tensor.code, name) + (f"x{tensor.lanes}" if tensor.lanes != 1 else "")


def borrow(value: Any, stream: int, is_amd: bool) -> tuple[View, object]:
    """The view lasts as long as the capsule. The owner makes `stream` wait for what fills it."""
    if value.__dlpack_device__()[0] not in ((ROCM,) if is_amd else (CUDA, _MANAGED)):
        raise TypeError(f"needs an array on the GPU, and got a {kind_of(value)} on another device")
    # For the default stream, CUDA's arrays take only 1, and ROCm's only 0.
    stream = stream if is_amd else stream or 1
    try:
        capsule = value.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = value.__dlpack__(stream=stream)
    flags = 0
    if _is_valid(capsule, b"dltensor_versioned"):
        versioned = _Versioned.from_address(capsule_pointer(capsule, b"dltensor_versioned"))
        flags, tensor = versioned.flags, versioned.tensor
    else:
        tensor = _Tensor.from_address(capsule_pointer(capsule, b"dltensor"))
    shape = tuple(tensor.shape[: tensor.dimensions])
    strides = tuple(tensor.strides[: tensor.dimensions]) if tensor.strides else None
    view = View(
        tensor.data + tensor.byte_offset,
        _dtype(tensor),
        tensor.bits * tensor.lanes // 8,
        is_c_contiguous(shape, strides, 1),
        tensor.device,
        not flags & (_READ_ONLY | _IS_A_COPY),
    )
    return view, capsule
