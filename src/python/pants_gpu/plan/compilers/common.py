"""What compilers share: a step for a unit, and the flags that GCC's preprocessor made usual."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pants_gpu.plan.dependencies import Dependency
from pants_gpu.plan.model import Artifact, Job, Step, Unit, arch_title, step
from pants_gpu.plan.names import mounts, tree_of, unique
from pants_gpu.plan.settings import Settings, not_replaced
from pants_gpu.plan.variants import INSTANCE, instances_of

HOST = "the host"


def dependencies_of(job: Job, unit: Unit) -> list[Dependency]:
    """In search order. Those that wrap a source in their own headers come last."""
    named = [each["name"] for each in job["dependencies"]]
    every = job["dependencies"] + [d for d in unit["dependencies"] if d["name"] not in named]
    return sorted(every, key=lambda each: bool(each["includes"]))


def trees_in(dependencies: Sequence[Dependency]) -> dict[str, str]:
    return mounts([tree for each in dependencies for tree in each["trees"]])


def unit_step(
    job: Job,
    unit: Unit,
    arch: str,
    stage: str,
    commands: Sequence[list[str]],
    outputs: Sequence[str],
    tools: Mapping[str, str],
    *,
    reads: bool = False,
    inputs: Mapping[str, Artifact] | None = None,
    files: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    line_table: str = "",
    prints_data: bool = False,
    light: bool = False,
) -> Step:
    """One that `reads` sees the source and its headers. A `light` one never takes much memory."""
    first = arch.split(",")[0].replace(":", "_").replace(" ", "-")
    heavy = job["settings"]["heavy"] or any(each["heavy"] for each in dependencies_of(job, unit))
    return step(
        f"{unit['id']}/{first}.{stage}",
        unit["source"],
        arch_title(arch, unit["variant"]),
        stage,
        commands,
        outputs,
        tools,
        # A source that comes with a requirement is in that one's tree.
        reads=unit["reads"] if reads and not tree_of(unit["source"]) else "",
        inputs=inputs,
        files=files,
        env=env,
        line_table=line_table,
        prints_data=prints_data,
        heavy=heavy and not light,
    )


def define_flags(job: Job, unit: Unit, dependencies: Sequence[Dependency]) -> list[str]:
    theirs = [define for each in dependencies for define in each["defines"]]
    given = unit["defines"] + theirs
    if unit["variant"]:
        given = not_replaced(given, job["settings"]["variants"][unit["variant"]])
    defines = job["settings"]["defines"] + given
    return ["-D" + define for define in defines] + job["settings"]["routed"]["macros"]


def search_flags(unit: Unit, dependencies: Sequence[Dependency]) -> list[str]:
    theirs = unique([directory for each in dependencies for directory in each["include_dirs"]])
    flags = [word for directory in unit["include_dirs"] for word in ["-I", directory or "."]]
    return flags + [word for directory in theirs for word in ["-isystem", directory]]


def include_flags(unit: Unit, dependencies: Sequence[Dependency]) -> list[str]:
    headers = [header for each in dependencies for header in each["includes"]] + unit["includes"]
    return [word for header in headers for word in ["-include", header]]


def flags_for(compiler: str, dependencies: Sequence[Dependency]) -> list[str]:
    return [flag for each in dependencies for flag in each["compile_flags"].get(compiler, [])]


def editor_flags(job: Job, unit: Unit, dependencies: Sequence[Dependency]) -> list[str]:
    """The macros and headers of a unit."""
    flags = define_flags(job, unit, dependencies) + search_flags(unit, dependencies)
    return flags + include_flags(unit, dependencies)


def as_argument(source: str) -> str:
    """A path, spelled so that it cannot be taken for a flag or a response file."""
    return ("./" if source[0] in "-@" else "") + source


def main_file(job: Job, unit: Unit, wrapper: str) -> tuple[str, dict[str, str]]:
    """What a compiler is given, and the files to write: a `wrapper`, if instances must follow."""
    if not unit["instances"]:
        return as_argument(unit["source"]), {}
    # Variants may be linked together, so each needs its own names for the instances.
    names = instances_of(job["settings"]["instantiate"]) if unit["variant"] else {}
    own = [f"#define {INSTANCE}{n} v{unit['path_hash']}_{INSTANCE}{n}\n" for n in names]
    return wrapper, {wrapper: f'#include "{unit["source"]}"\n' + "".join(own + unit["instances"])}


def given_to_gcc(settings: Settings) -> list[str]:
    return settings["routed"]["host"] + settings["host_flags"]


def code_flags(settings: Settings) -> list[str]:
    """How host code is made. The preprocessor has macros for these."""
    level = {"none": "-O0", "size": "-Os", "speed": "-O2"}[settings["optimization"]]
    is_given = any(word.startswith("-O") for word in given_to_gcc(settings))
    return ["-fPIC", *([] if is_given else [level])]


def host_flags(settings: Settings) -> list[str]:
    """What every host compile needs. Python's types are read from -g, and the link strips it."""
    has_debug_info = settings["output"] == "shared" or settings["debug_info"] != "none"
    flags = code_flags(settings) + (["-g"] if has_debug_info else [])
    flags += ["-gno-record-gcc-switches", "-no-canonical-prefixes"]
    return flags + (["-Werror"] if settings["warnings_as_errors"] else [])


# With these, GCC puts line numbers in what it makes.
_RECORD_LINES = ("-g", "-fsanitize", "--coverage", "-fprofile", "-ftest-coverage")


def renumbers(job: Job) -> bool:
    """Whether preprocessed text goes through renumber.awk, so that a comment edit stops there."""
    settings = job["settings"]
    if job["for_host"] and any(word.startswith(_RECORD_LINES) for word in given_to_gcc(settings)):
        return False
    return settings["debug_info"] == "none" and not settings["exact_lines"]
