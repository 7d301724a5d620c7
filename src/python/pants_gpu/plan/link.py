"""Links: objects and dependencies into a shared library or an archive, and what device links share.

Which program links device code is a platform's own business.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pants_gpu.plan.compilers.common import HOST, trees_in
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
        found = [
            evidence(each["source"], arch, each["reader"], {**each["files"], "usage": usage})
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
    name: str, job: Job, inputs: dict[str, Artifact], dependencies: Sequence[Dependency]
) -> tuple[Work, Host]:
    home, file = job["toolkit"]["host_tree"], f"lib{name}.a"
    members = [("addlib " if path.endswith(".a") else "addmod ") + path for path in inputs]
    files = {"unit.mri": "\n".join(["create unit.a", *members, "save", "end", ""])}
    # -D leaves out times and owners.
    commands, tools = [["/bin/sh", "-c", mount(home) + "/bin/ar -D -M < unit.mri"]], mounts([home])
    made = step(
        "link", "", HOST, "archive", commands, ["unit.a"], tools, inputs=inputs, files=files
    )
    copies = [_copy(job, library, each) for each in dependencies for library in each["ships"]]
    flags = ["-l" + name, *_link_flags(dependencies), "-lstdc++", "-lm"]
    built = work([made], images=[image("", "host", file, output(made, "unit.a"))])
    return merged([built, *copies]), {"link_flags": flags, "file": file, "output": "static"}


def _shared_library(
    name: str, job: Job, inputs: dict[str, Artifact], dependencies: Sequence[Dependency]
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
) -> tuple[Work, Host]:
    """The last steps of `output="shared"` or `"static"`, and the manifest's record of them."""
    inputs = {f"{index}.o": each["artifact"] for index, each in enumerate(objects)}
    make = _archive if job["settings"]["output"] == "static" else _shared_library
    return make(name, job, {**inputs, **archive_inputs(archives)}, dependencies)
