"""Tells from a file's name and text whether it is compiled, and as what."""

from __future__ import annotations

import re

from pants_gpu.plan.shader import SHADER_STAGES, stage_in_name
from pants_gpu.sources.includes import strip_comments

# The kind of a shader that has an entry point, and nothing to tell its stage by.
UNKNOWN_STAGE = "unknown"

# The target that compiles each ending.
COMPILED_BY = {
    "cuda_library": (".cu", ".ptx", ".rs"),
    "hip_library": (".hip", ".hip.cpp"),
    "shader_library": (*(f".{stage}" for stage in SHADER_STAGES), ".glsl", ".hlsl", ".metal"),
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
    if suffix == "rs":
        # Any other Rust file is a module of such a crate, or is for the host.
        return "" if re.search(rb"#!\[\s*no_std\s*\]", content) else None
    if stage_in_name(path) or suffix not in ("glsl", "hlsl"):
        return stage_in_name(path)
    text = strip_comments(content)
    if pragma := re.search(r"#[ \t]*pragma[ \t]+shader_stage\(\s*(\w+)\s*\)", text):
        return _PRAGMA_STAGES.get(pragma[1], UNKNOWN_STAGE)
    if suffix == "hlsl" and re.search(r"\[\s*numthreads\b", text):
        return "comp"
    return UNKNOWN_STAGE if re.search(r"\bmain\s*\(", text) else None
