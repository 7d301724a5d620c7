"""The types that every part of a plan is written in, each with the function that makes it.

They are dicts, because Starlark has no classes and both build tools pass them on as JSON. Every key
is always there, so read one with `[]`: mypy sees a misspelt key there, and not in `.get`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.dependencies import Dependency, SharedLibrary
from pants_gpu.plan.flags import Option
from pants_gpu.plan.names import mount, path_hash, tree_of, unique
from pants_gpu.plan.settings import Settings

# The file by which a plan refers to what a step printed.
LOG = "log"


class Unit(TypedDict):
    """One source, compiled one way. The build tool keeps the headers that it reaches, by `id`."""

    # Unique in a plan, and the stem of the unit's files. One source may be many units.
    id: str
    # The id by which the build tool keeps its files. Only a later `part` has another's.
    reads: str
    source: str
    # Its name in the target's `variants`, or an empty string.
    variant: str
    # Tells its private symbols from another source's.
    path_hash: str
    # How many earlier units of the plan have that source and variant. It is in the hash too.
    repeat: int
    # A shader's stage.
    kind: str
    defines: list[str]
    include_dirs: list[str]
    # Headers to read before the source: those of `flags`, as the build tool found them.
    includes: list[str]
    # Whether it has a header of its own that the toolchain's headers include.
    shadows: bool
    # Which of these its text has: `int128` and letters beyond ASCII, which a compiler's outputs
    # lose, and the macros for an extension's name.
    mentions: list[str]
    # The headers of requirements that it includes, and those of Python's that it may reach.
    outside: list[str]
    # C++ that follows the source, and instantiates its templates. Where the result allows it, each
    # of these is compiled by itself, as the unit whose `part` is its index.
    instances: list[str]
    part: int
    # Those that its own includes call for.
    dependencies: list[Dependency]


def hashed_text(source: str, variant: str) -> str:
    return f"{source}\n{variant}" if variant else source


def unit(
    id: str,
    source: str,
    source_bytes: Sequence[int],
    *,
    variant: str = "",
    repeat: int = 0,
    kind: str = "",
    defines: Sequence[str] = (),
    include_dirs: Sequence[str] = (),
    includes: Sequence[str] = (),
    shadows: bool = False,
    mentions: Sequence[str] = (),
    outside: Sequence[str] = (),
    instances: Sequence[str] = (),
    dependencies: Sequence[Dependency] = (),
) -> Unit:
    """`source_bytes` is `hashed_text` in UTF-8, which Python and Starlark come by differently."""
    if not id or "/" in id:
        raise GpuBuildError(f"`{id}` cannot name the outputs of {source}.")
    return {
        "id": id,
        "reads": id,
        "source": source,
        "variant": variant,
        "path_hash": path_hash([*source_bytes, *([repeat] if repeat else [])]),
        "repeat": repeat,
        "kind": kind,
        "defines": list(defines),
        "include_dirs": list(include_dirs),
        "includes": list(includes),
        "shadows": shadows,
        "mentions": list(mentions),
        "outside": list(outside),
        "instances": list(instances),
        "part": 0,
        "dependencies": list(dependencies),
    }


class Artifact(TypedDict):
    """A file that a `step` makes, or else the source of a `unit`, taken as it is."""

    step: str
    unit: str
    file: str


class Step(TypedDict):
    """Commands that run in a directory that holds their inputs and nothing else."""

    # Unique in a plan. It is in no cache key.
    name: str
    # These three are its title, as in "Compile a.cu for sm_90 (cubin)".
    source: str
    arch: str
    stage: str
    commands: list[list[str]]
    outputs: list[str]
    # The tree that is mounted at each path.
    tools: dict[str, str]
    # The id of the unit whose source and headers it sees, if any.
    reads: str
    # What else is in its directory: other steps' outputs, and text.
    inputs: dict[str, Artifact]
    files: dict[str, str]
    env: dict[str, str]
    # The step whose lines.txt gives the line numbers that its own input had, if any.
    line_table: str
    # Whether what it prints is a result, and no message for the user.
    prints_data: bool
    heavy: bool


def step(
    name: str,
    source: str,
    arch: str,
    stage: str,
    commands: Sequence[list[str]],
    outputs: Sequence[str],
    tools: Mapping[str, str],
    *,
    reads: str = "",
    inputs: Mapping[str, Artifact] | None = None,
    files: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    line_table: str = "",
    prints_data: bool = False,
    heavy: bool = False,
) -> Step:
    for command in commands:
        if not command[0].startswith("/") and mount(tree_of(command[0])) not in tools:
            raise GpuBuildError(f"The step {name} runs {command[0]}, and does not mount its tree.")
    return {
        "name": name,
        "source": source,
        "arch": arch,
        "stage": stage,
        "commands": list(commands),
        "outputs": list(outputs),
        "tools": dict(tools),
        "reads": reads,
        "inputs": dict(inputs or {}),
        "files": dict(files or {}),
        "env": dict(env or {}),
        "line_table": line_table,
        "prints_data": prints_data,
        "heavy": heavy,
    }


def arch_title(arch: str, variant: str) -> str:
    return f"{arch} as {variant}" if variant else arch


def output(made_by: Step, file: str) -> Artifact:
    if file != LOG and file not in made_by["outputs"]:
        raise GpuBuildError(f"The step {made_by['name']} does not make {file}.")
    return {"step": made_by["name"], "unit": "", "file": file}


def source_of(ready: Unit) -> Artifact:
    return {"step": "", "unit": ready["id"], "file": ready["source"]}


class Image(TypedDict):
    """A file of the bundle: a cubin, PTX, a code object, a shader module or a host library."""

    # Empty if it is linked from many.
    source: str
    arch: str
    file: str
    artifact: Artifact
    # Those of the unit. library.py sets them, so that a compiler need not.
    variant: str
    part: int


def image(source: str, arch: str, file: str, artifact: Artifact) -> Image:
    return {
        "source": source,
        "arch": arch,
        "file": file,
        "artifact": artifact,
        "variant": "",
        "part": 0,
    }


class Evidence(TypedDict):
    """The files from which a `reader` of signatures/ learns what one source defines."""

    source: str
    arch: str
    reader: str
    # By the names that the reader knows them by.
    files: dict[str, Artifact]
    # These three are the unit's.
    mentions: list[str]
    variant: str
    part: int


def evidence(
    source: str, arch: str, reader: str, files: Mapping[str, Artifact], mentions: Sequence[str] = ()
) -> Evidence:
    return {
        "source": source,
        "arch": arch,
        "reader": reader,
        "files": dict(files),
        "mentions": list(mentions),
        "variant": "",
        "part": 0,
    }


class Object(TypedDict):
    """Compiled code that the last link takes."""

    source: str
    artifact: Artifact
    # Those that it has device code for, and whether that is yet to be linked.
    archs: list[str]
    relocatable: bool
    # An object with the same host code, from whose debug information functions are typed.
    typed: Artifact


def host_object(
    source: str,
    artifact: Artifact,
    *,
    archs: Sequence[str] = (),
    relocatable: bool = False,
    typed: Artifact | None = None,
) -> Object:
    return {
        "source": source,
        "artifact": artifact,
        "archs": list(archs),
        "relocatable": relocatable,
        "typed": typed or artifact,
    }


class Work(TypedDict):
    """Steps with what they yield. Each step comes after those that make its inputs."""

    steps: list[Step]
    images: list[Image]
    evidence: list[Evidence]
    # Files that `package` writes and Python does not load, by name.
    extras: dict[str, Artifact]
    # These two are for a link to take: images of relocatable device code, and objects.
    relocatable: list[Image]
    objects: list[Object]


def work(
    steps: Sequence[Step] = (),
    *,
    images: Sequence[Image] = (),
    evidence: Sequence[Evidence] = (),
    extras: Mapping[str, Artifact] | None = None,
    relocatable: Sequence[Image] = (),
    objects: Sequence[Object] = (),
) -> Work:
    return {
        "steps": list(steps),
        "images": list(images),
        "evidence": list(evidence),
        "extras": dict(extras or {}),
        "relocatable": list(relocatable),
        "objects": list(objects),
    }


def merged(works: Sequence[Work]) -> Work:
    return work(
        [each for part in works for each in part["steps"]],
        images=[each for part in works for each in part["images"]],
        evidence=[each for part in works for each in part["evidence"]],
        extras={name: each for part in works for name, each in part["extras"].items()},
        relocatable=[each for part in works for each in part["relocatable"]],
        objects=[each for part in works for each in part["objects"]],
    )


class Arch(TypedDict):
    """What an image is made for, and for CUDA the `virtual` architecture that it is made from."""

    arch: str
    virtual: str


class Toolkit(TypedDict):
    """A toolchain as a plan sees it, which is the same for a locked one and an installed one."""

    version: str
    archs: list[str]
    components: dict[str, Dependency]
    # The tree whose bin/ has g++, gcc, ar, nm, objcopy and awk.
    host_tree: str


class Job(TypedDict):
    """All that a compiler needs beside the unit. A library and each that it links have one."""

    # Unique in a plan.
    id: str
    # The target that is being built, for messages.
    label: str
    settings: Settings
    archs: list[Arch]
    toolkit: Toolkit
    dependencies: list[Dependency]
    # Whether the result is an object for the host's linker, and not images for the GPU.
    for_host: bool


class Compiler(TypedDict):
    name: str
    suffixes: list[str]
    # A regular expression. A file that lacks it is only included, and is no unit.
    marker: str
    # What `flags` may hold, if it is its platform's first compiler.
    options: list[Option]
    # The fields that have an effect on its sources.
    takes: list[str]
    compile: Callable[[Job, Unit], Work]
    # Whether its sources are C, C++ or a dialect of them, which host code can be linked with.
    is_c_family: bool
    # The arguments with which clangd reads a unit, and the dependencies that they name.
    editor: Callable[[Job, Unit], tuple[list[str], list[Dependency]]] | None


def compiler(
    name: str,
    suffixes: Sequence[str],
    compile: Callable[[Job, Unit], Work],
    *,
    takes: Sequence[str],
    marker: str = "",
    options: Sequence[Option] = (),
    is_c_family: bool = False,
    editor: Callable[[Job, Unit], tuple[list[str], list[Dependency]]] | None = None,
) -> Compiler:
    if not suffixes or not all(suffix.startswith(".") for suffix in suffixes):
        raise GpuBuildError(f"The compiler {name} needs suffixes, each with its dot.")
    return {
        "name": name,
        "suffixes": list(suffixes),
        "marker": marker,
        "options": list(options),
        "takes": list(takes),
        "compile": compile,
        "is_c_family": is_c_family,
        "editor": editor,
    }


class Tool(TypedDict):
    """A program that is run on a result, when someone wants to read it."""

    command: list[str]
    tools: dict[str, str]


def tool(command: Sequence[str]) -> Tool:
    tree = tree_of(command[0])
    return {"command": list(command), "tools": {mount(tree): tree}}


class Import(TypedDict):
    """As the manifest has it."""

    name: str
    title: str
    version: str
    oldest: str
    cuda: str


class Importable(TypedDict):
    """The manifest's `extension`. Its `module` is the target's, until the link shows what it is."""

    module: str
    files: dict[str, str]
    oldest_python: str
    imports: list[Import]


class _Host(TypedDict):
    file: str
    output: str


class Host(_Host, total=False):
    """The manifest's record of what was linked. An extension has the first, an archive the rest."""

    extension: Importable
    link_flags: list[str]
    link_dirs: list[str]
    include_dirs: list[str]


