"""Written by build-support/starlark.py from plan/registry.py. Edit that."""

load(':plan/compilers/glslc.bzl', 'SHADERC')
load(':plan/compilers/rustc.bzl', 'RUST')
load(':plan/packages/clang_format.bzl', 'CLANG_FORMAT')
load(':plan/packages/cpython.bzl', 'CPYTHON')
load(':plan/packages/cuda.bzl', 'CUDA')
load(':plan/packages/cutlass.bzl', 'CUTLASS')
load(':plan/packages/gcc.bzl', 'GNU')
load(':plan/packages/model.bzl', 'tree_owners')
load(':plan/packages/nanobind.bzl', 'NANOBIND')
load(':plan/packages/numpy.bzl', 'NUMPY')
load(':plan/packages/pybind11.bzl', 'PYBIND11')
load(':plan/packages/pytorch.bzl', 'PYTORCH')
load(':plan/packages/rocm.bzl', 'ROCM')
load(':plan/platforms/amd.bzl', 'AMD_PLATFORM')
load(':plan/platforms/cuda.bzl', 'CUDA_PLATFORM', 'HIP_NVIDIA_PLATFORM')
load(':plan/platforms/shader.bzl', 'SHADER_PLATFORM')
PLATFORMS = {'cuda': CUDA_PLATFORM, 'amd': AMD_PLATFORM, 'hip-nvidia': HIP_NVIDIA_PLATFORM, 'shader': SHADER_PLATFORM}
TOOLCHAINS = {each['scope']: each for each in [CUDA, ROCM, SHADERC, RUST, CLANG_FORMAT, GNU, CPYTHON]}
HEADER_LIBRARIES = {each['name']: each for each in [CUTLASS]}
PYTHON_LIBRARIES = {each['name']: each for each in [NANOBIND, NUMPY, PYBIND11, PYTORCH]}
TREE_OWNERS = tree_owners(list(TOOLCHAINS.values()))
