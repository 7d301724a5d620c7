"""ptxas, which assembles PTX into cubins.

It takes .ptx files as they are. Any compiler that writes PTX ends in `images_from_ptx` too.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.compilers.common import unit_step
from pants_gpu.plan.model import (
    LOG,
    Arch,
    Artifact,
    Job,
    Step,
    Unit,
    Work,
    compiler,
    evidence,
    image,
    merged,
    output,
    source_of,
    work,
)
from pants_gpu.plan.names import mounts
from pants_gpu.plan.settings import Settings


def nvcc_command(settings: Settings, home: str) -> list[str]:
    """nvcc, which drives ptxas too, with the settings that every stage must agree on."""
    command = [home + "/bin/nvcc", "-ccbin", home + "/bin/g++", "-std=" + settings["std"]]
    command += {"full": ["-G"], "lines": ["-lineinfo"], "none": []}[settings["debug_info"]]
    if settings["optimization"] == "none" and settings["debug_info"] != "full":
        command += ["-Xcicc=-O0", "-Xptxas=-O0"]
    if settings["rdc"]:
        command.append("-rdc=true")
    if settings["fast_math"]:
        command.append("--use_fast_math")
    if settings["max_registers"]:
        command.append(f"-maxrregcount={settings['max_registers']}")
    if settings["warnings_as_errors"]:
        command.append("-Werror=all-warnings")
    return command + settings["routed"]["compile"]


def archs_of(job: Job) -> list[Arch]:
    """PTX cannot be linked, so relocatable code is built for real architectures alone."""
    rdc = job["settings"]["rdc"]
    return [each for each in job["archs"] if not rdc or each["arch"].startswith("sm_")]


def cubin_step(job: Job, unit: Unit, arch: str, ptx: Artifact) -> Step:
    # With debug information ptxas records the mtime of each source that it can find. Under this
    # other name it finds not even the toolkit's headers.
    home = ".gpu/assembler"
    command = nvcc_command(job["settings"], home)
    command += ["-Xptxas=-v", "-arch=" + arch, "--cubin", "unit.ptx", "-o", "unit.cubin"]
    inputs = {"unit.ptx": ptx}
    return unit_step(
        job, unit, arch, "cubin", [command], ["unit.cubin"], {home: "cuda"}, inputs=inputs
    )


def _fatbin(job: Job, unit: Unit, built: Work) -> Work:
    command = [".gpu/cuda/bin/fatbinary", "-64", "--create=unit.fatbin"]
    command += job["settings"]["routed"]["fatbin"]
    inputs = {each["arch"]: each["artifact"] for each in built["images"]}
    for arch in inputs:
        kind, code = arch.split("_")
        command.append(f"--image3=kind={'elf' if kind == 'sm' else 'ptx'},sm={code},file={arch}")
    tools, outputs = mounts(["cuda"]), ["unit.fatbin"]
    made = unit_step(
        job, unit, "all", "fatbin", [command], outputs, tools, inputs=inputs, light=True
    )
    return work([made], extras={unit["id"] + ".fatbin": output(made, "unit.fatbin")})


def _image(job: Job, unit: Unit, arch: str, steps: list[Step], made: dict[str, Artifact]) -> Work:
    files = {role: artifact for role, artifact in made.items() if role != "lto"}
    artifact = made.get("lto", made["ptx"])
    if "lto" not in made and arch.startswith("sm_"):
        cubin = cubin_step(job, unit, arch, artifact)
        steps, artifact = [*steps, cubin], output(cubin, "unit.cubin")
        files.update({"usage": output(cubin, LOG), "cubin": artifact})
    elif artifact["unit"]:
        # The file is shipped as it is, so it must assemble for what it is shipped as.
        cubin = cubin_step(job, unit, arch.replace("compute_", "sm_"), artifact)
        steps = [*steps, cubin]
        files["checked"] = output(cubin, LOG)
    name = f"{unit['id']}.{arch}.{artifact['file'].split('.')[-1]}"
    images, rdc = [image(unit["source"], arch, name, artifact)], job["settings"]["rdc"]
    return work(
        steps,
        images=[] if rdc else images,
        relocatable=images if rdc else [],
        evidence=[evidence(unit["source"], arch, "cuda", files, unit["mentions"])],
    )


def images_from_ptx(
    job: Job,
    unit: Unit,
    to_ptx: Callable[[Job, Unit, str], tuple[list[Step], Mapping[str, Artifact]]],
) -> Work:
    """A unit's image for each architecture, and its fatbin.

    For one virtual architecture, `to_ptx` gives the steps and what they make: the `ptx`, anything
    else that signatures/cuda.py reads, and as `lto` what is linked in a cubin's place.
    """
    if job["for_host"]:
        raise GpuBuildError(
            f"{job['label']} has host code, which cannot launch the kernels of {unit['source']}.\n"
            'Move that file to a library with `output="kernels"` and no `rdc`.'
        )
    works = []
    for each in archs_of(job):
        steps, made = to_ptx(job, unit, each["virtual"])
        works.append(_image(job, unit, each["arch"], steps, dict(made)))
    built = merged(works)
    return merged([built, _fatbin(job, unit, built)]) if built["images"] else built


def _as_it_is(job: Job, unit: Unit, virtual: str) -> tuple[list[Step], dict[str, Artifact]]:
    return [], {"ptx": source_of(unit)}


PTXAS = compiler(
    "ptxas",
    [".ptx"],
    lambda job, unit: images_from_ptx(job, unit, _as_it_is),
    takes=["max_registers", "optimization"],
)
