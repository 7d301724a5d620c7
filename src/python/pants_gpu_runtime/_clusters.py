"""Launches clusters with cuLaunchKernelEx, which CuPy does not wrap."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence

_CLUSTER_DIMENSION = 4
_COOPERATIVE = 2
_DRIVER = ctypes.CDLL("libcuda.so.1")


class _LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", ctypes.c_uint64), ("value", ctypes.c_uint * 16))


class _LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("shape_and_shared_mem", ctypes.c_uint * 7),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.POINTER(_LaunchAttribute)),
        ("count", ctypes.c_uint),
    )


def launch_clusters(
    function: int,
    shape: Sequence[int],
    cluster: Sequence[int],
    shared_mem: int,
    stream: int,
    arguments: int,
    cooperative: bool,
) -> int:
    """Gives the driver's status."""
    attributes = (_LaunchAttribute * 2)(
        _LaunchAttribute(_CLUSTER_DIMENSION, tuple(cluster)),
        _LaunchAttribute(_COOPERATIVE, (1,)),
    )
    config = _LaunchConfig((*shape, shared_mem), stream, attributes, 1 + bool(cooperative))
    status: int = _DRIVER.cuLaunchKernelEx(
        ctypes.byref(config), ctypes.c_void_p(function), ctypes.c_void_p(arguments), None
    )
    return status
