"""Tells the engine which toolchains `[cuda]` and `[rustc]` ask for, and a target's GPUs."""

from __future__ import annotations

from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.compat import rule
from pants_gpu.cuda.native import without_native
from pants_gpu.cuda.subsystem import CudaSubsystem, RustcSubsystem
from pants_gpu.cuda.system import CUDA_KIT
from pants_gpu.cuda.target_types import CudaSourcesField
from pants_gpu.engine.backend import Backend, PlatformChoice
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


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        UnionRule(Backend, CudaBackend),
        UnionRule(LockableToolchain, CudaLockable),
        UnionRule(LockableToolchain, RustcLockable),
    ]
