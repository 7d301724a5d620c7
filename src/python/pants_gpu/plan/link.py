"""Links: objects and dependencies into a shared library or an archive, and what device links share.

Which program links device code is a platform's own business.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypedDict

from pants_gpu.plan.compilers.common import HOST, trees_in
from pants_gpu.plan.flags import Flags
from pants_gpu.plan.model import (
    Artifact,
    Dependency,
    Host,
    Image,
    Job,
    Need,
    Object,
    Step,
    Unit,
    Work,
    evidence,
    image,
    merged,
    output,
    source_of,
    step,
    work,
)
from pants_gpu.plan.names import mount, mounts, unique
from pants_gpu.plan.packages.gcc import SYSTEM_LIBRARIES
from pants_gpu.plan.packages.nvidia import named_by_flags


def archive_inputs(archives: Sequence[Unit]) -> dict[str, Artifact]:
    return {f"{index}.a": source_of(each) for index, each in enumerate(archives)}


def linked_images(
    name: str,
    compiled: Work,
    link: Callable[[str, list[Image]], tuple[list[Step], Artifact, Artifact]],
) -> Work:
    """One image for each architecture, from the relocatable ones.

    `link` gives the steps, the linked code, and the text that tells what each kernel uses.
    """
    works = [work(compiled["steps"], objects=compiled["objects"])]
    for arch in unique([each["arch"] for each in compiled["relocatable"]]):
        steps, code, usage = link(arch, [i for i in compiled["relocatable"] if i["arch"] == arch])
        file = f"{name}.{arch.replace(':', '_')}.{code['file'].split('.')[-1]}"
        checked = {"cubin": code} if file.endswith(".cubin") else {}
        found = [
            evidence(
                each["source"],
                arch,
                each["reader"],
                {**each["files"], "usage": usage, **checked},
                each["mentions"],
            )
            for each in compiled["evidence"]
            if each["arch"] == arch
        ]
        works.append(work(steps, images=[image("", arch, file, code)], evidence=found))
    return merged(works)


def with_object(compiled: Work, made: Step) -> Work:
    """Adds a step whose unit.o is of no source."""
    added: Object = {"source": "", "artifact": output(made, "unit.o"), "relocatable": False}
    return merged([compiled, work([made], objects=[added])])


def _link_flags(dependencies: Sequence[Dependency]) -> list[str]:
    """A library must follow all that use it, so of repeats the last one stays."""
    return unique([flag for each in dependencies for flag in each["link_flags"]][::-1])[::-1]


def _needs(dependencies: Sequence[Dependency]) -> list[Need]:
    """In the order to load them: what a library loads comes before it."""
    needs = {need["soname"]: need for each in dependencies for need in each["needs"]}
    first = [need["soname"] for each in dependencies for need in each["needs"][1:]]
    return [needs[soname] for soname in sorted(needs, key=lambda name: (name not in first, name))]


class UserLink(TypedDict):
    """What the `flags` of a target, and of those that it links, add to its host link."""

    words: list[str]
    warnings: list[str]


# A link has these, or has no use for them, whether or not it is asked.
_ALWAYS_LINKED = ["amdhip64", "cudadevrt", "cudart_static", "culibos", "stdc++fs"]


def user_link(job: Job, linked: Sequence[Flags], archives: Sequence[Unit]) -> UserLink:
    """Of another library's flags, it takes those that its objects cannot link without."""
    own, is_shared = job["settings"]["routed"]["link"], job["settings"]["output"] == "shared"
    words = [
        word
        for index, word in enumerate(own)
        if not word.startswith("-L")
        and (is_shared or "-Xlinker" in own[max(index - 1, 0) : index + 1])
    ]
    every = [word for flags in linked for word in flags["link"]]
    words += unique([word for word in every if word in ["-fopenmp", "-pg", "-pthread"]])
    directories = unique([word for word in every if word.startswith("-L")])
    warnings = [
        f"`{word}` in `flags` has no effect: put the archive itself in `sources`."
        for word in directories
        if not word.startswith("-L/")
    ]
    words += [word for word in directories if word.startswith("-L/")]
    searched = [*words, *("-L" + d for d in job["toolkit"]["components"]["host"]["link_dirs"])]
    may_be_anywhere = not is_shared or any(word.startswith("-L/") for word in searched)
    had = _ALWAYS_LINKED + [each["source"].split("/")[-1][3:-2] for each in archives]
    for name in unique([name for flags in linked for name in flags["libraries"]]):
        if name == "gomp":
            words.append("-fopenmp")
        elif name in had or named_by_flags([name]):
            continue
        elif may_be_anywhere or name in SYSTEM_LIBRARIES:
            words.append("-l" + name)
        else:
            warnings.append(
                f"`-l{name}` in `flags` has no effect: the toolchain has no such library."
            )
    return {"words": words, "warnings": warnings}


