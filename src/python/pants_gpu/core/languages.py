"""Tells from a file's name and text whether it is compiled, and as what."""

from __future__ import annotations

import re

from pants_gpu.core.includes import strip_comments

SHADER_STAGES = (
    *("vert", "frag", "comp", "geom", "tesc", "tese", "mesh", "task"),
    *("rgen", "rint", "rahit", "rchit", "rmiss", "rcall"),
)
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
    *stem, suffix = path.rpartition("/")[2].split(".")
    if suffix == "rs":
        # Any other Rust file is a module of such a crate, or is for the host.
        return "" if re.search(rb"#!\[\s*no_std\s*\]", content) else None
    if suffix in SHADER_STAGES:
        return suffix
    if suffix not in ("glsl", "hlsl"):
        return ""
    if len(stem) > 1 and stem[-1] in SHADER_STAGES:
        return stem[-1]
    text = strip_comments(content)
    if pragma := re.search(r"#[ \t]*pragma[ \t]+shader_stage\(\s*(\w+)\s*\)", text):
        return _PRAGMA_STAGES.get(pragma[1], UNKNOWN_STAGE)
    if suffix == "hlsl" and re.search(r"\[\s*numthreads\b", text):
        return "comp"
    return UNKNOWN_STAGE if re.search(r"\bmain\s*\(", text) else None
