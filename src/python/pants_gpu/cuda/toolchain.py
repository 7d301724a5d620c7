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
from pants_gpu.core.errors import GpuBuildError
from pants_gpu.cuda.subsystem import CudaSubsystem
from pants_gpu.goals.lock import LockableToolchain
from pants_gpu.toolchain.locks import LockRequest, component_tree, load_lock
from pants_gpu.toolchain.trees import TreeRequest


class CudaLockable(LockableToolchain):
    scope = "cuda"


@rule
async def wanted_cuda_lock(_: CudaLockable, cuda: CudaSubsystem) -> LockRequest:
    return LockRequest("cuda", cuda.version, cuda.lockfile)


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
async def cuda_toolchain(request: CudaToolchainRequest, platform: Platform) -> CudaToolchain:
    lock = await load_lock(await wanted_cuda_lock(CudaLockable(), **implicitly()))
    tools = {"cuda": component_tree(lock, platform, "compiler", f"CUDA {lock.version}")}
    for name in request.components:
        if name not in lock.components():
            fix = 'Set `linkage="dynamic"`' if name.endswith("-static") else "Do without it"
            raise GpuBuildError(
                f"{request.label} needs `{name}`, which the lock {lock.origin} lacks.\n"
                f"{fix}, or lock a release that has it with `pants gpu-lock`."
            )
        tools[name] = component_tree(lock, platform, name, f"{name} for CUDA {lock.version}")
    target = "targets/" + ("sbsa-linux" if platform == Platform.linux_arm64 else "x86_64-linux")
    toolkit = {
        "version": lock.version,
        "archs": list(lock.archs),
        "version_setting": '`[cuda].version = "{}"`',
        # Where each tool keeps its headers and libraries, when mounted at .gpu/<its name>.
        "directories": {
            name: {
                "include": [f".gpu/{name}/{target}/include", f".gpu/{name}/include"],
                "lib": [f".gpu/{name}/{target}/lib", f".gpu/{name}/lib"],
                "root": f".gpu/{name}",
            }
            for name in tools
        },
    }
    return CudaToolchain(json.dumps(toolkit), FrozenDict(tools))


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(LockableToolchain, CudaLockable)]
