"""Written by build-support/starlark.py from plan/packages/clang_format.py. Edit that."""

load(':plan/packages/model.bzl', 'solve', 'toolchain', 'tree')
CLANG_FORMAT = toolchain('gpu-clang-format', 'clang-format', '22.1', lambda version, platform: [solve('clang-format', ['clang-format=' + version])], {'clang-format': tree('clang-format', 'clang-format {}', {'keep': ['bin/clang-format*', 'lib/*.so*', 'lib/*.dylib']})}, runs_on_macos=True)
