"""The lock of a repository's `native_requirement`s, and the source of each one's tree."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import toml

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.contents import Wanted
from pants_gpu.fetch.lock import Package, check_package
from pants_gpu.plan.packages.model import PythonLibrary
from pants_gpu.plan.registry import HEADER_LIBRARIES, PYTHON_LIBRARIES

FORMAT = 1

_OF_CONDA = ["include/*", "lib/*.so*", "lib/*.a", "targets/*", "*/pkgconfig/*.pc"]
_OF_A_WHEEL = ["include/*", "*/include/*", "*/lib/*", "*/lib64/*", "*.libs/*"]


def known_wheel(file: str) -> PythonLibrary | None:
    return PYTHON_LIBRARIES.get(file.partition("-")[0].lower())


@dataclass(frozen=True, order=True)
class Spec:
    """What a target asks for. A lock is stale if it lacks one."""

    # `conda` or `wheel`.
    kind: str
    spec: str
    include_dirs: tuple[str, ...]


@dataclass(frozen=True, order=True)
class Locked:
    asked: Spec
    platform: str
    # How the names of its headers begin.
    headers: tuple[str, ...] = ()
    # For conda: the package that was asked for and those that it depends on directly, by name; and
    # all that go in its tree.
    nearest: tuple[str, ...] = ()
    packages: tuple[Package, ...] = ()
    # For a wheel.
    file: str = ""
    sha256: str = ""

    def source(self) -> dict[str, Any]:
        """For `ensure_tree`."""
        directories = list(self.asked.include_dirs)
        contents: Wanted = {
            "include_dirs": directories,
            "headers": [],
            "packages": list(self.nearest),
            "is_installed": True,
        }
        keep = [f"{directory}/*".lstrip("/") for directory in directories]
        if self.asked.kind == "wheel":
            if library := known_wheel(self.file):
                contents["include_dirs"] = directories or library["include_dirs"]
                keep += [f"{directory}/*" for directory in library["include_dirs"]] + library[
                    "keep"
                ]
                keep += [library["runtime"]["version_file"]] if library["runtime"] else []
            keep += [] if library else _OF_A_WHEEL
            return {"wheel": self.file, "sha256": self.sha256, "keep": keep, "contents": contents}
        known = HEADER_LIBRARIES.get(self.nearest[0])
        return {
            "packages": [asdict(package) for package in self.packages],
            "keep": keep + (known["files"]["keep"] if known else _OF_CONDA),
            "drop": ["lib/python*"],
            "contents": contents,
        }


def _words(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(word, str) for word in value):
        raise ValueError(f"{value!r} is not a list of strings")
    return tuple(value)


def _locked(entry: dict[str, Any], packages: dict[tuple[str, str], Package]) -> Locked:
    kind, platform = "wheel" if "wheel" in entry else "conda", str(entry["platform"])
    asked = Spec(kind, str(entry[kind]), _words(entry.get("include_dirs", [])))
    if kind == "conda":
        nearest, names = _words(entry["nearest"]), _words(entry["packages"])
        if not nearest or not set(nearest) <= set(names):
            raise ValueError(f"`nearest` of {asked.spec} is not among its packages")
        own = tuple(packages[platform, name] for name in names)
        return Locked(asked, platform, _words(entry["headers"]), nearest, own)
    if not re.fullmatch("[0-9a-f]{64}", entry["sha256"]):
        raise ValueError(f"{entry['sha256']!r} is not a valid sha256")
    return Locked(
        asked, platform, _words(entry["headers"]), file=str(entry["file"]), sha256=entry["sha256"]
    )


def parse_requirement_lock(content: bytes, origin: str) -> list[Locked]:
    try:
        data = toml.loads(content.decode("utf-8-sig"))
        if data["format"] != FORMAT:
            raise GpuBuildError(
                f"The lock {origin} has format {data['format']}, and this pants-gpu reads format "
                f"{FORMAT}. Upgrade pants-gpu."
            )
        packages = [Package(component="conda", **entry) for entry in data.get("package", [])]
        for package in packages:
            check_package(package)
        by_name = {(package.platform, package.name): package for package in packages}
        return [_locked(entry, by_name) for entry in data.get("requirement", [])]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise GpuBuildError(
            f"The lock {origin} cannot be read: {cause}.\nWrite it again with `pants gpu-lock`."
        ) from None


def render_requirement_lock(locked: Sequence[Locked]) -> str:
    tables: list[tuple[str, dict[str, Any]]] = []
    for each in sorted(locked):
        values = {
            each.asked.kind: each.asked.spec,
            "include_dirs": each.asked.include_dirs,
            "platform": each.platform,
            "nearest": each.nearest,
            "packages": [package.name for package in each.packages],
            "file": each.file,
            "sha256": each.sha256,
        }
        tables.append(
            ("requirement", {**{k: v for k, v in values.items() if v}, "headers": each.headers})
        )
    for package in sorted({package for each in locked for package in each.packages}):
        tables.append(("package", {k: v for k, v in asdict(package).items() if k != "component"}))
    lines = ["# Written by `pants gpu-lock`. Each package is conda-forge's.", f"format = {FORMAT}"]
    for name, table in tables:
        lines += ["", f"[[{name}]]"]
        lines += [
            f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()
        ]
    return "\n".join(lines) + "\n"
