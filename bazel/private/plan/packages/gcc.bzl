"""Written by build-support/starlark.py from plan/packages/gcc.py. Edit that."""

load(':plan/dependencies.bzl', 'dependency', 'shared_library')
load(':plan/packages/model.bzl', 'Solve', 'solve', 'toolchain', 'tree')
GCC_PACKAGES = list(('gxx_impl_*', 'gcc_impl_*', 'binutils_impl_*', 'ld_impl_*', 'sysroot_*', 'kernel-headers_*')) + list(('libstdcxx-devel_*', 'libgcc-devel_*', 'libgcc', 'libstdcxx', 'zstd', 'libzlib')) + list(('gawk', 'gmp', 'mpfr', 'readline', 'ncurses'))
UNUSED_FILES = list(('share/*', 'man/*', 'etc/*', 'include/*', 'lib/*.la', '*/cmake/*', '*/pkgconfig/*')) + list(('lib/terminfo', 'lib/gawk/*', 'libexec/awk/*', 'lib/libbfd*', 'lib/libopcodes*')) + list(('*/cc1obj*', '*/lto1', '*/plugin/*', '*/install-tools/*', '*san.a', '*san.so*')) + list(('*/sysroot/usr/share/*', '*/sysroot/*bin/*', '*/sysroot/etc/*', '*/sysroot/var/*')) + list(('*/sysroot/*/locale/*', '*/sysroot/*/gconv/*', '*/sysroot/usr/libexec/*')) + list(('*/libstdc++exp.a', '*/libstdc++fs.a', 'lib/gcc/*/libstdc++.so*', '*/libc.a', '*/libm-2*.a')) + list(('bin/*-gcov*', 'bin/*-gprof', 'bin/*-ld.bfd', 'bin/*-objdump', 'bin/*-c++', 'bin/*-cpp')) + list(['*/linux/netfilter/xt_{}.h'.format(name) for name in ['MARK', 'mark', 'CONNMARK', 'connmark']]) + list(['*/linux/netfilter/xt_{}.h'.format(name) for name in ['DSCP', 'dscp', 'RATEEST', 'rateest']]) + list(['*/linux/netfilter/xt_{}.h'.format(name) for name in ['TCPMSS', 'tcpmss']]) + list(['*/linux/netfilter_ipv4/ipt_{}.h'.format(name) for name in ['ECN', 'ecn', 'TTL', 'ttl']]) + list(['*/linux/netfilter_ipv6/ip6t_{}.h'.format(name) for name in ['HL', 'hl']]) + ['lib/gcc/*/specs']

def gcc_specs(version, platform):
    return ['gxx_impl_{}={}'.format(platform, version), 'sysroot_{}=2.28'.format(platform), 'gawk']
SYSTEM_LIBRARIES = list(('anl', 'atomic', 'c', 'dl', 'gcc', 'm', 'mvec', 'pthread', 'resolv', 'rt')) + list(('stdc++', 'util'))
LIBC = dependency('libc', link_flags=['-lpthread', '-ldl', '-lrt'])

def _solves(version, platform):
    return [solve('cxx', ['libstdcxx-ng=' + version], ['libstdcxx-ng']), solve('gomp', ['libgomp'], ['libgomp']), solve('binutils', ['binutils_impl_' + platform], ['binutils_impl_*', 'zstd', 'libzlib'])]
GNU = toolchain('gnu', "GCC's shared libraries", '10.3', _solves, {'cxx': tree('cxx', 'the C++ runtime of GCC {}', {'keep': ['lib/libstdc++.so*']}), 'gomp': tree('gomp', "OpenMP's runtime", {'keep': ['lib/libgomp.so*']}), 'binutils': tree('binutils', 'an assembler', {'keep': ['*bin/*as', '*bin/*ar', 'lib/*.so*']})})
GNU_COMPONENTS = {'cxx': dependency('cxx', trees=['cxx'], link_flags=['.gpu/cxx/lib/libstdc++.so.6']), 'openmp': dependency('openmp', link_flags=['-l:libgomp.so.1'], shared=[shared_library('libgomp.so.1', tree='gomp', stub='.gpu/gomp/lib/libgomp.so.1.0.0', bundled=True)])}
