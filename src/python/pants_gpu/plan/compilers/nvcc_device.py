"""nvcc's second stage for the GPU: cicc, which turns text into PTX, or into code for `lto`."""

from __future__ import annotations

from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.compilers.common import renumbers, unit_step
from pants_gpu.plan.compilers.nvcc_text import AWK, CUDA, Text, gencode, only, preprocessed
from pants_gpu.plan.model import Artifact, Job, Step, Unit, output
from pants_gpu.plan.names import plain

# nvcc wants its input to exist, even to say what it would do. Files are named after this one.
SOURCE = "unit.cu"
MODULE_ID = "unit.module_id"
STUB = "unit.cudafe1.stub.c"


def naming(job: Job, unit: Unit) -> list[str]:
    """Private symbols are otherwise named after the absolute path and the process id."""
    # With nothing in it that a shell or a comma-separated list would act on.
    name = plain(unit["source"], "./-")
    if name != unit["source"] or unit["variant"] or unit["repeat"]:
        name = f"{unit['path_hash']}/{name}"
    flags = [f"-Xcudafe=--orig_src_path_name={name},--orig_src_file_name={name}"]
    seeded = [int(part) for part in job["toolkit"]["version"].split(".")[:2]] >= [12, 9]
    return flags + (["--frandom-seed=" + name] if seeded else [])


def module_id(unit: Unit) -> str:
    """What is in the names of private symbols on the GPU.

    Left to itself, cicc takes it from the first definition, which an #if may make another one for
    each architecture.
    """
    return f"_{unit['path_hash']}_cu"


def stub_file(job: Job) -> str:
    return "unit.stub" if renumbers(job) else STUB


def device_text(job: Job, unit: Unit, virtual: str) -> Text:
    return preprocessed(job, unit, virtual, "unit.cpp1.ii")


def cicc_step(
    job: Job, unit: Unit, virtual: str, text: Text, stage: str, given_id: Artifact | None = None
) -> Step:
    """`stage` is ptx or lto. The stub is how host code launches and registers each kernel."""
    is_lto = stage == "lto"
    made = "unit.ltoir" if is_lto else "unit.ptx"
    target = gencode(virtual, virtual.replace("compute_", "lto_") if is_lto else virtual)
    arguments = [*naming(job, unit), target, SOURCE]
    commands = [*text["commands"], only("*/cicc? *", "-o " + made, job, unit, arguments)]
    outputs = [made, "unit.cudafe1.gpu", stub_file(job)]
    if renumbers(job):
        commands.append([AWK, PROGRAMS["stable_stub.awk"], STUB])
    is_assembled = any(e["virtual"] == virtual and e["arch"] != virtual for e in job["archs"])
    if not is_lto and not is_assembled:
        commands.append([".gpu/cuda/bin/ptxas", "-arch=" + virtual, made])
    if is_lto and not job["for_host"]:
        image = f"--image3=kind=nvvm,sm={virtual.split('_')[1]},file={made}"
        commands.append(only("fatbinary *", image, job, unit, arguments))
        outputs.append("unit.fatbin")
    return unit_step(
        job,
        unit,
        virtual,
        stage,
        commands,
        outputs,
        CUDA,
        inputs={**text["inputs"], **({MODULE_ID: given_id} if given_id else {})},
        files={SOURCE: "", **({} if given_id else {MODULE_ID: module_id(unit)})},
        line_table=text["line_table"],
    )


def to_ptx(job: Job, unit: Unit, virtual: str) -> tuple[list[Step], dict[str, Artifact]]:
    """For a library of kernels. The front end's own record of their parameters is kept."""
    text = device_text(job, unit, virtual)
    steps = [cicc_step(job, unit, virtual, text, "ptx")]
    files = {"ptx": "unit.ptx", "device": "unit.cudafe1.gpu", "stub": stub_file(job)}
    made = {role: output(steps[0], file) for role, file in files.items()}
    if job["settings"]["lto"]:
        steps.append(cicc_step(job, unit, virtual, text, "lto"))
        made["lto"] = output(steps[1], "unit.fatbin")
    return text["steps"] + steps, made
