"""Every command that each kind of target runs. A change to one shows as a diff of its snapshot."""

import pytest

from planning import extension, library, plan, render, source, wheel
from snapshot import SNAPSHOTS, assert_snapshot

TUNED = {
    **{"std": "c++20", "fast_math": True, "warnings_as_errors": True, "optimization": "none"},
    "defines": ["N=4", 'TEXT="a b"'],
}
WITH_HEADERS = {"include_dirs": ["src/include", ""], "instantiate": {"f32": "scale<float>"}}
CASES = {
    "cuda-kernels": lambda: plan(
        "cuda", library("src/a.cu", source("src/b é.cu", **WITH_HEADERS)), archs=["sm_80", "90"]
    ),
    "cuda-tuned": lambda: plan(
        "cuda",
        library("src/a.cu", **TUNED, debug_info="lines", max_registers=64, flags=["--extended-lambda", "-DX"]),
        archs=["compute_80:sm_86"],
        version="12.9",
    ),
    "cuda-cutlass": lambda: plan(
        "cuda", library("src/a.cu", source("src/gemm.cu", uses=["cutlass"])), archs=["sm_90a"]
    ),
    "cuda-ptx-and-rust": lambda: plan("cuda", library("src/a.ptx", "src/b.rs"), archs=["80"]),
    "cuda-rdc": lambda: plan(
        "cuda",
        library("src/a.cu", "src/libv.a", rdc=True),
        library("src/base/a.cu", "src/base/h.cc", rdc=True, output="static", defines=["BASE"]),
        archs=["90"],
    ),
    "cuda-lto": lambda: plan(
        "cuda",
        library("src/a.cu", rdc=True, lto=True),
        library("src/b.cu", rdc=True, debug_info="full"),
        archs=["sm_90"],
    ),
    "cuda-shared": lambda: plan(
        "cuda",
        library("src/a.cu", source("src/b.cc", [""], ["cutlass"]), "src/c.c", output="shared", libraries=["driver", "cublas", "cudart"], flags=["-DX"]),
        library("src/d.cu", output="static", libraries=["nvrtc"], linkage="static"),
        archs=["sm_80", "90"],
        version="12.9",
    ),
    "cuda-shared-lto": lambda: plan(
        "cuda", library("src/a.cu", "src/libv.a", output="shared", rdc=True, lto=True), archs=["90"]
    ),
    "cuda-static": lambda: plan(
        "cuda",
        library("src/a.cu", "src/libv.a", output="static", rdc=True, debug_info="full", libraries=["curand", "driver", "cudnn"]),
        archs=["90"],
    ),
    "cuda-extension": lambda: extension(
        source("src/m.cpp", outside=["torch/extension.h", "Python.h"], mentions=["TORCH_EXTENSION_NAME"], dependencies=[wheel("torch")]),
        "src/k.cu",
        python_versions=["3.11", "3.12"],
    ),
    "hip-nvidia-kernels": lambda: plan("hip-nvidia", library("src/a.hip"), archs=["sm_90"]),
    "hip-nvidia-shared": lambda: plan(
        "hip-nvidia", library("src/a.hip.cpp", "src/b.cpp", output="shared"), archs=["sm_90"]
    ),
    "amd-kernels": lambda: plan(
        "amd",
        library(source("src/a.hip", **WITH_HEADERS), **TUNED, flags=["-munsafe-fp-atomics"]),
        archs=["gfx90a:xnack+", "gfx942"],
    ),
    "amd-rdc": lambda: plan(
        "amd", library("src/a.hip", rdc=True), library("src/b.hip", rdc=True), archs=["gfx90a:xnack+"]
    ),
    "amd-shared": lambda: plan(
        "amd",
        library("src/a.hip", "src/b.cc", output="shared", defines=["N=4"], flags=["-DX"]),
        library("src/c.hip", rdc=True),
        archs=["gfx1100", "gfx942"],
    ),
    "amd-static": lambda: plan("amd", library("src/a.hip", output="static"), archs=["gfx942"]),
    "shaders": lambda: plan(
        "shader",
        library(source("src/a.comp", [""]), "src/b.frag.hlsl", defines=["N=4"], target_env="vulkan1.3", debug_info="lines"),
    ),
    "metal": lambda: plan(
        "shader",
        library("src/a.metal", "src/b.metal", "src/c.vert", metal_std="metal3.1", macos_version_min="14.0", optimization="size"),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_a_plan_is_what_its_snapshot_says(name):
    assert_snapshot(f"plans/{name}.txt", render(CASES[name]()))


def test_no_snapshot_is_left_over():
    assert {path.stem for path in (SNAPSHOTS / "plans").iterdir()} == set(CASES)
