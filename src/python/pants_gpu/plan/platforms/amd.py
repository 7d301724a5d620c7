"""AMD's GPUs, for HIP: their names, what cannot be asked of them, and how device code is linked."""

from __future__ import annotations

from collections.abc import Sequence

from pants_gpu.errors import GpuBuildError
from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.compilers.gcc import GCC
from pants_gpu.plan.compilers.hip_clang import HIP_CLANG, PRINT_NOTES, bundling
from pants_gpu.plan.device_link import linked_images, with_object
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
from pants_gpu.plan.names import mounts, unique
from pants_gpu.plan.packages.rocm import llvm
from pants_gpu.plan.platforms.model import Platform, Request

_FEATURES = ["sramecc+", "sramecc-", "xnack+", "xnack-"]
_CLANG = mounts(["clang"])


def vendor_archs(label: str, listed: Sequence[str], vendor: str, is_own_choice: bool) -> list[str]:
    """One vendor's architectures among a target's `archs`. If there are none, the defaults apply.

    `is_own_choice` is whether the target sets `platform` itself.
    """
    if vendor not in ["amd", "nvidia"]:
        raise GpuBuildError(f"The `platform` of {label} is `{vendor}`. Use `amd` or `nvidia`.")
    own = [arch for arch in listed if arch.startswith("gfx") == (vendor == "amd")]
    if listed and not own and (vendor == "amd" or is_own_choice):
        raise GpuBuildError(
            f"{label} is built for {vendor}, and its `archs` ({', '.join(listed)}) name no such "
            f"GPU.\nAdd one, such as {'gfx942' if vendor == 'amd' else 'sm_90'}, or change its "
            "`platform`."
        )
    return own


def _arch(label: str, spelling: str, known: Sequence[str]) -> str:
    """A name such as gfx90a:xnack+, with its features in the compiler's order."""
    parts = spelling.split(":")
    if parts[0] not in known:
        raise GpuBuildError(
            f"{label} asks for `{spelling}`, which the HIP compiler does not know.\n"
            f"In `archs`, use one of: {', '.join(known)}."
        )
    features = sorted(parts[1:])
    is_repeated = len(unique([feature[:-1] for feature in features])) < len(features)
    if is_repeated or any(feature not in _FEATURES for feature in features):
        raise GpuBuildError(
            f"{label} asks for `{spelling}`.\n"
            f"In `archs`, a feature is one of {', '.join(_FEATURES)}, and is given once."
        )
    return ":".join([parts[0], *features])


def _archs(request: Request) -> list[Arch]:
    label = request["label"]
    archs = unique([_arch(label, each, request["toolkit"]["archs"]) for each in request["archs"]])
    if not archs:
        raise GpuBuildError(f"{label} has empty `archs`.\nName one, such as gfx942.")
    for library in request["libraries"]:
        if library["settings"]["max_registers"]:
            raise GpuBuildError(
                f"{label} sets `max_registers`, which clang has no flag for on AMD GPUs.\n"
                "Remove it, and put `__attribute__((amdgpu_num_vgpr(N)))` on the kernel."
            )
        if library["settings"]["libraries"]:
            raise GpuBuildError(
                f"{label} is built for AMD GPUs, and `libraries` are NVIDIA's.\n"
                'Remove them, or set `platform="nvidia"`.'
            )
    return [{"arch": arch, "virtual": ""} for arch in sorted(archs)]


def _link_step(job: Job, arch: str, images: list[Image]) -> Step:
    inputs = {f"{index}.bc": each["artifact"] for index, each in enumerate(images)}
    features = [feature[-1] + feature[:-1] for feature in arch.split(":")[1:]]
    level = {"none": "0", "size": "2", "speed": "3"}[job["settings"]["optimization"]]
    command = [llvm("lld"), "-flavor", "gnu", "-m", "elf64_amdgpu", "--no-undefined", "-shared"]
    command += ["-plugin-opt=-amdgpu-internalize-symbols", "-plugin-opt=mcpu=" + arch.split(":")[0]]
    command.append("-plugin-opt=O" + level)
    command += ["-plugin-opt=-mattr=" + ",".join(features)] if features else []
    command += [*job["settings"]["routed"]["device_link"], *inputs, "-o", "unit.hsaco"]
    name = arch.replace(":", "_") + ".link"
    return step(name, "", arch, "device link", [command], ["unit.hsaco"], _CLANG, inputs=inputs)


def _registration_step(linked: Work) -> Step:
    """The object that holds the linked code objects, for all of the host's objects."""
    objects = {f"{index}.o": each["artifact"] for index, each in enumerate(linked["objects"])}
    bundle, images = bundling(linked["images"])
    nm = "nm=.gpu/gcc/bin/nm --undefined-only " + " ".join(objects)
    commands = [
        bundle,
        [".gpu/gcc/bin/awk", "-v", nm, PROGRAMS["name_bundle.awk"]],
        [".gpu/gcc/bin/g++", "-c", "unit.s", "-o", "unit.o"],
    ]
    tools, inputs = mounts(["clang", "gcc"]), {**objects, **images}
    return step("all.link", "", "all", "device link", commands, ["unit.o"], tools, inputs=inputs)


def _link(name: str, job: Job, compiled: Work, archives: list[Unit]) -> Work:
    if archives and not job["for_host"]:
        raise GpuBuildError(
            f"{job['label']} has {archives[0]['source']}. On AMD an archive can supply only host "
            'code.\nSet `output="shared"`, or list its sources.'
        )

    def link(arch: str, images: list[Image]) -> tuple[list[Step], Artifact, Artifact]:
        made = _link_step(job, arch, images)
        code = output(made, "unit.hsaco")
        title, inputs = made["name"] + ".notes", {"unit.hsaco": code}
        notes = step(
            title, "", arch, "notes", [PRINT_NOTES], [], _CLANG, inputs=inputs, prints_data=True
        )
        return [made, notes], code, output(notes, LOG)

    if not compiled["relocatable"]:
        return compiled
    linked = linked_images(name, compiled, [], link)
    return with_object(linked, _registration_step(linked)) if job["for_host"] else linked


AMD_PLATFORM: Platform = {
    "name": "amd",
    "alias": "hip_library",
    "toolchain": "hip",
    "compilers": [HIP_CLANG, GCC],
    "default_archs": ["gfx90a", "gfx942", "gfx1100"],
    "archs": _archs,
    "release": lambda request: request["toolkit"]["version"],
    "dependencies": lambda request, settings: [],
    "runtime": lambda request: [
        request["toolkit"]["components"][name] for name in ["optional", "runtime"]
    ],
    "host_trees": {},
    "library": None,
    "link": _link,
    "embeds": False,
    "demangler": tool([llvm("llvm-cxxfilt")]),
    "disassembler": tool([llvm("llvm-objdump"), "--disassemble"]),
}
