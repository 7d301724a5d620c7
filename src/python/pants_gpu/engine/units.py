"""Splits a library into units: one source each, with just the files that it can reach."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pants.engine.addresses import Address
from pants.engine.fs import CreateDigest, Digest, Directory
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import DependenciesRequest, Target, TransitiveTargetsRequest

from pants_gpu.compat import (
    concurrently,
    create_digest,
    get_digest_contents,
    implicitly,
    resolve_dependencies,
    rule,
    transitive_targets,
)
from pants_gpu.engine.disk import find_shadows, find_unowned, stand_ins
from pants_gpu.engine.files import ScannedFile, TargetFilesRequest, target_files
from pants_gpu.engine.header_libraries import HeadersTarget, only_provider
from pants_gpu.engine.inference import LibraryIndex, forced_includers
from pants_gpu.engine.target_types import (
    HEADER_SUFFIXES,
    InstantiateField,
    LibraryDependenciesField,
    LibrarySourcesField,
    OutputField,
    from_flags,
    include_dirs,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.model import Unit, unit
from pants_gpu.plan.registry import HEADER_LIBRARIES
from pants_gpu.sources.includes import Include, IncludeGraph, Reach, matches
from pants_gpu.sources.instantiate import instance_lines, place_instances
from pants_gpu.sources.languages import COMPILED_BY, HOST_SUFFIXES

_NO_INCLUDES = (".a", ".ptx", ".rs")


@dataclass(frozen=True)
class FoundUnit:
    """A plan's `Unit`, with its files."""

    source: str
    kind: str
    digest: Digest
    include_dirs: tuple[str, ...]
    header_libraries: tuple[str, ...]
    includes: tuple[str, ...]
    shadows: bool
    mentions: tuple[str, ...]
    instances: str
    # Given by linking.py, which sees all the units of a plan.
    id: str = ""
    variant: int = 0

    def for_plan(self) -> Unit:
        return unit(
            self.id,
            self.source,
            self.source.encode(),
            variant=self.variant,
            kind=self.kind,
            includes=self.includes,
            shadows=self.shadows,
            mentions=self.mentions,
            include_dirs=self.include_dirs,
            instances=self.instances,
            dependencies=[HEADER_LIBRARIES[name]["dependency"] for name in self.header_libraries],
        )


@dataclass(frozen=True)
class UnitsRequest:
    address: Address


@dataclass(frozen=True)
class Units:
    units: tuple[FoundUnit, ...]
    # The target that gives each header library that they use.
    providers: tuple[HeadersTarget, ...]
    # For an archive's users: its headers with all that they include, and where to search.
    headers: Digest
    search_dirs: tuple[str, ...]
    # The sources of other libraries that it includes, whatever the macros are.
    included: tuple[str, ...]
    warnings: tuple[str, ...]


def _check_unused(target: Target, unused: Iterable[str]) -> Iterator[str]:
    """Refuses a listed file that was surely meant to be compiled, and warns of any but a header."""
    for path in unused:
        if path.lower().endswith(target[LibrarySourcesField].compiled_suffixes):
            raise GpuBuildError(
                f"{target.address} has {path}, and compilers know only the lower-case suffix.\n"
                "Rename the file."
            )
        for alias, suffixes in COMPILED_BY.items():
            if alias != target.alias and path.endswith(suffixes):
                raise GpuBuildError(
                    f"{target.address} has {path}, which a {target.alias} does not compile and "
                    f"none of its sources includes.\nMove it to a {alias}."
                )
        if path.endswith(HOST_SUFFIXES):
            raise GpuBuildError(
                f"{target.address} has {path}, which is host code, and none of its sources "
                "includes it.\nRemove it from `sources`, or set `output` to `shared` or `static`."
            )
        if not path.endswith((*HEADER_SUFFIXES, ".def", ".hlsli")):
            yield f"{path} is in `sources`, and nothing here compiles or includes it."


async def _instances(
    target: Target, graph: IncludeGraph, sources: list[str], files: Mapping[str, ScannedFile]
) -> dict[str, dict[str, str]]:
    instantiate = target.get(InstantiateField).value
    if not instantiate:
        return {}
    if not sources:
        raise GpuBuildError(f"{target.address} sets `instantiate` but has no C++ in its `sources`.")
    reaches = {source: graph.reach(source).files for source in sources}
    reached = sorted({path for paths in reaches.values() for path in paths})
    contents = await get_digest_contents(
        await create_digest(CreateDigest(files[path].entry for path in reached))
    )
    return place_instances(instantiate, reaches, {file.path: file.content for file in contents})


def _sandbox(reach: Reach, files: Mapping[str, ScannedFile]) -> CreateDigest:
    # `dir/../x.h` opens only if `dir` exists, even when nothing in it is needed.
    empty = [
        Directory(directory)
        for directory in reach.include_dirs
        if directory and not any(path.startswith(directory + "/") for path in reach.files)
    ]
    return CreateDigest([*(files[path].entry for path in reach.files), *empty])


def _compiled(target: Target, own: Sequence[str], files: Mapping[str, ScannedFile]) -> list[str]:
    sources = {p for p in target[LibrarySourcesField].compiled(own) if files[p].kind is not None}
    if target.has_field(OutputField):
        is_cuda = from_flags(target, "language")[-1:] == ["cu"]
        takes_host = is_cuda or target[OutputField].value != "kernels"
        linked = (".a", *(HOST_SUFFIXES if takes_host else ()))
        # `*.cpp` also takes another library's `x.hip.cpp`.
        sources |= {p for p in own if p.endswith(linked) and not p.endswith(".hip.cpp")}
    for path in filter(re.compile(r'["\\\n]').search, sources):
        raise GpuBuildError(
            f"{target.address} has {path!r}, a name that C cannot spell. Rename the file."
        )
    return sorted(sources)


