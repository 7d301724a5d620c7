"""Learns the `extern "C"` functions of a host object, from what plan/host.py reads of its DWARF."""

from __future__ import annotations

import re
from typing import Any

from pants_gpu.signatures.cdecl import basic_name
from pants_gpu.signatures.debug_types import DebugTypes

_STREAMS = ("CUstream_st*", "ihipStream_t*")
# GCC says `long unsigned int` for `unsigned long`.
_INTEGER = re.compile(r"\b(?:(?:long|short|unsigned) )+int\b")


def _value(types: DebugTypes, ctype: str | None) -> dict[str, Any]:
    spelling, layout = types.spelling(ctype), types.layout(ctype)
    if spelling in _STREAMS:
        layout = {"kind": "stream", "size": 8, "align": 8}
    return {"type": spelling, "layout": layout}


def host_facts(source: str, text: str) -> dict[str, Any]:
    types = DebugTypes(_INTEGER.sub(lambda match: basic_name(match[0].split()), text))
    functions = []
    for function in types.of_kind("subprogram"):
        declared = [types.node(item) for item in types.items(function["elements"])]
        # A variable argument list has no types to check.
        if any(item["tag"] != "DW_TAG_formal_parameter" for item in declared):
            continue
        parameters = [
            {"name": item.get("name") or f"arg{index}", **_value(types, item.get("baseType"))}
            for index, item in enumerate(declared)
        ]
        functions.append(
            {
                "symbol": function["name"],
                "file": source,
                "parameters": parameters,
                "returns": _value(types, function.get("baseType")),
            }
        )
    return {"kernels": functions}
