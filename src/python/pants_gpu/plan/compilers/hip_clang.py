"""clang, for HIP on AMD's GPUs: a code object for each architecture, and then the host's half."""

from __future__ import annotations

from collections.abc import Sequence

from pants_gpu.plan.compilers.common import (
    HOST,
    define_flags,
    dependencies_of,
    editor_flags,
    flags_for,
    host_flags,
    include_flags,
    main_file,
    search_flags,
    trees_in,
    unit_step,
)
from pants_gpu.plan.dependencies import Dependency
from pants_gpu.plan.model import (
    LOG,
    Artifact,
    Image,
    Job,
    Step,
    Unit,
    Work,
    compiler,
    evidence,
    host_object,
    image,
    merged,
    output,
    work,
)
from pants_gpu.plan.names import mounts
from pants_gpu.plan.options.clang import CLANG_OPTIONS
from pants_gpu.plan.packages.rocm import llvm

# Prints the kernels and symbols of a code object.
PRINT_NOTES = [llvm("llvm-readelf"), "--notes", "--dyn-syms", "unit.hsaco"]


def bundling(images: Sequence[Image]) -> tuple[list[str], dict[str, Artifact]]:
    """The command that puts each architecture's code object in unit.hipfb, and its inputs."""
    inputs = {f"{index}.hsaco": each["artifact"] for index, each in enumerate(images)}
    targets = ["hipv4-amdgcn-amd-amdhsa--" + each["arch"] for each in images]
    command = [llvm("clang-offload-bundler"), "-type=o", "-bundle-align=4096"]
    command.append("-targets=" + ",".join(["host-x86_64-unknown-linux-gnu", *targets]))
    command += ["-input=" + file for file in ["/dev/null", *inputs]]
    return [*command, "-output=unit.hipfb"], inputs


def _dependencies(job: Job, unit: Unit) -> list[Dependency]:
    return [job["toolkit"]["components"]["device"], *dependencies_of(job, unit)]


def _clang(job: Job, unit: Unit, archs: Sequence[str]) -> list[str]:
    settings, dependencies = job["settings"], _dependencies(job, unit)
    command = [llvm("clang"), "-x", "hip", "-std=" + settings["std"]]
    command += ["--offload-arch=" + arch for arch in archs]
    command += ["-fgpu-rdc"] if settings["rdc"] else []
    command += flags_for("hip_clang", dependencies) + include_flags(unit, dependencies)
    # Otherwise outputs hold the sandbox's path, and a hash of the command line.
    command += ["-no-canonical-prefixes", "-ffile-compilation-dir=.", "-cuid=" + unit["path_hash"]]
    command += define_flags(job, unit, dependencies) + search_flags(unit, dependencies)
    command += ["-ffast-math"] if settings["fast_math"] else []
    return [*command, *settings["routed"]["compile"], main_file(job, unit, "gpu-unit.hip")[0]]


def _reading_step(
    job: Job,
    unit: Unit,
    arch: str,
    stage: str,
    commands: list[list[str]],
    file: str,
    inputs: dict[str, Artifact],
) -> Step:
    tools, files = trees_in(_dependencies(job, unit)), main_file(job, unit, "gpu-unit.hip")[1]
    return unit_step(
        job, unit, arch, stage, commands, [file], tools, reads=True, inputs=inputs, files=files
    )


def _device(job: Job, unit: Unit, arch: str) -> Work:
    settings = job["settings"]
    rdc = settings["rdc"]
    file = "unit.bc" if rdc else "unit.hsaco"
    clang = [*_clang(job, unit, [arch]), "--offload-device-only", "--no-gpu-bundle-output"]
    flags = [{"none": "-O0", "size": "-Os", "speed": "-O3"}[settings["optimization"]]]
    flags += {"full": ["-g"], "lines": ["-gline-tables-only"], "none": []}[settings["debug_info"]]
    flags += ["-Werror"] if settings["warnings_as_errors"] else []
    flags += ["-c", "-emit-llvm"] if rdc else []
    code = _reading_step(job, unit, arch, "object", [[*clang, *flags, "-o", file]], file, {})
    name = f"{unit['id']}.{arch.replace(':', '_')}.hsaco"
    images = [image(unit["source"], arch, name, output(code, file))]
    built = work([code], images=[] if rdc else images, relocatable=images if rdc else [])
    if job["for_host"]:
        return built
    # Only the front end runs, for the names and types in its debug metadata.
    clang += ["-w", "-g", "-fstandalone-debug", "-O0", "-nogpulib", "-S", "-emit-llvm"]
    steps = [_reading_step(job, unit, arch, "types", [[*clang, "-o", "unit.ll"]], "unit.ll", {})]
    files = {"ir": output(steps[0], "unit.ll")}
    if not rdc:
        tools, inputs = mounts(["clang"]), {"unit.hsaco": output(code, file)}
        notes = unit_step(
            job, unit, arch, "notes", [PRINT_NOTES], [], tools, inputs=inputs, prints_data=True
        )
        steps.append(notes)
        files["notes"] = output(notes, LOG)
    return merged([built, work(steps, evidence=[evidence(unit["source"], arch, "amd", files)])])


def _host(job: Job, unit: Unit, device: Work) -> Work:
    """Code that is not relocatable goes inside the host's object."""
    rdc = job["settings"]["rdc"]
    command = _clang(job, unit, [each["arch"] for each in job["archs"]])
    command += ["--offload-host-only", "-c", "-o", "unit.o", *host_flags(job["settings"])]
    command += ["-fdebug-default-version=4", "-fstandalone-debug", *job["settings"]["host_flags"]]
    # For the host alone, the driver drops -cuid, and two sources then define the same symbols.
    command += ["-Xclang", "-cuid=" + unit["path_hash"]]
    if rdc:
        made = _reading_step(job, unit, HOST, "object", [command], "unit.o", {})
    else:
        bundle, inputs = bundling(device["images"])
        command += ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "unit.hipfb"]
        made = _reading_step(job, unit, HOST, "object", [bundle, command], "unit.o", inputs)
    artifact, archs = output(made, "unit.o"), [each["arch"] for each in job["archs"]]
    return work(
        [*device["steps"], made],
        relocatable=device["relocatable"],
        objects=[host_object(unit["source"], artifact, archs=archs, relocatable=rdc)],
    )


def _compile(job: Job, unit: Unit) -> Work:
    device = merged([_device(job, unit, each["arch"]) for each in job["archs"]])
    return _host(job, unit, device) if job["for_host"] else device


def _editor(job: Job, unit: Unit) -> tuple[list[str], list[Dependency]]:
    dependencies, arch = _dependencies(job, unit), job["archs"][-1]["arch"]
    words = ["-xhip", "--offload-device-only", "--offload-arch=" + arch, "-nogpulib"]
    words += ["-std=" + job["settings"]["std"], *flags_for("hip_clang", dependencies)]
    return words + editor_flags(job, unit, dependencies), dependencies


HIP_CLANG = compiler(
    "hip_clang",
    [".hip", ".hip.cpp", ".cu"],
    _compile,
    takes=["defines", "fast_math", "optimization", "std"],
    options=CLANG_OPTIONS,
    is_c_family=True,
    editor=_editor,
)
