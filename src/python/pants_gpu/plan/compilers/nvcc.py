"""nvcc, for CUDA C++, and for HIP on NVIDIA's GPUs.

Device code goes in stages that are cached apart: preprocess, PTX, and then ptxas.py's cubin.
A source with host code is one step.
"""

from __future__ import annotations

from collections.abc import Sequence

from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.compilers.common import (
    define_flags,
    dependencies_of,
    editor_flags,
    flags_for,
    host_flags,
    main_file,
    search_flags,
    trees_in,
    unit_step,
)
from pants_gpu.plan.compilers.ptxas import archs_of, images_from_ptx, nvcc_command
from pants_gpu.plan.dependencies import Dependency
from pants_gpu.plan.model import Artifact, Job, Step, Unit, Work, compiler, output, step, work
from pants_gpu.plan.names import mounts, unique
from pants_gpu.plan.options.nvcc import NVCC_OPTIONS

_SAFE = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./-_"
_CUDA = mounts(["cuda"])
_AWK = ".gpu/cuda/bin/awk"

# nvcc would pass the user's paths and macros through a shell, so GCC reads them from files. To nvcc
# the source is @gpu-unit.cu, which to GCC means the words in gpu-unit.cu: the real source's path.
# Without the first two flags, GCC would record where the toolchain's symlink leads.
_READ = [
    "-Xcompiler=-no-canonical-prefixes,-fno-canonical-system-headers,@gpu-unit.rsp",
    "@gpu-unit.cu",
]

# Those whose runtime headers leave the preprocessor no state but macros: no `#pragma once`,
# `push_macro` or `__COUNTER__`.
_SPLITTABLE_TOOLKITS = ["12.9", "13.0"]


def _plain(path: str) -> str:
    """A path with nothing in it that a shell or a comma-separated list would act on."""
    kept = "".join(path[i] if path[i] in _SAFE else " " for i in range(len(path)))
    return "_".join(part for part in kept.split(" ") if part)


def _response_file(words: Sequence[str]) -> str:
    return "".join('"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"\n' for word in words)


def _front_end(job: Job, unit: Unit) -> list[str]:
    theirs = flags_for("nvcc", dependencies_of(job, unit))
    return nvcc_command(job["settings"], ".gpu/cuda") + theirs


def _naming(job: Job, unit: Unit) -> list[str]:
    """Private symbols are otherwise named after the absolute path and the process id."""
    name = _plain(unit["source"])
    if name != unit["source"] or unit["variant"]:
        name = f"{unit['path_hash']}/{name}"
    flags = [f"-Xcudafe=--orig_src_path_name={name},--orig_src_file_name={name}"]
    seeded = [int(part) for part in job["toolkit"]["version"].split(".")[:2]] >= [12, 9]
    return flags + (["--frandom-seed=" + name] if seeded else [])


def _reading_files(main: str, words: Sequence[str]) -> dict[str, str]:
    """What a command that takes _READ needs."""
    lists = {"gpu-unit.cu": _response_file([main]), "gpu-unit.rsp": _response_file(words)}
    return {"@gpu-unit.cu": "", **lists}


def _first_lines(job: Job, unit: Unit) -> str:
    """What comes between CUDA's own headers and the source."""
    theirs = [f"<{name}>" for each in dependencies_of(job, unit) for name in each["includes"]]
    own = [f'"{name}"' for name in unit["includes"]]
    return "".join(f"#include {name}\n" for name in theirs + own)


def _read(job: Job, unit: Unit) -> list[str]:
    return (["-include", "gpu-first.h"] if _first_lines(job, unit) else []) + _READ


def _reading_step(
    job: Job,
    unit: Unit,
    arch: str,
    stage: str,
    commands: list[list[str]],
    outputs: list[str],
    inputs: dict[str, Artifact],
) -> Step:
    """A step whose command takes _READ."""
    dependencies = dependencies_of(job, unit)
    main, files = main_file(unit, "gpu-instances.cu")
    words = define_flags(job, unit, dependencies) + search_flags(unit, dependencies)
    words += job["settings"]["host_flags"] if job["for_host"] else []
    # The wrapper of instances takes one of GCC's 200 levels.
    files.update(_reading_files(main, words + (["-fmax-include-depth=201"] if files else [])))
    first = _first_lines(job, unit)
    files.update({"gpu-first.h": first} if first else {})
    return unit_step(
        job,
        unit,
        arch,
        stage,
        commands,
        outputs,
        {**trees_in(dependencies), **_CUDA},
        reads=True,
        inputs=inputs,
        files=files,
        light=stage == "preprocess",
    )


def _object(job: Job, unit: Unit) -> Work:
    """Compiles a source's host code, and its device code for every architecture, in one step.

    They cannot be cached apart. Each pass sees the whole list, as __CUDA_ARCH_LIST__, and CUB and
    Thrust put it in the names by which the host registers their kernels.
    """
    settings, archs = job["settings"], archs_of(job)
    command = _front_end(job, unit) + _naming(job, unit)
    command.append("-Xcompiler=" + ",".join(host_flags(settings)))
    targets = []
    for each in archs:
        code = each["virtual"].replace("compute_", "lto_") if settings["lto"] else each["arch"]
        targets.append(f"-gencode=arch={each['virtual']},code={code}")
    # Without --objdir-as-tempdir, the object holds names that are made of the process id.
    command += [*unique(targets), "--objdir-as-tempdir", "-c", *_read(job, unit), "-o", "unit.o"]
    title = ", ".join(each["arch"] for each in archs)
    made = _reading_step(job, unit, title, "object", [command], ["unit.o"], {})
    artifact, rdc = output(made, "unit.o"), settings["rdc"]
    return work(
        [made], objects=[{"source": unit["source"], "artifact": artifact, "relocatable": rdc}]
    )


