"""The steps that turn HIP sources into code objects for AMD GPUs."""

DEFAULT_AMD_ARCHS = ["gfx90a", "gfx942", "gfx1100"]

HIP_OWNED_FLAGS = {
    "--offload-arch": "archs",
    "--offload-device-only": "",
    "--rocm-path": "",
    "-E": "",
    "-I*": "include_dirs",
    "-O*": "optimization",
    "-S": "",
    "-c": "output",
    "-cuid": "",
    "-ffast-math": "fast_math",
    "-fgpu-rdc": "rdc",
    "-g": "debug_info",
    "-isystem": "include_dirs",
    "-mcpu": "archs",
    "-o": "",
    "-shared": "output",
    "-std": "std",
    "-x": "",
}

_FEATURES = ["sramecc+", "sramecc-", "xnack+", "xnack-"]
_TOOLS = {".gpu/clang": "clang", ".gpu/hip": "hip", ".gpu/hiprtc": "hiprtc"}

# Neither a ROCm installation nor the host's C++ library is looked for.
_LOCKED_FLAGS = [
    "--rocm-path=.gpu/clang",
    "--rocm-device-lib-path=.gpu/clang/lib/amdgcn/bitcode",
    "--hip-version=6.3",
    "--gcc-toolchain=.gpu/clang",
    "-nogpuinc",
    "-nostdlibinc",
    "-nostdinc++",
    "-isystem.gpu/hiprtc/include",
    "-isystem.gpu/hip/amd",
]

def locked_hip_toolkit(version, archs):
    # type: (str, list[str]) -> dict
    """What plans take as their `toolkit`, for a lock's `version` and `archs`."""
    return {"archs": archs, "include": [".gpu/hip/amd_host"], "lib": [".gpu/amdhip/lib"], "soname": "libamdhip64.so.6", "version": version}

def vendor_archs(label, listed, vendor, is_own_choice):
    # type: (str, list[str], str, bool) -> dict
    """Picks one vendor's architectures from a target's list.

    Args:
      label: the target, for messages.
      listed: its `archs`.
      vendor: its `platform`, or the default one.
      is_own_choice: whether the target sets `platform` itself.

    Returns:
      `error`, and `archs`, which is empty if the defaults apply.
    """
    if vendor not in ["amd", "nvidia"]:
        return {"error": "The `platform` of {} is `{}`. Use `amd` or `nvidia`.".format(label, vendor)}
    own = [arch for arch in listed if arch.startswith("gfx") == (vendor == "amd")]
    if listed and not own and (vendor == "amd" or is_own_choice):
        message = "{} is built for {}, and its `archs` ({}) name no such GPU.\nAdd one, such as {}, or change its `platform`."
        return {"error": message.format(label, vendor, ", ".join(listed), "gfx942" if vendor == "amd" else "sm_90")}
    return {"archs": own, "error": ""}

def resolve_amd_archs(label, spellings, toolkit):
    # type: (str, list[str], dict) -> dict
    """Checks and orders AMD target names.

    Args:
      label: the target, for messages.
      spellings: such as gfx942 or gfx90a:xnack+.
      toolkit: has the `archs` that the compiler knows.

    Returns:
      `error`, and `archs` with their features in the compiler's order.
    """
    archs = {}
    for spelling in spellings:
        parts = spelling.split(":")
        if parts[0] not in toolkit["archs"]:
            message = "{} asks for `{}`, which the HIP compiler does not know.\nIn `archs`, use one of: {}."
            return {"error": message.format(label, spelling, ", ".join(toolkit["archs"]))}
        features = sorted(parts[1:])
        if [f for f in features if f not in _FEATURES] or len({f[:-1]: f for f in features}) < len(features):
            message = "{} asks for `{}`.\nIn `archs`, a feature is one of {}, and is given once."
            return {"error": message.format(label, spelling, ", ".join(_FEATURES))}
        archs[":".join([parts[0]] + features)] = True
    if not archs:
        return {"error": "{} has empty `archs`.\nName one, such as gfx942.".format(label)}
    return {"archs": sorted(archs), "error": ""}

def _clang(settings, unit, archs, toolkit):
    # type: (dict, dict, list[str], dict) -> list[str]
    command = [".gpu/clang/bin/clang-19", "-x", "hip", "-std=" + settings["std"]]
    command += ["--offload-arch=" + arch for arch in archs] + (["-fgpu-rdc"] if settings.get("rdc") else [])
    command += toolkit.get("flags", _LOCKED_FLAGS) + ["-include", "hip/hip_runtime.h"]

    # Otherwise outputs hold the sandbox's path, and a hash of the command line.
    command += ["-no-canonical-prefixes", "-ffile-compilation-dir=.", "-cuid=" + unit["path_hash"]]
    command += ["-D" + define for define in settings["defines"]]
    command += [word for directory in unit["include_dirs"] for word in ["-I", directory or "."]]
    if settings["fast_math"]:
        command.append("-ffast-math")
    return command + settings["flags"] + ["gpu-unit.hip"]

