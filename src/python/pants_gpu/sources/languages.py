"""Tells from a file's name and text whether it is compiled, and as what."""

from __future__ import annotations

import re

from pants_gpu.plan.compilers.gcc import GCC
from pants_gpu.plan.compilers.glslc import UNKNOWN_STAGE, stage_in_name
from pants_gpu.plan.registry import PLATFORMS
from pants_gpu.sources.includes import strip_comments

HOST_SUFFIXES = tuple(GCC["suffixes"])

# The endings of GPU code that each target can compile.
CAN_COMPILE = {
    platform["alias"]: tuple(
        suffix for each in platform["compilers"] if each is not GCC for suffix in each["suffixes"]
    )
    for platform in PLATFORMS.values()
}

# The target that each of them belongs to, which is the first.
_OWNERS = {suffix: alias for alias in reversed(CAN_COMPILE) for suffix in CAN_COMPILE[alias]}
COMPILED_BY = {
    alias: tuple(suffix for suffix in suffixes if _OWNERS[suffix] == alias)
    for alias, suffixes in CAN_COMPILE.items()
}

C_FAMILY_SUFFIXES = tuple(
    {
        s: None
        for p in PLATFORMS.values()
        for c in p["compilers"]
        if c["is_c_family"]
        for s in c["suffixes"]
    }
)

_MARKERS = {
    suffix: each["marker"].encode()
    for platform in PLATFORMS.values()
    for each in platform["compilers"]
    for suffix in each["suffixes"]
    if each["marker"]
}

_PRAGMA_STAGES = {
    **{"vertex": "vert", "fragment": "frag", "compute": "comp", "geometry": "geom"},
    **{"tesscontrol": "tesc", "tesseval": "tese", "mesh": "mesh", "task": "task"},
    **{"raygen": "rgen", "intersect": "rint", "anyhit": "rahit", "closest": "rchit"},
    **{"miss": "rmiss", "callable": "rcall"},
}


def names_rust_files(content: bytes) -> bool:
    return bool(re.search(rb"\bmod\s+[^\s;{]+\s*;|\binclude(_str|_bytes)?!", content))


def source_kind(path: str, content: bytes) -> str | None:
    """A shader's stage, "" for any other source, or None for a file that is only included."""
    suffix = path.rpartition(".")[2]
    if marker := _MARKERS.get(f".{suffix}"):
        return "" if re.search(marker, content) else None
    if stage_in_name(path) or suffix not in ("glsl", "hlsl"):
        return stage_in_name(path)
    text = strip_comments(content)
    if pragma := re.search(r"#[ \t]*pragma[ \t]+shader_stage\(\s*(\w+)\s*\)", text):
        return _PRAGMA_STAGES.get(pragma[1], UNKNOWN_STAGE)
    if suffix == "hlsl" and re.search(r"\[\s*numthreads\b", text):
        return "comp"
    return UNKNOWN_STAGE if re.search(r"\bmain\s*\(", text) else None
