"""Written by build-support/starlark.py from plan/packages/nanobind.py. Edit that."""

load(':plan/packages/model.bzl', 'HIDDEN', 'python_library')
NANOBIND = python_library('nanobind', 'nanobind', include_dirs=['nanobind/include', 'nanobind/ext/robin_map/include'], keep=['nanobind/src/*'], prefixes=['nanobind/'], compile_flags=HIDDEN, sources=['nanobind/src/nb_combined.cpp'], oldest_abi3='3.12')
