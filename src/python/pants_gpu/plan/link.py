"""Links objects and dependencies into an archive, a shared library, an extension or a program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.calling import guard_step
from pants_gpu.plan.compilers.common import HOST, trees_in
from pants_gpu.plan.dependencies import Dependency, SharedLibrary
from pants_gpu.plan.device_link import archive_inputs
from pants_gpu.plan.export import STUBS, package_files
from pants_gpu.plan.link_flags import UserLink
from pants_gpu.plan.model import (
    Artifact,
    Export,
    Host,
    Job,
    Step,
    Unit,
    Work,
    evidence,
    image,
    merged,
    no_export,
    output,
    step,
    work,
)
from pants_gpu.plan.names import mount, mounts, tree_of, unique


class Link(TypedDict):
    name: str
    job: Job
    objects: list[Artifact]
    # Objects that are linked only if the rest refer to them.
    on_demand: list[Artifact]
    archives: list[Unit]
    dependencies: list[Dependency]
    user: UserLink
    # For a library's users.
    include_dirs: list[str]
    public_defines: list[str]


class Linked(TypedDict):
    """The last steps of a plan, and the plan's keys of these names."""

    work: Work
    host: Host | None
    shared: dict[str, SharedLibrary]
    export: Export


def _tool(link: Link, name: str) -> str:
    return f"{mount(link['job']['toolkit']['host_tree'])}/bin/{name}"


def _home(link: Link) -> dict[str, str]:
    return mounts([link["job"]["toolkit"]["host_tree"]])


def _inputs(link: Link) -> dict[str, Artifact]:
    objects = {f"{index}.o": each for index, each in enumerate(link["objects"])}
    on_demand = {f"k{index}.o": each for index, each in enumerate(link["on_demand"])}
    return {**objects, **on_demand, **archive_inputs(link["archives"])}


def _shared(dependencies: Sequence[Dependency]) -> dict[str, SharedLibrary]:
    """Of two with one soname, the first."""
    return {library["soname"]: library for each in dependencies[::-1] for library in each["shared"]}


def _link_flags(dependencies: Sequence[Dependency]) -> list[str]:
    def of(as_needed: bool) -> list[str]:
        flags = [f for d in dependencies if d["as_needed"] == as_needed for f in d["link_flags"]]
        # A library must follow all that use it, so of repeats the last one stays.
        return unique(flags[::-1])[::-1]

    if not of(True):
        return of(False)
    # Nothing says in which order archives must come, or which of its own needs a header calls.
    start = "-Wl,--push-state,--as-needed,--copy-dt-needed-entries,--start-group"
    return [start, *of(True), "-Wl,--end-group,--pop-state", *of(False)]


def _named(dependencies: Sequence[Dependency]) -> list[SharedLibrary]:
    flags = _link_flags(dependencies)
    return [each for name, each in sorted(_shared(dependencies).items()) if "-l:" + name in flags]


def _stub_steps(link: Link, dependencies: Sequence[Dependency]) -> dict[str, Step]:
    """By soname, for each library that comes with no stub, one of just the functions called."""
    inputs, steps = _inputs(link), {}
    nm = f"nm={_tool(link, 'nm')} --undefined-only {' '.join(inputs)}"
    for each in [each for each in _named(dependencies) if each["symbols"]]:
        soname = each["soname"]
        commands = [
            [_tool(link, "awk"), "-v", nm, "-v", "wanted=" + each["symbols"], PROGRAMS["stub.awk"]],
            [
                _tool(link, "g++"),
                "-shared",
                "-nostdlib",
                "-Wl,-soname=" + soname,
                "unit.s",
                "-o",
                "unit.so",
            ],
        ]
        steps[soname] = step(
            soname + ".stub",
            soname,
            HOST,
            "stub",
            commands,
            ["unit.so"],
            _home(link),
            inputs=inputs,
        )
    return steps


def _newer_cxx(link: Link) -> list[Step]:
    """The archive of what a locked GCC's C++ runtime has beyond an older shared one."""
    if "cxx" not in link["job"]["toolkit"]["components"]:
        return []
    tools = mount(link["job"]["toolkit"]["host_tree"]) + "/bin"
    commands = [["/bin/sh", "-c", PROGRAMS["newer_cxx.sh"], tools]]
    return [step("cxx.copy", "the C++ runtime", HOST, "copy", commands, ["unit.a"], _home(link))]


