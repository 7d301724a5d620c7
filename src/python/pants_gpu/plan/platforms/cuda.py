"""NVIDIA's GPUs, for CUDA and for HIP: which compilers take part, and how device code is linked."""

from __future__ import annotations

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.compilers.gcc import GCC
from pants_gpu.plan.compilers.hip_clang import HIP_CLANG
from pants_gpu.plan.compilers.nvcc import NVCC
from pants_gpu.plan.compilers.ptxas import PTXAS
from pants_gpu.plan.compilers.rustc import RUSTC
from pants_gpu.plan.dependencies import Dependency
from pants_gpu.plan.device_link import archive_inputs, linked_images, with_object
from pants_gpu.plan.model import (
    LOG,
    Arch,
    Artifact,
    Image,
    Job,
    Step,
    Unit,
    Work,
    output,
    step,
    tool,
)
from pants_gpu.plan.names import mounts
from pants_gpu.plan.options.clang import HIP_LANGUAGE
from pants_gpu.plan.packages.cuda import cuda_runtime, included_library, nvidia_library
from pants_gpu.plan.packages.gcc import LIBC
from pants_gpu.plan.packages.nvidia import libraries_of
from pants_gpu.plan.packages.rocm import HIP_ON_NVIDIA
from pants_gpu.plan.platforms.cuda_archs import resolve_archs
from pants_gpu.plan.platforms.model import Platform, Request
from pants_gpu.plan.settings import Settings

_NVCC = [".gpu/cuda/bin/nvcc", "-ccbin", ".gpu/cuda/bin/g++"]


def _archs(request: Request) -> list[Arch]:
    archs = resolve_archs(request)
    is_linked = any(each["settings"]["rdc"] for each in request["libraries"])
    if is_linked and not any(each["arch"].startswith("sm_") for each in archs):
        raise GpuBuildError(
            f"{request['label']} is device-linked, and its `archs` give only PTX, which cannot be "
            "linked.\nAdd a real architecture, such as sm_90."
        )
    return archs


def _dependencies(request: Request, settings: Settings) -> list[Dependency]:
    return [
        nvidia_library(request["label"], name, settings["linkage"], request["toolkit"])
        for name in libraries_of(settings)
    ]


def _runtime(request: Request) -> list[Dependency]:
    if request["host_only"]:
        return [LIBC]
    return cuda_runtime([each["settings"] for each in request["libraries"]], request["toolkit"])


def _hip_runtime(request: Request) -> list[Dependency]:
    """HIP's modules and contexts are the driver's, in CUDA."""
    driver = [] if request["host_only"] else [included_library(request["toolkit"], "driver")]
    return driver + _runtime(request)


def _link_step(
    job: Job,
    arch: str,
    commands: list[list[str]],
    inputs: dict[str, Artifact],
    file: str,
    files: dict[str, str],
) -> Step:
    optimiser = job["toolkit"]["components"]["nvvm"]["trees"] if job["settings"]["lto"] else []
    name, tools = arch + ".link", mounts(["cuda", *optimiser])
    return step(name, "", arch, "device link", commands, [file], tools, inputs=inputs, files=files)


def _for_the_optimiser(settings: Settings) -> list[str]:
    """With `lto`, it is the link that makes machine code. nvcc and nvlink both take these."""
    flags = [f"-maxrregcount={settings['max_registers']}"] if settings["max_registers"] else []
    return flags + (["-Xptxas", "-O0"] if settings["optimization"] == "none" else [])


