"""Makes plans with no Pants or compiler, and writes them out for people to read."""

import hashlib
import json
import shlex
from pathlib import Path

import pants_gpu
from pants_gpu.fetch.lock import parse_lock
from pants_gpu.plan import cuda, cuda_link, hip, host
from pants_gpu.plan.cuda_archs import resolve_archs
from pants_gpu.plan.cuda_library import plan_cuda_library
from pants_gpu.plan.hip_library import plan_hip_library
from pants_gpu.plan.shader import plan_shaders, stage_in_name
from pants_gpu.plan.step import output_names, path_hash
from pants_gpu.sources.instantiate import instance_lines

DEFAULTS = {
    **{"std": "c++17", "debug_info": "none", "optimization": "speed", "max_registers": None},
    **{"fast_math": False, "warnings_as_errors": False, "flags": [], "defines": []},
    **{"output": "kernels", "rdc": False, "lto": False, "libraries": [], "linkage": "dynamic"},
    **{"target_env": "vulkan1.0", "metal_std": None, "macos_version_min": None},
}


def lock(name):
    return parse_lock((Path(pants_gpu.__file__).parent / f"locks/{name}.toml").read_bytes(), name)


def source(path, include_dirs=(), uses=(), instantiate=None):
    return {
        "source": path,
        "path_hash": path_hash(list(path.encode())),
        "kind": stage_in_name(path),
        "include_dirs": list(include_dirs),
        "cutlass": "cutlass" in uses,
        "instances": instance_lines(instantiate or {}),
    }


def library(*sources, **fields):
    units = [source(each) if isinstance(each, str) else each for each in sources]
    return {"settings": {**DEFAULTS, **fields}, "units": units}


def plan(platform, *libraries, archs=(), version=None):
    """The plan of the first library, which links the others."""
    units = [unit for each in libraries for unit in each["units"]]
    names = output_names(sorted(unit["source"] for unit in units), platform == "shader")
    for unit in units:
        unit["name"] = names[unit["source"]]
    using = {**vars(cuda), **vars(cuda_link), **vars(hip), **vars(host)}
    if platform == "shader":
        return plan_shaders(libraries[0]["settings"], units, "lib")
    if platform == "amd":
        toolkit = hip.locked_hip_toolkit("6.4", list(lock("hip-6.4").archs))
        return plan_hip_library(using, "src:lib", "lib", list(libraries), list(archs), toolkit)
    locked = lock(f"cuda-{version or '13.0'}")
    tools = ["cuda", *locked.components()]
    toolkit = cuda_link.locked_cuda_toolkit(locked.version, list(locked.archs), tools, False)
    libraries[0]["settings"]["hip"] = platform == "hip-nvidia"
    images = resolve_archs("src:lib", list(archs), toolkit)["images"]
    return plan_cuda_library(using, "src:lib", "lib", list(libraries), images, toolkit)


def _word(word):
    """A whole program is shown by the hash of its code."""
    if "\n" not in word and len(word.split()) < 12:
        return shlex.quote(word)
    return f"<program {hashlib.sha256(word.strip().encode()).hexdigest()[:8]}>"


def render(plan):
    """Only the steps that a result needs, under the titles that a build shows."""
    steps, needed = plan["steps"], {}

    def title(step):
        return f"{step['source'] or 'a library'} for {step['arch']} ({step['stage']})"

    def made(artifact):
        origin, file = artifact
        if origin and origin not in needed:
            needed[origin] = ""
            needed[origin] = describe(steps[origin])
        return f"{file} of {title(steps[origin])}" if origin else file

    def describe(step):
        lines = [f"mounts {' '.join(sorted(step['tools']))}"]
        lines += [f"reads {step['reads']}"] if "reads" in step else []
        lines += [f"takes {path} = {made(each)}" for path, each in step.get("inputs", {}).items()]
        lines += [f"writes {path} = {text!r}" for path, text in step.get("files", {}).items()]
        lines += [f"sets {name}={value}" for name, value in step.get("env", {}).items()]
        lines += ["$ " + " ".join(map(_word, command)) for command in step["commands"]]
        lines += [f"makes {' '.join(step['outputs'])}"] if step["outputs"] else []
        return "\n  ".join([title(step), *lines])

    lines = [f"platform {plan['platform']} {plan['toolkit']}"]
    lines += [f"host {json.dumps(plan['host'])}"] if "host" in plan else []
    lines += [f"image {image['file']} = {made(image['from'])}" for image in plan["images"]]
    lines += [f"extra {file} = {made(each)}" for file, each in sorted(plan["extras"].items())]
    for part in plan.get("parts", plan["images"]):
        for role, each in sorted(part["facts"].items()):
            lines.append(
                f"signatures of {part['source']} for {part['arch']}: {role} = {made(each)}"
            )
    return "\n\n".join(["\n".join(lines), *sorted(needed.values())]) + "\n"
