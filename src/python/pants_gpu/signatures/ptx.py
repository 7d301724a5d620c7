"""Reads the kernels and variables that PTX declares, and ptxas's report of what they use."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from pants_gpu.errors import GpuBuildError
from pants_gpu.signatures.layouts import round_up

# Strings go with the comments: a `.file` path may hold `/*`, and a `.pragma` may precede a body.
_IGNORED = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"(?:\s*;)?', re.DOTALL)
_ENTRY = re.compile(r"\.entry\s+([\w$%]+)\s*(?:\(([^()]*)\))?[^{};()]*(\{?)")
_DECLARATION = r"\.([busf]|bf)(\d{1,3})(?:\s*\.\w+(?:\s+\d+)?)*\s+([\w$%]+)\s*((?:\[\d+\]\s*)*)"
_PARAMETER = re.compile(r"\.param\s*(?:\.align\s+(\d+)\s*)?" + _DECLARATION)
_VARIABLE = re.compile(
    r"^(?:\.visible |\.weak )?\.(global|const) (?:\.attribute\S* )?\.align \d+ " + _DECLARATION,
    re.MULTILINE,
)
_USAGE = {
    "registers": r"[Uu]sed (\d+) registers",
    "shared_bytes": r"\b(\d+) bytes smem",
    "stack_bytes": r"\b(\d+) (?:bytes )?stack",
    "spill_store_bytes": r"\b(\d+) bytes spill stores",
    "spill_load_bytes": r"\b(\d+) bytes spill loads",
}


@dataclass(frozen=True)
class PtxParameter:
    name: str
    type: str
    size: int
    offset: int
    is_array: bool


@dataclass(frozen=True)
class Ptx:
    kernels: dict[str, list[PtxParameter]]
    # Each variable's state space and size.
    variables: dict[str, tuple[str, int]]


def _size(bits: str, dimensions: str) -> int:
    return int(bits) // 8 * math.prod(map(int, re.findall(r"\d+", dimensions)))


def parse_ptx(text: str) -> Ptx:
    text = _IGNORED.sub(" ", text)
    kernels = {}
    for symbol, declared, body in _ENTRY.findall(text):
        if not body:
            continue
        parameters, offset = [], 0
        for declaration in filter(None, map(str.strip, declared.split(","))):
            if not (match := _PARAMETER.fullmatch(declaration)):
                raise GpuBuildError(
                    f"The PTX kernel {symbol} has a parameter that cannot be read: "
                    f"`{declaration}`.\nDeclare it like `.param .u64 x` or `.param .b8 x[16]`."
                )
            align, letter, bits, name, dimensions = match.groups()
            size = _size(bits, dimensions)
            offset = round_up(offset, max(int(align or 0), int(bits) // 8, 1))
            parameters.append(PtxParameter(name, letter + bits, size, offset, bool(dimensions)))
            offset += size
        kernels[symbol] = parameters
    variables = {
        name: (space, _size(bits, dimensions))
        for space, _, bits, name, dimensions in _VARIABLE.findall(text)
    }
    return Ptx(kernels, variables)


def parse_usage(log: str) -> dict[str, dict[str, int]]:
    """What `ptxas -v` or `nvlink -v` says of each kernel."""
    sections = re.split(r"(?:Compiling entry function|Function properties for) '([^']+)'", log)
    return {
        symbol: {
            key: int(found[1]) if (found := re.search(pattern, section)) else 0
            for key, pattern in _USAGE.items()
        }
        for symbol, section in zip(sections[1::2], sections[2::2])
    }
