"""`test`: runs a `cuda_test` or a `hip_test`, or only builds it where it lacks a GPU."""

from __future__ import annotations

import logging
import posixpath
from dataclasses import dataclass
from typing import Any

from pants.core.goals.test import (
    TestDebugRequest,
    TestExtraEnv,
    TestFieldSet,
    TestRequest,
    TestResult,
    TestSubsystem,
)
from pants.core.target_types import FileSourceField, ResourceSourceField
from pants.engine.env_vars import EnvironmentVarsRequest
from pants.engine.fs import AddPrefix, Digest, MergeDigests
from pants.engine.process import InteractiveProcess, Process, ProcessCacheScope
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import (
    HydrateSourcesRequest,
    SourcesField,
    Target,
    TransitiveTargetsRequest,
)
from pants.engine.unions import UnionMembership, UnionRule
from pants.option.option_types import SkipOption
from pants.option.subsystem import Subsystem
from pants.util.logging import LogLevel

from pants_gpu.compat import (
    EnvironmentField,
    add_prefix,
    concurrently,
    digest_to_snapshot,
    environment_vars_subset,
    execute_process,
    hydrate_sources,
    implicitly,
    merge_digests,
    result_of_test,
    rule,
    transitive_targets,
)
from pants_gpu.engine.backend import platform_for
from pants_gpu.engine.bundle import BundleRequest, build_bundle
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.preparing import fetch_tools
from pants_gpu.engine.programs import (
    ExtraEnvVarsField,
    RequiresGpuField,
    TestArgsField,
    TimeoutField,
)
from pants_gpu.engine.target_types import LibrarySourcesField, output_name
from pants_gpu.errors import GpuBuildError, NotBuiltHere
from pants_gpu.goals.package import directory_of
from pants_gpu.goals.python_test import machine_gpus
from pants_gpu.plan.names import mount
from pants_gpu.plan.registry import PLATFORMS
from pants_gpu.toolchain.resolve import ToolRequest, find_tool
from pants_gpu.toolchain.subsystem import GpuSubsystem

_SANITIZERS = ("memcheck", "racecheck", "initcheck", "synccheck")

logger = logging.getLogger(__name__)


class GpuTestSubsystem(Subsystem):
    options_scope = "gpu-test"
    name = "GPU tests"
    help = "Runs each `cuda_test` and `hip_test`."

    skip = SkipOption("test")


@dataclass(frozen=True)
class ProgramTestFieldSet(TestFieldSet):
    required_fields = (LibrarySourcesField, RequiresGpuField)

    sources: LibrarySourcesField
    environment: EnvironmentField


class ProgramTestRequest(TestRequest):
    tool_subsystem = GpuTestSubsystem  # type: ignore[assignment]
    field_set_type = ProgramTestFieldSet
    supports_debug = True


async def _data(target: Target) -> list[Digest]:
    """The `file` and `resource` targets that it depends on, at their paths in the repository."""
    closure = await transitive_targets(TransitiveTargetsRequest([target.address]), **implicitly())
    kinds = [FileSourceField, ResourceSourceField]
    found = await concurrently(
        hydrate_sources(
            HydrateSourcesRequest(
                each.get(SourcesField), for_sources_types=kinds, enable_codegen=True
            ),
            **implicitly(),
        )
        for each in closure.dependencies
        if not each.has_field(LibrarySourcesField)
    )
    return [each.snapshot.digest for each in found]


async def _sanitizer(label: str, tool: str) -> tuple[list[str], dict[str, Digest]]:
    """The words before the program's own, and what to mount."""
    found = (await find_tool(ToolRequest("sanitizer"), **implicitly())).for_target(label)
    tree = (await fetch_tools({"sanitizer": found}))["sanitizer"]
    files = (await digest_to_snapshot(tree)).files
    # The one in bin/ of a locked tree is a script, which takes programs from the PATH.
    program = max(path for path in files if path.endswith("/compute-sanitizer"))
    return [f"{mount('sanitizer')}/{program}", f"--tool={tool}", "--error-exitcode=1"], {
        mount("sanitizer"): tree
    }


@dataclass(frozen=True)
class PreparedTest:
    # None where it needs a GPU that the machine lacks.
    process: Process | None
    lack: str = ""


