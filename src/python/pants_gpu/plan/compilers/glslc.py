"""glslc, which turns GLSL and HLSL into SPIR-V."""

from __future__ import annotations

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.compilers.common import (
    as_argument,
    define_flags,
    search_flags,
    unit_step,
)
from pants_gpu.plan.model import Job, Step, Unit, Work, compiler, evidence, image, output, work
from pants_gpu.plan.names import mounts
from pants_gpu.plan.options.glslc import GLSLC_OPTIONS
from pants_gpu.plan.packages.model import solve, toolchain, tree

SHADERC = toolchain(
    "shader",
    "shaderc",
    "2026.3",
    lambda version, platform: [solve("glslc", ["shaderc=" + version, "spirv-tools"])],
    {
        "glslc": tree(
            "glslc",
            "shaderc {}",
            {"keep": ["bin/glslc", "bin/spirv-val", "bin/spirv-dis", "lib/*.so*", "lib/*.dylib"]},
        )
    },
    runs_on_macos=True,
)

SHADER_STAGES = [
    *("vert", "frag", "comp", "geom", "tesc", "tese", "mesh", "task"),
    *("rgen", "rint", "rahit", "rchit", "rmiss", "rcall"),
]

# The kind of a shader that has an entry point, and nothing to tell its stage by.
UNKNOWN_STAGE = "unknown"


def stage_in_name(path: str) -> str:
    """The stage of `x.comp` or `x.comp.hlsl`, or an empty string."""
    endings = path.split("/")[-1].split(".")[1:]
    endings = endings[:-1] if endings[-1:] in [["glsl"], ["hlsl"]] else endings
    return endings[-1] if endings and endings[-1] in SHADER_STAGES else ""


def _spirv_step(job: Job, unit: Unit, stage: str, flags: list[str]) -> Step:
    env = job["settings"]["target_env"]
    command = [".gpu/glslc/bin/glslc", "--target-env=" + env]
    command += ["-fshader-stage=" + unit["kind"]] if unit["kind"] else []
    if unit["source"].endswith(".hlsl"):
        # Takes each binding's number from its `register`, and gives one with none a free number.
        command += ["-x", "hlsl", "-fhlsl-iomap", "-fauto-bind-uniforms"]
    command += define_flags(job, unit, []) + search_flags(unit, [])
    command += job["settings"]["routed"]["compile"]
    command += [*flags, as_argument(unit["source"]), "-o", "unit.spv"]
    # Vulkan allows scalar layout wherever a device enables it, and GLSL must opt in to it.
    check = [".gpu/glslc/bin/spirv-val", "--target-env", env, "--scalar-block-layout", "unit.spv"]
    tools = mounts(["glslc"])
    return unit_step(job, unit, env, stage, [command, check], ["unit.spv"], tools, reads=True)


def _compile(job: Job, unit: Unit) -> Work:
    settings, source = job["settings"], unit["source"]
    if unit["kind"] == UNKNOWN_STAGE:
        stem, _, suffix = source.split("/")[-1].rpartition(".")
        raise GpuBuildError(
            f"{job['label']} cannot tell the stage of {source}.\nPut the stage in its name, as in "
            f"{stem}.comp.{suffix}, or add `#pragma shader_stage(compute)`."
        )
    flags = [{"none": "-O0", "size": "-Os", "speed": "-O"}[settings["optimization"]]]
    flags += [] if settings["debug_info"] == "none" else ["-g"]
    flags += ["-Werror"] if settings["warnings_as_errors"] else []
    module = _spirv_step(job, unit, "spirv", flags)
    # The optimiser drops names and unused bindings, so the manifest is read from another copy.
    is_whole = settings["optimization"] == "none"
    names = module if is_whole else _spirv_step(job, unit, "names", ["-O0", "-w"])
    env = settings["target_env"]
    return work(
        [module, names],
        images=[image(source, env, unit["id"] + ".spv", output(module, "unit.spv"))],
        evidence=[evidence(source, env, "spirv", {"spirv": output(names, "unit.spv")})],
    )


GLSLC = compiler(
    "glslc",
    ["." + suffix for suffix in [*SHADER_STAGES, "glsl", "hlsl"]],
    _compile,
    takes=["defines", "optimization", "target_env"],
    options=GLSLC_OPTIONS,
)
