"""Written by build-support/starlark.py from plan/packages/pybind11.py. Edit that."""

load(':plan/packages/model.bzl', 'HIDDEN', 'python_library')
PYBIND11 = python_library('pybind11', 'pybind11', include_dirs=['pybind11/include'], compile_flags=HIDDEN, oldest_abi3='')
