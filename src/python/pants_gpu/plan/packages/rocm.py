"""ROCm: what its lock holds, and HIP's headers and runtime as dependencies."""

from __future__ import annotations

from collections.abc import Sequence

from pants_gpu.errors import GpuBuildError
from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.dependencies import dependency, shared_library
from pants_gpu.plan.model import Toolkit
from pants_gpu.plan.packages.gcc import GCC_PACKAGES, GNU_COMPONENTS, UNUSED_FILES, gcc_specs
from pants_gpu.plan.packages.model import Solve, solve, toolchain, tree

# The channel has no package of HIP's headers. This is the last Triton that carries all of them.
_HEADERS, _HEADERS_PACKAGE = "6.2", "triton=3.4.0"
_HEADERS_DIRECTORY = "lib/python3.*/site-packages/triton/backends/amd/include"
# The first of each that knows gfx950.
_LLVM, _DEVICE_LIBRARIES = "20", "6.4"
# It is only linked against, and any release of the headers' major version would do.
_RUNTIME = "6.3"


def llvm(program: str) -> str:
    """Where a step finds one of LLVM's programs."""
    return ".gpu/clang/bin/" + program


def _solves(version: str, platform: str) -> list[Solve]:
    if version != _HEADERS:
        raise GpuBuildError(
            f"HIP's headers can be locked only for {_HEADERS}, and {version} is asked for.\n"
            'Unset `[hip].version`, or use an installed ROCm with `[hip].toolchain = "system"`.'
        )
    return [
        solve("clang", [f"clang-{_LLVM}", f"lld={_LLVM}", f"llvm-tools-{_LLVM}"]),
        # The bitcode and the offload bundler need none of their packages' other dependencies.
        solve("clang", ["rocm-device-libs=" + _DEVICE_LIBRARIES], ["rocm-device-libs"]),
        solve("clang", ["clang-tools=" + _LLVM], ["clang-tools"]),
        solve("rocm", [_HEADERS_PACKAGE], ["triton"]),
        solve("amdhip", ["hip-runtime-amd=" + _RUNTIME], ["hip-runtime-amd"]),
        solve("gcc", gcc_specs("14.3", platform), GCC_PACKAGES),
    ]


def rocm_toolkit(
    version: str,
    archs: Sequence[str],
    *,
    clang_flags: list[str],
    host_include_dirs: Sequence[str],
    link_dirs: Sequence[str],
    libraries: Sequence[str],
) -> Toolkit:
    """`libraries` are those of `link_dirs`, the runtime first."""
    sonames = [f"lib{name}.so.{version.split('.')[0]}" for name in libraries]
    flags = ["-l:" + soname for soname in sonames]
    components = {
        "device": dependency(
            "HIP",
            trees=["clang", "rocm", "gcc"],
            includes=["hip/hip_runtime.h"],
            compile_flags={"hip_clang": [*clang_flags, "--hip-version=" + version]},
        ),
        "host": dependency(
            "HIP for the host",
            trees=["rocm", "gcc"],
            include_dirs=host_include_dirs,
            defines=["__HIP_PLATFORM_AMD__"],
        ),
        "runtime": dependency(
            "HIP's runtime",
            trees=["amdhip"],
            link_dirs=link_dirs,
            link_flags=flags[:1],
            shared=[shared_library(soname) for soname in sonames],
        ),
        "optional": dependency("HIP's other libraries", link_flags=flags[1:], as_needed=True),
    }
    return {"version": version, "archs": list(archs), "components": components, "host_tree": "gcc"}


def _locked_toolkit(version: str, archs: list[str], is_arm: bool) -> Toolkit:
    """An older lock's `version` is that of its device libraries."""
    target = ("aarch64" if is_arm else "x86_64") + "-conda-linux-gnu"
    toolkit = rocm_toolkit(
        _HEADERS,
        archs,
        # With these, neither a ROCm installation nor the machine's GCC is looked for.
        clang_flags=[
            *("--rocm-path=.gpu/rocm", "--rocm-device-lib-path=.gpu/clang/lib/amdgcn/bitcode"),
            *("--target=" + target, "--gcc-toolchain=.gpu/gcc"),
            f"--sysroot=.gpu/gcc/{target}/sysroot",
            # A source cannot ask for these itself, since it is given hip_runtime.h first.
            "-DHIP_ENABLE_WARP_SYNC_BUILTINS",
        ],
        host_include_dirs=[".gpu/rocm/include"],
        link_dirs=[".gpu/amdhip/lib"],
        libraries=["amdhip64", "hiprtc"],
    )
    toolkit["components"].update(GNU_COMPONENTS)
    return toolkit


# The channel gives each of these only a name that ends in LLVM's version.
_VERSIONED = [
    *("clang", "clang-offload-bundler"),
    *("llvm-cxxfilt", "llvm-objcopy", "llvm-objdump", "llvm-readelf"),
]
_CLANG_FILES = [
    *(f"bin/{name}-[0-9]*" for name in [*_VERSIONED, "llvm-readobj"]),
    *("bin/lld", "lib/*.so*", "lib/amdgcn/*", "lib/clang/*"),
]
_SCRIPTS = {"bin": {name: PROGRAMS["versioned.sh"] for name in _VERSIONED}}

ROCM = toolchain(
    "hip",
    "ROCm",
    _HEADERS,
    _solves,
    {
        "clang": tree("clang", "clang for HIP", {"keep": _CLANG_FILES, "scripts": _SCRIPTS}),
        "rocm": tree(
            "rocm",
            "HIP's headers",
            {"keep": [_HEADERS_DIRECTORY + "/hip/*"], "move": {_HEADERS_DIRECTORY: "include"}},
        ),
        "gcc": tree("gcc", "GCC", {"drop": UNUSED_FILES}),
        "amdhip": tree(
            "amdhip", "HIP's runtime", {"keep": ["lib/libamdhip64.so*", "lib/libhiprtc.so*"]}
        ),
    },
    _locked_toolkit,
    renamed={"6.4": _HEADERS},
    added=["rocm"],
)

# The plugin's own headers, which spell HIP in terms of CUDA.
HIP_ON_NVIDIA = dependency(
    "HIP",
    trees=["hip"],
    include_dirs=[".gpu/hip"],
    includes=["hip/hip_runtime.h"],
    # In HIP, device code may call any constexpr function.
    compile_flags={"nvcc": ["--expt-relaxed-constexpr"]},
)
