"""Written by build-support/starlark.py from plan/compilers/nvcc.py. Edit that."""

load(':plan/compilers/common.bzl', 'dependencies_of', 'editor_flags')
load(':plan/compilers/nvcc_device.bzl', 'to_ptx')
load(':plan/compilers/nvcc_host.bzl', 'compile_with_host')
load(':plan/compilers/ptxas.bzl', 'images_from_ptx')
load(':plan/dependencies.bzl', 'Dependency')
load(':plan/model.bzl', 'Job', 'Unit', 'Work', 'compiler')
load(':plan/options/nvcc.bzl', 'NVCC_OPTIONS')

def _compile(job, unit):
    return compile_with_host(job, unit) if job['for_host'] else images_from_ptx(job, unit, to_ptx)

def _editor(job, unit):
    toolkit, dependencies = (job['toolkit']['components']['cuda'], dependencies_of(job, unit))
    words = ['-xcuda', '-nocudainc', '-nocudalib', '-Xclang', '-target-sdk-version=12.0']
    words += ['-include', '__clang_cuda_runtime_wrapper.h']
    for directory in toolkit['include_dirs']:
        words += ['-isystem', directory, '-isystem', directory + '/cccl']
    words += ['--cuda-host-only', '--no-cuda-version-check']
    words += ['-std=' + job['settings']['std']] + list(editor_flags(job, unit, dependencies))
    return (words, [toolkit] + list(dependencies))
NVCC = compiler('nvcc', ['.cu'], _compile, takes=['defines', 'fast_math', 'max_registers', 'optimization', 'std'], options=NVCC_OPTIONS, is_c_family=True, editor=_editor)
