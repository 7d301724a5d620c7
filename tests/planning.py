"""Makes plans with no Pants or compiler, and writes them out for people to read."""

import hashlib
import json
import shlex
from pathlib import Path

import pants_gpu
from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.lock import parse_lock
from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.compilers.glslc import stage_in_name
from pants_gpu.plan.dependencies import dependency
from pants_gpu.plan.library import plan_library, settings_for
from pants_gpu.plan.model import unit
from pants_gpu.plan.names import output_names
from pants_gpu.plan.packages.model import bare_toolkit
from pants_gpu.plan.registry import HEADER_LIBRARIES, PLATFORMS, PYTHON_LIBRARIES, TOOLCHAINS
from pants_gpu.sources.instantiate import instance_lines


def lock(name):
    return parse_lock((Path(pants_gpu.__file__).parent / f"locks/{name}.toml").read_bytes(), name)


def toolkit(scope, version=None):
    if not scope:
        return bare_toolkit("", [], False)
    locked = lock(f"{scope}-{version or TOOLCHAINS[scope]['version']}")
    return TOOLCHAINS[scope]["toolkit"](locked.version, list(locked.archs), False)


def source(path, include_dirs=(), uses=(), instantiate=None, **more):
    return {
        "source": path,
        "kind": stage_in_name(path),
        "include_dirs": include_dirs,
        "dependencies": [HEADER_LIBRARIES[name]["dependency"] for name in uses],
        "instances": [instance_lines(instantiate)] if instantiate else [],
        **more,
    }


def library(*sources, **fields):
    return fields, [source(each) if isinstance(each, str) else each for each in sources]


def request(platform, *libraries, archs=(), version=None):
    """For the first library, which links the others."""
    paths = sorted({each["source"] for _, sources in libraries for each in sources})
    names = output_names(paths, platform == "shader")
    return {
        "platform": platform,
        "label": "src:lib",
        "name": "lib",
        "libraries": [
            {
                "settings": settings,
                "archs": fields.get("archs", []),
                "units": [
                    unit(
                        **{
                            "id": names[s["source"]],
                            "source_bytes": s["source"].encode(),
                            "includes": settings["routed"]["includes"],
                            **s,
                        }
                    )
                    for s in sources
                ],
            }
            for fields, sources in libraries
            for settings in [settings_for(PLATFORMS[platform], "src:lib", fields)]
        ],
        "archs": list(archs),
        "toolkit": toolkit(PLATFORMS[platform]["toolchain"], version),
        "version_setting": '`[cuda].version = "{}"`',
        "include_dirs": [],
        "public_defines": [],
        "host_only": False,
        "extension": None,
        "linked": [],
    }


def plan(platform, *libraries, **more):
    return plan_library(request(platform, *libraries, **more))


def wheel(name, version="2.11.0", cuda="13.0"):
    """One of `PYTHON_LIBRARIES`, as a requirement gives it."""
    known = PYTHON_LIBRARIES[name]
    return dependency(
        name,
        trees=[name],
        include_dirs=[f".gpu/{name}/{each}" for each in known["include_dirs"]],
        defines_for=known["defines_for"],
        compile_flags=known["compile_flags"],
        release={"name": name, "version": version, "cuda": cuda if known["runtime"] else ""},
    )


def extension(*sources, platform="cuda", allowed=("3.12",), **fields):
    archs = ["gfx942" if platform == "amd" else "sm_90"]
    asked = request(platform, library(*sources, output="extension", **fields), archs=archs)
    given = {"module": "lib", "machine": "x86_64", "constraints": "", "allowed_pythons": allowed}
    return plan_library({**asked, "extension": given})


def _word(word):
    """A whole program is shown by the hash of its code."""
    if "\n" not in word and len(word.split()) < 12:
        return shlex.quote(word)
    return f"<program {hashlib.sha256(word.strip().encode()).hexdigest()[:8]}>"


def _text(path, text):
    return _word(text) if path in PROGRAMS else repr(text)


def render(plan):
    """Only the steps that a result needs, under the titles that a build shows."""
    steps, needed = plan["steps"], {}

    def title(step):
        return f"{step['source'] or 'a library'} for {step['arch']} ({step['stage']})"

    def made(artifact):
        origin, file = artifact["step"], artifact["file"]
        if origin and origin not in needed:
            needed[origin] = ""
            needed[origin] = describe(steps[origin])
        return f"{file} of {title(steps[origin])}" if origin else file

    def describe(step):
        lines = [f"mounts {' '.join(sorted(step['tools']))}"]
        lines += [f"reads {step['source']}"] if step["reads"] else []
        lines += [f"takes {path} = {made(each)}" for path, each in step["inputs"].items()]
        lines += [f"writes {path} = {_text(path, text)}" for path, text in step["files"].items()]
        lines += [f"sets {name}={value}" for name, value in step["env"].items()]
        lines += ["$ " + " ".join(map(_word, command)) for command in step["commands"]]
        lines += [f"makes {' '.join(step['outputs'])}"] if step["outputs"] else []
        return "\n  ".join([title(step), *lines])

    lines = [f"platform {plan['platform']} {plan['toolkit']}"]
    lines += [f"host {json.dumps(plan['host'])}"] if plan["host"] else []
    lines += [f"image {image['file']} = {made(image['artifact'])}" for image in plan["images"]]
    lines += [f"caller {made(plan['caller'])}"] if plan["caller"] else []
    lines += [f"extra {file} = {made(each)}" for file, each in sorted(plan["extras"].items())]
    for part in plan["evidence"]:
        for role, each in sorted(part["files"].items()):
            lines.append(
                f"signatures of {part['source']} for {part['arch']}: {role} = {made(each)}"
            )
    return "\n\n".join(["\n".join(lines), *sorted(needed.values())]) + "\n"


def refusal(function, *arguments, **named):
    """The message with which a call is refused, or an empty string."""
    try:
        function(*arguments, **named)
    except GpuBuildError as error:
        return str(error)
    return ""
