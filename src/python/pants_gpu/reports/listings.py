"""Cuts one kernel out of a file's assembly."""

from __future__ import annotations

import re

# What starts a function in the output of nvdisasm and of llvm-objdump.
_HEADING = re.compile(r"^(?://-+ (\S+) +-+|[0-9a-f]+ <(.+)>:)$", re.MULTILINE)


def ptx_of(symbol: str, ptx: str) -> str:
    """Inline assembly brings braces of its own, so they are counted."""
    start = re.search(rf"^.*\.entry\s+{re.escape(symbol)}\s*\([^{{;]*\{{", ptx, re.MULTILINE)
    if not start:
        return ""
    depth = 1
    for token in re.compile(r'//.*|"[^"\n]*"|[{}]').finditer(ptx, start.end()):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return ptx[start.start() : token.end()]
    return ptx[start.start() :]


def machine_code_of(symbol: str, listing: str) -> str:
    parts = _HEADING.split(listing)
    for section, label, code in zip(parts[1::3], parts[2::3], parts[3::3]):
        if section == f".text.{symbol}" or label == symbol:
            return code.strip("\n")
    return ""
