"""nvcc's stages for a source with host code, which end in one object.

    text for each architecture -> ptx -> cubin ------------> fatbin
                                   `- stub -.                ^
    text for the host -> split -------------> object --------'

`split` takes the device code out. The object has an empty place for the fatbin, so it stays the
same when a kernel's body changes, or the list of architectures.
"""

from __future__ import annotations

from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.compilers.common import (
    HOST,
    define_flags,
    dependencies_of,
    host_flags,
    renumbers,
    unit_step,
)
from pants_gpu.plan.compilers.nvcc_device import (
    MODULE_ID,
    SOURCE,
    STUB,
    cicc_step,
    device_text,
    module_id,
    naming,
    stub_file,
)
from pants_gpu.plan.compilers.nvcc_text import (
    ANY_ARCH,
    AWK,
    CUDA,
    GCC_WORDS,
    gencode,
    only,
    preprocessed,
    response_file,
)
from pants_gpu.plan.compilers.ptxas import archs_of, cubin_step
from pants_gpu.plan.model import Artifact, Job, Step, Unit, Work, host_object, output, work
from pants_gpu.plan.names import unique

_TEXT = "unit.cudafe1.cpp"


def _text_file(job: Job) -> str:
    return "unit.cpp" if renumbers(job) else _TEXT


def _split(job: Job, unit: Unit) -> list[Step]:
    text = preprocessed(job, unit, HOST, "unit.cpp4.ii")
    arguments = [*naming(job, unit), *ANY_ARCH, SOURCE]
    commands = [*text["commands"], only("cudafe++ *", "", job, unit, arguments)]
    commands += [[AWK, PROGRAMS["host_text.awk"], _TEXT]] if renumbers(job) else []
    made = unit_step(
        job,
        unit,
        HOST,
        "split",
        commands,
        [_text_file(job), MODULE_ID, *(["lines.txt"] if renumbers(job) else [])],
        CUDA,
        inputs=text["inputs"],
        files={SOURCE: ""},
        line_table=text["line_table"],
    )
    return [*text["steps"], made]


def _fatbinary(job: Job, unit: Unit, images: list[str]) -> list[str]:
    """The architecture is only for nvcc to plan with: `images` take its place."""
    words = " ".join("--image3=" + each for each in images)
    target = [gencode(archs_of(job)[0]["virtual"])] if images else ANY_ARCH
    return only("fatbinary *", words, job, unit, [*target, SOURCE])


def _object(job: Job, unit: Unit, split: Step, stub: Artifact) -> Step:
    settings = job["settings"]
    words = define_flags(job, unit, dependencies_of(job, unit))
    words += host_flags(settings) + settings["host_flags"]
    arguments = [*naming(job, unit), *ANY_ARCH, GCC_WORDS, SOURCE]
    commands = [_fatbinary(job, unit, []), only("* -c *", "-o unit.o", job, unit, arguments)]
    return unit_step(
        job,
        unit,
        HOST,
        "object",
        commands,
        ["unit.o"],
        CUDA,
        inputs={_TEXT: output(split, _text_file(job)), STUB: stub},
        files={SOURCE: "", "gpu-unit.rsp": response_file(words)},
        line_table=split["name"] if renumbers(job) else "",
    )


def _with_fatbin(job: Job, unit: Unit, host: Step, images: dict[str, Artifact]) -> Step:
    """`images` are by architecture."""
    kinds = {"unit.cubin": "elf", "unit.ptx": "ptx", "unit.ltoir": "nvvm"}
    described = [
        f"kind={kinds[each['file']]},sm={arch.split('_')[1]},file={arch}"
        for arch, each in images.items()
    ]
    section = "__nv_relfatbin" if job["settings"]["rdc"] else ".nv_fatbin"
    fill = [".gpu/cuda/bin/objcopy", f"--update-section={section}=unit.fatbin"]
    # Another build of a source at the same path may be linked beside this one.
    fill += ["--wildcard", f"--localize-symbol=*__device_stub_*{module_id(unit)}*"]
    return unit_step(
        job,
        unit,
        ", ".join(images),
        "fatbin",
        [_fatbinary(job, unit, described), [*fill, "host.o", "unit.o"]],
        ["unit.o"],
        CUDA,
        inputs={"host.o": output(host, "unit.o"), **images},
        files={SOURCE: ""},
        light=True,
    )


def compile_with_host(job: Job, unit: Unit) -> Work:
    settings, archs, steps = job["settings"], archs_of(job), _split(job, unit)
    split, is_lto = steps[-1], settings["lto"]
    # The device link finds relocatable code by the host's own id for it.
    given_id = output(split, MODULE_ID) if settings["rdc"] else None
    compiled = {}
    for virtual in unique([each["virtual"] for each in archs]):
        text = device_text(job, unit, virtual)
        made = cicc_step(job, unit, virtual, text, "lto" if is_lto else "ptx", given_id)
        compiled[virtual] = made
        steps += [*text["steps"], made]
    images = {}
    for each in archs:
        code = output(compiled[each["virtual"]], "unit.ltoir" if is_lto else "unit.ptx")
        if not is_lto and each["arch"].startswith("sm_"):
            steps.append(cubin_step(job, unit, each["arch"], code))
            code = output(steps[-1], "unit.cubin")
        images[each["virtual"].replace("compute_", "lto_") if is_lto else each["arch"]] = code
    # As in nvcc, the host knows the kernels of the newest architecture.
    newest = sorted(compiled, key=lambda virtual: int(virtual.split("_")[1].rstrip("af")))[-1]
    host = _object(job, unit, split, output(compiled[newest], stub_file(job)))
    whole = _with_fatbin(job, unit, host, images)
    built = host_object(
        unit["source"],
        output(whole, "unit.o"),
        archs=[each["arch"] for each in archs],
        relocatable=settings["rdc"],
        typed=output(host, "unit.o"),
    )
    return work([*steps, host, whole], objects=[built])
