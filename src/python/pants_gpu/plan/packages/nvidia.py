"""NVIDIA's libraries, which a source gets by including them. To add one, list it and relock.

Inference, locks, the search for an installed toolkit, help and advice all read this table.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from pants_gpu.plan.names import unique
from pants_gpu.plan.settings import Settings, names_linked


class NvidiaLibrary(TypedDict):
    """In a soname or a `wheel`, {} is CUDA's major version, and {previous} is one less."""

    # The tree that has its headers, or an empty string for the compiler's.
    tree: str
    # How its headers' names begin. The first is a whole name, by which an installed one is found.
    headers: list[str]
    # The libraries whose headers those include.
    includes: list[str]
    # A regular expression that the names of its functions match.
    symbols: str
    sonames: list[str]
    # The sonames that each of those loads, and as `tree/pattern` the files that it opens later.
    loads: list[str]
    opens: list[str]
    # The directory under lib/ that has a file to link against, or None if a link makes its own.
    stubs: str | None
    # What a static link takes, or None if there can be none.
    archives: list[str] | None
    # Empty for a library that comes with the driver.
    wheel: str
    # The conda package of the library and then that of its headers, unless one has all. Libraries
    # that share a tree list them once.
    packages: list[str]
    static_packages: list[str]
    # Whether its headers come only in a large download.
    is_large: bool
    # One that may name the directory where it is installed.
    variable: str


def _library(
    tree: str,
    headers: Sequence[str],
    symbols: str,
    sonames: Sequence[str],
    wheel: str = "",
    *,
    package: str = "",
    only_package: str = "",
    archives: list[str] | None = None,
    static_packages: Sequence[str] = (),
    includes: Sequence[str] = (),
    loads: Sequence[str] = (),
    opens: Sequence[str] = (),
    stubs: str | None = "stubs/",
    is_large: bool = False,
    variable: str = "",
) -> NvidiaLibrary:
    """conda-forge has a `package` in three: itself, `-dev` and `-static`."""
    static = [package + "-static", package + "-dev"] if package and archives else []
    return {
        "tree": tree,
        "headers": list(headers),
        "includes": list(includes),
        "symbols": symbols,
        "sonames": list(sonames),
        "loads": list(loads),
        "opens": list(opens),
        "stubs": stubs,
        "archives": archives,
        "wheel": wheel,
        "packages": [package, package + "-dev"]
        if package
        else [name for name in [only_package] if name],
        "static_packages": static + list(static_packages),
        "is_large": is_large,
        "variable": variable,
    }


_NPP = ["ial", "icc", "idei", "if", "ig", "im", "ist", "isu", "itc", "s", "c"]

