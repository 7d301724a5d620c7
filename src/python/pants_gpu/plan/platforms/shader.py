"""Shaders: a SPIR-V module for each GLSL or HLSL source, and one library for all Metal ones."""

from __future__ import annotations

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.compilers.glslc import GLSLC
from pants_gpu.plan.compilers.metal import METAL, XCRUN
from pants_gpu.plan.model import Job, Unit, Work, evidence, image, merged, output, step, tool, work
from pants_gpu.plan.names import mounts
from pants_gpu.plan.platforms.model import Platform


def _link(name: str, job: Job, compiled: Work, archives: list[Unit]) -> Work:
    inputs = {f"{index}.air": each["artifact"] for index, each in enumerate(compiled["objects"])}
    if job["settings"]["output"] not in ["kernels", "static"]:
        raise GpuBuildError(
            f"{job['label']} has `output` set to `{job['settings']['output']}`.\n"
            "For shaders, use `kernels` or `static`."
        )
    if not inputs:
        return compiled
    if job["for_host"]:
        raise GpuBuildError(
            f"{job['label']} has Metal sources, and an archive holds only SPIR-V.\n"
            "Move them to a library that has no `output`."
        )
    command, file = [*XCRUN, "metallib", *inputs, "-o", "unit.metallib"], "unit.metallib"
    tools = mounts(["metal"])
    made = step(
        "metallib", "Metal library", "metal", "link", [command], [file], tools, inputs=inputs
    )
    library = work(
        [made],
        images=[image("", "metal", name + ".metallib", output(made, file))],
        evidence=[evidence("", "metal", "spirv", {})],
    )
    return merged([compiled, library])


SHADER_PLATFORM: Platform = {
    "name": "shader",
    "alias": "shader_library",
    "toolchain": "",
    "compilers": [GLSLC, METAL],
    "default_archs": [],
    "archs": lambda request: [],
    "release": lambda request: request["libraries"][0]["settings"]["target_env"],
    "dependencies": lambda request, settings: [],
    "runtime": lambda request: [],
    "host_trees": {},
    "library": None,
    "link": _link,
    "embeds": True,
    "demangler": None,
    "disassembler": tool([".gpu/glslc/bin/spirv-dis"]),
}
