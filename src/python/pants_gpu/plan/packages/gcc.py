"""GCC, binutils and awk as conda-forge packs them. CUDA's and ROCm's toolchains both hold them."""

from __future__ import annotations

GCC_PACKAGES = [
    *("gxx_impl_*", "gcc_impl_*", "binutils_impl_*", "ld_impl_*", "sysroot_*", "kernel-headers_*"),
    *("libstdcxx-devel_*", "libgcc-devel_*", "libgcc", "libstdcxx", "zstd", "libzlib"),
    *("gawk", "gmp", "mpfr", "readline", "ncurses"),
]

UNUSED_FILES = [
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


def gcc_specs(version: str, platform: str) -> list[str]:
    """With this sysroot, what is linked needs only glibc 2.28."""
    return [f"gxx_impl_{platform}={version}", f"sysroot_{platform}=2.28", "gawk"]


# What -l finds in every toolchain.
SYSTEM_LIBRARIES = [
    *("anl", "atomic", "c", "dl", "gcc", "m", "mvec", "pthread", "resolv", "rt"),
    *("stdc++", "util"),
]
