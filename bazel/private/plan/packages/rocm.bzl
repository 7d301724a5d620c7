"""Written by build-support/starlark.py from plan/packages/rocm.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/dependencies.bzl', 'dependency', 'shared_library')
load(':plan/model.bzl', 'Toolkit')
load(':plan/packages/gcc.bzl', 'GCC_PACKAGES', 'GNU_COMPONENTS', 'UNUSED_FILES', 'gcc_specs')
load(':plan/packages/model.bzl', 'Solve', 'solve', 'toolchain', 'tree')
_HEADERS, _HEADERS_PACKAGE = ('6.2', 'triton=3.4.0')
_HEADERS_DIRECTORY = 'lib/python3.*/site-packages/triton/backends/amd/include'
_LLVM, _DEVICE_LIBRARIES = ('20', '6.4')
_RUNTIME = '6.3'

def llvm(program):
    return '.gpu/clang/bin/' + program

def _solves(version, platform):
    if version != _HEADERS:
        fail('HIP\'s headers can be locked only for {}, and {} is asked for.\nUnset `[hip].version`, or use an installed ROCm with `[hip].toolchain = "system"`.'.format(_HEADERS, version))
    return [solve('clang', ['clang-{}'.format(_LLVM), 'lld={}'.format(_LLVM), 'llvm-tools-{}'.format(_LLVM)]), solve('clang', ['rocm-device-libs=' + _DEVICE_LIBRARIES], ['rocm-device-libs']), solve('clang', ['clang-tools=' + _LLVM], ['clang-tools']), solve('rocm', [_HEADERS_PACKAGE], ['triton']), solve('amdhip', ['hip-runtime-amd=' + _RUNTIME], ['hip-runtime-amd']), solve('gcc', gcc_specs('14.3', platform), GCC_PACKAGES)]

def rocm_toolkit(version, archs, *, clang_flags, host_include_dirs, link_dirs, libraries):
    sonames = ['lib{}.so.{}'.format(name, version.split('.')[0]) for name in libraries]
    flags = ['-l:' + soname for soname in sonames]
    components = {'device': dependency('HIP', trees=['clang', 'rocm', 'gcc'], includes=['hip/hip_runtime.h'], compile_flags={'hip_clang': list(clang_flags) + ['--hip-version=' + version]}), 'host': dependency('HIP for the host', trees=['rocm', 'gcc'], include_dirs=host_include_dirs, defines=['__HIP_PLATFORM_AMD__']), 'runtime': dependency("HIP's runtime", trees=['amdhip'], link_dirs=link_dirs, link_flags=flags[:1], shared=[shared_library(soname) for soname in sonames]), 'optional': dependency("HIP's other libraries", link_flags=flags[1:], as_needed=True)}
    return {'version': version, 'archs': list(archs), 'components': components, 'host_tree': 'gcc'}

def _locked_toolkit(version, archs, is_arm):
    target = ('aarch64' if is_arm else 'x86_64') + '-conda-linux-gnu'
    toolkit = rocm_toolkit(_HEADERS, archs, clang_flags=list(('--rocm-path=.gpu/rocm', '--rocm-device-lib-path=.gpu/clang/lib/amdgcn/bitcode')) + list(('--target=' + target, '--gcc-toolchain=.gpu/gcc')) + ['--sysroot=.gpu/gcc/{}/sysroot'.format(target), '-DHIP_ENABLE_WARP_SYNC_BUILTINS'], host_include_dirs=['.gpu/rocm/include'], link_dirs=['.gpu/amdhip/lib'], libraries=['amdhip64', 'hiprtc'])
    toolkit['components'].update(GNU_COMPONENTS)
    return toolkit
_VERSIONED = list(('clang', 'clang-offload-bundler')) + list(('llvm-cxxfilt', 'llvm-objcopy', 'llvm-objdump', 'llvm-readelf'))
_CLANG_FILES = list(['bin/{}-[0-9]*'.format(name) for name in list(_VERSIONED) + ['llvm-readobj']]) + list(('bin/lld', 'lib/*.so*', 'lib/amdgcn/*', 'lib/clang/*'))
_SCRIPTS = {'bin': {name: PROGRAMS['versioned.sh'] for name in _VERSIONED}}
ROCM = toolchain('hip', 'ROCm', _HEADERS, _solves, {'clang': tree('clang', 'clang for HIP', {'keep': _CLANG_FILES, 'scripts': _SCRIPTS}), 'rocm': tree('rocm', "HIP's headers", {'keep': [_HEADERS_DIRECTORY + '/hip/*'], 'move': {_HEADERS_DIRECTORY: 'include'}}), 'gcc': tree('gcc', 'GCC', {'drop': UNUSED_FILES}), 'amdhip': tree('amdhip', "HIP's runtime", {'keep': ['lib/libamdhip64.so*', 'lib/libhiprtc.so*']})}, _locked_toolkit, renamed={'6.4': _HEADERS}, added=['rocm'])
HIP_ON_NVIDIA = dependency('HIP', trees=['hip'], include_dirs=['.gpu/hip'], includes=['hip/hip_runtime.h'], compile_flags={'nvcc': ['--expt-relaxed-constexpr']})
