"""Learns the `extern "C"` functions of a host object: their parameters and what they return."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from pants_gpu.signatures.debug_types import DebugTypes
from pants_gpu.signatures.dwarf import DwarfTypes
from pants_gpu.signatures.elf import defined_symbols, dynamic_names, needed_versions, open_elf
from pants_gpu.signatures.model import (
    Facts,
    FoundFunction,
    Linked,
    no_facts,
)
from pants_gpu_runtime._manifest import (
    Parameter,
    Value,
)

_STREAMS = ("CUstream_st*", "ihipStream_t*")


def _value(types: DebugTypes, ctype: str | None) -> Value:
    spelling, layout = types.spelling(ctype), types.layout(ctype)
    if spelling in _STREAMS:
        layout = {"kind": "stream", "size": 8, "align": 8}
    return {"type": spelling, "layout": layout}


def host_facts(source: str, outputs: Mapping[str, bytes], mentions: Collection[str] = ()) -> Facts:
    types = DwarfTypes(outputs["object"])
    functions: list[FoundFunction] = []
    for function in types.functions:
        declared = [types.node(item) for item in types.items(function["elements"])]
        # A variable argument list has no types to check.
        if any(item["tag"] != "DW_TAG_formal_parameter" for item in declared):
            continue
        parameters: list[Parameter] = [
            {"name": item.get("name") or f"arg{index}", **_value(types, item.get("baseType"))}
            for index, item in enumerate(declared)
        ]
        functions.append(
            {
                "symbol": function["name"],
                "file": source,
                "parameters": parameters,
                "returns": _value(types, function.get("baseType")),
                "statuses": types.enumerators(function.get("baseType")),
            }
        )
    return {**no_facts(), "functions": functions}


def linked_facts(
    source: str, outputs: Mapping[str, bytes], mentions: Collection[str] = ()
) -> Facts:
    elf, start = open_elf(outputs["file"]), "PyInit_"
    versions = needed_versions(elf)
    linked: Linked = {
        "machine": elf["e_machine"].removeprefix("EM_").lower(),
        "sonames": {soname: versions.get(soname, []) for soname in dynamic_names(elf)[1]},
        "modules": sorted(
            s.removeprefix(start) for s in defined_symbols(elf) if s.startswith(start)
        )
        if start.encode() in outputs["file"]
        else [],
    }
    return {**no_facts(), "linked": linked}
