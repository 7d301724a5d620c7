"""The Python packages, such as PyTorch, that an extension is compiled against and then calls.

Their libraries never enter a build. The link is told their names, and the import loads them.
"""

from __future__ import annotations

from typing import TypedDict

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.dependencies import Dependency, Release, dependency
from pants_gpu.plan.model import Import
from pants_gpu.plan.packages.model import PythonLibrary, PythonRuntime
from pants_gpu.plan.platforms.model import Request
from pants_gpu.plan.registry import PLATFORMS, PYTHON_LIBRARIES
from pants_gpu.plan.settings import macro_value


class Used(TypedDict):
    known: PythonLibrary
    release: Release
    dependency: Dependency


def used_libraries(request: Request) -> list[Used]:
    units = [unit for each in request["libraries"] for unit in each["units"]]
    used: dict[str, Used] = {
        each["name"]: {
            "known": PYTHON_LIBRARIES[each["release"]["name"]],
            "release": each["release"],
            "dependency": each,
        }
        for unit in units
        for each in unit["dependencies"]
        if each["release"]
    }
    return list(used.values())


def _is_stable(request: Request, used: Used, runtime: PythonRuntime) -> bool:
    """Whether it keeps to the ABI that later releases have too. The link holds it to that."""
    if any(macro_value(request["libraries"][0]["settings"], m) for m in runtime["stable_macros"]):
        return True
    names = [n for each in request["libraries"] for u in each["units"] for n in u["outside"]]
    own = [name for name in names if name.startswith(tuple(used["known"]["prefixes"]))]
    return all(name.startswith(tuple(runtime["stable_headers"])) for name in own)


def _check_gpu(request: Request, used: Used) -> None:
    theirs, ours = used["release"]["cuda"], request["toolkit"]["version"]
    built = f"{used['known']['title']} {used['release']['version']}"
    if request["host_only"] or not theirs:
        return
    if PLATFORMS[request["platform"]]["name"] != "cuda":
        raise GpuBuildError(
            f"{request['label']} is built for AMD's GPUs, and its {built} for CUDA {theirs}.\n"
            'Lock a wheel for ROCm, or set `platform="nvidia"`.'
        )
    setting = request["version_setting"].format(theirs.split(".")[0] + ".<minor>")
    if theirs.split(".")[0] != ours.split(".")[0]:
        raise GpuBuildError(
            f"{request['label']} is compiled with CUDA {ours}, and its {built} is built for CUDA "
            f"{theirs}.\nSet {setting}, or lock a wheel for CUDA {ours.split('.')[0]}."
        )


def _calls_gpu(request: Request, used: Used) -> bool:
    return not request["host_only"] and used["release"]["cuda"] != ""


def link_dependency(request: Request, used: Used, is_versioned: bool) -> Dependency:
    """`is_versioned` is whether the file is for one version of Python."""
    runtime, name = used["known"]["runtime"], used["known"]["name"] + "-runtime"
    if not runtime:
        return dependency(name)
    _check_gpu(request, used)
    is_stable = _is_stable(request, used, runtime)
    sonames = runtime["sonames"] + (runtime["gpu_sonames"] if _calls_gpu(request, used) else [])
    return dependency(
        name,
        loaded=sonames + (runtime["python_sonames"] if is_versioned and not is_stable else []),
        undefined=runtime["stable_symbols"] + ([] if is_stable else runtime["symbols"]),
    )


def import_of(request: Request, used: Used) -> Import:
    runtime, version, oldest = used["known"]["runtime"], used["release"]["version"], ""
    if runtime and _is_stable(request, used, runtime):
        # The first macro gives the major and the minor version, in a byte each of eight.
        given = macro_value(request["libraries"][0]["settings"], runtime["stable_macros"][0])
        digits = given.lower().removeprefix("0x").rstrip("ul")
        oldest = ".".join(version.split(".")[:2])
        if len(digits) in [15, 16] and not digits.strip("0123456789abcdef"):
            oldest = f"{int(digits[:-14], 16)}.{int(digits[-14:-12], 16)}"
    return {
        "name": used["known"]["name"],
        "title": used["known"]["title"],
        "version": version,
        "oldest": oldest,
        "cuda": used["release"]["cuda"] if _calls_gpu(request, used) else "",
    }
