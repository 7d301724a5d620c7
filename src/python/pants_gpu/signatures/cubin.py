"""Reads from a cubin which kernels it holds, and where the driver puts their parameters."""

from __future__ import annotations

import struct
from functools import lru_cache

from pants_gpu.signatures.elf import open_elf

_INFO = ".nv.info."
# The form of a record that has a length. Any other is its four bytes.
_SIZED = 4
# The record of a parameter, and that of one in a kernel that has over 4 kB of them.
_PARAMETER, _LARGE_PARAMETER = 0x17, 0x45
# In a symbol's `st_other`.
_IS_ENTRY = 0x10


def parameter_places(info: bytes) -> list[tuple[int, int]]:
    """The offset and size of each, from a kernel's section of information."""
    found, position = [], 0
    while position + 4 <= len(info):
        form, kind, length = struct.unpack_from("<BBH", info, position)
        body = info[position + 4 : position + 4 + length] if form == _SIZED else b""
        if kind in (_PARAMETER, _LARGE_PARAMETER) and len(body) >= 12:
            _, ordinal, offset, last = struct.unpack_from("<IHHI", body)
            found.append((ordinal, offset, last >> 18 if kind == _PARAMETER else last & 0xFFFF))
        position += 4 + len(body)
    return [(offset, size) for _, offset, size in sorted(found)]


# A linked cubin is asked about once for each of its sources.
@lru_cache(maxsize=1)
def cubin_functions(data: bytes) -> dict[str, list[tuple[int, int]]]:
    """The places of each one's parameters, by its symbol. Only a kernel has any."""
    return {
        section.name[len(_INFO) :]: parameter_places(section.data())
        for section in open_elf(data).iter_sections()
        if section.name.startswith(_INFO)
    }


def kernel_symbols(data: bytes) -> list[str]:
    table = next(open_elf(data).iter_sections("SHT_SYMTAB"))
    # pyelftools leaves out that bit.
    others = table.data()[5::24]
    return [s.name for s, other in zip(table.iter_symbols(), others) if other & _IS_ENTRY]
