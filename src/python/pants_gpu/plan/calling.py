"""Compiles the two pieces of our own that Python's calls go through.

The caller travels beside a library's images, and the guard is linked into a shared library. No
setting reaches either, so all the libraries of one toolchain share the steps.
"""

from __future__ import annotations

from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.compilers.common import HOST
from pants_gpu.plan.model import Step, Toolkit, step
from pants_gpu.plan.names import mount, mounts

CALLER_FILE = "caller.so"

_CALLER_SOURCES = ["caller.c", "caller.h", "caller_values.h", "python_abi.h"]
_FLAGS = ["-O2", "-fPIC", "-no-canonical-prefixes"]


def _compile(toolkit: Toolkit, stage: str, words: list[str], sources: list[str], made: str) -> Step:
    tree = toolkit["host_tree"]
    command = [mount(tree) + "/bin/g++", *_FLAGS, *words, sources[0], "-o", made]
    files = {name: PROGRAMS[name] for name in sources}
    title = "Python's " + stage
    return step(
        "python." + stage, title, HOST, stage, [command], [made], mounts([tree]), files=files
    )


def caller_step(toolkit: Toolkit) -> Step:
    # It names no library: the process has both Python's functions and libc's.
    words = ["-shared", "-nostdlib", "-fno-plt", "-s", "-std=gnu11", "-xc"]
    return _compile(toolkit, "caller", words, _CALLER_SOURCES, CALLER_FILE)


def guard_step(toolkit: Toolkit) -> Step:
    # GCC notes that 4.6 changed how an argument of this alignment is passed.
    words = ["-c", "-std=c++11", "-Wno-psabi", "-frandom-seed=guard"]
    return _compile(toolkit, "guard", words, ["guard.cc"], "unit.o")
