from __future__ import annotations

from pants.engine.fs import Digest
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.compat import implicitly, rule
from pants_gpu.engine.planning import Plan, PlanRequest, checked_settings
from pants_gpu.engine.units import UnitsRequest, library_units
from pants_gpu.errors import GpuBuildError
from pants_gpu.goals.lock import LockableToolchain
from pants_gpu.plan.shader import SHADER_OWNED_FLAGS, check_shaders, plan_shaders
from pants_gpu.shader import metal
from pants_gpu.shader.metal import NamedRequest, find_metal, is_named
from pants_gpu.shader.subsystem import ShaderSubsystem
from pants_gpu.shader.target_types import ShaderSourcesField
from pants_gpu.toolchain.choice import ToolchainChoice
from pants_gpu.toolchain.discovery import Kit
from pants_gpu.toolchain.locks import component_tree, load_lock
from pants_gpu.toolchain.system import find_installation, installed_tool
from pants_gpu.toolchain.trees import TreeRequest

VULKAN_KIT = Kit(
    scope="shader",
    title="Vulkan SDK",
    variables=("VULKAN_SDK",),
    program="glslc",
    roots=(),
    required={"glslc": ("bin/glslc",), "validator": ("bin/spirv-val",)},
    optional={
        "disassembler": ("bin/spirv-dis",),
        **{
            name.replace("-", "_"): (f"lib/lib{name}.so*", f"lib/*-linux-gnu/lib{name}.so*")
            for name in ("shaderc_shared", "glslang", "SPIRV-Tools", "SPIRV-Tools-opt")
        },
    },
    describe='"$glslc" --version',
    version=r"(20\d\d)\.(\d+)",
)


class ShaderLockable(LockableToolchain):
    scope = "shader"


@rule
async def chosen_shader(
    _: ShaderLockable, shader: ShaderSubsystem, here: ShaderSubsystem.EnvironmentAware
) -> ToolchainChoice:
    return shader.choice(VULKAN_KIT, here.root)


class ShaderPlanRequest(PlanRequest):
    sources_field = ShaderSourcesField


@rule
async def plan_shader_library(
    request: ShaderPlanRequest,
    shader: ShaderSubsystem,
    here: ShaderSubsystem.EnvironmentAware,
    platform: Platform,
) -> Plan:
    address = request.target.address
    settings = checked_settings(request, SHADER_OWNED_FLAGS)
    units = await library_units(UnitsRequest(address), **implicitly())
    wanted = units.for_plan()
    if error := check_shaders(str(address), settings, wanted):
        raise GpuBuildError(error)
    vulkan = [unit for unit in wanted if not unit["source"].endswith(".metal")]
    metal_sources = [unit["source"] for unit in wanted if unit["source"].endswith(".metal")]
    tools: dict[str, TreeRequest | Digest] = {}
    note = ""
    if vulkan and (installation := shader.choice(VULKAN_KIT, here.root).installation):
        files = (await find_installation(installation)).candidate.files
        commands = {"glslc": [files["glslc"]], "spirv-val": [files["validator"]]}
        commands.update({"spirv-dis": [files["disassembler"]]} if "disassembler" in files else {})
        libraries = [files[name] for name in VULKAN_KIT.optional if name in files]
        tools["glslc"] = await installed_tool("glslc", commands, libraries)
    elif vulkan:
        lock = await load_lock(shader.locked().lock, **implicitly())
        tools["glslc"] = component_tree(lock, platform, "glslc", f"shaderc {lock.version}")
    if metal_sources and (compiler := await find_metal()):
        tools["metal"] = compiler
    elif metal_sources:
        # Naming a library that has other shaders too is a way to ask for those.
        asked = NamedRequest.create(metal_sources, None if vulkan else address)
        if (await is_named(asked, **implicitly())).value:
            raise GpuBuildError(
                f"{address} has Metal sources ({', '.join(metal_sources)}), and "
                "`xcrun -sdk macosx metal` does not run here.\nBuild it on a Mac that has Xcode."
            )
        wanted, note = vulkan, "Skipping its Metal sources, which need a Mac that has Xcode."
    plan = plan_shaders(settings, wanted, address.target_name)
    return Plan.create({**plan, "note": note}, units, tools)


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        *metal.rules(),
        UnionRule(PlanRequest, ShaderPlanRequest),
        UnionRule(LockableToolchain, ShaderLockable),
    ]