@rule
async def prepare_test(
    field_set: ProgramTestFieldSet,
    index: LibraryIndex,
    members: UnionMembership,
    gpu: GpuSubsystem,
    test: TestSubsystem,
    extra: TestExtraEnv,
) -> PreparedTest:
    address = field_set.address
    target, directory = index.libraries[address].target, directory_of(address)
    if gpu.sanitizer not in (None, "", *_SANITIZERS):
        raise GpuBuildError(
            f"`[gpu].sanitizer` is `{gpu.sanitizer}`. Use one of: {', '.join(_SANITIZERS)}."
        )
    is_amd = PLATFORMS[(await platform_for(target, members)).platform]["name"] == "amd"
    gpus = [each for each in await machine_gpus() if each.startswith("gfx") == is_amd]
    needs_gpu = target[RequiresGpuField].value
    if needs_gpu and not gpus:
        # It must still compile and link, which takes none of the large libraries.
        await build_bundle(BundleRequest(target), **implicitly())
        lack = "/sys/class/kfd lists no GPU of AMD's" if is_amd else "nvidia-smi lists none"
        return PreparedTest(None, f"It needs a GPU, and this machine has no GPU for it: {lack}.")
    bundle = await build_bundle(BundleRequest(target, complete=True), **implicitly())
    before: list[str] = []
    tools: dict[str, Digest] = {}
    if gpu.sanitizer and needs_gpu and is_amd:
        logger.warning(f"{address}: `[gpu].sanitizer` has no effect on AMD's GPUs.")
    elif gpu.sanitizer and needs_gpu:
        before, tools = await _sanitizer(str(address), gpu.sanitizer)
    own = await environment_vars_subset(
        EnvironmentVarsRequest(target[ExtraEnvVarsField].value or ()), **implicitly()
    )
    report = f"{address.path_safe_spec}.xml"
    # With the GPUs in its key, no result from one kind of machine is taken for another's.
    env = {
        "GTEST_OUTPUT": "xml:" + report,
        **extra.env,
        **own,
        "PANTS_GPU_DEVICES": "; ".join(gpus),
    }
    program = await add_prefix(AddPrefix(bundle.digest, directory))
    return PreparedTest(
        Process(
            [
                *before,
                posixpath.join(".", directory, output_name(address)),
                *(target[TestArgsField].value or ()),
            ],
            env=env,
            input_digest=await merge_digests(MergeDigests([program, *await _data(target)])),
            immutable_input_digests=tools,
            output_files=[report],
            timeout_seconds=target[TimeoutField].calculate_from_global_options(test),
            cache_scope=ProcessCacheScope.PER_SESSION
            if test.force
            else ProcessCacheScope.SUCCESSFUL,
            description=f"Run {address}",
            level=LogLevel.DEBUG,
        )
    )


@rule(desc="Run a GPU test", level=LogLevel.DEBUG)
async def run_test(
    batch: ProgramTestRequest.Batch[ProgramTestFieldSet, Any],
    test: TestSubsystem,
    gpu: GpuSubsystem,
) -> TestResult:
    address = batch.single_element.address
    try:
        prepared = await prepare_test(batch.single_element, **implicitly())
    except NotBuiltHere as error:
        prepared = PreparedTest(None, str(error))
    process = prepared.process
    if not process and not gpu.fail_without_gpu:
        logger.warning(f"{address} is skipped. {prepared.lack}")
        return TestResult.no_tests_found(address, test.output)
    if not process:
        # Pants reports only a result that some process gave.
        why = f"{prepared.lack} `[gpu].fail_without_gpu` is set."
        process = Process(
            ["/bin/sh", "-c", 'echo "$0"; exit 1', why],
            description=f"Fail {address}",
            level=LogLevel.DEBUG,
        )
    result = await execute_process(process, **implicitly())
    return result_of_test(
        result, address, test.output, await digest_to_snapshot(result.output_digest)
    )


@rule
async def debug_test(batch: ProgramTestRequest.Batch[ProgramTestFieldSet, Any]) -> TestDebugRequest:
    prepared = await prepare_test(batch.single_element, **implicitly())
    if not prepared.process:
        raise GpuBuildError(f"{batch.single_element.address} cannot run. {prepared.lack}")
    return TestDebugRequest(
        InteractiveProcess.from_process(
            prepared.process, forward_signals_to_process=False, restartable=True
        )
    )


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), *ProgramTestRequest.rules()]
