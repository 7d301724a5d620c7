"""Written by build-support/starlark.py from plan/packages/cutlass.py. Edit that."""

load(':plan/dependencies.bzl', 'dependency')
load(':plan/packages/model.bzl', 'HeaderLibrary')
CUTLASS = {'name': 'cutlass', 'title': 'CUTLASS', 'prefixes': ['cutlass/', 'cute/'], 'releases': ['3.8.0', '4.3.5'], 'repository': 'https://github.com/NVIDIA/cutlass.git', 'files': {'keep': ['include/*', 'tools/util/include/*'], 'expect': 'include/cutlass/cutlass.h'}, 'dependency': dependency('cutlass', trees=['cutlass'], include_dirs=['.gpu/cutlass/include', '.gpu/cutlass/tools/util/include'], compile_flags={'nvcc': ['--expt-relaxed-constexpr']}, heavy=True), 'libraries': ['cublas', 'curand', 'driver']}
