"""Chooses the source in which to instantiate each template kernel."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from pants_gpu.sources.includes import strip_comments

_WORD = re.compile(r"[A-Za-z_]\w*")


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
        f'#line 1 "instantiate[{name}]"\n'
        f'extern "C" __device__ void* const pants_gpu_instance_{name} = (void*)&{expression};\n'
        for name, expression in sorted(instances.items())
    )