def _copy(link: Link, library: str, shipped_by: Dependency) -> Work:
    """One of a dependency's static libraries, as a file of the bundle."""
    file = f"lib{library}.a"
    gather = [_tool(link, "g++"), "-no-canonical-prefixes", "-r", "-nostdlib"]
    gather += ["-o", library + ".o", "-Wl,--whole-archive", "-l" + library]
    gather += ["-L" + directory for directory in _link_dirs(link, [shipped_by])]
    commands = [gather, [_tool(link, "ar"), "rcsD", "unit.a", library + ".o"]]
    tools = {**_home(link), **trees_in([shipped_by])}
    made = step(library + ".copy", file, HOST, "copy", commands, ["unit.a"], tools)
    return work([made], extras={file: output(made, "unit.a")})


def _link_dirs(link: Link, dependencies: Sequence[Dependency]) -> list[str]:
    searched = [link["job"]["toolkit"]["components"]["host"], *dependencies]
    return unique([directory for each in searched for directory in each["link_dirs"]])


def _export(link: Link, file: str, dependencies: Sequence[Dependency], flags: list[str]) -> Export:
    named = _named(dependencies)
    copies = {
        f"{STUBS}/{e['soname']}": [e["stub"]] for e in named if e["stub"] and not e["bundled"]
    }
    headers = [*dependencies, link["job"]["toolkit"]["components"]["host"]]
    defines = link["public_defines"] + [
        define for each in dependencies for define in each["defines"]
    ]
    return {
        "texts": package_files(link["name"], file, link["include_dirs"], unique(defines), flags),
        "copies": copies,
        "sonames": [],
        "include_dirs": [d for each in headers for d in each["include_dirs"] if tree_of(d)],
    }


def _stub_files(stubs: dict[str, Step]) -> Work:
    files = {f"{STUBS}/{soname}": output(made, "unit.so") for soname, made in stubs.items()}
    return work(list(stubs.values()), extras=files)


def _archive(link: Link) -> Linked:
    inputs, dependencies, file = _inputs(link), link["dependencies"], f"lib{link['name']}.a"
    members = [("addlib " if path.endswith(".a") else "addmod ") + path for path in inputs]
    files = {"unit.mri": "\n".join(["create unit.a", *members, "save", "end", ""])}
    # -D leaves out times and owners.
    commands = [["/bin/sh", "-c", _tool(link, "ar") + " -D -M < unit.mri"]]
    objects = [path for path in inputs if path.endswith(".o")]
    if len(objects) > 1:
        # Of two definitions, whoever links the archive would get the first, with no message.
        commands.append([_tool(link, "g++"), "-r", "-nostdlib", "-o", "all.o", *objects])
    made = step(
        "link", "", HOST, "archive", commands, ["unit.a"], _home(link), inputs=inputs, files=files
    )
    ships = {library: each for each in dependencies for library in each["ships"]}
    works = [work([made], images=[image("", "host", file, output(made, "unit.a"))])]
    works += [_copy(link, library, each) for library, each in ships.items()]
    works.append(_stub_files(_stub_steps(link, dependencies)))
    # Cargo passes on no flag of the compiler's.
    flags = link["user"]["words"] + (["-lgomp"] if link["user"]["openmp"] else [])
    flags += [*_link_flags(dependencies), "-lstdc++"]
    for newer in _newer_cxx(link):
        works.append(work([newer], extras={"libnewer_cxx.a": output(newer, "unit.a")}))
        flags += ["-lnewer_cxx", "-lstdc++"]
    flags.append("-lm")
    export = _export(link, file, dependencies, flags)
    for path in [path for each in dependencies for path in each["archives"]]:
        export["copies"].setdefault(path.split("/")[-1], []).append(path)
    export["sonames"] = [each["soname"] for each in _named(dependencies)]
    host: Host = {"link_flags": ["-l" + link["name"], *flags], "file": file, "output": "static"}
    host["link_dirs"] = [".", STUBS]
    if link["include_dirs"]:
        host["include_dirs"] = link["include_dirs"]
    return {"work": merged(works), "host": host, "shared": _shared(dependencies), "export": export}


def _cxx_runtime(link: Link) -> tuple[list[Step], list[Dependency], list[str]]:
    """The step that makes cxx.a, if any, with what else the link takes for C++."""
    # Exceptions and objects pass between extensions, and the first would abort the process.
    shares = link["user"]["shares_cxx"] or link["job"]["settings"]["output"] == "extension"
    if not (shares or any(each["shares_cxx"] for each in link["dependencies"])):
        # With its own private C++ runtime, the result needs only glibc.
        return [], [], ["-static-libstdc++", "-static-libgcc"]
    steps = _newer_cxx(link)
    if not steps:
        return [], [], []
    oldest = link["job"]["toolkit"]["components"]["cxx"]
    flags = [*oldest["link_flags"], "cxx.a", *oldest["link_flags"]]
    # An older libgcc_s lacks the arithmetic of half floats, so the archive is searched first.
    return steps, [oldest], [*flags, "-lgcc", "-static-libstdc++", "-shared-libgcc"]


