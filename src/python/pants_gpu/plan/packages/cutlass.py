"""CUTLASS and CuTe: NVIDIA's templates for matrix products."""

from __future__ import annotations

from pants_gpu.plan.dependencies import dependency
from pants_gpu.plan.packages.model import HeaderLibrary

CUTLASS: HeaderLibrary = {
    "name": "cutlass",
    "title": "CUTLASS",
    "prefixes": ["cutlass/", "cute/"],
    "releases": ["3.8.0", "4.3.5"],
    "repository": "https://github.com/NVIDIA/cutlass.git",
    "files": {"keep": ["include/*", "tools/util/include/*"], "expect": "include/cutlass/cutlass.h"},
    "dependency": dependency(
        "cutlass",
        trees=["cutlass"],
        include_dirs=[".gpu/cutlass/include", ".gpu/cutlass/tools/util/include"],
        # It calls constexpr host functions from device code.
        compile_flags={"nvcc": ["--expt-relaxed-constexpr"]},
        heavy=True,
    ),
    "libraries": ["cublas", "curand", "driver"],
}
