"""GCC, binutils and awk as conda-forge packs them. CUDA's and ROCm's toolchains both hold them.

GCC's shared libraries, which few builds link, have a small lock of their own. So has the assembler
that puts shaders in an archive.
"""

from __future__ import annotations

from pants_gpu.plan.dependencies import dependency, shared_library
from pants_gpu.plan.packages.model import Solve, solve, toolchain, tree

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
    # The firewall's, in pairs whose names differ only in case, which a Mac's disk cannot hold.
    *(f"*/linux/netfilter/xt_{name}.h" for name in ["MARK", "mark", "CONNMARK", "connmark"]),
    *(f"*/linux/netfilter/xt_{name}.h" for name in ["DSCP", "dscp", "RATEEST", "rateest"]),
    *(f"*/linux/netfilter/xt_{name}.h" for name in ["TCPMSS", "tcpmss"]),
    *(f"*/linux/netfilter_ipv4/ipt_{name}.h" for name in ["ECN", "ecn", "TTL", "ttl"]),
    *(f"*/linux/netfilter_ipv6/ip6t_{name}.h" for name in ["HL", "hl"]),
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

LIBC = dependency("libc", link_flags=["-lpthread", "-ldl", "-lrt"])


def _solves(version: str, platform: str) -> list[Solve]:
    return [
        solve("cxx", ["libstdcxx-ng=" + version], ["libstdcxx-ng"]),
        solve("gomp", ["libgomp"], ["libgomp"]),
        solve("binutils", ["binutils_impl_" + platform], ["binutils_impl_*", "zstd", "libzlib"]),
    ]


# The version is that of the oldest C++ runtime that a library may meet: Debian 11's.
GNU = toolchain(
    "gnu",
    "GCC's shared libraries",
    "10.3",
    _solves,
    {
        "cxx": tree("cxx", "the C++ runtime of GCC {}", {"keep": ["lib/libstdc++.so*"]}),
        "gomp": tree("gomp", "OpenMP's runtime", {"keep": ["lib/libgomp.so*"]}),
        "binutils": tree(
            "binutils", "an assembler", {"keep": ["*bin/*as", "*bin/*ar", "lib/*.so*"]}
        ),
    },
)

# The components that a locked toolkit has of it. An installed GCC finds its own.
GNU_COMPONENTS = {
    "cxx": dependency("cxx", trees=["cxx"], link_flags=[".gpu/cxx/lib/libstdc++.so.6"]),
    # The compiler's tree has this only as an archive that no shared library can take.
    "openmp": dependency(
        "openmp",
        link_flags=["-l:libgomp.so.1"],
        shared=[
            shared_library(
                "libgomp.so.1", tree="gomp", stub=".gpu/gomp/lib/libgomp.so.1.0.0", bundled=True
            )
        ],
    ),
}
