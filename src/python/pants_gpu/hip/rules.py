from __future__ import annotations

import json
from dataclasses import dataclass

from pants.engine.env_vars import CompleteEnvironmentVars
from pants.engine.internals.session import SessionValues
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.compat import implicitly, rule
from pants_gpu.cuda import rules as cuda_rules
from pants_gpu.cuda.rules import NvccPlanRequest, plan_with_nvcc
from pants_gpu.engine.linking import for_plan, linked_parts
from pants_gpu.engine.planning import Plan, PlanRequest
from pants_gpu.engine.target_types import ArchsField
from pants_gpu.errors import GpuBuildError
from pants_gpu.hip import toolchain
from pants_gpu.hip.subsystem import HipSubsystem
from pants_gpu.hip.target_types import HipPlatformField, HipSourcesField
from pants_gpu.hip.toolchain import HipToolchainRequest, hip_toolchain, own_headers
from pants_gpu.plan import hip as hip_plan
from pants_gpu.plan import hip_library, host
from pants_gpu.plan.hip import HIP_OWNED_FLAGS, resolve_amd_archs, vendor_archs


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


class HipPlanRequest(PlanRequest):
    sources_field = HipSourcesField


@rule
async def plan_hip_library(
    request: HipPlanRequest, hip: HipSubsystem, variable: VendorVariable
) -> Plan:
    target, label = request.target, str(request.target.address)
    chosen = target[HipPlatformField].value
    vendor = chosen or _default_vendor(hip, variable)
    listed = vendor_archs(label, list(target[ArchsField].value or ()), vendor, bool(chosen))
    if listed["error"]:
        raise GpuBuildError(listed["error"])
    own = listed["archs"]
    if vendor == "nvidia":
        nvcc_request = NvccPlanRequest(request, tuple(own) or None, await own_headers())
        return await plan_with_nvcc(nvcc_request, **implicitly())
    parts = await linked_parts(request, HIP_OWNED_FLAGS)
    has_host = parts[0][0]["output"] != "kernels"
    found = await hip_toolchain(HipToolchainRequest(label, has_host), **implicitly())
    toolkit = json.loads(found.toolkit)
    archs = resolve_amd_archs(label, own or list(hip.archs), toolkit)
    if archs["error"]:
        raise GpuBuildError(archs["error"])
    using, name = {**vars(hip_plan), **vars(host)}, target.address.target_name
    plan = hip_library.plan_hip_library(
        using, label, name, for_plan(parts), archs["archs"], toolkit
    )
    return Plan.create(plan, [units for _, units in parts], found.tools)


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        *cuda_rules.rules(),
        *toolchain.rules(),
        UnionRule(PlanRequest, HipPlanRequest),
    ]
