"""Chooses the source in which to instantiate each template kernel."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from pants_gpu.plan.variants import INSTANCE, list_of
from pants_gpu.sources.includes import strip_comments

_WORD = re.compile(r"[A-Za-z_]\w*")
# A declaration that has no parenthesis before its end or its value is a variable's.
_VARIABLE = re.compile(r"__(?:device|constant|managed)__[^(){};#]*[;={]")
# How many of a list's instances are compiled together. Each such part parses the source again.
_PART = 32


def place_instances(
    instantiate: Mapping[str, str],
    reaches: Mapping[str, Sequence[str]],
    contents: Mapping[str, bytes],
) -> dict[str, dict[str, str]]:
    """Gives each instance to the first of `reaches` that mentions the most of its names.

    This only picks a place. The compiler decides whether the instance exists there.
    """
    wanted = {word for expression in instantiate.values() for word in _WORD.findall(expression)}
    words = {
        path: wanted.intersection(_WORD.findall(strip_comments(content)))
        for path, content in contents.items()
    }
    seen = {
        source: set().union(*(words[path] for path in reach)) for source, reach in reaches.items()
    }
    placed: dict[str, dict[str, str]] = {}
    for name, expression in sorted(instantiate.items()):
        names = set(_WORD.findall(expression))
        template = set(_WORD.findall(expression.split("<")[0]))
        scores = {
            source: (len(template & found), len(names & found)) for source, found in seen.items()
        }
        placed.setdefault(max(scores, key=scores.__getitem__), {})[name] = expression
    return placed


def instance_lines(instances: Mapping[str, str]) -> str:
    """The C++ that follows a source. An error in it is blamed on the name in the BUILD file."""
    return "".join(
        f'#line 1 "instantiate[{list_of(name) or name}]"\n'
        f'extern "C" __device__ void* const {INSTANCE}{name} = (void*)&{expression};\n'
        for name, expression in sorted(instances.items())
    )


def has_variables(content: bytes) -> bool:
    """Whether it plainly has one on the GPU. Each part would get a copy of its own."""
    text = re.sub(
        r"\b(__align__|alignas|__attribute__)\s*(\([^()]*\)|\(\([^;]{0,200}?\)\)+)",
        "",
        strip_comments(content),
    )
    return bool(_VARIABLE.search(re.sub(r"\boperator\b", "(", text)))


def instance_parts(instances: Mapping[str, str], may_split: bool) -> tuple[str, ...]:
    """A unit's `instances`. Adding to the end of a source's only list changes just the last."""
    listed = [name for name in instances if may_split and list_of(name)]
    listed.sort(key=lambda name: (list_of(name), int(name.partition("_")[0])))
    later = [listed[start : start + _PART] for start in range(_PART, len(listed), _PART)]
    parts = [set(instances).difference(*later), *later]
    return tuple(instance_lines({name: instances[name] for name in p}) for p in parts if p)
