"""GPU libraries for Bazel. docs/bazel.md describes them."""

load("//bazel/private:macros.bzl", _cuda_library = "cuda_library", _cutlass_headers = "cutlass_headers", _hip_library = "hip_library", _shader_library = "shader_library")
load("//bazel/private:providers.bzl", _GpuLibraryInfo = "GpuLibraryInfo")

cuda_library = _cuda_library
cutlass_headers = _cutlass_headers
hip_library = _hip_library
shader_library = _shader_library
GpuLibraryInfo = _GpuLibraryInfo
