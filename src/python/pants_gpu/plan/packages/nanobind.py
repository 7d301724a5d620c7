"""nanobind: bindings with a library of their own, which comes as source."""

from __future__ import annotations

from pants_gpu.plan.packages.model import HIDDEN, python_library

NANOBIND = python_library(
    "nanobind",
    "nanobind",
    include_dirs=["nanobind/include", "nanobind/ext/robin_map/include"],
    keep=["nanobind/src/*"],
    prefixes=["nanobind/"],
    compile_flags=HIDDEN,
    sources=["nanobind/src/nb_combined.cpp"],
    oldest_abi3="3.12",
)