def _left_to_the_process(link: Link) -> tuple[list[list[str]], list[str]]:
    """For what the importer of an extension has already: commands, then words for the link."""
    patterns = [pattern for each in link["dependencies"] for pattern in each["undefined"]]
    if not patterns:
        return [], []
    nm = f"nm={_tool(link, 'nm')} --undefined-only --quiet {' '.join(_inputs(link))}"
    wanted = "wanted=" + "|".join(unique(patterns))
    commands = [[_tool(link, "awk"), "-v", nm, "-v", wanted, PROGRAMS["undefined.awk"]]]
    # The loader looks for symbols only in the libraries that a file names, so empty ones stand in.
    sonames = [soname for each in link["dependencies"] for soname in each["loaded"]]
    empty = [_tool(link, "g++"), "-shared", "-nostdlib", "-xassembler", "/dev/null"]
    commands += [[*empty, "-Wl,-z,noexecstack,-soname=" + each, "-o", each] for each in sonames]
    return commands, ["-Wl,@undefined.rsp,--push-state,--no-as-needed", *sonames, "-Wl,--pop-state"]


def _loadable(link: Link) -> Linked:
    """A shared library, an extension or a program."""
    settings, dependencies = link["job"]["settings"], link["dependencies"]
    is_program, openmp = (
        settings["output"] == "program",
        link["job"]["toolkit"]["components"].get("openmp"),
    )
    if openmp and link["user"]["openmp"] and not is_program:
        dependencies = [*dependencies, openmp]
    inputs, stubs, named = _inputs(link), _stub_steps(link, dependencies), _named(dependencies)
    is_linkable = settings["output"] == "shared"
    guards = [guard_step(link["job"]["toolkit"])] if is_linkable else []
    inputs.update({"guard.o": output(guards[0], "unit.o")} if guards else {})
    kernels = [path for path in inputs if path.startswith("k")]
    commands = [[_tool(link, "ar"), "rcsD", "kernels.a", *kernels]] if kernels else []
    made_file = "unit" if is_program else "unit.so"
    command = [_tool(link, "g++"), "-no-canonical-prefixes", *([] if is_program else ["-shared"])]
    command += ["-o", made_file, *(path for path in inputs if path not in kernels)]
    command += ["kernels.a"] if kernels else []
    directories = _link_dirs(link, dependencies)
    for directory in directories:
        command += ["-L" + directory, "-Wl,-rpath-link=" + directory]
    in_place = {"-l:" + each["soname"]: each["stub"] for each in named if each["stub"]}
    in_place.update({"-l:" + soname: soname for soname in stubs})
    command += [in_place.get(flag, flag) for flag in _link_flags(dependencies)]
    first, words = _left_to_the_process(link)
    commands += first
    command += words
    cxx_steps, cxx, cxx_flags = _cxx_runtime(link)
    command += cxx_flags + ([] if is_program else ["-Wl,--exclude-libs=ALL", "-Wl,-z,defs"])
    command.append("-Wl,--allow-shlib-undefined")
    if settings["debug_info"] == "none":
        command.append("-Wl,--strip-debug" if is_program else "-Wl,--strip-all")
    if is_program or any(each["bundled"] for each in named):
        # The older tag also serves the libraries that it loads.
        installed = [d for d in directories if d.startswith("/") and is_program]
        command += [
            "-Wl,--disable-new-dtags",
            *("-Wl,-rpath=" + d for d in ["$ORIGIN", *installed]),
        ]
    commands.append(command + link["user"]["words"])
    inputs.update({soname: output(each, "unit.so") for soname, each in stubs.items()})
    inputs.update({"cxx.a": output(cxx_steps[0], "unit.a")} if cxx_steps else {})
    tools = {
        **_home(link),
        **trees_in([*cxx, *(each for each in dependencies if each["link_dirs"])]),
    }
    tools.update(mounts([tree_of(each["stub"]) for each in named if each["stub"]]))
    made = step("link", "", HOST, "link", commands, [made_file], tools, inputs=inputs)
    pattern = {"program": "{}", "extension": "{}.so", "shared": "lib{}.so"}[settings["output"]]
    file, result = pattern.format(link["name"]), output(made, made_file)
    built = work(
        [*stubs.values(), *cxx_steps, *guards, made],
        images=[image("", "host", file, result)],
        evidence=[evidence("", "host", "linked", {"file": result})],
    )
    return {
        "work": merged([built, _stub_files(stubs)]) if is_linkable else built,
        "host": {"file": file, "output": settings["output"]},
        "shared": _shared(dependencies),
        "export": _export(link, file, dependencies, []) if is_linkable else no_export(),
    }


def link_host(link: Link) -> Linked:
    return _archive(link) if link["job"]["settings"]["output"] == "static" else _loadable(link)
