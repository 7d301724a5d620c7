"""`tailor`: offers the targets that sources/adoption.py proposes for unowned GPU sources."""

from __future__ import annotations

import logging
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from glob import escape
from pathlib import PurePath

from pants.core.goals.tailor import (
    AllOwnedSources,
    PutativeTarget,
    PutativeTargets,
    PutativeTargetsRequest,
)
from pants.engine.fs import CreateDigest, FileEntry, PathGlobs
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
from pants_gpu.fetch.solve import package_name
from pants_gpu.sources.adoption import Proposal, Repository, propose
from pants_gpu.sources.includes import join
from pants_gpu.sources.languages import COMPILED_BY, HOST_SUFFIXES
from pants_gpu.sources.setup_py import extension_names
from pants_gpu.toolchain.subsystem import GpuSubsystem

logger = logging.getLogger(__name__)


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


async def _python_files(directories: Iterable[str]) -> dict[str, FileEntry]:
    globs = PathGlobs(posixpath.join(escape(directory), "*.py") for directory in directories)
    return await files_by_path(await path_globs_to_digest(globs))


async def _extensions(python: Mapping[str, FileEntry]) -> dict[str, list[str]]:
    scripts = (file for path, file in python.items() if posixpath.basename(path) == "setup.py")
    read = await get_digest_contents(await create_digest(CreateDigest(scripts)))
    return {posixpath.dirname(file.path): extension_names(file.content) for file in read}


def _requirement_names(targets: Iterable[Target]) -> set[str]:
    """Their headers are in the lock, which may not have been written yet."""
    names = set()
    for target in (each for each in targets if isinstance(each, NativeRequirementTarget)):
        spec = target.spec()
        names |= {target.address.target_name, package_name(spec.spec) if spec else ""}
    return names


def _report(proposals: Iterable[Proposal], unplaced: Iterable[str], paths: Iterable[str]) -> None:
    """`paths` are the repository's headers, some of which targets own already."""
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(posixpath.basename(path), []).append("/" + path)
    lacking = [
        name
        for name in sorted(unplaced)
        if not any(
            path.endswith("/" + name.rpartition("../")[2])
            for path in by_name.get(posixpath.basename(name), ())
        )
    ]
    if lacking:
        logger.warning(
            f"`tailor` could not place these includes: {', '.join(lacking)}.\nEach needs a "
            "`native_requirement`, or a target that generates it."
        )
    if any(each.alias == NativeRequirementTarget.alias for each in proposals):
        logger.info(
            "Give the new requirements the versions that you use, and run `pants gpu-lock`."
        )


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
    python = await _python_files(request.dirs)
    addresses = (target.address for target in targets)
    with_names = {
        a.spec_path for a in addresses if a.target_name == posixpath.basename(a.spec_path)
    }
    repository = Repository(
        aliases,
        [*roots, ""],
        with_names | {posixpath.dirname(path) for path in python},
        _requirement_names(targets),
        await _extensions(python),
    )
    proposals, unplaced = propose(contents, repository)
    _report(proposals, unplaced, [*index.owners, *files])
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
