"""Links HIP code for AMD GPUs, and joins a library's steps into one plan.

A plan file cannot import another, so `using` holds the others' functions by name.
"""

# Each host object of relocatable code asks for the linked code objects under a name of its own.
_NAME_THE_BUNDLE = """
BEGIN {
    while ((nm | getline) > 0) {
        if ($1 != "U" || $2 in seen) continue
        seen[$2]
        label = ".globl " $2 "\\n.hidden " $2 "\\n" $2 ":\\n"
        if ($2 ~ /^__hip_fatbin/) bundles = bundles label
        if ($2 ~ /^__hip_gpubin_handle/) handles = handles label
    }
    print ".section .hip_fatbin,\\"a\\"\\n.p2align 12\\n" bundles ".incbin \\"unit.hipfb\\"" > "unit.s"
    print ".bss\\n.p2align 3\\n" handles ".zero 8\\n.section .note.GNU-stack,\\"\\"" > "unit.s"
}
"""

def _link_step(settings, arch, images):
    # type: (dict, str, list[dict]) -> dict
    inputs = {"{}.bc".format(index): image["from"] for index, image in enumerate(images)}
    features = [feature[-1] + feature[:-1] for feature in arch.split(":")[1:]]
    command = [".gpu/clang/bin/lld", "-flavor", "gnu", "-m", "elf64_amdgpu", "--no-undefined", "-shared"]
    command += ["-plugin-opt=-amdgpu-internalize-symbols", "-plugin-opt=mcpu=" + arch.split(":")[0]]
    command.append("-plugin-opt=O" + {"none": "0", "size": "2", "speed": "3"}[settings["optimization"]])
    command += ["-plugin-opt=-mattr=" + ",".join(features)] if features else []
    return {
        "arch": arch,
        "commands": [command + list(inputs) + ["-o", "unit.hsaco"]],
        "inputs": inputs,
        "outputs": ["unit.hsaco"],
        "source": "",
        "stage": "device link",
        "tools": {".gpu/clang": "clang"},
    }

def _device_link(using, steps, settings, name, relocatable):
    # type: (dict, dict, dict, str, list[dict]) -> dict
    """Adds its steps, and gives the plan's `images` and `parts`."""
    images = []
    parts = []
    for arch in {image["arch"]: True for image in relocatable}:
        group = [image for image in relocatable if image["arch"] == arch]
        stem = arch.replace(":", "_")
        steps[stem + ".link"] = _link_step(settings, arch, group)
        steps[stem + ".link.notes"] = using["notes_step"]("", arch, stem + ".link")
        images.append({"arch": arch, "facts": {}, "file": "{}.{}.hsaco".format(name, stem), "from": [stem + ".link", "unit.hsaco"], "source": ""})
        parts += [dict(image, facts = dict(image["facts"], usage = [stem + ".link.notes", "log"])) for image in group]
    return {"images": images, "parts": parts}

def _with_bundle(step, images):
    # type: (dict, list[dict]) -> dict
    """Makes unit.hipfb, which holds each architecture's code object, before a step's commands."""
    inputs = {"{}.hsaco".format(index): image["from"] for index, image in enumerate(images)}
    targets = ["host-x86_64-unknown-linux-gnu"] + ["hipv4-amdgcn-amd-amdhsa--" + image["arch"] for image in images]
    command = [".gpu/clang/bin/clang-offload-bundler-19", "-type=o", "-bundle-align=4096", "-targets=" + ",".join(targets)]
    command += ["-input=" + file for file in ["/dev/null"] + list(inputs)] + ["-output=unit.hipfb"]
    return dict(step, commands = [command] + step["commands"], inputs = dict(step.get("inputs", {}), **inputs))

def _registration_step(objects):
    # type: (list[dict]) -> dict
    inputs = {"{}.o".format(index): item["from"] for index, item in enumerate(objects)}
    nm = "nm=.gpu/gcc/bin/nm --undefined-only " + " ".join(list(inputs))
    return {
        "arch": "all",
        "commands": [[".gpu/gcc/bin/awk", "-v", nm, _NAME_THE_BUNDLE], [".gpu/gcc/bin/g++", "-c", "unit.s", "-o", "unit.o"]],
        "inputs": inputs,
        "outputs": ["unit.o"],
        "source": "",
        "stage": "device link",
        "tools": {".gpu/clang": "clang", ".gpu/gcc": "gcc"},
    }

