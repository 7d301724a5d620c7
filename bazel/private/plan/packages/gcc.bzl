"""Written by build-support/starlark.py from plan/packages/gcc.py. Edit that."""

GCC_PACKAGES = list(('gxx_impl_*', 'gcc_impl_*', 'binutils_impl_*', 'ld_impl_*', 'sysroot_*', 'kernel-headers_*')) + list(('libstdcxx-devel_*', 'libgcc-devel_*', 'libgcc', 'libstdcxx', 'zstd', 'libzlib')) + list(('gawk', 'gmp', 'mpfr', 'readline', 'ncurses'))
UNUSED_FILES = list(('share/*', 'man/*', 'etc/*', 'include/*', 'lib/*.la', '*/cmake/*', '*/pkgconfig/*')) + list(('lib/terminfo', 'lib/gawk/*', 'libexec/awk/*', 'lib/libbfd*', 'lib/libopcodes*')) + list(('*/cc1obj*', '*/lto1', '*/plugin/*', '*/install-tools/*', '*san.a', '*san.so*')) + list(('*/sysroot/usr/share/*', '*/sysroot/*bin/*', '*/sysroot/etc/*', '*/sysroot/var/*')) + list(('*/sysroot/*/locale/*', '*/sysroot/*/gconv/*', '*/sysroot/usr/libexec/*')) + list(('*/libstdc++exp.a', '*/libstdc++fs.a', 'lib/gcc/*/libstdc++.so*', '*/libc.a', '*/libm-2*.a')) + list(('bin/*-gcov*', 'bin/*-gprof', 'bin/*-ld.bfd', 'bin/*-objdump', 'bin/*-c++', 'bin/*-cpp')) + ['lib/gcc/*/specs']

def gcc_specs(version, platform):
    return ['gxx_impl_{}={}'.format(platform, version), 'sysroot_{}=2.28'.format(platform), 'gawk']
SYSTEM_LIBRARIES = list(('anl', 'atomic', 'c', 'dl', 'gcc', 'm', 'mvec', 'pthread', 'resolv', 'rt')) + list(('stdc++', 'util'))
