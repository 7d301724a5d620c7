from __future__ import annotations

from pathlib import Path

from pants.engine.env_vars import EnvironmentVarsRequest
from pants.engine.fs import CreateDigest, Digest, FileContent
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.engine.unions import UnionRule

from pants_gpu.compat import create_digest, environment_vars_subset, implicitly, rule
from pants_gpu.core.errors import GpuBuildError
from pants_gpu.cuda import rules as cuda_rules
from pants_gpu.cuda.rules import NvccPlanRequest, plan_with_nvcc
from pants_gpu.goals.lock import LockableToolchain
from pants_gpu.hip.subsystem import HipSubsystem
from pants_gpu.hip.target_types import HipPlatformField, HipSourcesField
from pants_gpu.library.planning import Plan, PlanRequest, checked_settings
from pants_gpu.library.target_types import ArchsField
from pants_gpu.library.units import UnitsRequest, library_units
from pants_gpu.plan.hip import HIP_OWNED_FLAGS, is_amd_arch, plan_hip, resolve_amd_archs
from pants_gpu.toolchain.locks import LockRequest, component_tree, load_lock


class HipLockable(LockableToolchain):
    scope = "hip"


@rule
async def wanted_hip_lock(_: HipLockable, hip: HipSubsystem) -> LockRequest:
    return LockRequest("hip", hip.version, hip.lockfile)


async def _headers() -> Digest:
    root = Path(__file__).with_name("include")
    files = (path for path in sorted(root.rglob("*")) if path.is_file())
    return await create_digest(
        CreateDigest(FileContent(str(path.relative_to(root)), path.read_bytes()) for path in files)
    )


async def _vendor(target: Target, hip: HipSubsystem) -> str:
    variables = await environment_vars_subset(
        EnvironmentVarsRequest(["HIP_PLATFORM"]), **implicitly()
    )
    settings = {
        f"The `platform` of {target.address}": target[HipPlatformField].value,
        "`[hip].platform`": hip.platform,
        "$HIP_PLATFORM": variables.get("HIP_PLATFORM"),
    }
    for setting, vendor in settings.items():
        if vendor in ("amd", "nvidia"):
            return vendor
        if vendor:
            raise GpuBuildError(f"{setting} is `{vendor}`. Use `amd` or `nvidia`.")
    return "amd"


class HipPlanRequest(PlanRequest):
    sources_field = HipSourcesField


@rule
async def plan_hip_library(request: HipPlanRequest, hip: HipSubsystem, platform: Platform) -> Plan:
    target, label = request.target, str(request.target.address)
    vendor = await _vendor(target, hip)
    listed = target[ArchsField].value or ()
    own = [arch for arch in listed if is_amd_arch(arch) == (vendor == "amd")]
    if listed and not own and (vendor == "amd" or target[HipPlatformField].value):
        example = "gfx942" if vendor == "amd" else "sm_90"
        raise GpuBuildError(
            f"{label} is built for {vendor}, and its `archs` ({', '.join(listed)}) name no such "
            f"GPU.\nAdd one, such as {example}, or change its `platform`."
        )
    if vendor == "nvidia":
        nvcc_request = NvccPlanRequest(request, tuple(own) or None, await _headers())
        return await plan_with_nvcc(nvcc_request, **implicitly())
    settings = checked_settings(request, HIP_OWNED_FLAGS)
    if settings["max_registers"]:
        raise GpuBuildError(
            f"{label} sets `max_registers`, which clang has no flag for on AMD GPUs.\n"
            "Remove it, and put `__attribute__((amdgpu_num_vgpr(N)))` on the kernel."
        )
    lock = await load_lock(await wanted_hip_lock(HipLockable(), **implicitly()))
    toolkit = {"version": lock.version, "archs": list(lock.archs)}
    archs = resolve_amd_archs(label, own or list(hip.archs), toolkit)
    if archs["error"]:
        raise GpuBuildError(archs["error"])
    units = await library_units(UnitsRequest(target.address), **implicitly())
    plan = plan_hip(settings, units.for_plan(), archs["archs"], toolkit)
    return Plan.create(
        plan,
        units,
        {
            "clang": component_tree(lock, platform, "clang", f"clang for ROCm {lock.version}"),
            "hiprtc": component_tree(lock, platform, "hiprtc", "HIP's headers"),
            "hip": await _headers(),
        },
    )


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        *cuda_rules.rules(),
        UnionRule(PlanRequest, HipPlanRequest),
        UnionRule(LockableToolchain, HipLockable),
    ]
