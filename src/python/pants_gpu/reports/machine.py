"""What a machine has to run kernels with, and whether that is enough for a plan."""

from __future__ import annotations

import re
from dataclasses import dataclass

from pants_gpu.plan.model import Plan
from pants_gpu_runtime._images import Device, choose_amd, choose_cuda


@dataclass(frozen=True)
class Gpu:
    description: str
    arch: str
    # The newest CUDA release that the driver supports.
    driver: tuple[int, int] = (0, 0)


def parse_gpus(said: str) -> list[Gpu]:
    release = re.search(r"CUDA Version *: *(\d+)\.(\d+)", said)
    cuda = (int(release[1]), int(release[2])) if release else (0, 0)
    found = [
        Gpu(f"{name}, driver {driver} for CUDA up to {cuda[0]}.{cuda[1]}", f"sm_{high}{low}", cuda)
        for high, low, driver, name in re.findall(r"^(\d+)\.(\d), (\S+), (.+)$", said, re.MULTILINE)
    ]
    # A node whose version is 0 is a CPU.
    for code in map(int, re.findall(r"^gfx_target_version ([1-9]\d*)$", said, re.MULTILINE)):
        found.append(Gpu("an AMD GPU", f"gfx{code // 10000}{code // 100 % 100:x}{code % 100:x}"))
    return found


def verdict(label: str, plan: Plan, gpus: list[Gpu], cupy: str) -> str:
    """`cupy` is what find_cupy.sh printed."""
    archs, is_amd = plan["archs"], plan["platform"] == "amd"
    if not archs:
        return f"{label} needs no CUDA or ROCm driver."
    usable = [gpu for gpu in gpus if gpu.arch.startswith("gfx") == is_amd]
    if not usable:
        vendor = "AMD" if is_amd else "NVIDIA"
        return f"{label} ({', '.join(archs)}) cannot run here: there is no {vendor} GPU."
    lines = []
    for arch, driver in dict.fromkeys((gpu.arch, gpu.driver) for gpu in usable):
        try:
            if is_amd:
                # The kernel does not say which features are on.
                image = choose_amd(label, [each.split(":")[0] for each in archs], Device(arch))
            else:
                image = choose_cuda(label, archs, plan["toolkit"], Device(arch, driver))
        except RuntimeError as error:
            lines.append(str(error).replace("\n", " "))
            continue
        lacks_cupy = (" for ROCm" if is_amd else " for CUDA") not in cupy
        needs = f", given CuPy for {'ROCm' if is_amd else 'CUDA'}" if lacks_cupy else ""
        lines.append(f"{label} runs on this {arch}, from its {image} image{needs}.")
    return " ".join(lines)
