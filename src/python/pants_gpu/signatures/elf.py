"""Opens an ELF file with pyelftools, which is imported only when there is one to read."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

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


def dynamic_names(elf: ELFFile) -> tuple[str, list[str]]:
    """Its soname, if it has one, and those that it loads."""
    tags: list[Any] = [
        tag for section in elf.iter_sections("SHT_DYNAMIC") for tag in section.iter_tags()
    ]
    own = "".join(tag.soname for tag in tags if tag.entry.d_tag == "DT_SONAME")
    return own, [tag.needed for tag in tags if tag.entry.d_tag == "DT_NEEDED"]


def defined_symbols(elf: ELFFile) -> set[str]:
    """Those that a shared library offers."""
    symbols = (each for table in elf.iter_sections("SHT_DYNSYM") for each in table.iter_symbols())
    return {symbol.name for symbol in symbols if symbol["st_shndx"] != "SHN_UNDEF"}


def needed_versions(elf: ELFFile) -> dict[str, list[str]]:
    """Such as GLIBC_2.17, by the soname that must have them."""
    sections: list[Any] = list(elf.iter_sections("SHT_GNU_verneed"))
    needs = (need for section in sections for need in section.iter_versions())
    return {library.name: [each.name for each in versions] for library, versions in needs}
