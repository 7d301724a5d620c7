"""A target's fields as a plan takes them, and the checks that every language shares."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict, cast

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.flags import Flags, Option, no_flags, route_flags
from pants_gpu.plan.names import is_identifier
from pants_gpu.plan.options.gcc import check_host_flags
from pants_gpu.plan.variants import Variant, check_instantiate, checked_variants


class Settings(TypedDict):
    """Each is the BUILD field of that name. A target that lacks the field has the default.

    The `output` of a program or a test is `program`.
    """

    debug_info: str
    defines: list[str]
    fast_math: bool
    flags: list[str]
    heavy: bool
    host_flags: list[str]
    instantiate: dict[str, str | list[str]]
    libraries: list[str]
    link_flags: list[str]
    linkage: str
    lto: bool
    macos_version_min: str
    max_registers: int | None
    metal_std: str
    optimization: str
    output: str
    public_defines: list[str]
    python_versions: list[str]
    rdc: bool
    std: str
    # Whether `std` is the target's own choice.
    has_std: bool
    target_env: str
    variants: dict[str, Variant]
    warnings_as_errors: bool
    # No field. Bazel shows a compiler's words as they are, so their line numbers must be true.
    exact_lines: bool
    # No field. What each stage takes of `flags`.
    routed: Flags


DEFAULTS: Settings = {
    "debug_info": "none",
    "defines": [],
    "fast_math": False,
    "flags": [],
    "heavy": False,
    "host_flags": [],
    "instantiate": {},
    "libraries": [],
    "link_flags": [],
    "linkage": "dynamic",
    "lto": False,
    "macos_version_min": "",
    "max_registers": None,
    "metal_std": "",
    "optimization": "speed",
    "output": "kernels",
    "public_defines": [],
    "python_versions": [],
    "rdc": False,
    "std": "c++17",
    "has_std": False,
    "target_env": "vulkan1.0",
    "variants": {},
    "warnings_as_errors": False,
    "exact_lines": False,
    "routed": no_flags(),
}

# Those that an extension can be built for.
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]

_CHOICES = {
    "debug_info": ["none", "lines", "full"],
    "linkage": ["dynamic", "static"],
    "optimization": ["none", "size", "speed"],
    "output": ["kernels", "shared", "static", "extension"],
    "std": ["c++11", "c++14", "c++17", "c++20"],
    "target_env": ["vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4"],
}


def check_defines(label: str, field: str, defines: Sequence[str]) -> None:
    for define in defines:
        if not is_identifier(_macro(define)) or "\n" in define:
            raise GpuBuildError(
                f"{label} has `{define}` in `{field}`.\n"
                "Write NAME or NAME=value, on one line and without -D."
            )


def _check_choices(label: str, values: Mapping[str, object]) -> None:
    for field, choices in _CHOICES.items():
        if values[field] not in choices:
            raise GpuBuildError(
                f"{label} has `{field}` set to `{values[field]}`.\n"
                f"Use one of: {', '.join(choices)}."
            )


def _macro(define: str) -> str:
    return define.split("=")[0].split("(")[0]


def not_replaced(words: Sequence[str], variant: Variant, start: int = 0) -> list[str]:
    """The macros that a variant does not define itself. Each one's name begins at `start`."""
    replaced = [_macro(define) for define in variant["defines"]]
    return [word for word in words if _macro(word[start:]) not in replaced]


def as_variant(settings: Settings, name: str) -> Settings:
    """Those that one of `variants` is compiled with."""
    variant, routed = settings["variants"][name], settings["routed"]
    return {
        **settings,
        "defines": not_replaced(settings["defines"], variant) + variant["defines"],
        "routed": {**routed, "macros": not_replaced(routed["macros"], variant, len("-D"))},
        "optimization": variant["optimization"] or settings["optimization"],
        "target_env": variant["target_env"] or settings["target_env"],
    }


