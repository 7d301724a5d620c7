"""Gives kernels, variables and parameters distinct Python names."""

from __future__ import annotations

import hashlib
import keyword
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from unicodedata import is_normalized

from pants_gpu.errors import GpuBuildError

LAUNCH_KEYWORDS = ("grid", "block", "shared_mem", "stream", "cooperative", "cluster")
MODULE_ATTRIBUTES = ("library", "_bind", "_b", "_gpu")

_LONGEST_NAME = 80


def identifier(text: str, reserved: Collection[str] = (), *, any_letters: bool = False) -> str:
    name = text
    # Python would read a name in its normal form, and a keyword argument would then not match.
    is_spelled = name.isascii() or (any_letters and is_normalized("NFKC", name))
    if not (name.isidentifier() and is_spelled):
        name = "_".join(re.findall(r"[A-Za-z0-9_]+", text.replace("*", " ptr "))) or "unnamed"
    if len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME - 9]}_{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    if name[0].isdigit():
        name = "_" + name
    special = name.startswith("__") and name.endswith("__")
    if keyword.iskeyword(name) or special:
        name += "_"
    while name in reserved:
        name += "_"
    return name


def variant_names(
    label: str, variants: Iterable[str], taken: Collection[str] = ()
) -> dict[str, str]:
    """A variant keeps the name that it was given, so one that cannot is refused."""
    names = {each: identifier(each, MODULE_ATTRIBUTES) for each in variants if each}
    for name, count in Counter([*names.values(), *taken]).items():
        if count > 1:
            raise GpuBuildError(
                f"{label} has a variant that Python would call `{name}`, as it would another, or "
                "an entry of `instantiate`.\nRename one."
            )
    return names


def parameter_names(names: Sequence[str], reserved: Collection[str] = LAUNCH_KEYWORDS) -> list[str]:
    result: list[str] = []
    for original in names:
        # Type checkers take a leading __ to mean that the parameter has no name.
        name = identifier(re.sub(r"^__+", "_", original), reserved, any_letters=True)
        while name in result or (name != original and name in names):
            name += "_"
        result.append(name)
    return result


@dataclass(frozen=True)
class Entity:
    """A kernel or variable that wants a name."""

    demangled: str
    parameter_types: tuple[str, ...]
    # The stem of its source's outputs, and whether it is written in that very file.
    source: str
    at_home: bool


def _split(demangled: str) -> tuple[list[str], str, str]:
    """`void a::b<int>(int)` gives (["a"], "b", "<int>")."""
    text = re.sub(r"\(anonymous namespace\)::|_INTERNAL_\w+::", "", demangled)
    match = re.match(r"(?:void )?([^<(]*)(<.*>(?=\(|\Z))?", text)
    assert match
    *scopes, name = match[1].split("::")
    arguments, depth = match[2] or "", 0
    for index, char in enumerate(arguments):
        depth += (char == "<") - (char == ">")
        if depth == 0:
            return scopes, name, arguments[: index + 1]
    return scopes, name, arguments


def family_of(demangled: str) -> tuple[tuple[str, ...], str]:
    """The scopes and the name, which a template's instances and overloads have in common."""
    scopes, name, _ = _split(demangled)
    return tuple(scopes), name


def template_arguments(text: str) -> str:
    """What is between the brackets of `scale<float, 4>`, demangled or as a person wrote it."""
    return _split(text.strip())[2][1:-1]


def python_names(entities: Sequence[Entity], taken: Collection[str]) -> list[str]:
    """Each gets its bare name if it can, then its namespace, parameter types and source too."""
    parts = [_split(entity.demangled) for entity in entities]
    texts = [name + arguments for _, name, arguments in parts]
    details = (
        [" ".join(scopes) for scopes, _, _ in parts],
        [" ".join(entity.parameter_types) or "void" for entity in entities],
        [entity.source for entity in entities],
    )

    reserved = {*taken, *MODULE_ATTRIBUTES}

    def named() -> list[str]:
        return [identifier(text, reserved) for text in texts]

    for level, detail in enumerate(details):
        groups: dict[str, list[int]] = {}
        for index, name in enumerate(named()):
            groups.setdefault(name, []).append(index)
        for group in groups.values():
            if len({detail[index] for index in group}) < 2:
                continue
            at_home = [index for index in group if entities[index].at_home]
            for index in group:
                if level == 0:
                    texts[index] = f"{detail[index]} {texts[index]}"
                elif level == 1 or at_home != [index]:
                    texts[index] = f"{texts[index]} {detail[index]}"
    names, counts = named(), Counter(named())
    used = set(names) | set(taken)
    for index, name in enumerate(names):
        if counts[name] > 1:
            numbered = (f"{name}_{n}" for n in range(1, len(used) + len(names) + 2))
            names[index] = next(free for free in numbered if free not in used)
            used.add(names[index])
    return names
