"""Tells the engine which toolchains `[cuda]` and `[rustc]` ask for, and a target's GPUs."""

from __future__ import annotations

from pants.engine.rules import Rule, collect_rules
from pants.engine.target import GeneratedTargets, GenerateTargetsRequest
from pants.engine.unions import UnionMembership, UnionRule

from pants_gpu.compat import rule
from pants_gpu.cuda.native import without_native
from pants_gpu.cuda.subsystem import CudaSubsystem, RustcSubsystem
from pants_gpu.cuda.system import CUDA_KIT
from pants_gpu.cuda.target_types import CUDA_PROGRAM_TARGETS, CudaSourcesField
from pants_gpu.engine.backend import Backend, PlatformChoice
from pants_gpu.engine.programs import generate_programs
from pants_gpu.engine.target_types import ArchsField
from pants_gpu.toolchain.choice import LockableToolchain, ToolchainChoice


class CudaLockable(LockableToolchain):
    scope = "cuda"


@rule
async def chosen_cuda(
    _: CudaLockable, cuda: CudaSubsystem, here: CudaSubsystem.EnvironmentAware
) -> ToolchainChoice:
    return cuda.choice(CUDA_KIT, here.root, here.host_compiler)


class RustcLockable(LockableToolchain):
    scope = "rustc"


@rule
async def chosen_rustc(_: RustcLockable, rustc: RustcSubsystem) -> ToolchainChoice:
    return rustc.locked()


class CudaBackend(Backend):
    sources_field = CudaSourcesField


@rule
async def choose_for_cuda(request: CudaBackend, cuda: CudaSubsystem) -> PlatformChoice:
    own = request.target[ArchsField].value
    spellings = list(cuda.archs if own is None else own)
    return PlatformChoice(
        "cuda", tuple(await without_native(str(request.target.address), spellings)), bool(own)
    )


class GenerateCudaBinaries(GenerateTargetsRequest):  # type: ignore[type-arg]
    generate_from = CUDA_PROGRAM_TARGETS[1]


@rule
async def generate_cuda_binaries(
    request: GenerateCudaBinaries, members: UnionMembership
) -> GeneratedTargets:
    return await generate_programs(request, members)


class GenerateCudaTests(GenerateTargetsRequest):  # type: ignore[type-arg]
    generate_from = CUDA_PROGRAM_TARGETS[3]


@rule
async def generate_cuda_tests(
    request: GenerateCudaTests, members: UnionMembership
) -> GeneratedTargets:
    return await generate_programs(request, members)


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        UnionRule(Backend, CudaBackend),
        UnionRule(GenerateTargetsRequest, GenerateCudaBinaries),
        UnionRule(GenerateTargetsRequest, GenerateCudaTests),
        UnionRule(LockableToolchain, CudaLockable),
        UnionRule(LockableToolchain, RustcLockable),
    ]
