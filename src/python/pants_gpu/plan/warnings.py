"""Finds the settings of a target that can have no effect on what it builds.

Each gets a warning and not an error, since a BUILD file that a release accepted must still build.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import cast

from pants_gpu.plan.model import Compiler, Job
from pants_gpu.plan.settings import DEFAULTS

# What a flag may need, and the reason to give if the build lacks it.
CONDITIONS = {
    "host": 'the library has no host code. It would with `output="shared"` or `"static"`.',
    "host-compiler": "the library has no host code, so only the preprocessor sees it.",
    "machine-code": "`archs` give only PTX, which the driver assembles when it is loaded.",
    "device-link": "no device code is linked. It would be with `rdc=True`.",
    "fatbin": "device-linked kernels are not put in a fatbin.",
}

# Those that are for a library's own sources alone.
_FOR_SOURCES = [
    *("defines", "fast_math", "std", "max_registers", "optimization"),
    *("target_env", "metal_std", "macos_version_min"),
]


def _fields(job: Job, compilers: Sequence[Compiler], met: Mapping[str, bool]) -> dict[str, str]:
    """The reason for each field."""
    settings = job["settings"]
    values, defaults = cast("dict[str, object]", settings), cast("dict[str, object]", DEFAULTS)
    taken = [field for each in compilers for field in each["takes"]]
    taken += ["max_registers", "optimization"] if settings["lto"] else []
    why = "no compiler of its sources takes it." if compilers else "the target compiles nothing."
    reasons = {
        field: why
        for field in _FOR_SOURCES
        if values[field] != defaults[field] and field not in taken
    }
    if settings["max_registers"] and not met["machine-code"]:
        reasons["max_registers"] = CONDITIONS["machine-code"]
    only_nvcc = all(each["name"] in ["nvcc", "ptxas"] for each in compilers)
    if settings["optimization"] == "size" and only_nvcc and not met["host"]:
        reasons.setdefault("optimization", "nvcc cannot optimise device code for size.")
    if not met["host"]:
        reasons.update({f: CONDITIONS["host"] for f in ["host_flags", "link_flags"] if values[f]})
    elif settings["host_flags"] and not compilers:
        reasons["host_flags"] = why
    if settings["python_versions"] and settings["output"] != "extension":
        reasons["python_versions"] = 'it is for `output="extension"`.'
    if settings["linkage"] == "static" and not (settings["libraries"] and met["host"]):
        reasons["linkage"] = "the target links none of NVIDIA's libraries."
    return reasons


def unused_settings(job: Job, compilers: Sequence[Compiler], asks_for_lto: bool) -> list[str]:
    """`compilers` are those of the target's own sources."""
    settings, flags = job["settings"], job["settings"]["routed"]
    met = {
        "host": job["for_host"],
        "host-compiler": job["for_host"],
        "machine-code": not all(each["arch"].startswith("compute_") for each in job["archs"]),
        "device-link": settings["rdc"],
        "fatbin": job["for_host"] or not settings["rdc"],
    }
    reasons = _fields(job, compilers, met)
    if asks_for_lto and not settings["lto"]:
        reasons["lto"] = 'nvcc cannot optimise at link time with `debug_info="full"`.'
    if settings["flags"] and not compilers and not job["for_host"] and not settings["rdc"]:
        reasons["flags"] = "the target compiles nothing."
    warnings = [f"`{field}` has no effect: {why}" for field, why in reasons.items()]
    for need, _, flag in [condition.partition(" ") for condition in flags["conditions"]]:
        is_read = need == "host-compiler" and any(word in flag for word in ["-D", "-U", "-include"])
        if not met[need] and not is_read:
            warnings.append(f"`{flag}` in `flags` has no effect: {CONDITIONS[need]}")
    for word in flags["host"]:
        if word.startswith(("-I", "-isystem", "-iquote")) and not word.startswith("-I/"):
            warnings.append(f"`{word}` in `flags` brings in no file: use `include_dirs`.")
    return warnings + flags["warnings"]


def unused_in_variant(job: Job, name: str, compiler: Compiler) -> list[str]:
    given = cast("dict[str, object]", job["settings"]["variants"][name])
    return [
        f"`{field}` in the variant `{name}` has no effect: {compiler['name']} does not take it."
        for field in given
        if given[field] and field not in ["source", *compiler["takes"]]
    ]
