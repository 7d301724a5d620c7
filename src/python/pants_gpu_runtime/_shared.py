"""Loads a shared library from its bytes, after the NVIDIA libraries that it needs."""

from __future__ import annotations

import ctypes
import glob
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._manifest import Host

_CLOSE_ON_EXEC = 1


def _load_needed(name: str, soname: str, requirement: str) -> None:
    # The loader gives one copy to all that ask for a soname, so CuPy and this library share it.
    with suppress(OSError):
        ctypes.CDLL(soname, os.RTLD_NOLOAD)
        return
    patterns = (os.path.join(glob.escape(entry), "nvidia/*/lib", soname) for entry in sys.path)
    in_wheels = [path for pattern in patterns for path in sorted(glob.glob(pattern))]
    try:
        ctypes.CDLL(in_wheels[0] if in_wheels else soname)
    except OSError as error:
        installed = "ROCm's runtime" if "amdhip" in soname else "the GPU's driver"
        fix = f"Add the requirement {requirement}" if requirement else f"Install {installed}"
        raise RuntimeError(f"{name} needs {soname}: {error}.\n{fix}.") from None


def load_shared(name: str, host: Host, read: Callable[[str], bytes]) -> ctypes.CDLL:
    for needed in host["needs"]:
        _load_needed(name, needed["soname"], needed["requirement"])
    # It may be inside a zip. The descriptor stays open, since the loader knows it by that path.
    # Some builds of Python leave out os.memfd_create.
    descriptor = ctypes.CDLL(None).memfd_create(host["file"].encode(), _CLOSE_ON_EXEC)
    with open(descriptor, "wb", closefd=False) as file:
        file.write(read(host["file"]))
    try:
        return ctypes.CDLL(f"/proc/self/fd/{descriptor}")
    except OSError as error:
        os.close(descriptor)
        raise RuntimeError(f"{name} cannot load {host['file']}: {error}") from None
