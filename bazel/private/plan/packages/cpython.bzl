"""Written by build-support/starlark.py from plan/packages/cpython.py. Edit that."""

load(':plan/dependencies.bzl', 'Dependency', 'dependency')
load(':plan/names.bzl', 'mount')
load(':plan/packages/model.bzl', 'Solve', 'solve', 'toolchain', 'tree')
load(':plan/settings.bzl', 'PYTHONS')
PYTHON_HEADERS = ['Python.h', 'patchlevel.h', 'pyconfig.h']

def _solves(version, platform):
    return [solve('cpython' + v, ['python={}'.format(v), 'python_abi * *_cp3{}'.format(v[2:])], ['python']) for v in PYTHONS]
CPYTHON = toolchain('cpython', 'Python', '3', _solves, {'cpython' + v: tree('cpython' + v, 'the headers of Python ' + v, {'keep': ['include/*']}) for v in PYTHONS})

def python_headers(version, defines):
    name = 'cpython' + version
    return dependency(name, trees=[name], include_dirs=['{}/include/python{}'.format(mount(name), version)], defines=defines, undefined=['^_?Py'])