class Export(TypedDict):
    """What `package` adds to a library's `extras` for other build systems, by the path to write."""

    texts: dict[str, str]
    # Each is the first that exists of some paths in trees.
    copies: dict[str, list[str]]
    # The sonames that an archive's users link, of which those that are `bundled` go beside it.
    sonames: list[str]
    # Where to look for the headers, outside the repository, that its own headers include.
    include_dirs: list[str]


def no_export() -> Export:
    return {"texts": {}, "copies": {}, "sonames": [], "include_dirs": []}


class Plan(TypedDict):
    """All the steps of one target, and what its bundle is made of."""

    platform: str
    toolkit: str
    archs: list[str]
    # By name, each after those that make its inputs.
    steps: dict[str, Step]
    images: list[Image]
    evidence: list[Evidence]
    extras: dict[str, Artifact]
    # The compiled caller, for a library whose kernels or functions Python calls.
    caller: Artifact | None
    # The C++ of each of `instances_of`.
    instances: dict[str, str]
    # Whether the images are linked from relocatable code.
    device_linked: bool
    host: Host | None
    # By soname, all that the host's code may turn out to load.
    shared: dict[str, SharedLibrary]
    export: Export
    demangler: Tool | None
    disassembler: Tool | None
    # Of the target's settings that have no effect.
    warnings: list[str]


def ordered_steps(steps: Sequence[Step]) -> dict[str, Step]:
    """A plan's `steps`. One that several units ask for is there once."""
    found: dict[str, Step] = {}
    for each in steps:
        for artifact in each["inputs"].values():
            if artifact["step"] and artifact["step"] not in found:
                raise GpuBuildError(f"The step {each['name']} comes before {artifact['step']}.")
        if found.setdefault(each["name"], each) != each:
            raise GpuBuildError(f"Two different steps are named {each['name']}.")
    return found


def trees_of(plan: Plan) -> list[str]:
    """All that its steps mount. Nothing else is fetched to build it."""
    return unique([tree for each in plan["steps"].values() for tree in each["tools"].values()])


def loaded_files(plan: Plan, images: Sequence[Image]) -> dict[str, Artifact]:
    """What a bundle with these of a plan's images holds for the runtime, by name."""
    files = {each["file"]: each["artifact"] for each in images}
    caller = plan["caller"]
    return {**files, caller["file"]: caller} if caller and images else files
