"""The lock format: conda packages by name and hash, never by address."""

from __future__ import annotations

import json
import re
import sys
from dataclasses import asdict, dataclass, fields
from platform import machine

import toml

from pants_gpu.errors import GpuBuildError

FORMAT = 1

_ARCH = re.compile(r"[a-z][a-z0-9_]*")
_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+!-]*")


def host_platform() -> str:
    """This machine, as conda names it."""
    system = "osx" if sys.platform == "darwin" else "linux"
    return f"{system}-{'64' if machine() == 'x86_64' else machine()}"


def nvcc_archs(usage: str) -> tuple[str, ...]:
    """From `nvcc --help`, since `--list-gpu-code` leaves out the `a` and `f` variants."""
    found = {(int(number), suffix) for number, suffix in re.findall(r"'sm_(\d+)([af]?)'", usage)}
    return tuple(f"sm_{number}{suffix}" for number, suffix in sorted(found))


@dataclass(frozen=True, order=True)
class Package:
    """One archive. The packages of a platform and component unpack into one tree."""

    platform: str
    component: str
    name: str
    version: str
    build: str
    subdir: str
    extension: str
    size: int
    sha256: str

    @property
    def file_name(self) -> str:
        return f"{self.name}-{self.version}-{self.build}.{self.extension}"


@dataclass(frozen=True)
class Lock:
    origin: str
    version: str
    archs: tuple[str, ...]
    packages: tuple[Package, ...]

    def components(self) -> list[str]:
        return sorted({package.component for package in self.packages})

    def has(self, platform: str) -> bool:
        return any(package.platform == platform for package in self.packages)

    def select(self, platform: str, component: str) -> tuple[Package, ...]:
        chosen = tuple(
            package
            for package in self.packages
            if package.platform in (platform, "any") and package.component == component
        )
        if not chosen:
            held = sorted({p.platform for p in self.packages if p.component == component})
            raise GpuBuildError(
                f"The lock {self.origin} has no `{component}` for {platform}. It has it for: "
                f"{', '.join(held) or 'no platform'}.\n"
                f"Write a lock that does with `pants gpu-lock --platforms={platform}`, and its "
                "scope as `--toolchain`."
            )
        return chosen


def parse_lock(content: bytes, origin: str) -> Lock:
    try:
        data = toml.loads(content.decode("utf-8-sig"))
        if data["format"] != FORMAT:
            raise GpuBuildError(
                f"The lock {origin} has format {data['format']}, and this pants-gpu reads format "
                f"{FORMAT}. Upgrade pants-gpu."
            )
        packages = tuple(Package(**entry) for entry in data["package"])
        for package in packages:
            check_package(package)
        archs = data["archs"]
        if not isinstance(archs, list) or not all(_ARCH.fullmatch(str(arch)) for arch in archs):
            raise ValueError(f"{archs!r} is not a list of architectures")
        return Lock(origin, str(data["version"]), tuple(archs), packages)
    except (LookupError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise GpuBuildError(
            f"The lock {origin} cannot be read: {cause}.\n"
            "Write it again with `pants gpu-lock`, and its scope as `--toolchain`."
        ) from None


def check_package(package: Package) -> None:
    # These become file names and addresses, so none may hold a separator.
    for field in fields(package):
        value = getattr(package, field.name)
        if field.name == "size":
            valid = type(value) is int and value > 0
        elif field.name == "sha256":
            valid = isinstance(value, str) and bool(re.fullmatch(r"[0-9a-f]{64}", value))
        else:
            valid = isinstance(value, str) and bool(_WORD.fullmatch(value))
        if not valid:
            raise ValueError(f"{value!r} is not a valid {field.name} (package {package.name!r})")


def render_lock(lock: Lock) -> str:
    lines = [
        "# Generated. Each package comes from the conda-forge channel.",
        f"format = {FORMAT}",
        f"version = {json.dumps(lock.version)}",
        f"archs = {json.dumps(list(lock.archs))}",
    ]
    for package in sorted(lock.packages):
        lines += ["", "[[package]]"]
        lines += [f"{key} = {json.dumps(value)}" for key, value in asdict(package).items()]
    return "\n".join(lines) + "\n"
