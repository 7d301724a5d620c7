"""Chooses the image for a device, by its vendor's compatibility rules."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._manifest import Image, Symbol

# The `unit_of` an image that is linked from every source.
LINKED = ("", "", 0)

# NVIDIA promises no binary compatibility to or from these.
_TEGRA = {53, 62, 72, 87, 101, 110}


class Device:
    def __init__(self, arch: str, driver: tuple[int, int] = (0, 0)) -> None:
        # `sm_90`, or `gfx90a:sramecc+:xnack-`
        self.arch = arch
        # The newest CUDA release that the driver supports.
        self.driver = driver


def unit_of(entry: Image | Symbol) -> tuple[str, str, int]:
    """It is the same for a kernel and for each image that may hold it."""
    return entry["source"], entry.get("variant", ""), entry.get("part", 0)


def _split(arch: str) -> tuple[bool, int, str]:
    kind, code = arch.split("_")
    digits = code.rstrip("af")
    return kind == "sm", int(digits), code[len(digits) :]


def _runs_on(arch: str, device: int) -> bool:
    is_cubin, number, suffix = _split(arch)
    if number == device:
        return True
    if suffix == "a" or number > device:
        return False
    if is_cubin or suffix == "f":
        return number // 10 == device // 10 and not {number, device} & _TEGRA
    return True


def _preference(arch: str) -> tuple[bool, int, int]:
    is_cubin, number, suffix = _split(arch)
    return is_cubin, number, ["", "f", "a"].index(suffix)


def choose_amd(name: str, archs: Sequence[str], device: Device) -> str:
    """An image that does not mention a feature runs with it on or off."""
    processor, *features = device.arch.split(":")
    fitting = [
        arch
        for arch in archs
        if arch.split(":")[0] == processor and set(arch.split(":")[1:]) <= set(features)
    ]
    if not fitting:
        raise RuntimeError(
            f"{name} has no image for this GPU, a {device.arch}. It has {', '.join(archs)}.\n"
            f"Add {processor} to the target's `archs`."
        )
    return max(fitting, key=lambda arch: arch.count(":"))


def choose_cuda(name: str, archs: Sequence[str], toolkit: str, device: Device) -> str:
    number = _split(device.arch)[1]
    fitting = [arch for arch in archs if _runs_on(arch, number)]
    if not fitting:
        raise RuntimeError(
            f"{name} has no image for this GPU, an {device.arch}. It has {', '.join(archs)}.\n"
            f"Add {device.arch} to the target's `archs`."
        )
    best = max(fitting, key=_preference)
    built = tuple(int(part) for part in toolkit.split(".")[:2])
    versions = f"CUDA {toolkit}, and this driver supports {device.driver[0]}.{device.driver[1]}"
    if built[0] > device.driver[0]:
        raise RuntimeError(
            f"{name} was built with {versions}.\nUpdate the driver, or build for {device.arch} "
            f"with a {device.driver[0]}.x release as `[cuda].version`."
        )
    if best.startswith("compute_") and built > device.driver:
        raise RuntimeError(
            f"{name} has only PTX for this GPU. That is from {versions}.\n"
            f"Add {device.arch} to the target's `archs`, or update the driver."
        )
    return best
