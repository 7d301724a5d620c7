"""Checks the targets that say which third-party code to fetch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict, cast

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


def _hash_problem(pin: Mapping[str, str]) -> str:
    if pin["commit"] and not _is_hash(pin["commit"], 40):
        return (
            f"has `commit` set to `{pin['commit']}`. Branches, tags and short hashes can move, so "
            "they are not reproducible. Use the commit's 40-digit hash."
        )
    if pin["url"] and not _is_hash(pin["sha256"].lower(), 64):
        return "sets `url`, so it needs `sha256`: the 64 digits that `sha256sum` prints."
    if pin["sha256"] and not pin["url"]:
        return "sets `sha256` without `url`. Remove it."
    return ""


def _problem(library: HeaderLibrary, pin: Pin) -> str:
    if len([each for each in [pin["version"], pin["commit"], pin["url"]] if each]) != 1:
        return "must set exactly one of `version`, `commit` and `url`."
    if not pin["commit"] and pin["repository"] != library["repository"]:
        return "sets `repository` without `commit`. Remove it."
    return _hash_problem(cast("dict[str, str]", pin))


def _requirement_problem(
    pin: Mapping[str, str], include_dirs: Sequence[str], headers: Sequence[str]
) -> str:
    if len([kind for kind in ["conda", "wheel", "repository", "url"] if pin[kind]]) != 1:
        return "must set exactly one of `conda`, `wheel`, `repository` and `url`."
    if bool(pin["repository"]) != bool(pin["commit"]):
        return "must set `repository` and `commit` together."
    if "::" in pin["conda"] or "/" in pin["conda"]:
        return "names a channel in `conda`. Name only a package of conda-forge."
    for directory in include_dirs:
        if directory.startswith("/") or directory.split("/")[0] == "..":
            return f"has `{directory}` in `include_dirs`, which is outside it."
    return "has an empty string in `headers`." if "" in headers else _hash_problem(pin)


def check_requirement(
    label: str, pin: Mapping[str, str], include_dirs: Sequence[str], headers: Sequence[str]
) -> None:
    problem = _requirement_problem(pin, include_dirs, headers)
    if problem:
        raise GpuBuildError(f"{label} {problem}")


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
