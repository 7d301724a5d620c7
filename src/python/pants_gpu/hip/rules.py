"""Tells the engine which toolchain `[hip]` asks for, and a target's vendor and GPUs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pants.engine.env_vars import CompleteEnvironmentVars
from pants.engine.fs import CreateDigest, Digest, FileContent
from pants.engine.internals.session import SessionValues
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import GeneratedTargets, GenerateTargetsRequest
from pants.engine.unions import UnionMembership, UnionRule
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import create_digest, rule
from pants_gpu.cuda import rules as cuda_rules
from pants_gpu.cuda.native import without_native
from pants_gpu.cuda.subsystem import CudaSubsystem
from pants_gpu.engine.backend import Backend, PlatformChoice
from pants_gpu.engine.programs import generate_programs
from pants_gpu.engine.target_types import ArchsField
from pants_gpu.errors import GpuBuildError
from pants_gpu.hip.subsystem import HipSubsystem
from pants_gpu.hip.system import ROCM_KIT
from pants_gpu.hip.target_types import HIP_PROGRAM_TARGETS, HipPlatformField, HipSourcesField
from pants_gpu.plan.platforms.amd import vendor_archs
from pants_gpu.toolchain.choice import LockableToolchain, ToolchainChoice


@dataclass(frozen=True)
class VendorVariable:
    value: str | None


@rule
async def read_vendor_variable(session: SessionValues) -> VendorVariable:
    """It stands for an option, so it is this machine's, wherever the compiler runs."""
    return VendorVariable(session[CompleteEnvironmentVars].get("HIP_PLATFORM"))


def _default_vendor(hip: HipSubsystem, variable: VendorVariable) -> str:
    settings = {
        "`[hip].platform`": hip.platform,
        "$HIP_PLATFORM": variable.value,
    }
    for setting, vendor in settings.items():
        if vendor in ("amd", "nvidia"):
            return vendor
        if vendor:
            raise GpuBuildError(f"{setting} is `{vendor}`. Use `amd` or `nvidia`.")
    return "amd"


class HipLockable(LockableToolchain):
    scope = "hip"


@rule
async def chosen_hip(
    _: HipLockable, hip: HipSubsystem, here: HipSubsystem.EnvironmentAware
) -> ToolchainChoice:
    return hip.choice(ROCM_KIT, here.root, here.host_compiler)


async def _own_headers() -> Digest:
    root = Path(__file__).with_name("include")
    files = (path for path in sorted(root.rglob("*")) if path.is_file())
    return await create_digest(
        CreateDigest(FileContent(str(path.relative_to(root)), path.read_bytes()) for path in files)
    )


class HipBackend(Backend):
    sources_field = HipSourcesField


@rule
async def choose_for_hip(
    request: HipBackend, hip: HipSubsystem, cuda: CudaSubsystem, variable: VendorVariable
) -> PlatformChoice:
    target, label = request.target, str(request.target.address)
    chosen = target[HipPlatformField].value
    vendor = chosen or _default_vendor(hip, variable)
    own = vendor_archs(label, target[ArchsField].value or (), vendor, bool(chosen))
    if vendor == "amd":
        return PlatformChoice("amd", tuple(own or hip.archs), bool(own))
    tools = FrozenDict({"hip": await _own_headers()})
    archs = await without_native(label, own or list(cuda.archs))
    return PlatformChoice("hip-nvidia", tuple(archs), bool(own), tools)


class GenerateHipBinaries(GenerateTargetsRequest):  # type: ignore[type-arg]
    generate_from = HIP_PROGRAM_TARGETS[1]


@rule
async def generate_hip_binaries(
    request: GenerateHipBinaries, members: UnionMembership
) -> GeneratedTargets:
    return await generate_programs(request, members)


class GenerateHipTests(GenerateTargetsRequest):  # type: ignore[type-arg]
    generate_from = HIP_PROGRAM_TARGETS[3]


@rule
async def generate_hip_tests(
    request: GenerateHipTests, members: UnionMembership
) -> GeneratedTargets:
    return await generate_programs(request, members)


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        *cuda_rules.rules(),
        UnionRule(Backend, HipBackend),
        UnionRule(GenerateTargetsRequest, GenerateHipBinaries),
        UnionRule(GenerateTargetsRequest, GenerateHipTests),
        UnionRule(LockableToolchain, HipLockable),
    ]
