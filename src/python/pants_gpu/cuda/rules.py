from __future__ import annotations

import json
from dataclasses import dataclass

from pants.engine.fs import Digest
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.compat import implicitly, rule
from pants_gpu.cuda import toolchain
from pants_gpu.cuda.native import without_native
from pants_gpu.cuda.subsystem import CudaSubsystem, RustcSubsystem
from pants_gpu.cuda.target_types import CudaSourcesField
from pants_gpu.cuda.toolchain import CudaToolchainRequest, cuda_toolchain
from pants_gpu.cutlass.rules import cutlass_tree, only_cutlass
from pants_gpu.engine.linking import for_plan, linked_parts
from pants_gpu.engine.planning import Plan, PlanRequest
from pants_gpu.engine.target_types import ArchsField
from pants_gpu.errors import GpuBuildError
from pants_gpu.goals.lock import LockableToolchain
from pants_gpu.plan import cuda as cuda_plan
from pants_gpu.plan import cuda_link, host
from pants_gpu.plan.cuda_archs import resolve_archs
from pants_gpu.plan.cuda_flags import CUDA_OWNED_FLAGS
from pants_gpu.plan.cuda_library import plan_cuda_library
from pants_gpu.plan.cuda_link import check_libraries, library_components, locations
from pants_gpu.toolchain.choice import ToolchainChoice
from pants_gpu.toolchain.locks import component_tree, load_lock


class RustcLockable(LockableToolchain):
    scope = "rustc"


@rule
async def chosen_rustc(_: RustcLockable, rustc: RustcSubsystem) -> ToolchainChoice:
    return rustc.locked()


@dataclass(frozen=True)
class NvccPlanRequest:
    library: PlanRequest
    # None means `[cuda].archs`.
    archs: tuple[str, ...] | None
    hip_headers: Digest | None = None


@rule
async def plan_with_nvcc(request: NvccPlanRequest, cuda: CudaSubsystem, platform: Platform) -> Plan:
    address = request.library.target.address
    label = str(address)
    parts = await linked_parts(request.library, CUDA_OWNED_FLAGS)
    consumer = parts[0][0]
    consumer["hip"] = request.hip_headers is not None
    components = {"nvvm"} if consumer["lto"] else set()
    components.update(["nvdisasm"] if request.library.disassembler else [])
    for settings, _ in parts:
        if error := check_libraries(label, settings):
            raise GpuBuildError(error)
        components.update(library_components(settings))
    found = await cuda_toolchain(
        CudaToolchainRequest(label, tuple(sorted(components))), **implicitly()
    )
    toolkit, tools = json.loads(found.toolkit), dict(found.tools)
    spellings = list(cuda.archs if request.archs is None else request.archs)
    archs = resolve_archs(label, await without_native(label, spellings), toolkit)
    if archs["error"]:
        raise GpuBuildError(archs["error"])
    every = [units for _, units in parts]
    if cutlass := list({units.cutlass: None for units in every if units.cutlass}):
        tools["cutlass"] = await cutlass_tree(only_cutlass(label, cutlass, cutlass))
    if request.hip_headers:
        tools["hip"] = request.hip_headers
    if any(unit.source.endswith(".rs") for units in every for unit in units.units):
        rust = await load_lock((await chosen_rustc(RustcLockable(), **implicitly())).lock)
        tools["rustc"] = component_tree(rust, platform, "rustc", f"Rust {rust.version}")
    using, name = {**vars(cuda_plan), **vars(cuda_link), **vars(host)}, address.target_name
    plan = plan_cuda_library(using, label, name, for_plan(parts), archs["images"], toolkit)
    headers = locations(["cuda"], "include", toolkit)["directories"]
    return Plan.create({**plan, "toolkit_headers": headers}, every, tools)


class CudaPlanRequest(PlanRequest):
    sources_field = CudaSourcesField


@rule
async def plan_cuda_target(request: CudaPlanRequest) -> Plan:
    archs = request.target[ArchsField].value
    return await plan_with_nvcc(NvccPlanRequest(request, archs), **implicitly())


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        *toolchain.rules(),
        UnionRule(PlanRequest, CudaPlanRequest),
        UnionRule(LockableToolchain, RustcLockable),
    ]
