"""pybind11: bindings that are only headers."""

from __future__ import annotations

from pants_gpu.plan.packages.model import HIDDEN, python_library

PYBIND11 = python_library(
    "pybind11", "pybind11", include_dirs=["pybind11/include"], compile_flags=HIDDEN, oldest_abi3=""
)