def _host_objects(using, steps, parts, images, linked, toolkit):
    # type: (dict, dict, list[dict], list[dict], list[dict], dict) -> list[dict]
    objects = []
    by_source = {}  # type: dict[str, list[dict]]
    for image in images:
        by_source.setdefault(image["source"], []).append(image)
    for index, part in enumerate(parts):
        settings = part["settings"]
        for unit in [unit for unit in part["units"] if not unit["source"].endswith(".a")]:
            own_images = by_source.get(unit["source"])
            if own_images:
                step = using["hip_host_step"](settings, unit, [image["arch"] for image in own_images], toolkit, using["host_flags"](settings))
                step = step if settings["rdc"] else _with_bundle(step, own_images)
            else:
                with_platform = dict(settings, defines = settings["defines"] + ["__HIP_PLATFORM_AMD__"])
                step = using["plain_object_step"](with_platform, unit, "gcc", toolkit["include"], {".gpu/hip": "hip"})
            key = unit["name"] + ".host"
            steps[key] = step
            objects.append({"from": [key, "unit.o"], "own": index == 0, "source": unit["source"]})
    if linked:
        steps["device"] = _with_bundle(_registration_step(objects), linked)
        objects.append({"from": ["device", "unit.o"], "own": False, "source": ""})
    return objects

def _error(label, parts, archives):
    # type: (str, list[dict], list[str]) -> str
    for part in parts:
        if part["settings"]["max_registers"]:
            return label + " sets `max_registers`, which clang has no flag for on AMD GPUs.\nRemove it, and put `__attribute__((amdgpu_num_vgpr(N)))` on the kernel."
        if part["settings"]["libraries"]:
            return label + " is built for AMD GPUs, and `libraries` are NVIDIA's.\nRemove them, or set `platform=\"nvidia\"`."
    if archives and parts[0]["settings"]["output"] == "kernels":
        return "{} has {}. On AMD an archive can supply only host code.\nSet `output=\"shared\"`, or list its sources.".format(label, archives[0])
    return ""

def plan_hip_library(using, label, name, parts, archs, toolkit):
    # type: (dict, str, str, list[dict], list[str], dict) -> dict
    """Plans whatever a target's `output` asks for.

    Args:
      using: the functions of hip.py and host.py.
      label: the target, for messages.
      name: its name.
      parts: the `settings` and `units` of the target, then of each library that it links.
      archs: from `resolve_amd_archs`.
      toolkit: has the `version`, and the runtime's `soname`, `include` and `lib` directories.

    Returns:
      The plan, or its `error`.
    """
    consumer = parts[0]["settings"]
    archives = [unit["source"] for part in parts for unit in part["units"] if unit["source"].endswith(".a")]
    error = _error(label, parts, archives)
    if error:
        return {"error": error}
    plan = using["plan_hip"](consumer, [], archs, toolkit)
    steps = plan["steps"]
    relocatable = []  # type: list[dict]
    for part in parts:
        units = [unit for unit in part["units"] if not using["is_plain"](unit["source"]) and unit["source"] not in archives]
        planned = using["plan_hip"](part["settings"], units, archs, toolkit)
        steps.update(planned["steps"])
        plan["images"] += planned["images"]
        relocatable += planned["images"] if part["settings"]["rdc"] else []
    linked = _device_link(using, steps, consumer, name, relocatable)
    if consumer["output"] == "kernels":
        return dict(plan, **linked) if consumer["rdc"] else plan
    objects = _host_objects(using, steps, parts, plan["images"], linked["images"], toolkit)
    if not objects and not archives:
        return plan
    link = {
        "archives": archives,
        "directories": toolkit["lib"],
        "flags": ["-l:" + toolkit["soname"]],
        "needs": [{"requirement": "", "soname": toolkit["soname"]}],
        "tools": {".gpu/amdhip": "amdhip"},
    }
    host = using["plan_host"](consumer, name, objects, "gcc", link)
    steps.update(host["steps"])
    return dict(plan, **dict(host, steps = steps))
