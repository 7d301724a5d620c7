"""Loads a shared library from its bytes, after the libraries that it needs."""

from __future__ import annotations

import ctypes
import glob
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._manifest import Host, Need

_CLOSE_ON_EXEC = 1
_HIP = "libamdhip64.so."
_INSTALLED = {"amdhip": "ROCm's runtime", "cuda": "the GPU's driver", "nvidia": "the GPU's driver"}


def in_memory(file: str, content: bytes) -> str:
    """A path for what may be in a zip. It stays open, since the loader knows a library by it."""
    # Some builds of Python leave out os.memfd_create.
    descriptor = ctypes.CDLL(None).memfd_create(file.encode(), _CLOSE_ON_EXEC)
    with open(descriptor, "wb", closefd=False) as opened:
        opened.write(content)
    return f"/proc/self/fd/{descriptor}"


def _load_bytes(name: str, file: str, content: bytes) -> ctypes.CDLL:
    path = in_memory(file, content)
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        os.close(int(os.path.basename(path)))
        older = (
            "\nThe process has an older copy of that library. Use this one before it loads that."
        )
        raise RuntimeError(
            f"{name} cannot load {file}: {error}" + (older if ": version `" in str(error) else "")
        ) from None


def _is_loaded(soname: str) -> bool:
    try:
        ctypes.CDLL(soname, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def refuse_another_hip(name: str, needs: Sequence[Need]) -> None:
    """Two in one process know nothing of each other's memory and streams, and differ in ABI."""
    for ours in (need["soname"] for need in needs if need["soname"].startswith(_HIP)):
        others = (f"{_HIP}{major}" for major in range(5, 20))
        for other in (each for each in others if each != ours and _is_loaded(each)):
            built, found = (each.removeprefix(_HIP) for each in (ours, other))
            raise RuntimeError(
                f"{name} has host code for ROCm {built}, and this process has loaded ROCm "
                f"{found}'s runtime.\nUse a CuPy or PyTorch for ROCm {built}, or build with an "
                f'installed ROCm {found}: `[hip].toolchain = "system"`.'
            )


def load_needed(name: str, need: Need, read: Callable[[str], bytes]) -> None:
    soname, requirement = need["soname"], need["requirement"]
    # The loader gives one copy to all that ask for a soname, so CuPy and this library share it.
    if _is_loaded(soname):
        return
    refuse_another_hip(name, [need])
    if "file" in need:
        _load_bytes(name, need["file"], read(need["file"]))
        return
    patterns = (os.path.join(glob.escape(entry), "nvidia/*/lib", soname) for entry in sys.path)
    in_wheels = [path for pattern in patterns for path in sorted(glob.glob(pattern))]
    try:
        ctypes.CDLL(in_wheels[0] if in_wheels else soname)
    except OSError as error:
        installed = next((what for word, what in _INSTALLED.items() if word in soname), soname)
        fix = f"Add the requirement {requirement}" if requirement else f"Install {installed}"
        raise RuntimeError(f"{name} needs {soname}: {error}.\n{fix}.") from None


def load_shared(name: str, host: Host, read: Callable[[str], bytes]) -> ctypes.CDLL:
    for need in host["needs"]:
        load_needed(name, need, read)
    return _load_bytes(name, host["file"], read(host["file"]))
