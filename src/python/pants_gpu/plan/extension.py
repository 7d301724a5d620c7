"""Turns the request for a Python extension into one request for each Python, and joins their plans.

A source that does not reach Python.h has the same steps in all of them, and so is compiled once.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.dependencies import Dependency, dependency
from pants_gpu.plan.imports import Used, import_of, link_dependency, used_libraries
from pants_gpu.plan.model import Artifact, Plan, Step, Unit, unit
from pants_gpu.plan.names import mount, unique
from pants_gpu.plan.packages.cpython import PYTHON_HEADERS, python_headers
from pants_gpu.plan.packages.model import period_of
from pants_gpu.plan.platforms.model import Extension, Library, Request
from pants_gpu.plan.settings import DEFAULTS, PYTHONS, Settings, macro_value

# Interpreter constraints that allow more than this many say nothing of what a repository runs.
_FEW = 3
_LIMITED = "Py_LIMITED_API"


class Python(TypedDict):
    # A version, `abi3`, or `any` if no source reaches Python.h.
    name: str
    # The version whose headers are read. For `abi3` it is also the oldest that can import it.
    version: str
    defines: list[str]


def _extension(request: Request) -> Extension:
    if not request["extension"]:
        raise GpuBuildError(f"{request['label']} is an extension, which only Pants builds.")
    return request["extension"]


def _reaches_python(each: Unit) -> bool:
    return any(name in each["outside"] for name in PYTHON_HEADERS)


def _as_hex(version: str) -> str:
    digits, minor = "0123456789abcdef", int(version.split(".")[1])
    return f"0x03{digits[minor // 16]}{digits[minor % 16]}0000"


def _limited(request: Request, used: Sequence[Used]) -> Python:
    label, settings = request["label"], request["libraries"][0]["settings"]
    for each in used:
        if not each["known"]["oldest_abi3"]:
            raise GpuBuildError(
                f"{label} is built for `abi3`, which {each['known']['title']} cannot keep to.\n"
                'Name versions in `python_versions`, such as "3.12".'
            )
    oldest = max([PYTHONS[0], *(each["known"]["oldest_abi3"] for each in used)])
    given = macro_value(settings, _LIMITED) or _as_hex(oldest)
    # Python reads a bare macro, or 3, as its first stable ABI.
    padded = "0x" + ("00000000" + given.lower().removeprefix("0x"))[-8:]
    fits = [v for v in PYTHONS if _as_hex(v) <= padded]
    if padded[:6] > _as_hex(PYTHONS[-1])[:6]:
        raise GpuBuildError(
            f"{label} has {_LIMITED}={given}, and the newest Python here is {PYTHONS[-1]}.\n"
            f"Write it in hexadecimal, as up to {_as_hex(PYTHONS[-1])}."
        )
    return {"name": "abi3", "version": [PYTHONS[0], *fits][-1], "defines": [f"{_LIMITED}={given}"]}


def _pythons(request: Request, used: Sequence[Used]) -> list[Python]:
    label, extension = request["label"], _extension(request)
    if not any(_reaches_python(u) for each in request["libraries"] for u in each["units"]):
        return [{"name": "any", "version": "", "defines": []}]
    versions = request["libraries"][0]["settings"]["python_versions"]
    if versions == ["abi3"]:
        return [_limited(request, used)]
    allowed = extension["allowed_pythons"]
    if not versions and not (
        allowed and len(allowed) <= _FEW and all(v in PYTHONS for v in allowed)
    ):
        raise GpuBuildError(
            f"{label} is compiled for each Python, and `[python].interpreter_constraints` "
            f"({extension['constraints'] or 'not set'}) does not name up to {_FEW} of "
            f'{", ".join(PYTHONS)}.\nSet its `python_versions`, such as to ["3.12"] or ["abi3"].'
        )
    return [{"name": v, "version": v, "defines": []} for v in sorted(unique(versions or allowed))]


def _whole_module(settings: Settings, used: Sequence[Used]) -> list[Dependency]:
    """What setup.py would give each of the extension's own sources, whatever that includes."""
    release = ["NDEBUG"] if settings["debug_info"] != "full" else []
    return [dependency("extension", defines_for={"gcc": release})] + [
        dependency(
            each["known"]["name"] + "-flags",
            defines_for=each["known"]["defines_for"],
            compile_flags=each["known"]["compile_flags"],
        )
        for each in used
    ]


def _as_own(request: Request, each: Unit, used: Sequence[Used]) -> Unit:
    """Only a source that spells the name's macro has it, so the rest keep their cache keys."""
    settings, defines = request["libraries"][0]["settings"], list(each["defines"])
    spelled = " ".join(
        [*each["mentions"], *defines, *settings["defines"], *settings["routed"]["macros"]]
    )
    included = [one for one in used if one["dependency"] in each["dependencies"]]
    for known in [one["known"] for one in used]:
        macro = known["name_macro"]
        if macro and macro in spelled and not macro_value(settings, macro):
            defines.append(f"{macro}={_extension(request)['module']}")
    defines += [define for one in included for define in one["known"]["module_defines"]]
    others = _whole_module(settings, [one for one in used if one not in included])
    return {**each, "defines": defines, "dependencies": each["dependencies"] + others}


