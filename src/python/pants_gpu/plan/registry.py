"""The lists through which the rest of the plugin learns of platforms, toolchains and libraries.

A new one is named here, and nowhere else outside its own file.
"""

from __future__ import annotations

from pants_gpu.plan.compilers.glslc import SHADERC
from pants_gpu.plan.compilers.rustc import RUST
from pants_gpu.plan.packages.clang_format import CLANG_FORMAT
from pants_gpu.plan.packages.cpython import CPYTHON
from pants_gpu.plan.packages.cuda import CUDA
from pants_gpu.plan.packages.cutlass import CUTLASS
from pants_gpu.plan.packages.gcc import GNU
from pants_gpu.plan.packages.model import tree_owners
from pants_gpu.plan.packages.nanobind import NANOBIND
from pants_gpu.plan.packages.numpy import NUMPY
from pants_gpu.plan.packages.pybind11 import PYBIND11
from pants_gpu.plan.packages.pytorch import PYTORCH
from pants_gpu.plan.packages.rocm import ROCM
from pants_gpu.plan.platforms.amd import AMD_PLATFORM
from pants_gpu.plan.platforms.cuda import CUDA_PLATFORM, HIP_NVIDIA_PLATFORM
from pants_gpu.plan.platforms.shader import SHADER_PLATFORM

PLATFORMS = {
    "cuda": CUDA_PLATFORM,
    "amd": AMD_PLATFORM,
    "hip-nvidia": HIP_NVIDIA_PLATFORM,
    "shader": SHADER_PLATFORM,
}

TOOLCHAINS = {
    each["scope"]: each for each in [CUDA, ROCM, SHADERC, RUST, CLANG_FORMAT, GNU, CPYTHON]
}

HEADER_LIBRARIES = {each["name"]: each for each in [CUTLASS]}

PYTHON_LIBRARIES = {each["name"]: each for each in [NANOBIND, NUMPY, PYBIND11, PYTORCH]}

TREE_OWNERS = tree_owners(list(TOOLCHAINS.values()))
