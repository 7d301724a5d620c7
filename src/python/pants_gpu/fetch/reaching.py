"""Works out which of a requirement's headers lead to a header from elsewhere.

So a source is given Python's headers, or one of NVIDIA's libraries, only if it may read them.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

from pants_gpu.sources.system_headers import is_in_gpu_toolkit, is_in_toolchain

# The name is empty where a macro gives it.
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include(?:_next)?[ \t]*(?:[<"]([^<>"\n]+)|[ \t]\w)', re.M)
_HEADER = re.compile(r".*(/[^./]+|\.(h|hh|hpp|hxx|cuh|inl|inc|ipp|tpp))")


class Reaching(TypedDict):
    """Each of `headers` may include all of `outside`, itself or through others."""

    headers: list[str]
    outside: list[str]


def reaching(tree: Path, offered: Mapping[str, str]) -> list[Reaching]:
    """`offered` has each header's path in the tree, by its name. GCC's own headers are left out."""
    paths = set(offered.values())
    pending = sorted(path for path in paths if _HEADER.fullmatch("/" + path))
    includers: dict[str, list[str]] = {path: [] for path in pending}
    outside: dict[str, set[str]] = {}
    for path in pending:
        outside[path] = set()
        for name in _INCLUDE.findall((tree / path).read_text("utf-8-sig", errors="replace")):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            found = paths & {beside, offered.get(name, "")}
            if not found and (is_in_gpu_toolkit(name) or not is_in_toolchain(name)):
                outside[path].add(name)
            pending += sorted(found.difference(includers))
            for each in found:
                includers.setdefault(each, []).append(path)
    names = sorted(set().union(*outside.values()) - {""})
    bits = {"": (1 << len(names)) - 1, **{name: 1 << index for index, name in enumerate(names)}}
    masks = {
        path: bits[""] if "" in own else sum(map(bits.__getitem__, own))
        for path, own in outside.items()
    }
    changed = set(masks)
    while changed:
        path = changed.pop()
        for includer in (each for each in includers[path] if masks[path] & ~masks[each]):
            masks[includer] |= masks[path]
            changed.add(includer)
    groups: dict[int, list[str]] = {}
    for name, path in sorted(offered.items()):
        groups.setdefault(masks.get(path, 0), []).append(name)
    return [
        {"headers": headers, "outside": [name for name in names if mask & bits[name]]}
        for mask, headers in groups.items()
        if mask
    ]
