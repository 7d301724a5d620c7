"""The steps that turn GLSL and HLSL into SPIR-V, and Metal sources into one library."""

SHADER_OWNED_FLAGS = {
    "--target-env": "target_env",
    "-E": "",
    "-I*": "include_dirs",
    "-O*": "optimization",
    "-S": "",
    "-Werror": "warnings_as_errors",
    "-c": "",
    "-fshader-stage": "",
    "-g": "debug_info",
    "-mmacosx-version-min": "macos_version_min",
    "-o": "",
    "-x": "",
}

SHADER_STAGES = ["vert", "frag", "comp", "geom", "tesc", "tese", "mesh", "task", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall"]

_TARGET_ENVS = ["vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4"]

def stage_in_name(path):
    # type: (str) -> str
    """The stage of `x.comp` or `x.comp.hlsl`, or an empty string."""
    endings = path.split("/")[-1].split(".")[1:]
    endings = endings[:-1] if endings[-1:] in [["glsl"], ["hlsl"]] else endings
    return endings[-1] if endings and endings[-1] in SHADER_STAGES else ""

def check_shaders(label, settings, units):
    # type: (str, dict, list[dict]) -> str
    """Finds the first thing wrong with a shader library.

    Args:
      label: the target, for messages.
      settings: its fields by name.
      units: its sources, each with the stage as its `kind`.

    Returns:
      The message, or an empty string.
    """
    if settings["target_env"] not in _TARGET_ENVS:
        return "{} has `target_env` set to `{}`.\nUse one of: {}.".format(label, settings["target_env"], ", ".join(_TARGET_ENVS))
    for unit in units:
        if unit["kind"] == "unknown":
            stem, _, suffix = unit["source"].split("/")[-1].rpartition(".")
            message = "{} cannot tell the stage of {}.\nPut the stage in its name, as in {}.comp.{}, or add `#pragma shader_stage(compute)`."
            return message.format(label, unit["source"], stem, suffix)
    return ""

def _preprocessor_flags(settings, unit):
    # type: (dict, dict) -> list[str]
    flags = ["-D" + define for define in settings["defines"]]
    flags += [word for directory in unit["include_dirs"] for word in ["-I", directory or "."]]
    return flags + settings["flags"]

def _path(unit):
    # type: (dict) -> str
    """The source, spelled so that it cannot be taken for a flag or a response file."""
    return ("./" if unit["source"][0] in "-@" else "") + unit["source"]

def _spirv_step(settings, unit, stage, flags):
    # type: (dict, dict, str, list[str]) -> dict
    target_env = settings["target_env"]
    command = [".gpu/glslc/bin/glslc", "--target-env=" + target_env] + (["-fshader-stage=" + unit["kind"]] if unit["kind"] else [])
    if unit["source"].endswith(".hlsl"):
        # Takes each binding's number from its `register`.
        command += ["-x", "hlsl", "-fhlsl-iomap"]
    command += _preprocessor_flags(settings, unit) + flags + [_path(unit), "-o", "unit.spv"]

    # Vulkan allows scalar layout wherever a device enables it, and GLSL must opt in to it.
    validate = [".gpu/glslc/bin/spirv-val", "--target-env", target_env, "--scalar-block-layout", "unit.spv"]
    return {
        "arch": target_env,
        "commands": [command, validate],
        "outputs": ["unit.spv"],
        "reads": unit["source"],
        "source": unit["source"],
        "stage": stage,
        "tools": {".gpu/glslc": "glslc"},
    }

def _metal_steps(settings, units):
    # type: (dict, list[dict]) -> dict[str, dict]
    xcrun = [".gpu/metal/xcrun", "-sdk", "macosx"]
    common = {"arch": "metal", "tools": {".gpu/metal": "metal"}}
    flags = {"none": ["-O0"], "size": ["-Os"], "speed": []}[settings["optimization"]]
    flags += {"full": ["-g", "-frecord-sources"], "lines": ["-gline-tables-only", "-frecord-sources"], "none": []}[settings["debug_info"]]
    flags += ["-Werror"] if settings["warnings_as_errors"] else []
    flags += ["-std=" + settings["metal_std"]] if settings["metal_std"] else []
    flags += ["-mmacosx-version-min=" + settings["macos_version_min"]] if settings["macos_version_min"] else []
    steps = {}
    inputs = {}
    for index, unit in enumerate(units):
        steps[unit["name"] + ".air"] = dict(
            common,
            commands = [xcrun + ["metal", "-c"] + flags + _preprocessor_flags(settings, unit) + [_path(unit), "-o", "unit.air"]],
            outputs = ["unit.air"],
            reads = unit["source"],
            source = unit["source"],
            stage = "air",
        )
        inputs["{}.air".format(index)] = [unit["name"] + ".air", "unit.air"]
    steps["metallib"] = dict(
        common,
        commands = [xcrun + ["metallib"] + list(inputs) + ["-o", "unit.metallib"]],
        inputs = inputs,
        outputs = ["unit.metallib"],
        source = "Metal library",
        stage = "link",
    )
    return steps

def plan_shaders(settings, units, name):
    # type: (dict, list[dict], str) -> dict
    """Plans a library's shaders.

    Args:
      settings: the target's fields, already checked.
      units: each a `source`, its `kind`, its output `name` and the `include_dirs` that it needs.
      name: the stem of the Metal library's file.

    Returns:
      The plan.
    """
    steps = {}
    images = []
    flags = [{"none": "-O0", "size": "-Os", "speed": "-O"}[settings["optimization"]]]
    flags += [] if settings["debug_info"] == "none" else ["-g"]
    flags += ["-Werror"] if settings["warnings_as_errors"] else []
    for unit in [unit for unit in units if not unit["source"].endswith(".metal")]:
        module, names = unit["name"] + ".spirv", unit["name"] + ".names"
        steps[module] = _spirv_step(settings, unit, "spirv", flags)

        # The optimiser drops names and unused bindings, so the manifest is read from another copy.
        steps[names] = _spirv_step(settings, unit, "names", ["-O0", "-w"])
        images.append({
            "arch": settings["target_env"],
            "facts": {"spirv": [names, "unit.spv"]},
            "file": unit["name"] + ".spv",
            "from": [module, "unit.spv"],
            "source": unit["source"],
        })
    metal = [unit for unit in units if unit["source"].endswith(".metal")]
    if metal:
        steps.update(_metal_steps(settings, metal))
        images.append({"arch": "metal", "facts": {}, "file": name + ".metallib", "from": ["metallib", "unit.metallib"], "source": ""})
    disassembler = {"command": [".gpu/glslc/bin/spirv-dis"], "tools": {".gpu/glslc": "glslc"}}
    return {"disassembler": disassembler, "extras": {}, "images": images, "platform": "shader", "steps": steps, "toolkit": settings["target_env"]}
