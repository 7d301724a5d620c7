"""The two fields by which one source becomes many things: `variants` and `instantiate`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.names import is_identifier, unique

# How the name begins of the variable that holds an instance's address, and so has it compiled.
INSTANCE = "pants_gpu_instance_"


class Variant(TypedDict):
    """What it does not set is empty."""

    # From the BUILD file's directory.
    source: str
    defines: list[str]
    optimization: str
    target_env: str


def _is_text(value: object) -> bool:
    return type(value) == type("")  # noqa: E721, UP003


def _is_texts(value: Any) -> bool:
    return type(value) in [type([]), type(())] and all(_is_text(each) for each in value)


def _is_dict(value: object) -> bool:
    return type(value) == type({})  # noqa: E721


def _variant(label: str, name: object, given: Any, settable: Sequence[str]) -> Variant:
    keys = ["source", "defines", *settable]
    if not _is_text(name) or not is_identifier(str(name)):
        raise GpuBuildError(
            f"{label} has a variant named `{name}`.\n"
            "Use letters, digits and `_`, since Python and C call it by that name."
        )
    if not _is_dict(given):
        raise GpuBuildError(
            f"{label} has `{given}` for the variant `{name}`.\nUse a dict of: {', '.join(keys)}."
        )
    for key, value in given.items():
        if key not in keys:
            raise GpuBuildError(
                f"{label} has `{key}` in the variant `{name}`.\nUse only: {', '.join(keys)}."
            )
        if not (_is_texts(value) if key == "defines" else _is_text(value)):
            raise GpuBuildError(
                f"{label} has `{key}` set to `{value}` in the variant `{name}`.\n"
                f"Use {'a list of strings' if key == 'defines' else 'a string'}."
            )
    return {
        "source": given.get("source", ""),
        "defines": list(given.get("defines", [])),
        "optimization": given.get("optimization", ""),
        "target_env": given.get("target_env", ""),
    }


def checked_variants(label: str, given: Any, settable: Sequence[str]) -> dict[str, Variant]:
    """`settable` are the fields that one may have beside `source` and `defines`."""
    if not _is_dict(given):
        raise GpuBuildError(f"{label} has `variants` that are no dict.\nMap each name to a dict.")
    return {name: _variant(label, name, each, settable) for name, each in given.items()}


def variants_by_source(
    label: str, given: Mapping[str, str], sources: Sequence[str]
) -> dict[str, list[str]]:
    """The names under which each source is compiled. One that has no variant has an empty name.

    `given` has each variant's source, as `sources` spells it, or an empty string.
    """
    found: dict[str, list[str]] = {source: [] for source in sources}
    for name, source in given.items():
        if not source and len(sources) != 1:
            raise GpuBuildError(
                f"{label} compiles {len(sources)} sources, and its variant `{name}` names none.\n"
                f"Set the variant's `source` to one of: {', '.join(sources[:12])}."
            )
        if source and source not in found:
            raise GpuBuildError(
                f"The variant `{name}` of {label} is of {source}, which the target does not "
                f"compile.\nIt compiles: {', '.join(sources[:12]) or 'nothing'}."
            )
        found[source or sources[0]].append(name)
    return {source: sorted(names) or [""] for source, names in found.items()}


def check_instantiate(label: str, given: Any) -> None:
    if not _is_dict(given):
        raise GpuBuildError(f"{label} has an `instantiate` that is no dict.\nMap names to kernels.")
    for name, value in given.items():
        listed = [value] if _is_text(value) else value
        fits = _is_text(name) and is_identifier(str(name)) and _is_texts(listed) and len(listed) > 0
        if not fits or any(not e.strip() or ";" in e or "\n" in e or "#" in e for e in listed):
            raise GpuBuildError(
                f"{label} has `{name}`: `{value}` in `instantiate`.\n"
                "Map a Python name to a C++ one, such as `scale_f32`: `scale<float>`, or to a "
                "list of them."
            )


def instances_of(instantiate: Mapping[str, str | Sequence[str]]) -> dict[str, str]:
    """The C++ of each. One of a list is named by its index, `_`, and the list's name."""
    instances = {}
    for name, value in instantiate.items():
        if _is_text(value):
            instances[name] = str(value)
        else:
            instances.update({f"{index}_{name}": each for index, each in enumerate(unique(value))})
    return instances


def list_of(instance: str) -> str:
    """The name of the list that one of `instances_of` is in, or an empty string."""
    return instance.partition("_")[2] if instance[0].isdigit() else ""
