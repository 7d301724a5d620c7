"""Proposes the targets for a tree of kernels that has none."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from pants_gpu.plan.registry import HEADER_LIBRARIES
from pants_gpu.sources.includes import Include, Scan, libraries_with, matches, scan
from pants_gpu.sources.languages import COMPILED_BY, source_kind
from pants_gpu.sources.system_headers import is_in_toolchain, is_included_by_toolchain

_NAMES = {"cuda_library": "kernels", "hip_library": "hip_kernels", "shader_library": "shaders"}


@dataclass
class Proposal:
    alias: str
    directory: str
    name: str
    files: list[str] = field(default_factory=list)
    fields: dict[str, str | tuple[str, ...]] = field(default_factory=dict)


def _search_directory(include: Include, includer: str, named_alike: Sequence[str]) -> str | None:
    """The directory that the project's old build must have passed with -I: the nearest.

    A copy of one of the toolchain's headers is more likely for another system, and is passed over.
    """
    if (is_included_by_toolchain if include.quoted else is_in_toolchain)(include.name):
        return None
    ending = "/" + include.name
    offers = [path.removesuffix(ending) for path in named_alike if path.endswith(ending)]
    return max(offers, key=lambda d: len(posixpath.commonpath([d, includer])), default=None)


def propose(
    contents: Mapping[str, bytes], aliases: Collection[str], roots: Sequence[str]
) -> list[Proposal]:
    """`contents` are of the files that no target owns, and `aliases` are the enabled targets."""
    proposals: dict[tuple[str, str], Proposal] = {}
    pending = []
    for path, content in sorted(contents.items()):
        for alias in (alias for alias in _NAMES if alias in aliases):
            if path.endswith(COMPILED_BY[alias]) and source_kind(path, content) is not None:
                key = (posixpath.dirname(path), _NAMES[alias])
                proposals.setdefault(key, Proposal(alias, *key)).files.append(path)
                pending.append((path, alias))
    by_name: dict[str, list[str]] = {}
    for path in sorted(contents):
        by_name.setdefault(posixpath.basename(path), []).append(path)
    seen, searched = {path for path, _ in pending}, {}
    with_code = {directory for directory, _ in proposals}
    headers = []
    while pending:
        path, alias = pending.pop()
        for include in (
            Scan() if path.endswith((".ptx", ".rs")) else scan(path, contents[path])
        ).includes:
            found = next((file for file, _ in matches(include, path, roots, contents)), None)
            alike = by_name.get(posixpath.basename(include.name), ())
            if not found and (directory := _search_directory(include, path, alike)):
                found, searched[directory] = f"{directory}/{include.name}", alias
            if found and found not in seen:
                seen.add(found)
                pending.append((found, alias))
                headers.append((found, alias))
            for name in () if found else libraries_with(include):
                if f"{name}_headers" in aliases:
                    newest = {"version": HEADER_LIBRARIES[name]["releases"][-1]}
                    proposals["", name] = Proposal(f"{name}_headers", "", name, fields={**newest})
    for path, alias in sorted(headers):
        # One library takes a whole include tree, whose directories may include each other.
        trees = [directory for directory in searched if path.startswith(directory + "/")]
        for directory in trees or {posixpath.dirname(path)} - with_code:
            proposal = proposals.setdefault(
                (directory, "headers"), Proposal(alias, directory, "headers")
            )
            proposal.files.append(path)
            if trees:
                endings = sorted({posixpath.splitext(file)[1] for file in proposal.files})
                proposal.fields = {
                    "sources": tuple(f"**/*{e}" for e in endings),
                    "include_dirs": (".",),
                }
    return list(proposals.values())