NVIDIA_LIBRARIES = {
    "cublas": _library(
        "cublas",
        ["cublas_v2.h", "cublas.h", "cublas_api.h", "cublasXt.h"],
        "^cublas",
        ["libcublas.so.{}", "libcublasLt.so.{}"],
        "nvidia-cublas",
        package="libcublas",
        archives=["cublas_static", "cublasLt_static", "culibos"],
        loads=["libcublasLt.so.{}"],
    ),
    "cublasLt": _library(
        "cublas",
        ["cublasLt.h"],
        "^cublasLt",
        ["libcublasLt.so.{}"],
        "nvidia-cublas",
        archives=["cublasLt_static", "culibos"],
    ),
    "cudart": _library(
        "", [], "^cuda[A-Z]", ["libcudart.so.{}"], "nvidia-cuda-runtime", archives=[], stubs=""
    ),
    "cudnn": _library(
        "cudnn",
        [
            "cudnn.h",
            "cudnn_adv",
            "cudnn_backend",
            "cudnn_cnn",
            "cudnn_graph",
            "cudnn_ops",
            "cudnn_v",
        ],
        "^cudnn[A-Z]",
        ["libcudnn.so.9"],
        "nvidia-cudnn-cu{}",
        package="libcudnn",
        opens=[
            *(
                "cudnn-runtime/libcudnn_*.so.9",
                "cublas-runtime/libcublasLt.so.{}",
                "cuda/libz.so.1",
            ),
            *("nvrtc-runtime/libnvrtc.so.{}", "nvrtc-runtime/libnvrtc-builtins.so.{}.?"),
        ],
        stubs=None,
        variable="CUDNN_LIB",
    ),
    "cufft": _library(
        "cufft",
        ["cufft.h", "cufftXt.h", "cufftw.h", "cudalibxt.h"],
        "^cufft",
        ["libcufft.so.{previous}", "libcufftw.so.{previous}"],
        "nvidia-cufft",
        package="libcufft",
        loads=["libcufft.so.{previous}"],
    ),
    "curand": _library(
        "curand",
        ["curand.h", "curand_"],
        "^curand",
        ["libcurand.so.10"],
        "nvidia-curand",
        package="libcurand",
        archives=["curand_static", "culibos"],
    ),
    "cusolver": _library(
        "cusolver",
        ["cusolverDn.h", "cusolverMg", "cusolverRf", "cusolverSp", "cusolver_common.h"],
        "^cusolver",
        ["libcusolver.so.{previous}", "libcusolverMg.so.{previous}"],
        "nvidia-cusolver",
        package="libcusolver",
        loads=["libcublas.so.{}", "libcusparse.so.12"],
        includes=["cublas", "cusparse"],
    ),
    "cusparse": _library(
        "cusparse",
        ["cusparse.h", "cusparse_v2.h"],
        "^cusparse",
        ["libcusparse.so.12"],
        "nvidia-cusparse",
        package="libcusparse",
        loads=["libnvJitLink.so.{}"],
    ),
    "driver": _library(
        "",
        ["cuda.h", "cudaEGL.h", "cudaGL.h", "cudaProfiler.h", "cudaTypedefs.h"],
        "^cu[A-Z]",
        ["libcuda.so.1"],
    ),
    "nccl": _library(
        "nccl",
        ["nccl.h", "nccl_device"],
        "^p?nccl[A-Z]",
        ["libnccl.so.2"],
        "nvidia-nccl-cu{}",
        only_package="nccl",
        archives=["nccl_static"],
        stubs=None,
        is_large=True,
    ),
    "npp": _library(
        "npp",
        ["npp.h", "nppcore.h", "nppdefs.h", "nppi.h", "nppi_", "npps.h", "npps_"],
        "^npp[isG]",
        [f"libnpp{part}.so.{{}}" for part in _NPP],
        "nvidia-npp",
        package="libnpp",
        loads=["libnppc.so.{}"],
    ),
    "nvjitlink": _library(
        "nvjitlink",
        ["nvJitLink.h"],
        "^(__)?nvJitLink",
        ["libnvJitLink.so.{}"],
        "nvidia-nvjitlink",
        package="libnvjitlink",
        stubs=None,
    ),
    "nvjpeg": _library(
        "nvjpeg", ["nvjpeg.h"], "^nvjpeg", ["libnvjpeg.so.{}"], "nvidia-nvjpeg", package="libnvjpeg"
    ),
    "nvml": _library(
        "nvml", ["nvml.h"], "^nvml[A-Z]", ["libnvidia-ml.so.1"], only_package="cuda-nvml-dev"
    ),
    "nvrtc": _library(
        "nvrtc",
        ["nvrtc.h", "hip/hiprtc.h"],
        "^nvrtc[A-Z]",
        ["libnvrtc.so.{}"],
        "nvidia-cuda-nvrtc",
        package="cuda-nvrtc",
        archives=["nvrtc_static", "nvrtc-builtins_static", "nvptxcompiler_static"],
        static_packages=["libnvptxcompiler-dev_linux-64"],
        opens=["nvrtc-runtime/libnvrtc-builtins.so.{}.?"],
    ),
    "nvtx": _library(
        "nvtx", ["nvtx3/nvToolsExt.h", "nvtx3/"], "^nvtx[A-Z]", [], only_package="cuda-nvtx-dev"
    ),
}


def with_included(names: Sequence[str]) -> list[str]:
    """Those libraries, and the ones whose headers theirs include."""
    return sorted(
        unique([*names, *(n for name in names for n in NVIDIA_LIBRARIES[name]["includes"])])
    )


def library_tree(name: str, linkage: str) -> str:
    """An empty string for a library that is in the compiler's tree, or that is unknown."""
    tree = NVIDIA_LIBRARIES[name]["tree"] if name in NVIDIA_LIBRARIES else ""
    return (
        tree + "-static"
        if tree and linkage == "static" and NVIDIA_LIBRARIES[name]["wheel"]
        else tree
    )


def named_by_flags(names: Sequence[str]) -> list[str]:
    """Those of the names after -l that are NVIDIA's, as `libraries` spells them."""
    stems = {
        soname.split(".")[0][3:]: name
        for name in sorted(NVIDIA_LIBRARIES)
        for soname in NVIDIA_LIBRARIES[name]["sonames"]
    }
    return unique([stems[name] for name in names if name in stems])


def libraries_of(settings: Settings) -> list[str]:
    linked = names_linked(settings) if settings["output"] != "kernels" else []
    return sorted(unique(settings["libraries"] + named_by_flags(linked)))
