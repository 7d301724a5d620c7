"""Groups kernels under the one Python function that picks among them."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pants_gpu.manifest.naming import MODULE_ATTRIBUTES, family_of, identifier, template_arguments
from pants_gpu_runtime._choice import subscript_of
from pants_gpu_runtime._manifest import Kernel


def in_choice(entry: Kernel, name: str, written: str = "") -> None:
    """A subscript may spell a type as `instantiate` does, or as the compiler does."""
    spellings = (subscript_of(template_arguments(text)) for text in (written, entry["demangled"]))
    entry["choice"], entry["subscripts"] = name, list(dict.fromkeys(filter(None, spellings)))


def group_families(entries: Sequence[Kernel], taken: Collection[str]) -> None:
    """Overloads, and instances that a source makes, get their bare name too if that is free."""
    families: dict[str, dict[tuple[str, ...], list[Kernel]]] = {}
    for entry in entries:
        scopes, name = family_of(entry["demangled"])
        by_scope = families.setdefault(identifier(name, MODULE_ATTRIBUTES), {})
        by_scope.setdefault(scopes, []).append(entry)
    for name, by_scope in families.items():
        (members, *elsewhere) = by_scope.values()
        # Private kernels of several sources may be alike in all but their source.
        are_distinct = len({each["demangled"] for each in members}) == len(members)
        if are_distinct and not elsewhere and name not in taken:
            for entry in members:
                in_choice(entry, name)
