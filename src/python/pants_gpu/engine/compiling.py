"""Decides which of a library's files are compiled: with which instances, and as which variants."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from pants.engine.fs import CreateDigest
from pants.engine.target import Target

from pants_gpu.compat import create_digest, get_digest_contents
from pants_gpu.engine.files import ScannedFile
from pants_gpu.engine.target_types import (
    HEADER_SUFFIXES,
    InstantiateField,
    LibrarySourcesField,
    StdField,
    VariantsField,
    from_flags,
    output_of,
)
from pants_gpu.engine.visible import Visible
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.compilers.glslc import UNKNOWN_STAGE
from pants_gpu.plan.variants import instances_of, variants_by_source
from pants_gpu.sources.includes import join
from pants_gpu.sources.instantiate import has_variables, instance_parts, place_instances
from pants_gpu.sources.languages import CAN_COMPILE, COMPILED_BY, HOST_SUFFIXES


def _compiled(target: Target, own: Sequence[str], files: Mapping[str, ScannedFile]) -> list[str]:
    sources = {p for p in target[LibrarySourcesField].compiled(own) if files[p].kind is not None}
    if target.has_field(StdField):
        is_for_gpu = from_flags(target, "language")[-1:] in (["cu"], ["hip"])
        takes_host = is_for_gpu or output_of(target) != "kernels"
        linked = (".a", *(HOST_SUFFIXES if takes_host else ()))
        # `*.cpp` also takes another library's `x.hip.cpp`.
        sources |= {p for p in own if p.endswith(linked) and not p.endswith(".hip.cpp")}
    for path in filter(re.compile(r'["\\\n]').search, sources):
        raise GpuBuildError(
            f"{target.address} has {path!r}, a name that C cannot spell. Rename the file."
        )
    return sorted(sources)


def _without_text(target: Target, sources: list[str], visible: Visible) -> list[str]:
    """Another language's source, or a shader with no stage, is a header if a file includes it."""
    field = target[LibrarySourcesField]
    others = tuple(set(field.compiled_suffixes) - set(COMPILED_BY[field.family]))
    borrowed = {path for path in sources if path.endswith(others)}
    # Only generated ones can be here without being listed.
    left_out = set(borrowed if field.value == field.default else ())
    doubtful = borrowed | {path for path in sources if visible.files[path].kind == UNKNOWN_STAGE}
    for path in visible.own if doubtful else ():
        reach = visible.graph.reach(path)
        included = visible.graph.certainly_included(path)[0] if reach.computed else reach.files
        left_out |= doubtful.intersection(included) - {path}
    return [path for path in sources if path not in left_out]


async def _instances(
    target: Target, visible: Visible, hosts: list[str]
) -> dict[str, tuple[str, ...]]:
    instantiate = target.get(InstantiateField).value
    if not instantiate:
        return {}
    if not hosts:
        raise GpuBuildError(f"{target.address} sets `instantiate` but has no C++ in its `sources`.")
    reaches = {source: visible.graph.reach(source).files for source in hosts}
    reached = sorted({path for paths in reaches.values() for path in paths})
    read = await get_digest_contents(
        await create_digest(CreateDigest(visible.files[path].entry for path in reached))
    )
    contents = {file.path: file.content for file in read}
    return {
        source: instance_parts(its, not any(has_variables(contents[p]) for p in reaches[source]))
        for source, its in place_instances(instances_of(instantiate), reaches, contents).items()
    }


async def sources_of(target: Target, visible: Visible) -> dict[str, tuple[str, ...]]:
    """Each file to compile, with a `Unit`'s `instances`."""
    sources = _without_text(target, _compiled(target, visible.own, visible.files), visible)
    if target[LibrarySourcesField].is_program:
        as_text = {p for s in sources for p in visible.graph.certainly_included(s)[0]}
        sources = [path for path in sources if path not in as_text]
    # A template that no source reaches is instantiated in its header.
    hosts = [path for path in sources if path.endswith(CAN_COMPILE["hip_library"])]
    hosts += sorted(path for path in visible.own if path.endswith(HEADER_SUFFIXES))
    instances = await _instances(target, visible, hosts)
    return {source: instances.get(source, ()) for source in sorted({*sources, *instances})}


def variants_of(target: Target, sources: Collection[str]) -> dict[str, list[str]]:
    """As `variants_by_source`."""
    home, variants = target.address.spec_path, target.get(VariantsField).value or {}
    given = {
        name: join(home, each["source"]) if each.get("source") else ""
        for name, each in variants.items()
    }
    compiled = [source for source in sources if not source.endswith(".a")]
    found = variants_by_source(str(target.address), given, compiled)
    return {source: found.get(source, [""]) for source in sources}
