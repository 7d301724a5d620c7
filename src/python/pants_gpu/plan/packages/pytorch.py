"""PyTorch: what `torch.utils.cpp_extension` gives the sources and the link of an extension."""

from __future__ import annotations

from pants_gpu.plan.packages.model import python_library

_NO_HALF = ["HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS", "HALF2_OPERATORS"]
# A function, variable, type or table in one of its namespaces, as GCC spells that.
_IN_NAMESPACE = "^_Z(T[HISTVW]|GV|Z)?N?K?[RO]?(2at|3c10|4c10d|5torch|6caffe2|8pybind11|3fmt|4gloo)"

PYTORCH = python_library(
    "torch",
    "PyTorch",
    # Earlier wheels have GCC's old ABI for strings. Before pybind11 3, modules share their types
    # only if they claim the same compiler.
    periods=[
        {"since": [2, 7], "std": "c++17", "defines": ['PYBIND11_BUILD_ABI="_cxxabi1016"']},
        {"since": [2, 8], "std": "c++17", "defines": ['PYBIND11_BUILD_ABI="_cxxabi1018"']},
        {"since": [2, 9], "std": "c++17", "defines": []},
        {"since": [2, 12], "std": "c++20", "defines": []},
    ],
    include_dirs=["torch/include", "torch/include/torch/csrc/api/include"],
    prefixes=["ATen/", "THC/", "c10/", "caffe2/", "torch/"],
    vendors=["pybind11/"],
    defines_for={"nvcc": [f"__CUDA_NO_{each}__" for each in _NO_HALF]},
    compile_flags={"nvcc": ["--expt-relaxed-constexpr"]},
    heavy=True,
    module_defines=["TORCH_API_INCLUDE_EXTENSION_H"],
    name_macro="TORCH_EXTENSION_NAME",
    runtime={
        "version_file": "torch/version.py",
        "sonames": ["libc10.so", "libtorch.so", "libtorch_cpu.so"],
        "gpu_sonames": ["libc10_cuda.so", "libtorch_cuda.so"],
        "python_sonames": ["libtorch_python.so"],
        "nvidia_libraries": ["cudart"],
        "symbols": [_IN_NAMESPACE, "^(_ZN?[0-9]+)?THP", "^(FLAGS_|cpuinfo_|(_ZGV.*)?Sleef_)"],
        "stable_symbols": ["^(aoti_)?torch_"],
        "demangled": ["at::", "c10::", "torch::", "caffe2::", "aoti_torch_"],
        "stable_headers": [
            *("torch/csrc/stable/", "torch/headeronly/", "torch/csrc/inductor/aoti_torch/c/"),
        ],
        "stable_macros": ["TORCH_TARGET_VERSION", "TORCH_STABLE_ONLY"],
    },
)