def _preprocess(job: Job, unit: Unit, virtual: str) -> list[str]:
    """With -arch, -E leaves out the macros of sm_90a and its like."""
    return [*_front_end(job, unit), f"-gencode=arch={virtual},code={virtual}", "-E"]


def _prelude(job: Job, unit: Unit, virtual: str) -> Step | None:
    """The step that preprocesses the runtime's headers for many sources, unless each must."""
    settings = job["settings"]
    reaches_gcc = unit["shadows"] or any(
        "compiler" in word for word in settings["routed"]["compile"]
    )
    can_split = job["toolkit"]["version"] in _SPLITTABLE_TOOLKITS
    if reaches_gcc or settings["debug_info"] != "none" or not can_split:
        return None
    sharers = [job["id"], *(each["name"] for each in unit["dependencies"])]
    return step(
        f"{unit['id'] if unit['defines'] else '+'.join(sharers)}/{virtual}.prelude",
        "CUDA's headers",
        virtual,
        "prelude",
        [
            [*_preprocess(job, unit, virtual), *_READ, "-Xcompiler=-dD", "-o", "both.cup"],
            [_AWK, PROGRAMS["split_prelude.awk"], "both.cup"],
        ],
        ["prelude.cup", "prelude.h"],
        _CUDA,
        files=_reading_files("./@gpu-unit.cu", define_flags(job, unit, dependencies_of(job, unit))),
    )


def _renumbers(job: Job) -> bool:
    return job["settings"]["debug_info"] == "none" and not job["settings"]["exact_lines"]


def _preprocess_step(job: Job, unit: Unit, virtual: str, prelude: Step | None) -> Step:
    command = _preprocess(job, unit, virtual) + _read(job, unit)
    command += ["-Xcompiler=-imacros,.gpu-prelude.h"] if prelude else []
    commands, outputs = [[*command, "-o", "unit.cup"]], ["unit.cup"]
    if _renumbers(job):
        commands = [[*command, "-o", "exact.cup"], [_AWK, PROGRAMS["renumber.awk"], "exact.cup"]]
        outputs.append("lines.txt")
    inputs = {".gpu-prelude.h": output(prelude, "prelude.h")} if prelude else {}
    return _reading_step(job, unit, virtual, "preprocess", commands, outputs, inputs)


def _to_ptx(job: Job, unit: Unit, virtual: str) -> tuple[list[Step], dict[str, Artifact]]:
    prelude = _prelude(job, unit, virtual)
    text = _preprocess_step(job, unit, virtual, prelude)
    steps, inputs = [text], {"unit.cup": output(text, "unit.cup")}
    join: list[list[str]] = []
    if prelude:
        steps = [prelude, text]
        inputs = {"own.cup": inputs["unit.cup"], "prelude.cup": output(prelude, "prelude.cup")}
        join = [[_AWK, PROGRAMS["join.awk"], "prelude.cup", "own.cup"]]

    def compiled(stage: str, arguments: list[str], outputs: list[str]) -> Step:
        commands = [*join, [*_front_end(job, unit), *_naming(job, unit), "unit.cup", *arguments]]
        table = text["name"] if _renumbers(job) else ""
        return unit_step(
            job, unit, virtual, stage, commands, outputs, _CUDA, inputs=inputs, line_table=table
        )

    # The front end's own record of each kernel's parameters is kept, which changes no PTX. Without
    # the last flag, the stub would name a temporary file, and so the process id.
    records = (
        "-Xcicc=--gen_device_file_name=unit.gpu,--stub_file_name=unit.stub,"
        "--gen_c_file_name=unit.c,--include_file_name=unit.fatbin.c"
    )
    files = {"ptx": "unit.ptx", "device": "unit.gpu", "stub": "unit.stub"}
    arguments = [records, "-arch=" + virtual, "--ptx", "-o", "unit.ptx"]
    ptx = compiled("ptx", arguments, list(files.values()))
    made = {role: output(ptx, file) for role, file in files.items()}
    if not job["settings"]["lto"]:
        return [*steps, ptx], made
    # The optimiser's own form of the source. The step that makes its PTX gives the warnings.
    target = f"-gencode=arch={virtual},code={virtual.replace('compute_', 'lto_')}"
    lto = compiled("lto", [target, "-w", "--fatbin", "-o", "unit.fatbin"], ["unit.fatbin"])
    return [*steps, ptx, lto], {**made, "lto": output(lto, "unit.fatbin")}


def _compile(job: Job, unit: Unit) -> Work:
    return _object(job, unit) if job["for_host"] else images_from_ptx(job, unit, _to_ptx)


def _editor(job: Job, unit: Unit) -> tuple[list[str], list[Dependency]]:
    toolkit, dependencies = job["toolkit"]["components"]["cuda"], dependencies_of(job, unit)
    # The locked toolkit is not laid out as clang expects, so it is told each part.
    words = ["-xcuda", "-nocudainc", "-nocudalib", "-Xclang", "-target-sdk-version=12.0"]
    words += ["-include", "__clang_cuda_runtime_wrapper.h"]
    for directory in toolkit["include_dirs"]:
        words += ["-isystem", directory, "-isystem", directory + "/cccl"]
    words += ["--cuda-host-only", "--no-cuda-version-check"]
    words += ["-std=" + job["settings"]["std"], *editor_flags(job, unit, dependencies)]
    return words, [toolkit, *dependencies]


NVCC = compiler(
    "nvcc",
    [".cu"],
    _compile,
    takes=["defines", "fast_math", "max_registers", "optimization", "std"],
    options=NVCC_OPTIONS,
    is_c_family=True,
    editor=_editor,
)
