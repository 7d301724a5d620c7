"""Writes the lock of a repository's requirements.

Those from conda-forge are solved together, since one process may load any of them.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.contents import CONTENTS
from pants_gpu.fetch.download import Network
from pants_gpu.fetch.lock import Package, host_platform
from pants_gpu.fetch.requirement_lock import Locked, Spec, known_wheel, render_requirement_lock
from pants_gpu.fetch.solve import NotInChannel, package_name, solve_specs
from pants_gpu.fetch.trees import ensure_tree
from pants_gpu.fetch.wheels import choose_wheel
from pants_gpu.plan.packages.model import period_of
from pants_gpu.plan.packages.nvidia import NVIDIA_LIBRARIES
from pants_gpu.plan.registry import HEADER_LIBRARIES

# What a package may depend on, and the toolchain has or a build has no use for.
_NOT_TAKEN = [
    *("cuda-*", "*_impl_*", "sysroot_*", "python", "python_abi", "perl"),
    *(name for each in NVIDIA_LIBRARIES.values() for name in each["packages"]),
]


def _from_conda(asked: Spec, platform: str, solved: Mapping[Package, list[str]]) -> Locked:
    by_name, top = {package.name: package for package in solved}, package_name(asked.spec)
    if top not in by_name:
        raise GpuBuildError(f"`{asked.spec}` must begin with a package's name, as `fmt=11` does.")

    def needs(name: str) -> list[str]:
        taken = (n for n in solved[by_name[name]] if n in by_name and top not in HEADER_LIBRARIES)
        return sorted({n for n in taken if not any(fnmatchcase(n, p) for p in _NOT_TAKEN)})

    names = [top]
    for name in names:
        names += [other for other in needs(name) if other not in names]
    packages = tuple(by_name[name] for name in sorted(names))
    return Locked(asked, platform, nearest=(top, *needs(top)), packages=packages)


def _solve(
    specs: list[str], platform: str, cuda: str, store: Path, network: Network
) -> dict[Package, list[str]]:
    """For this CUDA's major version, if there are such builds."""
    with suppress(NotInChannel):
        return solve_specs(platform, "conda", specs, store, network, ["cuda-version=" + cuda])
    try:
        solved = solve_specs(platform, "conda", specs, store, network)
    except NotInChannel as error:
        cause = str(error).partition(": ")[2]
        raise NotInChannel(
            f"conda-forge cannot supply {', '.join(specs)} together, for {platform}: {cause}\n"
            "Change or remove one of those requirements."
        ) from None
    print(f"Some of {', '.join(specs)} are not built for CUDA {cuda}.", file=sys.stderr)
    return solved


def _check_release(asked: Spec, file: str) -> None:
    known, version = known_wheel(file), file.split("-")[1]
    if known and not period_of(known, version):
        oldest = ".".join(map(str, known["periods"][0]["since"]))
        raise GpuBuildError(
            f"`{asked.spec}` is {known['title']} {version}, and pants-gpu builds against "
            f"{oldest} or later.\nAsk for a newer one."
        )


def _for_platform(
    asked: Sequence[Spec], platform: str, cuda: str, store: Path, network: Network
) -> list[Locked]:
    locked = []
    for each in (each for each in asked if each.kind == "wheel"):
        file, sha256 = choose_wheel(each.spec, platform, network)
        _check_release(each, file)
        locked.append(Locked(each, platform, file=file, sha256=sha256))
    conda = [each for each in asked if each.kind == "conda"]
    # A library that is only headers loads nothing, so it cannot conflict.
    groups = [[each] for each in conda if package_name(each.spec) in HEADER_LIBRARIES]
    groups.append([each for each in conda if package_name(each.spec) not in HEADER_LIBRARIES])
    for group in filter(None, groups):
        solved = _solve(sorted({each.spec for each in group}), platform, cuda, store, network)
        locked += [_from_conda(each, platform, solved) for each in group]
    return locked


def _headers(locked: Locked, store: Path, network: Network) -> tuple[str, ...]:
    if (known := known_wheel(locked.file)) and known["prefixes"]:
        return tuple(known["prefixes"])
    try:
        tree = ensure_tree(locked.source(), store, network)
    except GpuBuildError as error:
        raise GpuBuildError(f"For `{locked.asked.spec}`: {error}") from None
    return tuple(json.loads((tree / CONTENTS).read_bytes())["headers"])


def lock_requirements(
    specs: Sequence[tuple[str, str, list[str]]],
    platforms: Sequence[str],
    cuda: str,
    store: Path,
    network: Network,
) -> str:
    """Another machine's platform that cannot be had is left out, with a line on stderr."""
    asked = sorted({Spec(kind, spec, tuple(directories)) for kind, spec, directories in specs})
    ordered = sorted(platforms, key=lambda platform: platform != host_platform())
    locked: list[Locked] = []
    for platform in ordered:
        try:
            locked += _for_platform(asked, platform, cuda, store, network)
        except NotInChannel:
            if platform == ordered[0]:
                raise
            print(f"Left out: not every requirement can be had for {platform}.", file=sys.stderr)
    # The headers have the same names everywhere, so only one platform's are downloaded.
    headers = {e.asked: _headers(e, store, network) for e in locked if e.platform == ordered[0]}
    return render_requirement_lock([replace(e, headers=headers[e.asked]) for e in locked])
