"""Splits a library into units: one source each, with just the files that it can reach."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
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
from pants_gpu.engine.files import ScannedFile, TargetFilesRequest, target_files
from pants_gpu.engine.header_libraries import HeadersTarget, only_provider
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.target_types import (
    HEADER_SUFFIXES,
    InstantiateField,
    LibraryDependenciesField,
    LibrarySourcesField,
    OutputField,
    include_dirs,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.model import Unit, unit
from pants_gpu.plan.registry import HEADER_LIBRARIES
from pants_gpu.sources.includes import IncludeGraph, Reach
from pants_gpu.sources.instantiate import instance_lines, place_instances
from pants_gpu.sources.languages import COMPILED_BY, HOST_SUFFIXES


@dataclass(frozen=True)
class FoundUnit:
    """A plan's `Unit`, with its files."""

    source: str
    kind: str
    digest: Digest
    include_dirs: tuple[str, ...]
    header_libraries: tuple[str, ...]
    instances: str
    # Given by linking.py, which sees all the units of a plan.
    id: str = ""

    def for_plan(self) -> Unit:
        return unit(
            self.id,
            self.source,
            self.source.encode(),
            kind=self.kind,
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


def _refuse_other_languages(target: Target, unused: Iterable[str]) -> None:
    for path in unused:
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
    output = target.get(OutputField).value
    sources = [path for path in field.compiled(set(own)) if files[path].kind is not None]
    linked = (".a", *(HOST_SUFFIXES if output != "kernels" else ()))
    if target.has_field(OutputField):
        # `*.cpp` also takes another library's `x.hip.cpp`.
        more = (path for path in own if path.endswith(linked) and not path.endswith(".hip.cpp"))
        sources = sorted({*sources, *more})
    for path in filter(re.compile(r'["\\\n]').search, sources):
        raise GpuBuildError(f"{label} has {path!r}, a name that C cannot spell. Rename the file.")
    search_dirs = [directory for member in members for directory in include_dirs(member)]
    graph = IncludeGraph(
        {path: file.scan for path, file in files.items()},
        [*search_dirs, *index.roots_for(target.address)],
    )
    # A template that no source reaches is instantiated in its header.
    hosts = [path for path in sources if path.endswith((".cu", *COMPILED_BY["hip_library"]))]
    hosts += sorted(path for path in own if path.endswith(HEADER_SUFFIXES))
    instances = await _instances(target, graph, hosts, files)
    reaches = {source: graph.reach(source) for source in sorted({*sources, *instances})}
    reached = {path for reach in reaches.values() for path in reach.files}
    listed = (p for p in index.libraries[target.address].paths if files[p].kind is not None)
    if field.value != field.default:
        _refuse_other_languages(target, (path for path in listed if path not in reached))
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
            instance_lines(instances.get(source, {})),
        )
        for (source, reach), digest in zip(reaches.items(), digests)
    )
    public = [graph.reach(p) for p in own if output == "static" and p.endswith(HEADER_SUFFIXES)]
    shipped = sorted({path for reach in public for path in reach.files})
    roots = [*include_dirs(target), *index.roots_for(target.address)[:1]]
    used = sorted({name for each in units for name in each.header_libraries})
    return Units(
        units,
        tuple(only_provider(label, name, depended_on, index.providers) for name in used),
        await create_digest(CreateDigest(files[path].entry for path in shipped)),
        tuple(dict.fromkeys([*roots, *(d for reach in public for d in reach.include_dirs)])),
    )


def rules() -> list[Rule]:
    return [*collect_rules()]
