"""Checks the target that says which release of a header library to fetch."""

from __future__ import annotations

from typing import TypedDict

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.packages.model import HeaderLibrary


class Pin(TypedDict):
    """The target's fields. One that is not set is an empty string."""

    version: str
    commit: str
    repository: str
    url: str
    sha256: str


def _is_hash(text: str, length: int) -> bool:
    return len(text) == length and text.strip("0123456789abcdef") == ""


def _problem(library: HeaderLibrary, pin: Pin) -> str:
    if len([each for each in [pin["version"], pin["commit"], pin["url"]] if each]) != 1:
        return "must set exactly one of `version`, `commit` and `url`."
    if pin["commit"] and not _is_hash(pin["commit"], 40):
        return (
            f"has `commit` set to `{pin['commit']}`. Branches, tags and short hashes can move, so "
            "they are not reproducible. Use the commit's 40-digit hash."
        )
    if pin["url"] and not _is_hash(pin["sha256"].lower(), 64):
        return "sets `url`, so it needs `sha256`: the 64 digits that `sha256sum` prints."
    if pin["sha256"] and not pin["url"]:
        return "sets `sha256` without `url`. Remove it."
    if not pin["commit"] and pin["repository"] != library["repository"]:
        return "sets `repository` without `commit`. Remove it."
    return ""


def check_pin(label: str, library: HeaderLibrary, pin: Pin) -> None:
    problem = _problem(library, pin)
    if problem:
        raise GpuBuildError(f"{label} {problem}")


def check_release(label: str, library: HeaderLibrary, version: str) -> None:
    if version not in library["releases"]:
        raise GpuBuildError(
            f"{label} asks for {library['title']} {version}, and the plugin has locks only for "
            f"{', '.join(library['releases'])}.\nFor another release, set `commit` to its hash, "
            "or `url` and `sha256` to its archive."
        )
