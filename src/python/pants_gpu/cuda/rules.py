from __future__ import annotations

from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.compat import implicitly, rule
from pants_gpu.core.errors import GpuBuildError
from pants_gpu.cuda.native import without_native
from pants_gpu.cuda.subsystem import CudaSubsystem
from pants_gpu.cuda.target_types import CudaSourcesField
from pants_gpu.cutlass.rules import cutlass_tree
from pants_gpu.goals.lock import LockableToolchain
from pants_gpu.library.planning import Plan, PlanRequest
from pants_gpu.library.target_types import ArchsField, settings
from pants_gpu.library.units import UnitsRequest, library_units
from pants_gpu.plan.cuda import CUDA_OWNED_FLAGS, plan_cuda
from pants_gpu.plan.cuda_archs import resolve_archs
from pants_gpu.plan.options import check_settings
from pants_gpu.toolchain.locks import LockRequest, component_tree, load_lock


class CudaLockable(LockableToolchain):
    scope = "cuda"


@rule
async def wanted_cuda_lock(_: CudaLockable, cuda: CudaSubsystem) -> LockRequest:
    return LockRequest("cuda", cuda.version, cuda.lockfile)


class CudaPlanRequest(PlanRequest):
    sources_field = CudaSourcesField


@rule
async def plan_cuda_library(
    request: CudaPlanRequest, cuda: CudaSubsystem, platform: Platform
) -> Plan:
    target, label = request.target, str(request.target.address)
    values = settings(target)
    values["debug_info"] = request.debug_info or values["debug_info"]
    if error := check_settings(label, values, CUDA_OWNED_FLAGS):
        raise GpuBuildError(error)
    lock = await load_lock(await wanted_cuda_lock(CudaLockable(), **implicitly()))
    toolkit = {
        "version": lock.version,
        "archs": list(lock.archs),
        "version_setting": '`[cuda].version = "{}"`',
    }
    own = target[ArchsField].value
    spellings = await without_native(label, list(cuda.archs if own is None else own))
    archs = resolve_archs(label, spellings, toolkit)
    if archs["error"]:
        raise GpuBuildError(archs["error"])
    units = await library_units(UnitsRequest(target.address), **implicitly())
    tools = {"cuda": component_tree(lock, platform, "compiler", f"CUDA {lock.version}")}
    if units.cutlass:
        tools["cutlass"] = await cutlass_tree(units.cutlass)
    plan = plan_cuda(values, [unit.for_plan() for unit in units.units], archs["images"], toolkit)
    return Plan.create(plan, units, tools)


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        UnionRule(PlanRequest, CudaPlanRequest),
        UnionRule(LockableToolchain, CudaLockable),
    ]
