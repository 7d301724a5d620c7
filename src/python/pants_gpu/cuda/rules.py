from __future__ import annotations

from dataclasses import dataclass

from pants.engine.fs import Digest
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.compat import implicitly, rule
from pants_gpu.core.errors import GpuBuildError
from pants_gpu.cuda.native import without_native
from pants_gpu.cuda.subsystem import CudaSubsystem, RustcSubsystem
from pants_gpu.cuda.target_types import CudaSourcesField
from pants_gpu.cutlass.rules import cutlass_tree
from pants_gpu.goals.lock import LockableToolchain
from pants_gpu.library.planning import Plan, PlanRequest, checked_settings
from pants_gpu.library.target_types import ArchsField
from pants_gpu.library.units import UnitsRequest, library_units
from pants_gpu.plan.cuda import CUDA_OWNED_FLAGS, plan_cuda
from pants_gpu.plan.cuda_archs import resolve_archs
from pants_gpu.toolchain.locks import LockRequest, component_tree, load_lock
from pants_gpu.toolchain.trees import TreeRequest


class CudaLockable(LockableToolchain):
    scope = "cuda"


@rule
async def wanted_cuda_lock(_: CudaLockable, cuda: CudaSubsystem) -> LockRequest:
    return LockRequest("cuda", cuda.version, cuda.lockfile)


class RustcLockable(LockableToolchain):
    scope = "rustc"


@rule
async def wanted_rustc_lock(_: RustcLockable, rustc: RustcSubsystem) -> LockRequest:
    return LockRequest("rustc", rustc.version, rustc.lockfile)


@dataclass(frozen=True)
class NvccPlanRequest:
    library: PlanRequest
    # None means `[cuda].archs`.
    archs: tuple[str, ...] | None
    hip_headers: Digest | None = None


@rule
async def plan_with_nvcc(request: NvccPlanRequest, cuda: CudaSubsystem, platform: Platform) -> Plan:
    address = request.library.target.address
    settings = checked_settings(request.library, CUDA_OWNED_FLAGS)
    lock = await load_lock(await wanted_cuda_lock(CudaLockable(), **implicitly()))
    toolkit = {
        "version": lock.version,
        "archs": list(lock.archs),
        "version_setting": '`[cuda].version = "{}"`',
    }
    spellings = list(cuda.archs if request.archs is None else request.archs)
    archs = resolve_archs(str(address), await without_native(str(address), spellings), toolkit)
    if archs["error"]:
        raise GpuBuildError(archs["error"])
    units = await library_units(UnitsRequest(address), **implicitly())
    tools: dict[str, TreeRequest | Digest] = {
        "cuda": component_tree(lock, platform, "compiler", f"CUDA {lock.version}")
    }
    if units.cutlass:
        tools["cutlass"] = await cutlass_tree(units.cutlass)
    if request.hip_headers:
        tools["hip"] = request.hip_headers
    if any(unit.source.endswith(".rs") for unit in units.units):
        rust = await load_lock(await wanted_rustc_lock(RustcLockable(), **implicitly()))
        tools["rustc"] = component_tree(rust, platform, "rustc", f"Rust {rust.version}")
    settings["hip"] = "hip" in tools
    return Plan.create(
        plan_cuda(settings, units.for_plan(), archs["images"], toolkit), units, tools
    )


class CudaPlanRequest(PlanRequest):
    sources_field = CudaSourcesField


@rule
async def plan_cuda_library(request: CudaPlanRequest) -> Plan:
    archs = request.target[ArchsField].value
    return await plan_with_nvcc(NvccPlanRequest(request, archs), **implicitly())


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        UnionRule(PlanRequest, CudaPlanRequest),
        UnionRule(LockableToolchain, CudaLockable),
        UnionRule(LockableToolchain, RustcLockable),
    ]