def _main_file(unit):
    # type: (dict) -> dict[str, str]
    return {"gpu-unit.hip": "#include \"{}\"\n{}".format(unit["source"], unit["instances"])}

def _object_flags(settings):
    # type: (dict) -> list[str]
    flags = [{"none": "-O0", "size": "-Os", "speed": "-O3"}[settings["optimization"]]]
    flags += {"full": ["-g"], "lines": ["-gline-tables-only"], "none": []}[settings["debug_info"]]
    return flags + (["-Werror"] if settings["warnings_as_errors"] else [])

def hip_host_step(settings, unit, archs, toolkit, host_flags):
    # type: (dict, dict, list[str], dict, list[str]) -> dict
    """Compiles a source's host code. Unless it is relocatable, it takes unit.hipfb.

    Args:
      settings: the fields of the source's own target.
      unit: the source.
      archs: from `resolve_amd_archs`.
      toolkit: as for `plan_hip`.
      host_flags: as for GCC.

    Returns:
      The step, whose output is unit.o.
    """
    command = _clang(settings, unit, archs, toolkit) + ["--offload-host-only", "-c", "-o", "unit.o"]
    command += host_flags + ["-gdwarf-4", "-fstandalone-debug"]

    # For the host alone, the driver drops -cuid, and two sources then define the same symbols.
    command += ["-Xclang", "-cuid=" + unit["path_hash"]]
    command += [] if settings["rdc"] else ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "unit.hipfb"]
    return {
        "arch": "the host",
        "commands": [command],
        "files": _main_file(unit),
        "outputs": ["unit.o"],
        "reads": unit["source"],
        "source": unit["source"],
        "stage": "object",
        "tools": _TOOLS,
    }

def notes_step(source, arch, code_object):
    # type: (str, str, str) -> dict
    """Prints the kernels and symbols of the code object that another step makes."""
    return {
        "arch": arch,
        "commands": [[".gpu/clang/bin/llvm-readelf-19", "--notes", "--dyn-syms", "unit.hsaco"]],
        "inputs": {"unit.hsaco": [code_object, "unit.hsaco"]},
        "outputs": [],
        "prints_data": True,
        "source": source,
        "stage": "notes",
        "tools": {".gpu/clang": "clang"},
    }

def plan_hip(settings, units, archs, toolkit):
    # type: (dict, list[dict], list[str], dict) -> dict
    """Plans a library's code objects.

    Args:
      settings: the target's fields, already checked.
      units: as for `plan_cuda`.
      archs: from `resolve_amd_archs`.
      toolkit: has the ROCm `version`, and for an installed one the `flags` that find it.

    Returns:
      The plan.
    """
    steps = {}  # type: dict[str, dict]
    images = []
    output = "unit.bc" if settings.get("rdc") else "unit.hsaco"
    for unit in units:
        for arch in archs:
            name = "{}.{}".format(unit["name"], arch.replace(":", "_"))
            compiles = dict(arch = arch, files = _main_file(unit), reads = unit["source"], source = unit["source"], tools = _TOOLS)
            clang = _clang(settings, unit, [arch], toolkit) + ["--offload-device-only", "--no-gpu-bundle-output"]
            steps[name + ".object"] = dict(
                compiles,
                commands = [clang + _object_flags(settings) + (["-c", "-emit-llvm"] if settings.get("rdc") else []) + ["-o", output]],
                outputs = [output],
                stage = "object",
            )

            # Only the front end runs, for the names and types in its debug metadata.
            describe = ["-w", "-g", "-fstandalone-debug", "-O0", "-nogpulib", "-S", "-emit-llvm", "-o", "unit.ll"]
            steps[name + ".types"] = dict(
                compiles,
                commands = [clang + describe],
                outputs = ["unit.ll"],
                stage = "types",
            )
            facts = {"ir": [name + ".types", "unit.ll"]}
            if not settings.get("rdc"):
                steps[name + ".notes"] = notes_step(unit["source"], arch, name + ".object")
                facts["notes"] = [name + ".notes", "log"]
            images.append({
                "arch": arch,
                "facts": facts,
                "file": name + ".hsaco",
                "from": [name + ".object", output],
                "source": unit["source"],
            })
    return {
        "demangler": {"command": [".gpu/clang/bin/llvm-cxxfilt-19"], "tools": {".gpu/clang": "clang"}},
        "disassembler": {"command": [".gpu/clang/bin/llvm-objdump-19", "--disassemble"], "tools": {".gpu/clang": "clang"}},
        "extras": {},
        "images": images,
        "platform": "amd",
        "steps": steps,
        "toolkit": toolkit["version"],
    }
