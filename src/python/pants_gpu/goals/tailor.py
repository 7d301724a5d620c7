"""`tailor`: offers the targets that sources/adoption.py proposes for unowned GPU sources."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from glob import escape
from pathlib import PurePath

from pants.core.goals.tailor import (
    AllOwnedSources,
    PutativeTarget,
    PutativeTargets,
    PutativeTargetsRequest,
)
from pants.engine.fs import CreateDigest, PathGlobs
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import RegisteredTargetTypes
from pants.engine.unions import UnionRule
from pants.source.source_root import SourceRootRequest
from pants.util.logging import LogLevel

from pants_gpu.compat import (
    concurrently,
    create_digest,
    get_digest_contents,
    get_optional_source_root,
    implicitly,
    path_globs_to_digest,
    rule,
)
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.steps import files_by_path
from pants_gpu.engine.target_types import HEADER_SUFFIXES
from pants_gpu.sources.adoption import propose
from pants_gpu.sources.includes import join
from pants_gpu.sources.languages import COMPILED_BY
from pants_gpu.toolchain.subsystem import GpuSubsystem


@dataclass(frozen=True)
class PutativeLibrariesRequest(PutativeTargetsRequest):
    pass


@rule(desc="Find GPU sources that have no target", level=LogLevel.DEBUG)
async def find_putative_libraries(
    request: PutativeLibrariesRequest,
    owned: AllOwnedSources,
    types: RegisteredTargetTypes,
    index: LibraryIndex,
    gpu: GpuSubsystem,
) -> PutativeTargets:
    if not gpu.tailor:
        return PutativeTargets()
    compiled = tuple(suffix for suffixes in COMPILED_BY.values() for suffix in suffixes)
    suffixes = (*compiled, *HEADER_SUFFIXES, ".hlsli")
    globs = PathGlobs(posixpath.join(escape(d), f"*{s}") for d in request.dirs for s in suffixes)
    files, taken = await files_by_path(await path_globs_to_digest(globs)), set(owned)
    unowned = await create_digest(CreateDigest(f for path, f in files.items() if path not in taken))
    contents = {file.path: file.content for file in await get_digest_contents(unowned)}
    found = await concurrently(
        get_optional_source_root(SourceRootRequest(PurePath(directory)), **implicitly())
        for directory in {posixpath.dirname(path) for path in contents if path.endswith(compiled)}
    )
    roots = sorted({join("", each.source_root.path) for each in found if each.source_root})
    aliases = set(types.aliases) - {provider.alias for provider in index.providers}
    return PutativeTargets(
        PutativeTarget.for_target_type(
            types.aliases_to_types[proposal.alias],
            proposal.directory,
            proposal.name,
            [posixpath.relpath(file, proposal.directory or ".") for file in proposal.files],
            kwargs=proposal.fields,
        )
        for proposal in propose(contents, aliases, [*roots, ""])
    )


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(PutativeTargetsRequest, PutativeLibrariesRequest)]
