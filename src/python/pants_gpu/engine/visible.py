"""The files that a library can see, which are its dependencies' too, and what each one reaches."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pants.engine.target import DependenciesRequest, Target
from pants.engine.unions import UnionMembership

from pants_gpu.compat import concurrently, implicitly, resolve_dependencies
from pants_gpu.engine.cycles import closure_of
from pants_gpu.engine.disk import find_shadows, find_unowned, stand_ins
from pants_gpu.engine.embedding import embedded_file, embedded_header
from pants_gpu.engine.files import ScannedFile, TargetFilesRequest, target_files
from pants_gpu.engine.inference import LibraryIndex, forced_includers
from pants_gpu.engine.target_types import (
    LibraryDependenciesField,
    StdField,
    from_flags,
    include_dirs,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.sources.includes import Include, IncludeGraph, Reach, Scan, matches

_NO_INCLUDES = (".a", ".ptx", ".rs")


@dataclass(frozen=True)
class Visible:
    # The target, and all that it depends on.
    members: Sequence[Target]
    files: Mapping[str, ScannedFile]
    # The target's own paths, with those that are generated for it.
    own: Sequence[str]
    # The directories that those targets name, and then all that are searched.
    named_dirs: Sequence[str]
    search_dirs: Sequence[str]
    graph: IncludeGraph


def _graph(files: Mapping[str, ScannedFile], search_dirs: Sequence[str]) -> IncludeGraph:
    return IncludeGraph({path: file.scan for path, file in files.items()}, search_dirs)


async def visible_to(target: Target, index: LibraryIndex, unions: UnionMembership) -> Visible:
    members = await closure_of(target)
    direct = await resolve_dependencies(
        DependenciesRequest(target[LibraryDependenciesField]), **implicitly()
    )
    offered = await concurrently(
        target_files(TargetFilesRequest(member), **implicitly()) for member in members
    )
    files = {file.entry.path: file for group in offered for file in group.files}
    definers: dict[str, Target] = {}
    for member in filter(embedded_header, members if target.has_field(StdField) else ()):
        embedded = await embedded_file(member, False, unions)
        header = embedded.entry
        for name in (header.path, *embedded.symbols):
            if definers.setdefault(name, member) is not member:
                raise GpuBuildError(
                    f"{target.address} depends on {definers[name].address} and {member.address}, "
                    f"which both have {name}.\nRename one of them, or depend on only one."
                )
        if header.path in files:
            raise GpuBuildError(
                f"{member.address} generates {header.path}, and a file of that name exists.\n"
                "Rename the target or the file."
            )
        files[header.path] = ScannedFile(header, Scan())
    own = [path for path in index.libraries[target.address].paths if path in files]
    own += [
        file.entry.path
        for member, group in zip(members, offered)
        if group.generated and member.address in direct
        for file in group.files
    ]
    named = list(dict.fromkeys(d for member in members for d in include_dirs(member)))
    search_dirs = [*named, *index.roots_for(target.address)]
    return Visible(members, files, own, named, search_dirs, _graph(files, search_dirs))


def _forced(target: Target, visible: Visible) -> tuple[str, ...]:
    """The path of each `-include`. One that the repository lacks is left to the compiler."""
    paths = []
    for name in from_flags(target, "includes"):
        found = (
            path
            for includer in forced_includers(target)
            for path, _ in matches(
                Include(name, True), includer, visible.search_dirs, visible.files
            )
        )
        paths.append(next(found, name))
    return tuple(paths)


@dataclass(frozen=True)
class Reached:
    # These two have a stand-in for each file on disk that a source may read and cannot see.
    files: Mapping[str, ScannedFile]
    graph: IncludeGraph
    # By source.
    reaches: Mapping[str, Reach]
    # As `includes` and `shadows` of a `Unit`.
    forced: tuple[str, ...]
    has_shadows: bool


async def reached_from(
    target: Target, sources: Iterable[str], visible: Visible, index: LibraryIndex
) -> Reached:
    files, graph, sources = dict(visible.files), visible.graph, list(sources)
    is_cpp = bool(sources) and target.has_field(StdField)
    shadows = await find_shadows(visible.named_dirs, files) if is_cpp else []
    forced = _forced(target, visible)

    def reach_all() -> dict[str, Reach]:
        also = [(p, d) for p, d in (*shadows, *((p, None) for p in forced)) if p in files]
        return {s: graph.reach(s, () if s.endswith(_NO_INCLUDES) else also) for s in sources}

    reaches = reach_all()
    paths = {path for reach in reaches.values() for path in reach.files}
    unowned = await find_unowned(str(target.address), graph, paths, files, visible.named_dirs)
    if unowned := sorted({*unowned, *(path for path, _ in shadows if path not in files)}):
        files.update(await stand_ins(unowned, index.owners))
        graph = _graph(files, visible.search_dirs)
        reaches = reach_all()
    return Reached(files, graph, reaches, forced, bool(shadows))
