"""Written by build-support/starlark.py from plan/packages/rocm.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/dependencies.bzl', 'dependency', 'shared_library')
load(':plan/model.bzl', 'Toolkit')
load(':plan/packages/gcc.bzl', 'GCC_PACKAGES', 'GNU_COMPONENTS', 'UNUSED_FILES', 'gcc_specs')
load(':plan/packages/model.bzl', 'Solve', 'solve', 'toolchain', 'tree')
LLVM = '19'
_RUNTIME = '6.3'

def llvm(program):
    return '.gpu/clang/bin/' + (program if program == 'lld' else '{}-{}'.format(program, LLVM))

def _solves(version, platform):
    clang = ['clang-{}'.format(LLVM), 'lld={}'.format(LLVM), 'llvm-tools-{}'.format(LLVM), 'rocm-device-libs=' + version]
    runtime = ['hip-runtime-amd=' + _RUNTIME]
    return [solve('clang', clang), solve('clang', ['clang-tools=' + LLVM], ['clang-tools']), solve('hiprtc', runtime, ['hip-runtime-amd']), solve('amdhip', runtime, ['hip-runtime-amd']), solve('gcc', gcc_specs('14.3', platform), GCC_PACKAGES)]

def rocm_toolkit(version, archs, *, clang_flags, host_include_dirs, link_dirs, runtime_version):
    soname = 'libamdhip64.so.' + runtime_version.split('.')[0]
    components = {'device': dependency('HIP', trees=['clang', 'hip', 'hiprtc'], includes=['hip/hip_runtime.h'], compile_flags={'hip_clang': clang_flags}), 'host': dependency('HIP for the host', trees=['hip', 'gcc'], include_dirs=host_include_dirs, defines=['__HIP_PLATFORM_AMD__']), 'runtime': dependency("HIP's runtime", trees=['amdhip'], link_dirs=link_dirs, link_flags=['-l:' + soname], shared=[shared_library(soname)])}
    return {'version': version, 'archs': list(archs), 'components': components, 'host_tree': 'gcc'}

def _locked_toolkit(version, archs, is_arm):
    toolkit = rocm_toolkit(version, archs, clang_flags=list(('--rocm-path=.gpu/clang', '--rocm-device-lib-path=.gpu/clang/lib/amdgcn/bitcode')) + list(('--hip-version=' + _RUNTIME, '--gcc-toolchain=.gpu/clang')) + list(('-nogpuinc', '-nostdlibinc', '-nostdinc++')) + list(('-isystem.gpu/hiprtc/include', '-isystem.gpu/hip/amd')), host_include_dirs=['.gpu/hip/amd_host'], link_dirs=['.gpu/amdhip/lib'], runtime_version=_RUNTIME)
    toolkit['components'].update(GNU_COMPONENTS)
    return toolkit
_CLANG_FILES = list(('bin/clang-{}'.format(LLVM), 'bin/lld', 'bin/llvm-cxxfilt-{}'.format(LLVM), 'bin/llvm-read*-{}'.format(LLVM))) + list(('bin/clang-offload-bundler-{}'.format(LLVM), 'lib/*.so*', 'lib/amdgcn/*', 'lib/clang/*')) + list(('bin/llvm-objcopy-{}'.format(LLVM), 'bin/llvm-objdump-{}'.format(LLVM)))
_OBJCOPY = {'llvm-objcopy': PROGRAMS['versioned.sh'].replace('@LLVM@', LLVM)}
ROCM = toolchain('hip', 'ROCm', '6.4', _solves, {'clang': tree('clang', 'clang for ROCm {}', {'keep': _CLANG_FILES, 'scripts': {'bin': _OBJCOPY}}), 'hiprtc': tree('hiprtc', "HIP's headers", {'keep': ['lib/libhiprtc-builtins.so.*.*'], 'embedded_header': 'include/hiprtc_runtime.h'}), 'gcc': tree('gcc', 'GCC', {'drop': UNUSED_FILES}), 'amdhip': tree('amdhip', "HIP's runtime", {'keep': ['lib/libamdhip64.so*']})}, _locked_toolkit)
HIP_ON_NVIDIA = dependency('HIP', trees=['hip'], include_dirs=['.gpu/hip/nvidia'], includes=['hip/hip_runtime.h'])