def _sources_of(used: Sequence[Used], settings: Settings) -> Library:
    """Those that come with a library. No setting reaches them, so extensions share the steps."""
    units = [
        unit(
            f"{each['known']['name']}~{path.split('/')[-1]}",
            f"{mount(each['dependency']['trees'][0])}/{path}",
            [],
            outside=PYTHON_HEADERS,
            dependencies=[each["dependency"]],
        )
        for each in used
        for path in each["known"]["sources"]
    ]
    # They use Python's own API, which casts between its structs.
    own: Settings = {**DEFAULTS, "output": "static", "host_flags": ["-fno-strict-aliasing"]}
    own["defines"] = ["NDEBUG"] if settings["debug_info"] != "full" else []
    return {"settings": own, "units": units, "archs": []}


def _for_its_releases(library: Library, used: Sequence[Used]) -> Library:
    settings, units = library["settings"], list(library["units"])
    for each in used:
        period = period_of(each["known"], each["release"]["version"])
        users = [n for n, its in enumerate(units) if each["dependency"] in its["dependencies"]]
        if period and users:
            for number in users:
                defines = units[number]["defines"] + period["defines"]
                units[number] = {**units[number], "defines": defines}
            if not settings["has_std"]:
                settings = {**settings, "std": max(settings["std"], period["std"])}
    return {**library, "settings": settings, "units": units}


def _request_for(request: Request, python: Python, used: Sequence[Used]) -> Request:
    extension, own = _extension(request), request["libraries"][0]
    headers = [python_headers(python["version"], python["defines"])] if python["version"] else []
    libraries: list[Library] = [{**own, "units": [_as_own(request, u, used) for u in own["units"]]}]
    libraries = [_for_its_releases(each, used) for each in libraries + request["libraries"][1:]]
    libraries.append(_sources_of(used, own["settings"]))

    def with_headers(each: Unit) -> Unit:
        more = headers if _reaches_python(each) else []
        return {**each, "dependencies": each["dependencies"] + more}

    is_versioned = python["name"] in PYTHONS
    abi = f".cpython-3{python['name'][2:]}-{extension['machine']}-linux-gnu"
    return {
        **request,
        "name": extension["module"] + (abi if is_versioned else ".abi3" if headers else ""),
        "libraries": [{**e, "units": [with_headers(u) for u in e["units"]]} for e in libraries],
        "linked": [link_dependency(request, each, is_versioned) for each in used],
    }


def for_each_python(request: Request) -> list[tuple[Python, Request]]:
    used = used_libraries(request)
    return [(each, _request_for(request, each, used)) for each in _pythons(request, used)]


def _renamed(artifact: Artifact, names: Mapping[str, str]) -> Artifact:
    return {**artifact, "step": names.get(artifact["step"], artifact["step"])}


def _add_steps(steps: dict[str, Step], plan: Plan, python: Python) -> dict[str, str]:
    """Gives the new name of each step that differs from an earlier plan's."""
    names: dict[str, str] = {}
    for name, each in plan["steps"].items():
        inputs = {path: _renamed(artifact, names) for path, artifact in each["inputs"].items()}
        table = names.get(each["line_table"], each["line_table"])
        moved: Step = {**each, "inputs": inputs, "line_table": table}
        if steps.setdefault(name, moved) != moved:
            names[name] = f"{name}@{python['name']}"
            steps[names[name]] = {**moved, "name": names[name]}
    return names


def side_by_side(request: Request, plans: Sequence[tuple[Python, Plan]]) -> Plan:
    python, first = plans[0]
    if not first["host"]:
        raise GpuBuildError(
            f"{request['label']} has nothing to compile.\nName its code in `sources`."
        )
    joined: Plan = {**first, "steps": {}, "images": [], "evidence": []}
    for its, plan in plans:
        names = _add_steps(joined["steps"], plan, its)
        for image in plan["images"]:
            joined["images"].append({**image, "artifact": _renamed(image["artifact"], names)})
        for part in plan["evidence"]:
            files = {role: _renamed(file, names) for role, file in part["files"].items()}
            joined["evidence"].append({**part, "files": files})
    imports = [
        import_of(request, each) for each in used_libraries(request) if each["known"]["runtime"]
    ]
    joined["host"] = {
        **first["host"],
        "extension": {
            "module": _extension(request)["module"],
            "files": {its["name"]: plan["images"][0]["file"] for its, plan in plans},
            "oldest_python": python["version"],
            "imports": imports,
        },
    }
    if python["name"] == "any" and request["libraries"][0]["settings"]["python_versions"]:
        joined["warnings"] = [
            *first["warnings"],
            "`python_versions` has no effect: no source reaches Python.h, so one file serves all.",
        ]
    return joined