def _copy(job: Job, library: str, shipped_by: Dependency) -> Work:
    """One of a dependency's static libraries, as a file of the bundle."""
    home, file = job["toolkit"]["host_tree"], f"lib{library}.a"
    gather = [mount(home) + "/bin/g++", "-no-canonical-prefixes", "-r", "-nostdlib"]
    gather += ["-o", library + ".o", "-Wl,--whole-archive", "-l" + library]
    gather += ["-L" + directory for directory in shipped_by["link_dirs"]]
    commands = [gather, [mount(home) + "/bin/ar", "rcsD", "unit.a", library + ".o"]]
    tools = mounts([home, *shipped_by["trees"]])
    made = step(library + ".copy", file, HOST, "copy", commands, ["unit.a"], tools)
    return work([made], extras={file: output(made, "unit.a")})


def _archive(
    name: str,
    job: Job,
    inputs: dict[str, Artifact],
    dependencies: Sequence[Dependency],
    words: list[str],
) -> tuple[Work, Host]:
    home, file = job["toolkit"]["host_tree"], f"lib{name}.a"
    members = [("addlib " if path.endswith(".a") else "addmod ") + path for path in inputs]
    files = {"unit.mri": "\n".join(["create unit.a", *members, "save", "end", ""])}
    # -D leaves out times and owners.
    commands, tools = [["/bin/sh", "-c", mount(home) + "/bin/ar -D -M < unit.mri"]], mounts([home])
    objects = [path for path in inputs if path.endswith(".o")]
    if len(objects) > 1:
        # Of two definitions, whoever links the archive would get the first, with no message.
        commands.append([mount(home) + "/bin/g++", "-r", "-nostdlib", "-o", "all.o", *objects])
    made = step(
        "link", "", HOST, "archive", commands, ["unit.a"], tools, inputs=inputs, files=files
    )
    copies = [_copy(job, library, each) for each in dependencies for library in each["ships"]]
    flags = ["-l" + name, *words, *_link_flags(dependencies), "-lstdc++", "-lm"]
    built = work([made], images=[image("", "host", file, output(made, "unit.a"))])
    return merged([built, *copies]), {"link_flags": flags, "file": file, "output": "static"}


def _shared_library(
    name: str,
    job: Job,
    inputs: dict[str, Artifact],
    dependencies: Sequence[Dependency],
    words: list[str],
) -> tuple[Work, Host]:
    home, file = job["toolkit"]["host_tree"], f"lib{name}.so"
    command = [mount(home) + "/bin/g++", "-no-canonical-prefixes", "-shared", "-o", "unit.so"]
    command += list(inputs)
    toolkit = job["toolkit"]["components"]["host"]
    searched = [toolkit, *dependencies]
    for directory in unique([directory for each in searched for directory in each["link_dirs"]]):
        command += ["-L" + directory, "-Wl,-rpath-link=" + directory]
    command += _link_flags(dependencies)
    # With its own private C++ runtime, the library needs only glibc.
    command += ["-static-libstdc++", "-static-libgcc", "-Wl,--exclude-libs=ALL"]
    command += ["-Wl,-z,defs", "-Wl,--allow-shlib-undefined"]
    command += ["-Wl,--strip-all"] if job["settings"]["debug_info"] == "none" else []
    command += words
    tools = {**mounts([home]), **trees_in([each for each in dependencies if each["link_dirs"]])}
    made = step("link", "", HOST, "link", [command], ["unit.so"], tools, inputs=inputs)
    built = work([made], images=[image("", "host", file, output(made, "unit.so"))])
    return built, {"needs": _needs(dependencies), "file": file, "output": "shared"}


def link_host(
    name: str,
    job: Job,
    objects: Sequence[Object],
    archives: Sequence[Unit],
    dependencies: Sequence[Dependency],
    words: list[str],
) -> tuple[Work, Host]:
    """The last steps of `output="shared"` or `"static"`, and the manifest's record of them."""
    inputs = {f"{index}.o": each["artifact"] for index, each in enumerate(objects)}
    make = _archive if job["settings"]["output"] == "static" else _shared_library
    return make(name, job, {**inputs, **archive_inputs(archives)}, dependencies, words)
