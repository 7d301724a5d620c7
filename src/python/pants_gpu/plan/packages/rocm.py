"""ROCm: what its lock holds, and HIP's headers and runtime as dependencies."""

from __future__ import annotations

from collections.abc import Sequence

from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.dependencies import dependency, shared_library
from pants_gpu.plan.model import Toolkit
from pants_gpu.plan.packages.gcc import GCC_PACKAGES, GNU_COMPONENTS, UNUSED_FILES, gcc_specs
from pants_gpu.plan.packages.model import Solve, solve, toolchain, tree

LLVM = "19"
# The channel's newest runtime. A lock's version is that of the device libraries, which are newer.
_RUNTIME = "6.3"


def llvm(program: str) -> str:
    """Where a step finds one of LLVM's programs."""
    return ".gpu/clang/bin/" + (program if program == "lld" else f"{program}-{LLVM}")


def _solves(version: str, platform: str) -> list[Solve]:
    clang = [f"clang-{LLVM}", f"lld={LLVM}", f"llvm-tools-{LLVM}", "rocm-device-libs=" + version]
    runtime = ["hip-runtime-amd=" + _RUNTIME]
    return [
        solve("clang", clang),
        # Its offload bundler needs none of that package's other dependencies.
        solve("clang", ["clang-tools=" + LLVM], ["clang-tools"]),
        # The channel has no package of HIP's headers. AMD's runtime has the device side inside it.
        solve("hiprtc", runtime, ["hip-runtime-amd"]),
        solve("amdhip", runtime, ["hip-runtime-amd"]),
        solve("gcc", gcc_specs("14.3", platform), GCC_PACKAGES),
    ]


def rocm_toolkit(
    version: str,
    archs: Sequence[str],
    *,
    clang_flags: list[str],
    host_include_dirs: Sequence[str],
    link_dirs: Sequence[str],
    runtime_version: str,
) -> Toolkit:
    soname = "libamdhip64.so." + runtime_version.split(".")[0]
    components = {
        "device": dependency(
            "HIP",
            trees=["clang", "hip", "hiprtc"],
            includes=["hip/hip_runtime.h"],
            compile_flags={"hip_clang": clang_flags},
        ),
        "host": dependency(
            "HIP for the host",
            trees=["hip", "gcc"],
            include_dirs=host_include_dirs,
            defines=["__HIP_PLATFORM_AMD__"],
        ),
        "runtime": dependency(
            "HIP's runtime",
            trees=["amdhip"],
            link_dirs=link_dirs,
            link_flags=["-l:" + soname],
            shared=[shared_library(soname)],
        ),
    }
    return {"version": version, "archs": list(archs), "components": components, "host_tree": "gcc"}


def _locked_toolkit(version: str, archs: list[str], is_arm: bool) -> Toolkit:
    toolkit = rocm_toolkit(
        version,
        archs,
        # Neither a ROCm installation nor the host's C++ library is looked for.
        clang_flags=[
            *("--rocm-path=.gpu/clang", "--rocm-device-lib-path=.gpu/clang/lib/amdgcn/bitcode"),
            *("--hip-version=" + _RUNTIME, "--gcc-toolchain=.gpu/clang"),
            *("-nogpuinc", "-nostdlibinc", "-nostdinc++"),
            *("-isystem.gpu/hiprtc/include", "-isystem.gpu/hip/amd"),
        ],
        host_include_dirs=[".gpu/hip/amd_host"],
        link_dirs=[".gpu/amdhip/lib"],
        runtime_version=_RUNTIME,
    )
    toolkit["components"].update(GNU_COMPONENTS)
    return toolkit


_CLANG_FILES = [
    *(f"bin/clang-{LLVM}", "bin/lld", f"bin/llvm-cxxfilt-{LLVM}", f"bin/llvm-read*-{LLVM}"),
    *(f"bin/clang-offload-bundler-{LLVM}", "lib/*.so*", "lib/amdgcn/*", "lib/clang/*"),
    *(f"bin/llvm-objcopy-{LLVM}", f"bin/llvm-objdump-{LLVM}"),
]
# The bundler will not start without this name beside it.
_OBJCOPY = {"llvm-objcopy": PROGRAMS["versioned.sh"].replace("@LLVM@", LLVM)}

ROCM = toolchain(
    "hip",
    "ROCm",
    "6.4",
    _solves,
    {
        "clang": tree(
            "clang", "clang for ROCm {}", {"keep": _CLANG_FILES, "scripts": {"bin": _OBJCOPY}}
        ),
        "hiprtc": tree(
            "hiprtc",
            "HIP's headers",
            {
                "keep": ["lib/libhiprtc-builtins.so.*.*"],
                "embedded_header": "include/hiprtc_runtime.h",
            },
        ),
        "gcc": tree("gcc", "GCC", {"drop": UNUSED_FILES}),
        "amdhip": tree("amdhip", "HIP's runtime", {"keep": ["lib/libamdhip64.so*"]}),
    },
    _locked_toolkit,
)

# The plugin's own headers, which spell HIP in terms of CUDA.
HIP_ON_NVIDIA = dependency(
    "HIP", trees=["hip"], include_dirs=[".gpu/hip/nvidia"], includes=["hip/hip_runtime.h"]
)
