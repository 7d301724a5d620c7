"""The tables that drive the compiled caller, field for field as helpers/caller.h has them."""

from __future__ import annotations

from ctypes import POINTER, Structure, c_int64, c_void_p, py_object
from typing import Any

FORMAT = 1

BY_PYTHON, INTEGER, FLOAT, DOUBLE, ADDRESS, UNTYPED, STREAM, STRUCT, ARRAY, BOOL, VOID = range(11)


def _all(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Slot(Structure):
    pass


Slot._fields_ = (
    *_all(c_int64, "kind offset size lowest highest align is_written takes_text"),
    *_all(py_object, "dtypes names pack"),
    ("count", c_int64),
    ("members", POINTER(Slot)),
)

ATTRIBUTES = {
    **{name: name for name in ("data", "ptr", "device_id", "dtype")},
    **{"c_contiguous": "_c_contiguous", "array_struct": "__array_struct__"},
    **{name: name for name in ("value", "cuda_stream", "requires_grad")},
}


class Known(Structure):
    _fields_ = (
        *_all(py_object, "none yes no modules cupy_name"),
        *_all(py_object, "int_type bool_type float_type tuple_type list_type dict_type"),
        *_all(py_object, "bytes_type str_type void_p_type"),
        *_all(py_object, "numpy_array numpy_integers numpy_reals"),
        *_all(py_object, "cupy_array cupy_pointer cupy_stream cupy_current_stream"),
        *_all(py_object, "tensor parameter torch_stream torch_current_stream is_neg is_conj"),
        *_all(py_object, "dispatch_modes is_grad_enabled mark_written locate_tensor"),
        ("read_tensor", c_void_p),
        ("tensor_device_type", c_int64),
        *_all(py_object, " ".join(["stream_handle", *ATTRIBUTES])),
    )


class Driver(Structure):
    _fields_ = (
        *_all(c_void_p, "current is_capturing create_event record_event wait_for_event"),
        *_all(c_void_p, "destroy_event launch launch_cooperative launch_clusters"),
    )


class Place(Structure):
    _fields_ = (
        *_all(c_void_p, "next driver context kernel"),
        *_all(c_int64, "device max_threads max_shared max_cluster"),
    )


class Move(Structure):
    _fields_ = _all(c_int64, "source target shift")


class Callee(Structure):
    _fields_ = (
        *_all(c_void_p, "known places"),
        ("parameters", Slot),
        *_all(py_object, "plain failed"),
        *_all(c_void_p, "guard function"),
        *_all(c_int64, "returns stack_words move_count"),
        ("moves", POINTER(Move)),
        ("result", Slot),
        ("threw", py_object),
    )