def _link_cubin(job: Job, arch: str, images: list[Image], archives: list[Unit]) -> Step:
    settings, components = job["settings"], job["toolkit"]["components"]
    inputs = {
        f"{index}.{each['artifact']['file'].split('.')[-1]}": each["artifact"]
        for index, each in enumerate(images)
    }
    inputs.update(archive_inputs(archives))
    command = [".gpu/cuda/bin/nvlink", "-v", "--arch=" + arch, "-o", "unit.cubin", *inputs]
    command += [*("-L" + directory for directory in components["cuda"]["link_dirs"]), "-lcudadevrt"]
    command += ["-g"] if settings["debug_info"] == "full" else []
    command += ["-Werror"] if settings["warnings_as_errors"] else []
    command += settings["routed"]["device_link"]
    if not settings["lto"]:
        return _link_step(job, arch, [command], inputs, "unit.cubin", {})
    # Without a host object, nvlink leaves out the device runtime, or drops kernels.
    number = arch.replace("sm_", "")
    empty = [*_NVCC, "-w", "-dc", "--objdir-as-tempdir", "empty.cu"]
    empty.append(f"-gencode=arch=compute_{number},code=lto_{number}")
    # It must agree with the rest on what floating point may do.
    empty += (["--use_fast_math"] if settings["fast_math"] else []) + settings["routed"]["math"]
    command += _for_the_optimiser(settings) + settings["routed"]["lto_link"]
    command += ["empty.o", "-dlto", *components["nvvm"]["link_flags"], "-Xptxas", "-v"]
    return _link_step(job, arch, [empty, command], inputs, "unit.cubin", {"empty.cu": ""})


def _link_objects(job: Job, compiled: Work, archives: list[Unit]) -> Work:
    """Adds the object that registers the kernels of all relocatable ones."""
    settings = job["settings"]
    relocatable = [each for each in compiled["objects"] if each["relocatable"]]
    if not relocatable and not (archives and settings["rdc"]):
        return compiled
    inputs = {f"{index}.o": each["artifact"] for index, each in enumerate(relocatable)}
    inputs.update(archive_inputs(archives))
    # Without --keep, temporary files are named by the process id, which debug information records.
    command = [*_NVCC, "-dlink", "--keep", "-o", "unit.o"]
    command.append("-Xcompiler=-fPIC,-no-canonical-prefixes")
    command += ["-G"] if settings["debug_info"] == "full" else []
    real = [each for each in job["archs"] if each["arch"].startswith("sm_")]
    command += [f"-gencode=arch={each['virtual']},code={each['arch']}" for each in real]
    command += ["-dlto", *_for_the_optimiser(settings)] if settings["lto"] else []
    command += ["-Werror=all-warnings"] if settings["warnings_as_errors"] else []
    command += settings["routed"]["link_driver"]
    return with_object(
        compiled, _link_step(job, "all", [[*command, *inputs]], inputs, "unit.o", {})
    )


def _link(name: str, job: Job, compiled: Work, archives: list[Unit]) -> Work:
    if job["for_host"]:
        return _link_objects(job, compiled, archives)
    if archives and not job["settings"]["rdc"]:
        raise GpuBuildError(
            f"{job['label']} has {archives[0]['source']}, and links nothing.\nSet `rdc=True`."
        )

    def link(arch: str, images: list[Image]) -> tuple[list[Step], Artifact, Artifact]:
        made = _link_cubin(job, arch, images, archives)
        return [made], output(made, "unit.cubin"), output(made, LOG)

    return linked_images(name, compiled, archives, link) if job["settings"]["rdc"] else compiled


CUDA_PLATFORM: Platform = {
    "name": "cuda",
    "alias": "cuda_library",
    "toolchain": "cuda",
    "compilers": [NVCC, PTXAS, RUSTC, GCC],
    "default_archs": ["sm_80", "sm_90", "compute_90"],
    "archs": _archs,
    "release": lambda request: request["toolkit"]["version"],
    "dependencies": _dependencies,
    "runtime": _runtime,
    "host_trees": {"cuda": "cuda-gcc"},
    "library": included_library,
    "link": _link,
    "embeds": False,
    "demangler": tool([".gpu/cuda/bin/c++filt", "--no-recurse-limit"]),
    "disassembler": tool([".gpu/nvdisasm/bin/nvdisasm", "--print-code"]),
}

HIP_NVIDIA_PLATFORM: Platform = {
    **CUDA_PLATFORM,
    "alias": "hip_library",
    "compilers": [
        {**NVCC, "suffixes": HIP_CLANG["suffixes"], "options": [HIP_LANGUAGE, *NVCC["options"]]},
        GCC,
    ],
    "dependencies": lambda request, settings: [*_dependencies(request, settings), HIP_ON_NVIDIA],
    "runtime": _hip_runtime,
}
