"""Compares a library's files with the repository on disk, where plain nvcc would look.

A header that no dependency owns is not in the sandbox, so a compiler could take another of the same
name, or the other branch of a `__has_include`. A stand-in that holds an `#error` goes in its place:
a build that reads it stops, and one that never does goes on.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from glob import escape

from pants.base.build_environment import get_buildroot
from pants.engine.addresses import Address
from pants.engine.fs import CreateDigest, FileContent, PathGlobs
from pants.engine.rules import Rule, collect_rules

from pants_gpu.compat import concurrently, create_digest, path_globs_to_digest, rule
from pants_gpu.engine.files import ScannedFile
from pants_gpu.engine.steps import files_by_path
from pants_gpu.errors import GpuBuildError
from pants_gpu.sources.includes import IncludeGraph, Scan, join
from pants_gpu.sources.system_headers import INCLUDED_GLOBS, is_included_by_toolchain


async def _on_disk(globs: Iterable[str]) -> list[str]:
    inside = sorted(glob for glob in globs if glob and not glob.startswith(("/", "..", "!")))
    return list(await files_by_path(await path_globs_to_digest(PathGlobs(inside))))


@dataclass(frozen=True)
class IncludeDirectory:
    path: str


@dataclass(frozen=True)
class Shadows:
    paths: tuple[str, ...]


@rule
async def shadows_in(directory: IncludeDirectory) -> Shadows:
    start = escape(directory.path)
    return Shadows(tuple(await _on_disk(posixpath.join(start, glob) for glob in INCLUDED_GLOBS)))


async def find_shadows(directories: Sequence[str], known: Collection[str]) -> list[tuple[str, str]]:
    """The files that the toolchain's own headers would include, each with its directory."""
    listed = await concurrently(shadows_in(IncludeDirectory(path)) for path in directories)
    first: dict[str, tuple[str, str]] = {}
    for directory, on_disk in zip(directories, listed):
        start = posixpath.join(directory, "")
        for path in (*on_disk.paths, *(path for path in known if path.startswith(start))):
            if is_included_by_toolchain(path[len(start) :]):
                first.setdefault(path[len(start) :], (path, directory))
    return sorted(first.values())


def _refuse_another_file(label: str, includer: str, opened: str) -> None:
    """A sandbox has copies in place of symlinks, so `..` leads elsewhere in it."""
    root = get_buildroot()
    real, ours = (os.path.realpath(os.path.join(root, p)) for p in (opened, join("", opened)))
    is_reachable = os.path.isdir(os.path.join(root, opened.partition("..")[0]))
    if real != ours and is_reachable and (os.path.isfile(real) or os.path.isfile(ours)):
        raise GpuBuildError(
            f"{label}: {includer} includes {opened}, whose `..` leaves a symlinked directory. On "
            f"disk that is {os.path.relpath(real, root)}, and in a sandbox {join('', opened)}.\n"
            "Name the directory by its real path in `sources` and `include_dirs`."
        )


async def find_unowned(
    label: str,
    graph: IncludeGraph,
    includers: Iterable[str],
    known: Container[str],
    directories: Container[str],
) -> list[str]:
    """The files on disk that a compiler would open before any that is `known`.

    `directories` are those that a target names. Source roots are searched too, and there `<map>`
    or `<version>` is not taken to mean a file.
    """
    wanted = set()
    for includer in includers:
        for include, directory, opened in graph.tried(includer):
            if ".." in include.name.split("/"):
                _refuse_another_file(label, includer, opened)
            if include.quoted or "/" in include.name or directory in directories:
                wanted.add(join("", opened))
    return await _on_disk(escape(path) for path in wanted if path not in known)


async def stand_ins(
    paths: Iterable[str], owners: Mapping[str, Sequence[Address]]
) -> dict[str, ScannedFile]:
    def stand_in(path: str) -> FileContent:
        names = " or ".join(map(str, owners.get(path, ())))
        fix = f"Add {names} to its `dependencies`." if names else "Put it in a library's `sources`."
        text = f"No target that this library can see provides `{path}`. {fix}".replace('"', "'")
        return FileContent(path, f'#error "{text}"\n'.encode())

    entries = await files_by_path(await create_digest(CreateDigest(map(stand_in, paths))))
    return {path: ScannedFile(entry, Scan(), None) for path, entry in entries.items()}


def rules() -> list[Rule]:
    return [*collect_rules()]
