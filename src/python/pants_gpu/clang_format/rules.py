"""Runs the locked clang-format on the sources of GPU libraries, for `fmt` and `lint`."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from glob import escape
from pathlib import PurePath

from pants.core.goals.fmt import FmtResult, FmtTargetsRequest
from pants.core.util_rules.partitions import Partitions
from pants.engine.fs import MergeDigests, PathGlobs
from pants.engine.platform import Platform
from pants.engine.process import Process
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import FieldSet, Target
from pants.engine.unions import UnionRule
from pants.util.logging import LogLevel

from pants_gpu.clang_format.subsystem import ClangFormatSubsystem, SkipClangFormatField
from pants_gpu.compat import execute_process, implicitly, merge_digests, path_globs_to_digest, rule
from pants_gpu.cuda.target_types import CudaLibraryTarget
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.target_types import HEADER_SUFFIXES, LibrarySourcesField
from pants_gpu.errors import GpuBuildError
from pants_gpu.hip.target_types import HipLibraryTarget
from pants_gpu.shader.target_types import ShaderLibraryTarget
from pants_gpu.sources.languages import COMPILED_BY, HOST_SUFFIXES
from pants_gpu.toolchain.choice import LockableToolchain, ToolchainChoice
from pants_gpu.toolchain.locks import CONDA_PLATFORMS, component_tree, load_lock
from pants_gpu.toolchain.trees import fetch_tree

logger = logging.getLogger(__name__)

_FORMATTED = (
    ".cu",
    ".hip",
    ".hlsli",
    *COMPILED_BY["shader_library"],
    *HEADER_SUFFIXES,
    *HOST_SUFFIXES,
)
_SETTINGS = (".clang-format", "_clang-format", ".clang-format-ignore")


class ClangFormatLockable(LockableToolchain):
    scope = "gpu-clang-format"


@rule
async def chosen_clang_format(
    _: ClangFormatLockable, tool: ClangFormatSubsystem
) -> ToolchainChoice:
    return tool.locked()


@dataclass(frozen=True)
class ClangFormatFieldSet(FieldSet):
    required_fields = (LibrarySourcesField,)

    sources: LibrarySourcesField

    @classmethod
    def opt_out(cls, tgt: Target) -> bool:
        return bool(tgt.get(SkipClangFormatField).value)


class ClangFormatRequest(FmtTargetsRequest):
    field_set_type = ClangFormatFieldSet
    tool_subsystem = ClangFormatSubsystem  # type: ignore[assignment]


@rule
async def partition_gpu_sources(
    request: ClangFormatRequest.PartitionRequest,  # type: ignore[type-arg]
    tool: ClangFormatSubsystem,
    index: LibraryIndex,
    platform: Platform,
) -> Partitions:  # type: ignore[type-arg]
    paths = {path for each in request.field_sets for path in index.libraries[each.address].paths}
    files = sorted(path for path in paths if path.endswith(_FORMATTED))
    if not files or tool.skip:
        return Partitions()
    wanted = tool.locked().lock
    if not (await load_lock(wanted, **implicitly())).has(here := CONDA_PLATFORMS[platform]):
        logger.warning(
            f"GPU sources are not formatted: clang-format's lock has nothing for {here}. Write one "
            f"with `pants gpu-lock --toolchain={wanted.toolchain} --platforms={here}`."
        )
        return Partitions()
    return Partitions.single_partition(files)


@rule(desc="Format GPU sources with clang-format", level=LogLevel.DEBUG)
async def format_gpu_sources(
    request: ClangFormatRequest.Batch,
    tool: ClangFormatSubsystem,
    platform: Platform,
) -> FmtResult:
    lock = await load_lock(tool.locked().lock, **implicitly())
    tree = await fetch_tree(
        component_tree(lock, platform, "clang-format", f"clang-format {lock.version}")
    )
    directories = {parent for file in request.files for parent in PurePath(file).parents}
    globs = PathGlobs(sorted(escape(str(d / name)) for d in directories for name in _SETTINGS))
    settings = await path_globs_to_digest(globs)
    process = Process(
        [".gpu/clang-format/bin/clang-format", "-i", *(f"./{file}" for file in request.files)],
        input_digest=await merge_digests(MergeDigests([request.snapshot.digest, settings])),
        immutable_input_digests={".gpu/clang-format": tree.digest},
        output_files=[escape(file) for file in request.files],
        description=f"Run clang-format on {len(request.files)} GPU sources",
        level=LogLevel.DEBUG,
    )
    result = await execute_process(process, **implicitly())
    if result.exit_code:
        raise GpuBuildError(f"clang-format failed:\n{result.stderr.decode(errors='replace')}")
    return await FmtResult.create(request, result)


def rules() -> list[Rule | UnionRule]:
    targets = (CudaLibraryTarget, HipLibraryTarget, ShaderLibraryTarget)
    return [
        *collect_rules(),
        *ClangFormatRequest.rules(),
        *(target.register_plugin_field(SkipClangFormatField) for target in targets),
        UnionRule(LockableToolchain, ClangFormatLockable),
    ]
