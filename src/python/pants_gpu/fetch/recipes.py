"""What goes into each toolchain's lock, and which of its files are worth keeping."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any

from pants_gpu.fetch.lock import Lock


@dataclass(frozen=True)
class Component:
    """`specs` are solved together, and the packages that match `take` are locked."""

    name: str
    specs: tuple[str, ...]
    take: tuple[str, ...] = ("*",)
    optional: bool = False


_GCC_PACKAGES = (
    *("gxx_impl_*", "gcc_impl_*", "binutils_impl_*", "ld_impl_*", "sysroot_*", "kernel-headers_*"),
    *("libstdcxx-devel_*", "libgcc-devel_*", "libgcc", "libstdcxx", "zstd", "libzlib"),
)
_AWK_PACKAGES = ("gawk", "gmp", "mpfr", "readline", "ncurses")

_CUDA_PARTS = {
    "nvvm": ("cuda-nvvm-impl",),
    "cublas": ("libcublas", "libcublas-dev"),
    "cublas-static": ("libcublas-static", "libcublas-dev"),
    "curand": ("libcurand", "libcurand-dev"),
    "curand-static": ("libcurand-static", "libcurand-dev"),
    "nvrtc": ("cuda-nvrtc", "cuda-nvrtc-dev"),
    "nvrtc-static": ("cuda-nvrtc-static", "cuda-nvrtc-dev", "libnvptxcompiler-dev_linux-64"),
    "nccl": ("nccl",),
    "cudnn": ("libcudnn", "libcudnn-dev"),
    "nvdisasm": ("cuda-nvdisasm",),
}

# nvcc looks for ptxas here first. With debug information ptxas records the mtime of each source
# that it can find, and from another directory it finds none.
_PTXAS_WRAPPER = """\
#!/bin/sh
real=${0%/*}/../../../bin/ptxas
[ -d .gpu ] || exec "$real" "$@"
for word; do
  shift
  case $word in unit.*) word=../$word ;; esac
  set -- "$@" "$word"
done
case $real in /*) ;; *) real=../$real ;; esac
cd .gpu && exec "$real" "$@"
"""

# nvcc tells nvlink that the link-time optimiser is in its own tree, and it is fetched apart.
_NVLINK_WRAPPER = """\
#!/bin/sh
for word; do
  shift
  case $word in -nvvmpath=*) word=-nvvmpath=.gpu/nvvm/nvvm ;; esac
  set -- "$@" "$word"
done
exec "${0%/*}/../../../bin/nvlink" "$@"
"""

_UNUSED = [
    *("share/*", "man/*", "etc/*", "include/*", "lib/*.la", "*/cmake/*", "*/pkgconfig/*"),
    *("lib/terminfo", "lib/gawk/*", "libexec/awk/*", "lib/libbfd*", "lib/libopcodes*"),
    *("*/cc1obj*", "*/lto1", "*/plugin/*", "*/install-tools/*", "*san.a", "*san.so*"),
    *("*/sysroot/usr/share/*", "*/sysroot/*bin/*", "*/sysroot/etc/*", "*/sysroot/var/*"),
    *("*/sysroot/*/locale/*", "*/sysroot/*/gconv/*", "*/sysroot/usr/libexec/*"),
    *("*/libstdc++exp.a", "*/libstdc++fs.a", "lib/gcc/*/libstdc++.so*", "*/libc.a", "*/libm-2*.a"),
    *("bin/*-gcov*", "bin/*-gprof", "bin/*-ld.bfd", "bin/*-objdump", "bin/*-c++", "bin/*-cpp"),
    # It would put the package's placeholder prefix in every shared library's RPATH.
    "lib/gcc/*/specs",
]

CUTLASS_FILES: dict[str, Any] = {
    "keep": ["include/*", "tools/util/include/*"],
    "expect": "include/cutlass/cutlass.h",
}


