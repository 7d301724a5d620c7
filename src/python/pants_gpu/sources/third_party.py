"""Knows where a header that the repository lacks comes from, by its name alone."""

from __future__ import annotations

from functools import lru_cache

from pants_gpu.plan.packages.nvidia import NVIDIA_LIBRARIES
from pants_gpu.plan.registry import HEADER_LIBRARIES, PYTHON_LIBRARIES
from pants_gpu.sources.system_headers import is_in_gpu_toolkit

# By the name to give its target: conda-forge's package, and how its headers' names begin.
_WELL_KNOWN = {
    "abseil": ("libabseil", "absl/"),
    "benchmark": ("benchmark", "benchmark/"),
    "boost": ("libboost-devel", "boost/"),
    "catch2": ("catch2", "catch2/"),
    "dlpack": ("dlpack", "dlpack/"),
    "eigen": ("eigen", "Eigen/ unsupported/Eigen/"),
    "fftw": ("fftw", "fftw3.h"),
    "fmt": ("fmt", "fmt/"),
    "freeimage": ("freeimage", "FreeImage.h"),
    "gflags": ("gflags", "gflags/"),
    "glm": ("glm", "glm/"),
    "glog": ("glog", "glog/"),
    "gmock": ("gmock", "gmock/"),
    "gtest": ("gtest", "gtest/"),
    "hdf5": ("hdf5", "hdf5.h H5Cpp.h"),
    "jpeg": ("libjpeg-turbo", "jpeglib.h turbojpeg.h"),
    "json": ("nlohmann_json", "nlohmann/"),
    "mpi": ("mpich", "mpi.h"),
    "openblas": ("openblas", "cblas.h lapacke.h"),
    "png": ("libpng", "png.h"),
    "spdlog": ("spdlog", "spdlog/"),
    "tbb": ("tbb-devel", "tbb/ oneapi/tbb"),
    "yaml-cpp": ("yaml-cpp", "yaml-cpp/"),
    "zlib": ("zlib", "zlib.h"),
    "zstd": ("zstd", "zstd.h"),
}
# The channel has none of these.
_OF_ROCM = ("hipblas/", "hipblas-common/", "hipcub/", "hipfft/", "hiprand/", "rocblas/", "rocprim/")


@lru_cache(maxsize=4096)
def nvidia_library_with(header: str) -> str | None:
    return next(
        (n for n, each in NVIDIA_LIBRARIES.items() if header.startswith(tuple(each["headers"]))),
        None,
    )


def is_from_gpu_vendor(header: str) -> bool:
    return is_in_gpu_toolkit(header) or nvidia_library_with(header) is not None


def header_library_with(header: str) -> str | None:
    return next(
        (n for n, each in HEADER_LIBRARIES.items() if header.startswith(tuple(each["prefixes"]))),
        None,
    )


def requirement_with(header: str) -> tuple[str, str, str] | None:
    """The name for a well-known library's target, the field that asks for it, and its package."""
    for name, known in PYTHON_LIBRARIES.items():
        if header.startswith(tuple(known["prefixes"] or [name + "/"])):
            return name, "wheel", name
    for name, (package, prefixes) in _WELL_KNOWN.items():
        if header.startswith(tuple(prefixes.split())):
            return name, "conda", package
    return None


def remedy_for(header: str) -> str | None:
    """What a user must do to have a well-known library's header."""
    if name := header_library_with(header):
        newest = HEADER_LIBRARIES[name]["releases"][-1]
        return f'Add `{name}_headers(name="{name}", version="{newest}")` to a BUILD file.'
    if found := requirement_with(header):
        name, field, package = found
        spec = package + ("==<version>" if field == "wheel" else "")
        return (
            f'Add `native_requirement(name="{name}", {field}="{spec}")` to a BUILD file, and run '
            "`pants gpu-lock`."
        )
    if header.startswith(_OF_ROCM):
        return (
            f'Add `native_requirement(name="{header.partition("/")[0]}", url=..., sha256=...)` to '
            "a BUILD file, with that library's `-dev` package for ROCm 6, as a `.deb`."
        )
    return None