def checked_settings(
    label: str, fields: Mapping[str, object], options: Sequence[Option]
) -> Settings:
    """`fields` may hold more than settings. One that is None has its default."""
    values = {**DEFAULTS, **{k: v for k, v in fields.items() if k in DEFAULTS and v is not None}}
    _check_choices(label, values)
    settings = cast(Settings, values)
    settings["rdc"] = settings["rdc"] or settings["lto"]
    settings["has_std"] = fields.get("std") is not None
    settings["output"] = "program" if fields.get("is_program") else settings["output"]
    check_defines(label, "defines", settings["defines"])
    check_defines(label, "public_defines", settings["public_defines"])
    check_host_flags(label, settings["host_flags"], settings["link_flags"])
    check_instantiate(label, settings["instantiate"])
    settable = ["optimization", "target_env"] if "target_env" in fields else []
    settings["variants"] = checked_variants(label, settings["variants"], settable)
    for name, variant in settings["variants"].items():
        its = f"The variant `{name}` of {label}"
        check_defines(its, "defines", variant["defines"])
        _check_choices(its, {**as_variant(settings, name), "output": DEFAULTS["output"]})
    if settings["max_registers"] not in [None, *range(16, 256)]:
        raise GpuBuildError(
            f"{label} has `max_registers` set to {settings['max_registers']}.\n"
            "Use a number from 16 to 255."
        )
    versions = settings["python_versions"]
    if versions != ["abi3"] and not all(version in PYTHONS for version in versions):
        raise GpuBuildError(
            f"{label} has `python_versions` set to {', '.join(versions)}.\n"
            f"Use any of {', '.join(PYTHONS)}, or `abi3` alone."
        )
    settings["routed"] = route_flags(label, settings["flags"], options)
    return settings


def check_python_module(label: str, name: str) -> None:
    for part in name.split("."):
        plain = "".join(part[i] if part[i] <= "~" else "_" for i in range(len(part)))
        if not is_identifier(plain):
            raise GpuBuildError(
                f"{label} has `python_module` set to `{name}`. "
                "Use a dotted name, such as `my_package.kernels`."
            )


def check_include_dir(label: str, package: str, directory: str) -> None:
    """`package` is the directory of the target's BUILD file."""
    depth = -1 if directory.startswith("/") else 0
    for part in f"{package}/{directory}".split("/"):
        if depth >= 0 and part not in ["", "."]:
            depth += -1 if part == ".." else 1
    if depth < 0:
        raise GpuBuildError(
            f"{label} has `{directory}` in `include_dirs`, which is outside the repository. "
            "Use a path relative to the BUILD file."
        )


def links(consumer: Settings, other: Settings) -> bool:
    """A program links any library, and other host code what has host or relocatable code.

    Relocatable code links only its like, and nothing links an extension.
    """
    if other["output"] == "extension":
        return False
    if "program" in [consumer["output"], other["output"]]:
        return other["output"] != "program"
    if consumer["output"] != "kernels":
        return other["rdc"] or other["output"] != "kernels"
    return consumer["rdc"] and other["rdc"]


def as_linked(consumer: Settings, other: Settings) -> Settings:
    """The settings that a library's sources are compiled with, when `consumer` links them."""
    # nvcc refuses to optimise at link time what it compiles for a debugger.
    for_debugger = "full" in [consumer["debug_info"], other["debug_info"]]
    return {**other, "lto": consumer["lto"] and other["rdc"] and not for_debugger}


def names_linked(settings: Settings) -> list[str]:
    """What follows each -l of `flags` and `link_flags`."""
    own = [word[2:] for word in settings["link_flags"] if word.startswith("-l")]
    return settings["routed"]["libraries"] + own


def macro_value(settings: Settings, name: str) -> str:
    """What `defines` or `flags` define it as, or an empty string if they do not."""
    value = ""
    defines = settings["defines"] + settings["public_defines"]
    for word in ["-D" + define for define in defines] + settings["routed"]["macros"]:
        if word[2:].split("=")[0] == name:
            value = (word.partition("=")[2] or "1") if word.startswith("-D") else ""
    return value
