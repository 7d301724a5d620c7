"""Written by build-support/starlark.py from plan/calling.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/compilers/common.bzl', 'HOST')
load(':plan/model.bzl', 'Step', 'Toolkit', 'step')
load(':plan/names.bzl', 'mount', 'mounts')
CALLER_FILE = 'caller.so'
_CALLER_SOURCES = ['caller.c', 'caller.h', 'caller_values.h', 'python_abi.h']
_FLAGS = ['-O2', '-fPIC', '-no-canonical-prefixes']

def _compile(toolkit, stage, words, sources, made):
    tree = toolkit['host_tree']
    command = [mount(tree) + '/bin/g++'] + list(_FLAGS) + list(words) + [sources[0], '-o', made]
    files = {name: PROGRAMS[name] for name in sources}
    title = "Python's " + stage
    return step('python.' + stage, title, HOST, stage, [command], [made], mounts([tree]), files=files)

def caller_step(toolkit):
    words = ['-shared', '-nostdlib', '-fno-plt', '-s', '-std=gnu11', '-xc']
    return _compile(toolkit, 'caller', words, _CALLER_SOURCES, CALLER_FILE)

def guard_step(toolkit):
    words = ['-c', '-std=c++11', '-Wno-psabi', '-frandom-seed=guard']
    return _compile(toolkit, 'guard', words, ['guard.cc'], 'unit.o')
