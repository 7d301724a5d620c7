"""Knows the names of the toolchains' own headers, with no toolchain at hand.

`build-support/relock.py headers` writes the list from the locked compilers.
"""

from __future__ import annotations

from pathlib import Path

LIST = Path(__file__).with_suffix(".txt")

# Directories that no project has for a purpose of its own. The list leaves out what is in them.
WHOLE_DIRECTORIES = (
    *("asm/", "asm-generic/", "bits/", "cooperative_groups/", "crt/", "cub/", "cuda/__"),
    *("cuda/std/", "ext/pb_ds/", "gnu/", "linux/", "nv/", "pstl/", "thrust/", "tr1/"),
)

_OF_GPU_TOOLKITS = ("cooperative_groups/", "crt/", "cub/", "cuda/", "hip/", "nv/", "thrust/")

# A * after a name marks a header of CUDA's, and then a + one that another header includes.
_LINES = LIST.read_text("utf-8").split()
_INCLUDED = frozenset(line.rstrip("*+") for line in _LINES if line.endswith("+"))
_OF_CUDA = frozenset(line.rstrip("*+") for line in _LINES if "*" in line)
_ALL = frozenset(line.rstrip("*+") for line in _LINES)

# Under an include directory, these match all that `is_included_by_toolchain`.
INCLUDED_GLOBS = (
    *sorted(_INCLUDED),
    *(prefix + ("**" if prefix.endswith("/") else "*/**") for prefix in WHOLE_DIRECTORIES),
)


def is_in_toolchain(name: str) -> bool:
    return name in _ALL or name.startswith(WHOLE_DIRECTORIES)


def is_included_by_toolchain(name: str) -> bool:
    """A project's header of such a name is read even if none of its own sources includes it."""
    return name in _INCLUDED or name.startswith(WHOLE_DIRECTORIES)


def is_in_gpu_toolkit(name: str) -> bool:
    """Whether GCC alone lacks it. A release that the list is not made from may have more."""
    return name in _OF_CUDA or name.startswith((*_OF_GPU_TOOLKITS, "cuda_"))
