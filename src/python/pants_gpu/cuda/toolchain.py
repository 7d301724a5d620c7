"""The CUDA toolchain that the options ask for."""

from __future__ import annotations

import json
from dataclasses import dataclass

from pants.engine.fs import Digest
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import implicitly, rule
from pants_gpu.cuda.subsystem import CudaSubsystem
from pants_gpu.cuda.system import CUDA_KIT, system_cuda
from pants_gpu.errors import GpuBuildError
from pants_gpu.goals.lock import LockableToolchain
from pants_gpu.plan.cuda_link import locked_cuda_toolkit, missing_component
from pants_gpu.toolchain.choice import ToolchainChoice
from pants_gpu.toolchain.locks import component_tree, load_lock
from pants_gpu.toolchain.system import find_installation
from pants_gpu.toolchain.trees import TreeRequest


class CudaLockable(LockableToolchain):
    scope = "cuda"


@rule
async def chosen_cuda(
    _: CudaLockable, cuda: CudaSubsystem, here: CudaSubsystem.EnvironmentAware
) -> ToolchainChoice:
    return cuda.choice(CUDA_KIT, here.root)


@dataclass(frozen=True)
class CudaToolchainRequest:
    """`components` are beside the compiler: `cublas`, `cublas-static`, `nvvm` and so on."""

    label: str
    components: tuple[str, ...]


@dataclass(frozen=True)
class CudaToolchain:
    # What plans take as their `toolkit`, in JSON.
    toolkit: str
    tools: FrozenDict[str, TreeRequest | Digest]


@rule
async def cuda_toolchain(
    request: CudaToolchainRequest,
    cuda: CudaSubsystem,
    here: CudaSubsystem.EnvironmentAware,
    platform: Platform,
) -> CudaToolchain:
    tools: dict[str, TreeRequest | Digest] = {}
    if wanted := cuda.choice(CUDA_KIT, here.root).installation:
        found = (await find_installation(wanted)).candidate
        toolkit, installed = await system_cuda(
            request.label, found, here.host_compiler, request.components
        )
        tools.update(installed)
    else:
        lock = await load_lock(cuda.locked().lock, **implicitly())
        if error := missing_component(request.label, list(request.components), lock.components()):
            raise GpuBuildError(error)
        tools["cuda"] = component_tree(lock, platform, "compiler", f"CUDA {lock.version}")
        for name in request.components:
            tools[name] = component_tree(lock, platform, name, f"{name} for CUDA {lock.version}")
        is_arm = platform == Platform.linux_arm64
        toolkit = locked_cuda_toolkit(lock.version, list(lock.archs), list(tools), is_arm)
    toolkit["version_setting"] = '`[cuda].version = "{}"`'
    return CudaToolchain(json.dumps(toolkit), FrozenDict(tools))


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(LockableToolchain, CudaLockable)]
