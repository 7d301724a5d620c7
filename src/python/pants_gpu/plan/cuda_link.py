"""NVIDIA's libraries, and the steps that link device code."""

# Each library's component in a lock, its sonames in link order, what it takes when static, and the
# wheel that has it. {} is CUDA's major version.
_LIBRARIES = {
    "cublas": ["cublas", ["cublas.so.{}", "cublasLt.so.{}"], ["cublas_static", "cublasLt_static", "culibos"], "nvidia-cublas"],
    "cublasLt": ["cublas", ["cublasLt.so.{}"], ["cublasLt_static", "culibos"], "nvidia-cublas"],
    "cudart": ["", ["cudart.so.{}"], [], "nvidia-cuda-runtime"],
    "cudnn": ["cudnn", ["cudnn.so.9"], None, "nvidia-cudnn-cu{}"],
    "curand": ["curand", ["curand.so.10"], ["curand_static", "culibos"], "nvidia-curand"],
    "driver": ["", [], [], ""],
    "nccl": ["nccl", ["nccl.so.2"], ["nccl_static"], "nvidia-nccl-cu{}"],
    "nvrtc": ["nvrtc", ["nvrtc.so.{}"], ["nvrtc_static", "nvrtc-builtins_static", "nvptxcompiler_static"], "nvidia-cuda-nvrtc"],
}  # type: dict[str, list]

def check_libraries(label, settings):
    # type: (str, dict) -> str
    """Finds the first thing wrong with `libraries`.

    Args:
      label: the target, for messages.
      settings: its fields by name.

    Returns:
      The message, or an empty string.
    """
    for name in settings["libraries"]:
        if name not in _LIBRARIES:
            return "{} has `{}` in `libraries`.\nUse any of: {}.".format(label, name, ", ".join(_LIBRARIES))
        if name == "cudnn" and settings["linkage"] == "static":
            return "{} asks for a static cudnn, which pants-gpu cannot link.\nSet `linkage=\"dynamic\"`.".format(label)
    return ""

def library_components(settings):
    # type: (dict) -> list[str]
    """The parts of the toolchain that a target's `libraries` are in."""
    suffix = "-static" if settings["linkage"] == "static" else ""
    return sorted({_LIBRARIES[name][0] + suffix: True for name in settings["libraries"] if _LIBRARIES[name][0]})

def missing_component(label, components, locked):
    # type: (str, list[str], list[str]) -> str
    """The message for the first of `components` that a lock lacks, or an empty string."""
    missing = ([name for name in components if name not in locked] + [""])[0]
    fix = "Set `linkage=\"dynamic\"`" if missing.endswith("-static") else "Do without it"
    return missing and "{} needs `{}`, which this CUDA release's lock lacks.\n{}, or lock a release that has it with `pants gpu-lock`.".format(label, missing, fix)

def locked_cuda_toolkit(version, archs, tools, is_arm):
    # type: (str, list[str], list[str], bool) -> dict
    """What plans take as their `toolkit`, when each of a lock's `tools` is mounted at .gpu/<its name>."""
    target = "targets/sbsa-linux/" if is_arm else "targets/x86_64-linux/"
    directories = {
        name: {kind: [".gpu/{}/{}{}".format(name, prefix, kind) for prefix in [target, ""]] for kind in ["include", "lib"]}
        for name in tools
    }
    return {"archs": archs, "directories": directories, "nvvm": ".gpu/nvvm/nvvm", "version": version}

def locations(components, kind, toolkit):
    # type: (list[str], str, dict) -> dict
    """The `directories` of one kind, `include` or `lib`, and the `tools` that hold them."""
    return {
        "directories": [directory for name in components for directory in toolkit["directories"][name][kind]],
        "tools": {".gpu/" + name: name for name in components},
    }

def _last_of_each(words):
    # type: (list[str]) -> list[str]
    """A library must follow all that use it, so of repeats the last one stays."""
    return [word for index, word in enumerate(words) if word not in words[index + 1:]]

def host_link(parts, archives, toolkit):
    # type: (list[dict], list[str], dict) -> dict
    """What `plan_host` takes as its `link`.

    Args:
      parts: the settings of each library that is linked.
      archives: ready-made ones, by source path.
      toolkit: has the `version` and the `directories`.

    Returns:
      The flags, directories, tools, archives and needs.
    """
    major = toolkit["version"].split(".")[0]
    flags = []  # type: list[str]
    needs = {}  # type: dict[str, str]
    for settings in parts:
        for name in sorted(settings["libraries"]):
            _, sonames, static, wheel = _LIBRARIES[name]
            if settings["linkage"] == "static":
                flags += ["-l" + library for library in static]
                continue

            # From CUDA 13 on, the toolkit's own wheels have no suffix.
            requirement = wheel.format(major) if "{}" in wheel or int(major) >= 13 else wheel + "-cu" + major
            for soname in ["lib" + pattern.format(major) for pattern in sonames]:
                flags.append("-l:" + soname)
                needs[soname] = requirement
    if [settings for settings in parts if settings["rdc"]]:
        flags.append("-lcudadevrt")
    if "libcudart.so." + major not in needs:
        flags.append("-lcudart_static")
    if [settings for settings in parts if "driver" in settings["libraries"]]:
        flags.append("-lcuda")
        needs["libcuda.so.1"] = ""
    flags = _last_of_each(flags) + ["-lpthread", "-ldl", "-lrt"]
    components = sorted({name: True for settings in parts for name in library_components(settings)})
    found = locations(["cuda"] + components, "lib", toolkit)
    stubs = [directory + "/stubs" for directory in toolkit["directories"]["cuda"]["lib"]]

    # What a library depends on is loaded before it.
    order = sorted(needs, key = _load_order)
    return {
        "archives": archives,
        "directories": found["directories"] + stubs,
        "flags": flags,
        "needs": [{"requirement": needs[soname], "soname": soname} for soname in order],
        "tools": found["tools"],
    }

