"""Opens an ELF file with pyelftools, which is imported only when there is one to read."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

from pants_gpu.errors import GpuBuildError

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile


def open_elf(data: bytes) -> ELFFile:
    try:
        from elftools.elf.elffile import ELFFile
    except ImportError:
        raise GpuBuildError(
            "Reading what the compiler made takes pyelftools.\n"
            "Add `pyelftools` to `[GLOBAL].plugins`."
        ) from None
    return ELFFile(io.BytesIO(data))
