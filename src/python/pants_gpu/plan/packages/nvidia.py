"""NVIDIA's libraries: what `libraries` may name. To add one, add its entry here and relock.

Locks, the search for an installed toolkit, help and error messages all read this table.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from pants_gpu.plan.names import unique
from pants_gpu.plan.settings import Settings


class NvidiaLibrary(TypedDict):
    """In `sonames` and `wheel`, {} is CUDA's major version, and {previous} is one less."""

    # The tree that has it, or an empty string for the compiler's. A static one ends in -static.
    tree: str
    # Its own, then those that it loads.
    sonames: list[str]
    # What a static link takes, or None if there can be none.
    archives: list[str] | None
    wheel: str
    # The conda packages of its tree, and of its static one. Libraries that share a tree list
    # them once.
    packages: list[str]
    static_packages: list[str]
    # An installed toolkit has its tree if it has this header and its last soname.
    header: str
    # One that may name the directory where it is installed.
    variable: str


def _library(
    tree: str,
    sonames: Sequence[str],
    archives: list[str] | None,
    wheel: str,
    *,
    packages: Sequence[str] = (),
    static_packages: Sequence[str] = (),
    header: str = "",
    variable: str = "",
) -> NvidiaLibrary:
    return {
        "tree": tree,
        "sonames": list(sonames),
        "archives": archives,
        "wheel": wheel,
        "packages": list(packages),
        "static_packages": list(static_packages),
        "header": header,
        "variable": variable,
    }


NVIDIA_LIBRARIES = {
    "cublas": _library(
        "cublas",
        ["libcublas.so.{}", "libcublasLt.so.{}"],
        ["cublas_static", "cublasLt_static", "culibos"],
        "nvidia-cublas",
        packages=["libcublas", "libcublas-dev"],
        static_packages=["libcublas-static", "libcublas-dev"],
        header="cublasLt.h",
    ),
    "cublasLt": _library(
        "cublas", ["libcublasLt.so.{}"], ["cublasLt_static", "culibos"], "nvidia-cublas"
    ),
    "cudart": _library("", ["libcudart.so.{}"], [], "nvidia-cuda-runtime"),
    "cudnn": _library(
        "cudnn",
        ["libcudnn.so.9"],
        None,
        "nvidia-cudnn-cu{}",
        packages=["libcudnn", "libcudnn-dev"],
        header="cudnn.h",
        variable="CUDNN_LIB",
    ),
    "curand": _library(
        "curand",
        ["libcurand.so.10"],
        ["curand_static", "culibos"],
        "nvidia-curand",
        packages=["libcurand", "libcurand-dev"],
        static_packages=["libcurand-static", "libcurand-dev"],
        header="curand.h",
    ),
    # It is linked last, and always against a stub: see cuda.py.
    "driver": _library("", [], [], ""),
    "nccl": _library(
        "nccl",
        ["libnccl.so.2"],
        ["nccl_static"],
        "nvidia-nccl-cu{}",
        packages=["nccl"],
        header="nccl.h",
    ),
    "nvrtc": _library(
        "nvrtc",
        ["libnvrtc.so.{}"],
        ["nvrtc_static", "nvrtc-builtins_static", "nvptxcompiler_static"],
        "nvidia-cuda-nvrtc",
        packages=["cuda-nvrtc", "cuda-nvrtc-dev"],
        static_packages=["cuda-nvrtc-static", "cuda-nvrtc-dev", "libnvptxcompiler-dev_linux-64"],
        header="nvrtc.h",
    ),
}


def library_tree(name: str, linkage: str) -> str:
    """An empty string for a library that is in the compiler's tree, or that is unknown."""
    tree = NVIDIA_LIBRARIES[name]["tree"] if name in NVIDIA_LIBRARIES else ""
    return tree + "-static" if tree and linkage == "static" else tree


def named_by_flags(names: Sequence[str]) -> list[str]:
    """Those of the names after -l that are NVIDIA's, as `libraries` spells them."""
    spelled = [{"cuda": "driver"}.get(name, name) for name in names]
    return [name for name in spelled if name in NVIDIA_LIBRARIES]


def libraries_of(settings: Settings) -> list[str]:
    linked = settings["routed"]["libraries"] if settings["output"] != "kernels" else []
    return sorted(unique(settings["libraries"] + named_by_flags(linked)))
