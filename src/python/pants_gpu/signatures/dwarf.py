"""Reads an object's exported C functions from its DWARF, as the nodes that debug_types.py takes."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pants_gpu.signatures.cdecl import basic_name
from pants_gpu.signatures.debug_types import DebugTypes, Node
from pants_gpu.signatures.elf import open_elf

if TYPE_CHECKING:
    from elftools.dwarf.die import DIE
    from elftools.dwarf.dwarfinfo import DWARFInfo
    from elftools.elf.elffile import ELFFile

# GCC says `long unsigned int` for `unsigned long`.
_INTEGER = re.compile(r"\b(?:(?:long|short|unsigned) )+int\b")
_PARTS = (
    *("member", "inheritance", "formal_parameter", "unspecified_parameters"),
    *("subrange_type", "enumerator"),
)
_IN_BITS = {
    "DW_AT_byte_size": "size",
    "DW_AT_alignment": "align",
    "DW_AT_data_member_location": "offset",
}


def _exported(elf: ELFFile) -> set[str]:
    return {
        symbol.name
        for table in elf.iter_sections("SHT_SYMTAB")
        # Local symbols come first, and C++ has thousands.
        for symbol in map(table.get_symbol, range(table["sh_info"], table.num_symbols()))
        if (symbol["st_info"]["bind"], symbol["st_info"]["type"]) == ("STB_GLOBAL", "STT_FUNC")
        and symbol["st_other"]["visibility"] in ("STV_DEFAULT", "STV_PROTECTED")
        and symbol["st_shndx"] != "SHN_UNDEF"
        and not symbol.name.startswith("_")
    }


def _relocated(elf: ELFFile) -> DWARFInfo:
    """Fills in where each name is. pyelftools would do every section, 10 times as slowly.

    These refer to the start of a section, which in an object is 0, so each is just its addend.
    """
    dwarf: DWARFInfo = elf.get_dwarf_info(relocate_dwarf_sections=False)
    data = dwarf.debug_info_sec.stream.getbuffer()
    relocations = elf.get_section_by_name(".rela.debug_info").data()
    for offset, _, addend in struct.iter_unpack("<QQQ", relocations):
        struct.pack_into("<I", data, offset, addend & 0xFFFFFFFF)
    return dwarf


def _name(die: DIE) -> str:
    name = die.attributes["DW_AT_name"].value.decode(errors="replace")
    return _INTEGER.sub(lambda match: basic_name(match[0].split()), name)


def _subprograms(top: DIE) -> Iterator[DIE]:
    """Outermost first, since a namespace can hold a whole library of templates."""
    scopes = [top]
    for scope in scopes:
        for die in scope.iter_children():
            if die.tag == "DW_TAG_namespace":
                scopes.append(die)
            elif die.tag == "DW_TAG_subprogram" and "DW_AT_declaration" not in die.attributes:
                yield die


class DwarfTypes(DebugTypes):
    """A node's name is its offset in the debug information. Only what is asked for is read."""

    def __init__(self, data: bytes) -> None:
        self._dies: dict[str, DIE] = {}
        self.functions: list[Node] = []
        elf = open_elf(data)
        wanted = _exported(elf)
        if not wanted or not elf.has_section(".rela.debug_info"):
            return
        units = _relocated(elf).iter_CUs()
        for die in (die for unit in units for die in _subprograms(unit.get_top_DIE())):
            declared = die
            if "DW_AT_specification" in die.attributes:
                declared = die.get_DIE_from_attribute("DW_AT_specification")
            is_c = "DW_AT_linkage_name" not in declared.attributes
            if is_c and "DW_AT_name" in declared.attributes and _name(declared) in wanted:
                wanted.remove(_name(declared))
                self.functions.append({**self.node(self._id(declared)), "elements": self._id(die)})
                if not wanted:
                    break

    def _id(self, die: DIE) -> str:
        self._dies[str(die.offset)] = die
        return str(die.offset)

    def node(self, name: str | None) -> Node:
        if name is None:
            return {}
        die = self._dies[name]
        given = {key: attribute.value for key, attribute in die.attributes.items()}
        node = {"tag": str(die.tag), "elements": name}
        for key, field in _IN_BITS.items():
            # The place of a virtual base is an expression, and not a number.
            if isinstance(given.get(key), int):
                node[field] = str(8 * given[key])
        if "DW_AT_name" in given:
            node["name"] = _name(die)
        if "DW_AT_type" in given:
            node["baseType"] = self._id(die.get_DIE_from_attribute("DW_AT_type"))
        if isinstance(given.get("DW_AT_upper_bound"), int):
            node["count"] = str(given["DW_AT_upper_bound"] + 1)
        if isinstance(given.get("DW_AT_count"), int):
            node["count"] = str(given["DW_AT_count"])
        if "DW_AT_const_value" in given:
            node["value"] = str(given["DW_AT_const_value"])
        if "DW_AT_bit_size" in given:
            node["flags"] = "DIFlagBitField"
        node.update({key: "true" for key in ("declaration", "encoding") if f"DW_AT_{key}" in given})
        if die.tag in ("DW_TAG_structure_type", "DW_TAG_class_type"):
            parent = die.get_parent()
            if parent and parent.tag == "DW_TAG_namespace":
                node["namespace"] = _name(parent) if "DW_AT_name" in parent.attributes else ""
        return node

    def items(self, name: str | None) -> list[str]:
        """A member that is only declared is static, and takes no room."""
        return [
            self._id(die)
            for die in (self._dies[name].iter_children() if name else ())
            if str(die.tag).removeprefix("DW_TAG_") in _PARTS
            and "DW_AT_declaration" not in die.attributes
        ]
