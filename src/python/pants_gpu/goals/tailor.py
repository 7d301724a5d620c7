"""`tailor`: offers the targets that sources/adoption.py proposes for unowned GPU sources."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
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
from pants.engine.target import AllTargets, RegisteredTargetTypes, SourcesField, Target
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
from pants_gpu.engine.header_libraries import HeadersTarget
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.requirements import NativeRequirementTarget
from pants_gpu.engine.steps import files_by_path
from pants_gpu.engine.target_types import HEADER_SUFFIXES, LibrarySourcesField
from pants_gpu.sources.adoption import Proposal, propose
from pants_gpu.sources.includes import join
from pants_gpu.sources.languages import COMPILED_BY, HOST_SUFFIXES
from pants_gpu.toolchain.subsystem import GpuSubsystem


@dataclass(frozen=True)
class PutativeLibrariesRequest(PutativeTargetsRequest):
    pass


def _owned(target_type: type[Target], proposal: Proposal, in_programs: Iterable[str]) -> list[str]:
    """Pants checks that these match no file that has an owner. A default yields to a program."""
    defaults = (
        field.default for field in target_type.core_fields if issubclass(field, SourcesField)
    )
    globs = proposal.fields.get("sources") or next(defaults, None) or ()
    beside = proposal.relative(p for p in in_programs if posixpath.dirname(p) == proposal.directory)
    return [*globs, *("!" + escape(name) for name in beside if globs)]


@rule(desc="Find GPU sources that have no target", level=LogLevel.DEBUG)
async def find_putative_libraries(
    request: PutativeLibrariesRequest,
    owned: AllOwnedSources,
    types: RegisteredTargetTypes,
    targets: AllTargets,
    index: LibraryIndex,
    gpu: GpuSubsystem,
) -> PutativeTargets:
    if not gpu.tailor:
        return PutativeTargets()
    compiled = tuple(suffix for suffixes in COMPILED_BY.values() for suffix in suffixes)
    suffixes = (*compiled, *HOST_SUFFIXES, *HEADER_SUFFIXES, ".hlsli")
    globs = PathGlobs(posixpath.join(escape(d), f"*{s}") for d in request.dirs for s in suffixes)
    files, taken = await files_by_path(await path_globs_to_digest(globs)), set(owned)
    unowned = await create_digest(CreateDigest(f for path, f in files.items() if path not in taken))
    contents = {file.path: file.content for file in await get_digest_contents(unowned)}
    found = await concurrently(
        get_optional_source_root(SourceRootRequest(PurePath(directory)), **implicitly())
        for directory in {
            posixpath.dirname(path)
            for path in contents
            if path.endswith((*compiled, *HOST_SUFFIXES))
        }
    )
    roots = sorted({join("", each.source_root.path) for each in found if each.source_root})
    known = (
        t.library if isinstance(t, HeadersTarget) else t.known()
        for t in targets
        if isinstance(t, (HeadersTarget, NativeRequirementTarget))
    )
    aliases = set(types.aliases) - {f"{library['name']}_headers" for library in known if library}
    proposals = propose(contents, aliases, [*roots, ""])
    named = [
        path
        for path in taken
        if path in index.owners
        and all(
            index.libraries[a].target[LibrarySourcesField].is_program
            for a in index.owners[path]
            if a in index.libraries
        )
    ]
    return PutativeTargets(
        PutativeTarget(
            proposal.directory,
            proposal.name,
            proposal.alias,
            proposal.relative(proposal.files),
            _owned(types.aliases_to_types[proposal.alias], proposal, named),
            kwargs=proposal.fields,
        )
        for proposal in proposals
    )


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(PutativeTargetsRequest, PutativeLibrariesRequest)]
