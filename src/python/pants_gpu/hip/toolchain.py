"""The toolchain for AMD GPUs that the options ask for."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from posixpath import dirname
from typing import Any

from pants.engine.fs import CreateDigest, Digest, FileContent
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import create_digest, implicitly, rule
from pants_gpu.errors import GpuBuildError
from pants_gpu.goals.lock import LockableToolchain
from pants_gpu.hip.subsystem import HipSubsystem
from pants_gpu.plan.hip import locked_hip_toolkit
from pants_gpu.toolchain.choice import ToolchainChoice
from pants_gpu.toolchain.discovery import Candidate, Kit, version_of
from pants_gpu.toolchain.locks import component_tree, load_lock
from pants_gpu.toolchain.system import find_host_compiler, find_installation, installed_tool
from pants_gpu.toolchain.trees import TreeRequest

_LLVM = ("lib/llvm/bin", "llvm/bin", "lib/llvm-*/bin", "bin")
# By the names that plans use.
_PROGRAMS = {
    "clang-19": "clang",
    "lld": "lld",
    "llvm-readelf-19": "llvm-readelf",
    "llvm-cxxfilt-19": "llvm-cxxfilt",
    "clang-offload-bundler-19": "clang-offload-bundler",
}
_BITCODE = ("amdgcn", "lib/amdgcn", "lib/*-linux-gnu/amdgcn", "lib/llvm*/lib/clang/*/amdgcn")

ROCM_KIT = Kit(
    scope="hip",
    title="ROCm",
    variables=("ROCM_PATH",),
    program="hipcc",
    roots=("/opt/rocm",),
    required={
        "header": ("include/hip/hip_version.h",),
        "bitcode": tuple(f"{directory}/bitcode" for directory in _BITCODE),
        **{
            name.replace("-", "_"): tuple(f"{directory}/{name}" for directory in _LLVM)
            for name in _PROGRAMS.values()
        },
    },
    optional={
        "runtime": ("lib/libamdhip64.so", "lib/*-linux-gnu/libamdhip64.so"),
        "objdump": tuple(f"{directory}/llvm-objdump" for directory in _LLVM),
    },
    describe='"$clang" --version && cat "$header" && ls "$bitcode"',
    version=r"HIP_VERSION_MAJOR (\d+).*?HIP_VERSION_MINOR (\d+)",
)


class HipLockable(LockableToolchain):
    scope = "hip"


@rule
async def chosen_hip(
    _: HipLockable, hip: HipSubsystem, here: HipSubsystem.EnvironmentAware
) -> ToolchainChoice:
    return hip.choice(ROCM_KIT, here.root)


async def own_headers() -> Digest:
    root = Path(__file__).with_name("include")
    files = (path for path in sorted(root.rglob("*")) if path.is_file())
    return await create_digest(
        CreateDigest(FileContent(str(path.relative_to(root)), path.read_bytes()) for path in files)
    )


async def _installed(
    label: str, found: Candidate, host_compiler: str, has_host: bool
) -> tuple[dict[str, Any], dict[str, Digest]]:
    files, version = found.files, version_of(ROCM_KIT, found)
    if has_host and "runtime" not in files:
        raise GpuBuildError(f"{label} has host code, and {found.root} has no libamdhip64.so.")
    # ROCm's headers include those of the host's C++ library, even in device code.
    host, host_files = await find_host_compiler("hip", host_compiler)
    commands = {ours: [files[name.replace("-", "_")]] for ours, name in _PROGRAMS.items()}
    commands.update({"llvm-objdump-19": [files["objdump"]]} if "objdump" in files else {})
    headers = dirname(dirname(files["header"]))
    read = [dirname(files["header"]), files["bitcode"], f"{dirname(files['clang'])}/../lib/clang"]
    read += [files["runtime"]] if has_host else []
    tool = await installed_tool("ROCm", {**commands, **host}, [*read, *host_files])
    toolkit = {
        "version": version,
        "archs": ["gfx" + code for code in re.findall(r"isa_version_(\w+)\.bc", str(found.said))],
        "flags": [
            *(f"--rocm-path={files['.']}", f"--rocm-device-lib-path={files['bitcode']}"),
            *(f"--hip-version={version}", "-idirafter", headers),
        ],
        "include": [] if headers == "/usr/include" else [headers],
        "lib": [dirname(files.get("runtime", ""))],
        "soname": f"libamdhip64.so.{version.split('.')[0]}",
    }
    return toolkit, dict.fromkeys(("clang", "hiprtc", "hip", "gcc", "amdhip"), tool)


@dataclass(frozen=True)
class HipToolchainRequest:
    label: str
    has_host: bool


@dataclass(frozen=True)
class HipToolchain:
    toolkit: str
    tools: FrozenDict[str, TreeRequest | Digest]


@rule
async def hip_toolchain(
    request: HipToolchainRequest,
    hip: HipSubsystem,
    here: HipSubsystem.EnvironmentAware,
    platform: Platform,
) -> HipToolchain:
    tools: dict[str, TreeRequest | Digest] = {}
    if wanted := hip.choice(ROCM_KIT, here.root).installation:
        found = (await find_installation(wanted)).candidate
        toolkit, installed = await _installed(
            request.label, found, here.host_compiler, request.has_host
        )
        tools.update(installed)
    else:
        lock = await load_lock(hip.locked().lock, **implicitly())
        toolkit = locked_hip_toolkit(lock.version, list(lock.archs))
        titles = {"clang": f"clang for ROCm {lock.version}", "hiprtc": "HIP's headers"}
        titles.update({"gcc": "GCC", "amdhip": "HIP's runtime"} if request.has_host else {})
        tools.update({name: component_tree(lock, platform, name, t) for name, t in titles.items()})
        tools["hip"] = await own_headers()
    return HipToolchain(json.dumps(toolkit), FrozenDict(tools))


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(LockableToolchain, HipLockable)]
