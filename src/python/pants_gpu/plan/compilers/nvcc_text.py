"""nvcc's first stage: a source's preprocessed text, for one virtual architecture or for the host.

Only this stage sees the source and the whole list of architectures. The later ones are cached by
the text, so they run again only if a comment or the list really changes it, as CUB's does.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.compilers.common import (
    HOST,
    code_flags,
    define_flags,
    dependencies_of,
    flags_for,
    main_file,
    renumbers,
    search_flags,
    trees_in,
    unit_step,
)
from pants_gpu.plan.compilers.ptxas import archs_of, nvcc_command
from pants_gpu.plan.model import Artifact, Job, Step, Unit, output, step
from pants_gpu.plan.names import mounts, unique

CUDA = mounts(["cuda"])
AWK = ".gpu/cuda/bin/awk"

# For a command that is the same for every architecture. Some releases deprecate their default one.
ANY_ARCH = ["-Wno-deprecated-gpu-targets"]

# nvcc would pass the user's paths and macros through a shell, so GCC reads them from files. To nvcc
# the source is @gpu-unit.cu, which to GCC means the words in gpu-unit.cu: the real source's path.
# Without the first two flags, GCC would record where the toolchain's symlink leads.
GCC_WORDS = "-Xcompiler=-no-canonical-prefixes,-fno-canonical-system-headers,@gpu-unit.rsp"

# Those whose runtime headers leave the preprocessor no state but macros (no `#pragma once`,
# `push_macro` or `__COUNTER__`), and do not read __CUDA_ARCH_LIST__.
_SPLITTABLE_TOOLKITS = ["12.9", "13.0"]


def response_file(words: Sequence[str]) -> str:
    return "".join('"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"\n' for word in words)


def only(pattern: str, words: str, job: Job, unit: Unit, arguments: Sequence[str]) -> list[str]:
    """The one command of `nvcc -c` that fits the pattern, as helpers/only.sh runs it."""
    theirs = flags_for("nvcc", dependencies_of(job, unit))
    nvcc = [*nvcc_command(job["settings"], ".gpu/cuda"), *theirs, "-c", *arguments]
    return ["/bin/sh", "-c", PROGRAMS["only.sh"], pattern, words, *nvcc]


def gencode(virtual: str, code: str = "") -> str:
    """With -arch, the macros of sm_90a and its like would be left out."""
    return f"-gencode=arch={virtual},code={code or virtual}"


def _preprocess(
    job: Job, unit: Unit, side: str, virtuals: Sequence[str], made: str, more: Sequence[str]
) -> list[str]:
    name = "cpp4" if side == HOST else f"{side}.cpp1" if len(virtuals) > 1 else "cpp1"
    targets = [gencode(virtual) for virtual in virtuals] or ANY_ARCH
    arguments = [*targets, GCC_WORDS, *more, "@gpu-unit.cu"]
    return only(f"* -E *.{name}.ii*", "-o " + made, job, unit, arguments)


def _reading_files(main: str, words: Sequence[str]) -> dict[str, str]:
    lists = {"gpu-unit.cu": response_file([main]), "gpu-unit.rsp": response_file(words)}
    return {"@gpu-unit.cu": "", **lists}


def _prelude(job: Job, unit: Unit, side: str) -> Step | None:
    """The step that preprocesses the runtime's headers for many sources, unless each must."""
    settings = job["settings"]
    reaches_gcc = any("compiler" in word for word in settings["routed"]["compile"])
    if reaches_gcc or unit["shadows"] or (job["for_host"] and settings["host_flags"]):
        return None
    if settings["debug_info"] != "none" or job["toolkit"]["version"] not in _SPLITTABLE_TOOLKITS:
        return None
    # On the device's side, `code_flags` would only add host code, and keep a library of kernels
    # from sharing the text.
    words = define_flags(job, unit, dependencies_of(job, unit))
    words += code_flags(settings) if side == HOST else []
    virtuals = [] if side == HOST else [side]
    sharers = [job["id"], *(each["name"] for each in unit["dependencies"])]
    owner = unit["reads"] if unit["defines"] or unit["variant"] else "+".join(sharers)
    return step(
        f"{owner}/{side.replace(' ', '-')}.prelude",
        "CUDA's headers",
        side,
        "prelude",
        [
            _preprocess(job, unit, side, virtuals, "both.cup", ["-Xcompiler=-dD"]),
            [AWK, PROGRAMS["split_prelude.awk"], "both.cup"],
        ],
        ["prelude.cup", "prelude.h"],
        CUDA,
        files=_reading_files("./@gpu-unit.cu", words),
    )


def _first_lines(job: Job, unit: Unit) -> str:
    """What comes between CUDA's own headers and the source."""
    theirs = [f"<{name}>" for each in dependencies_of(job, unit) for name in each["includes"]]
    own = [f'"{name}"' for name in unit["includes"]]
    return "".join(f"#include {name}\n" for name in theirs + own)


def _reading_step(job: Job, unit: Unit, side: str, prelude: Step | None) -> Step:
    settings, dependencies = job["settings"], dependencies_of(job, unit)
    main, files = main_file(job, unit, "gpu-instances.cu")
    words = define_flags(job, unit, dependencies) + search_flags(unit, dependencies)
    words += code_flags(settings) + settings["host_flags"] if job["for_host"] else []
    # The wrapper of instances takes one of GCC's 200 levels.
    files.update(_reading_files(main, words + (["-fmax-include-depth=201"] if files else [])))
    first = _first_lines(job, unit)
    files.update({"gpu-first.h": first} if first else {})
    more = ["-include", "gpu-first.h"] if first else []
    more += ["-Xcompiler=-imacros,.gpu-prelude.h"] if prelude else []
    # Host code registers the kernels of all architectures by one set of names, which the list may
    # be a part of. An image that is loaded by itself knows only its own architecture.
    virtuals = unique([each["virtual"] for each in archs_of(job)]) if job["for_host"] else [side]
    commands, outputs = [_preprocess(job, unit, side, virtuals, "unit.cup", more)], ["unit.cup"]
    if renumbers(job):
        commands = [
            _preprocess(job, unit, side, virtuals, "exact.cup", more),
            [AWK, PROGRAMS["renumber.awk"], "exact.cup"],
        ]
        outputs.append("lines.txt")
    return unit_step(
        job,
        unit,
        side,
        "preprocess",
        commands,
        outputs,
        {**trees_in(dependencies), **CUDA},
        reads=True,
        inputs={".gpu-prelude.h": output(prelude, "prelude.h")} if prelude else {},
        files=files,
        light=True,
    )


class Text(TypedDict):
    """The steps that make it, and what a step that takes it has for its keys of these names."""

    steps: list[Step]
    inputs: dict[str, Artifact]
    commands: list[list[str]]
    line_table: str


def preprocessed(job: Job, unit: Unit, side: str, file: str) -> Text:
    """`side` is a virtual architecture, or HOST. The next step finds the text in `file`."""
    prelude = _prelude(job, unit, side)
    own = _reading_step(job, unit, side, prelude)
    table, text = own["name"] if renumbers(job) else "", output(own, "unit.cup")
    if not prelude:
        return {"steps": [own], "inputs": {file: text}, "commands": [], "line_table": table}
    inputs = {"prelude.cup": output(prelude, "prelude.cup"), "own.cup": text}
    join = [AWK, "-v", "made=" + file, PROGRAMS["join.awk"], *inputs]
    return {"steps": [prelude, own], "inputs": inputs, "commands": [join], "line_table": table}