def _cuda(version: str, platform: str) -> list[Component]:
    release = tuple(map(int, re.findall(r"\d+", version)[:2]))
    # The newest GCC that each toolkit accepts.
    gcc = "14.3" if release >= (12, 8) else "13" if release >= (12, 4) else "12"
    pin = f"cuda-version={version}"
    parts = ("nvcc-dev", "nvvm-dev", "crt-dev", "cudart", "cudart-dev", "cudart-static", "cccl")
    cuda = [f"cuda-{tool}-tools" for tool in ("nvcc", "nvvm", "crt")]
    cuda += [f"cuda-{part}_{platform}" for part in (*parts, "driver-dev")]
    cuda.append("cuda-profiler-api")
    host = [f"gxx_impl_{platform}={gcc}", f"sysroot_{platform}=2.28", "gawk"]
    return [
        Component("compiler", (pin, *cuda, *host), (*cuda, *_GCC_PACKAGES, *_AWK_PACKAGES)),
        *(Component(name, (pin, *take), take, optional=True) for name, take in _CUDA_PARTS.items()),
    ]


def _hip(version: str, platform: str) -> list[Component]:
    clang = ("clang-19", "lld=19", "llvm-tools-19", f"rocm-device-libs={version}")
    runtime = ("hip-runtime-amd=6.3",), ("hip-runtime-amd",)
    gcc = (f"gxx_impl_{platform}=14.3", f"sysroot_{platform}=2.28", "gawk")
    return [
        Component("clang", clang),
        # Its offload bundler needs none of that package's other dependencies.
        Component("clang", ("clang-tools=19",), ("clang-tools",)),
        # The channel has no package of HIP's headers. AMD's runtime has the device side inside it.
        Component("hiprtc", *runtime),
        Component("amdhip", *runtime),
        Component("gcc", gcc, (*_GCC_PACKAGES, *_AWK_PACKAGES)),
    ]


def _shader(version: str, platform: str) -> list[Component]:
    return [Component("glslc", (f"shaderc={version}", "spirv-tools"))]


def _rustc(version: str, platform: str) -> list[Component]:
    take = ("rust", "rust-src", "libgcc", "libzlib")
    return [Component("rustc", (f"rust={version}", f"rust-src={version}"), take)]


def _clang_format(version: str, platform: str) -> list[Component]:
    return [Component("clang-format", (f"clang-format={version}",))]


RECIPES = {
    **{"cuda": _cuda, "hip": _hip, "shader": _shader, "rustc": _rustc},
    "gpu-clang-format": _clang_format,
}

_FILES: dict[str, dict[str, Any]] = {
    "compiler": {
        "drop": _UNUSED,
        "scripts": {"targets/*/bin": {"ptxas": _PTXAS_WRAPPER, "nvlink": _NVLINK_WRAPPER}},
    },
    "gcc": {"drop": _UNUSED},
    "amdhip": {"keep": ["lib/libamdhip64.so*"]},
    "clang": {
        "keep": [
            *("bin/clang-19", "bin/lld", "bin/llvm-cxxfilt-19", "bin/llvm-read*-19"),
            *("bin/clang-offload-bundler-19", "lib/*.so*", "lib/amdgcn/*", "lib/clang/*"),
            *("bin/llvm-objcopy-19", "bin/llvm-objdump-19"),
        ],
        # The bundler will not start without this name beside it.
        "scripts": {"bin": {"llvm-objcopy": '#!/bin/sh\nexec "$0-19" "$@"\n'}},
    },
    "hiprtc": {
        "keep": ["lib/libhiprtc-builtins.so.*.*"],
        "embedded_header": "include/hiprtc_runtime.h",
    },
    "glslc": {"keep": ["bin/glslc", "bin/spirv-val", "bin/spirv-dis", "lib/*.so*"]},
    "clang-format": {"keep": ["bin/clang-format*", "lib/*.so*"]},
    "rustc": {
        "keep": ["bin/rustc", "lib/*.so*", "lib/rustlib/src/rust/library/*"],
        "drop": ["lib/rustlib/*-linux-gnu/*", "*/library/vendor/*", "*/library/std/*"],
    },
}


def tree_source(lock: Lock, platform: str, component: str) -> dict[str, Any]:
    """What `ensure_tree` needs in order to build one component of a lock."""
    packages = [asdict(package) for package in lock.select(platform, component)]
    files = (
        CUTLASS_FILES if component.startswith("cutlass") else _FILES.get(component, {"drop": []})
    )
    return {"packages": packages, **files}
