"""What goes into each toolchain's lock, and which of its files are worth keeping."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any

from pants_gpu.core.lock import Lock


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
    host = [f"gxx_impl_{platform}={gcc}", f"sysroot_{platform}=2.28", "gawk"]
    return [Component("compiler", (pin, *cuda, *host), (*cuda, *_GCC_PACKAGES, *_AWK_PACKAGES))]


RECIPES = {"cuda": _cuda}


def tree_source(lock: Lock, platform: str, component: str) -> dict[str, Any]:
    """What `ensure_tree` needs in order to build one component of a lock."""
    packages = [asdict(package) for package in lock.select(platform, component)]
    if component.startswith("cutlass"):
        return {"packages": packages, **CUTLASS_FILES}
    return {"packages": packages, "drop": _UNUSED if component == "compiler" else []}