def _forced(
    target: Target, search_dirs: Sequence[str], files: Mapping[str, ScannedFile]
) -> tuple[str, ...]:
    """The path of each `-include`. One that the repository lacks is left to the compiler."""
    paths = []
    for name in from_flags(target, "includes"):
        found = (
            path
            for includer in forced_includers(target)
            for path, _ in matches(Include(name, True), includer, search_dirs, files)
        )
        paths.append(next(found, name))
    return tuple(paths)


def _refuse_wrapped(target: Target, reach: Reach, files: Mapping[str, ScannedFile]) -> None:
    for path in (path for path in reach.files if files[path].scan.sees_wrapper):
        raise GpuBuildError(
            f"{target.address} sets `instantiate`, which changes the `__INCLUDE_LEVEL__` and "
            f"`__BASE_FILE__` that {path} reads.\nInstantiate the templates in the source itself."
        )


@rule(desc="Find the headers of each GPU source")
async def library_units(request: UnitsRequest, index: LibraryIndex) -> Units:
    target = index.libraries[request.address].target
    label, field = str(target.address), target[LibrarySourcesField]
    closure, direct = await concurrently(
        transitive_targets(TransitiveTargetsRequest([target.address]), **implicitly()),
        resolve_dependencies(DependenciesRequest(target[LibraryDependenciesField]), **implicitly()),
    )
    members = list(closure.closure)
    offered = await concurrently(
        target_files(TargetFilesRequest(member), **implicitly()) for member in members
    )
    files = {file.entry.path: file for group in offered for file in group.files}
    own = [
        file.entry.path
        for member, group in zip(members, offered)
        if member.address == target.address or (group.generated and member.address in direct)
        for file in group.files
    ]
    sources = _compiled(target, own, files)
    named = list(dict.fromkeys(d for member in members for d in include_dirs(member)))
    search_dirs = [*named, *index.roots_for(target.address)]
    graph = IncludeGraph({path: file.scan for path, file in files.items()}, search_dirs)
    # A template that no source reaches is instantiated in its header.
    hosts = [path for path in sources if path.endswith((".cu", *COMPILED_BY["hip_library"]))]
    hosts += sorted(path for path in own if path.endswith(HEADER_SUFFIXES))
    instances = await _instances(target, graph, hosts, files)
    sources = sorted({*sources, *instances})
    is_cpp = bool(sources) and target.has_field(OutputField)
    shadows = await find_shadows(named, files) if is_cpp else []
    forced = _forced(target, search_dirs, files)

    def reach_all() -> dict[str, Reach]:
        also = [(p, d) for p, d in (*shadows, *((p, None) for p in forced)) if p in files]
        return {s: graph.reach(s, () if s.endswith(_NO_INCLUDES) else also) for s in sources}

    reaches = reach_all()
    reached = {path for reach in reaches.values() for path in reach.files}
    unowned = await find_unowned(label, graph, reached, files, named)
    if unowned := sorted({*unowned, *(path for path, _ in shadows if path not in files)}):
        files.update(await stand_ins(unowned, index.owners))
        graph = IncludeGraph({path: file.scan for path, file in files.items()}, search_dirs)
        reaches = reach_all()
    for source in instances:
        _refuse_wrapped(target, reaches[source], files)
    listed = [p for p in index.libraries[target.address].paths if files[p].kind is not None]
    unused = [path for path in listed if path not in reached and field.value != field.default]
    for header in (p for p in listed if unused and p.endswith(HEADER_SUFFIXES)):
        offered_on = set(graph.reach(header).files)
        unused = [path for path in unused if path not in offered_on]
    warnings = tuple(_check_unused(target, unused))
    theirs = {path for path in reached - set(own) if not path.endswith(HEADER_SUFFIXES)}
    includers = [source for source, reach in reaches.items() if theirs.intersection(reach.files)]
    included = {path for source in includers for path in graph.certainly_included(source) & theirs}
    digests = await concurrently(create_digest(_sandbox(r, files)) for r in reaches.values())
    depended_on = [member for member in members if isinstance(member, HeadersTarget)]
    # An include that a macro names may be of any of them.
    any_of = {provider.library["name"] for provider in depended_on}
    units = tuple(
        FoundUnit(
            source,
            files[source].kind or "",
            digest,
            reach.include_dirs,
            tuple(sorted(reach.libraries | (any_of if reach.computed else set()))),
            forced,
            bool(shadows),
            tuple(sorted({word for path in reach.files for word in files[path].scan.mentions})),
            instance_lines(instances.get(source, {})),
        )
        for (source, reach), digest in zip(reaches.items(), digests)
    )
    is_archive = target.get(OutputField).value == "static"
    public = [graph.reach(p) for p in own if is_archive and p.endswith(HEADER_SUFFIXES)]
    shipped = sorted({path for reach in public for path in reach.files})
    roots = [*include_dirs(target), *index.roots_for(target.address)[:1]]
    used = sorted({name for each in units for name in each.header_libraries})
    return Units(
        units,
        tuple(only_provider(label, name, depended_on, index.providers) for name in used),
        await create_digest(CreateDigest(files[path].entry for path in shipped)),
        tuple(dict.fromkeys([*roots, *(d for reach in public for d in reach.include_dirs)])),
        tuple(sorted(included)),
        warnings,
    )


def rules() -> list[Rule]:
    return [*collect_rules()]
