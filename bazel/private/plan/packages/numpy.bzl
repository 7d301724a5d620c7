"""Written by build-support/starlark.py from plan/packages/numpy.py. Edit that."""

load(':plan/packages/model.bzl', 'python_library')
NUMPY = python_library('numpy', 'NumPy', keep=['numpy/*core/include/*', 'numpy/*/lib/*.a'])