def _load_order(soname):
    # type: (str) -> tuple[bool, str]
    return (not soname.startswith("libcublasLt"), soname)

def _nvlink_flags(settings, toolkit):
    # type: (dict, dict) -> list[str]
    flags = ["-L" + directory for directory in toolkit["directories"]["cuda"]["lib"]] + ["-lcudadevrt"]
    flags += ["-g"] if settings["debug_info"] == "full" else []
    flags += ["-Werror"] if settings["warnings_as_errors"] else []
    return flags

def _link_step(arch, command, inputs, output, lto):
    # type: (str, list[str], dict, str, bool) -> dict
    return {
        "arch": arch,
        "commands": [command],
        "inputs": inputs,
        "outputs": [output],
        "source": "",
        "stage": "device link",
        "tools": {".gpu/" + name: name for name in ["cuda"] + (["nvvm"] if lto else [])},
    }

def _archive_inputs(archives):
    # type: (list[str]) -> dict[str, list[str]]
    return {"{}.a".format(index): ["", source] for index, source in enumerate(archives)}

def _with_lto(step, toolkit):
    # type: (dict, dict) -> dict
    """Adds an empty host object: without one, nvlink leaves out the device runtime, or drops kernels."""
    number = step["arch"].replace("sm_", "")
    empty = [".gpu/cuda/bin/nvcc", "-ccbin", ".gpu/cuda/bin/g++", "-w", "-dc", "--objdir-as-tempdir", "empty.cu"]
    empty.append("-gencode=arch=compute_{0},code=lto_{0}".format(number))
    link = step["commands"][0] + ["empty.o", "-dlto", "-nvvmpath=" + toolkit["nvvm"], "-Xptxas", "-v"]
    return dict(step, commands = [empty, link], files = {"empty.cu": ""})

def plan_device_link(settings, name, relocatable, archives, toolkit):
    # type: (dict, str, list[dict], list[str], dict) -> dict
    """Links relocatable images into one cubin for each architecture.

    Args:
      settings: the consumer's fields.
      name: its name.
      relocatable: the `images` that `plan_cuda` gave for each library.
      archives: ready-made ones, by source path.
      toolkit: has the `directories`.

    Returns:
      The plan's `steps` to add, and its `images` and `parts`.
    """
    steps = {}
    images = []
    parts = []
    for arch in {image["arch"]: True for image in relocatable}:
        group = [image for image in relocatable if image["arch"] == arch]
        inputs = {"{}.{}".format(index, image["from"][1].split(".")[-1]): image["from"] for index, image in enumerate(group)}
        inputs.update(_archive_inputs(archives))
        command = [".gpu/cuda/bin/nvlink", "-v", "--arch=" + arch, "-o", "unit.cubin"] + list(inputs)
        step = _link_step(arch, command + _nvlink_flags(settings, toolkit), inputs, "unit.cubin", settings["lto"])
        key = arch + ".link"
        steps[key] = _with_lto(step, toolkit) if settings["lto"] else step
        images.append({"arch": arch, "facts": {}, "file": "{}.{}.cubin".format(name, arch), "from": [key, "unit.cubin"], "source": ""})
        parts += [dict(image, facts = dict(image["facts"], usage = [key, "log"])) for image in group]
    return {"images": images, "parts": parts, "steps": steps}

def object_link_step(settings, objects, archives, archs):
    # type: (dict, list[dict], list[str], list[dict[str, str]]) -> dict
    """The device link of host objects. Its output, unit.o, registers their kernels.

    Args:
      settings: the consumer's fields.
      objects: those that hold relocatable device code.
      archives: ready-made ones, by source path.
      archs: the real architectures.

    Returns:
      The step.
    """
    inputs = {"{}.o".format(index): item["from"] for index, item in enumerate(objects)}
    inputs.update(_archive_inputs(archives))

    # Without --keep, temporary files are named by the process id, which debug information records.
    command = [".gpu/cuda/bin/nvcc", "-ccbin", ".gpu/cuda/bin/g++", "-dlink", "--keep", "-o", "unit.o"]
    command += ["-Xcompiler=-fPIC,-no-canonical-prefixes"] + (["-G"] if settings["debug_info"] == "full" else [])
    command += ["-gencode=arch={},code={}".format(arch["virtual"], arch["arch"]) for arch in archs]
    command += ["-dlto"] if settings["lto"] else []
    return _link_step("all", command + list(inputs), inputs, "unit.o", settings["lto"])

def runtime_archive_step(library, toolkit):
    # type: (str, dict) -> dict
    """Copies one of the toolkit's static libraries, for a user of an archive who has no toolkit."""
    search = ["-L" + directory for directory in toolkit["directories"]["cuda"]["lib"]]
    gather = [".gpu/cuda/bin/g++", "-no-canonical-prefixes", "-r", "-nostdlib", "-o", library + ".o", "-Wl,--whole-archive", "-l" + library]
    return {
        "arch": "the host",
        "commands": [gather + search, [".gpu/cuda/bin/ar", "rcsD", "unit.a", library + ".o"]],
        "outputs": ["unit.a"],
        "source": "lib{}.a".format(library),
        "stage": "copy",
        "tools": {".gpu/cuda": "cuda"},
    }
