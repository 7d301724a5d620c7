"""Resolves package requirements against the channel, for a new lock."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.download import Network, conda_client, without_credentials
from pants_gpu.fetch.lock import Package

if TYPE_CHECKING:
    from rattler import Gateway


class NotInChannel(GpuBuildError):
    """The channel answered, and has no packages that fit."""


@cache
def _gateway(store: Path) -> Gateway:
    """It keeps the channel's index in memory, and a lock takes dozens of solves."""
    from rattler import Gateway

    return Gateway(cache_dir=store / "index", client=conda_client())


def solve_specs(
    platform: str,
    component: str,
    specs: Sequence[str],
    store: Path,
    network: Network,
    constraints: Sequence[str] = (),
) -> dict[Package, list[str]]:
    """The packages of the solution, each with the names of those that it depends on."""
    from rattler import (
        GenericVirtualPackage,
        PackageName,
        Version,
        solve,
    )
    from rattler.exceptions import SolverError

    # The oldest machine that the tools must run on, whatever this one has.
    linux = {"__glibc": "2.28", "__linux": "4.18", "__cuda": "99"}
    machine = {"__unix": "0", **({"__osx": "11.0"} if platform.startswith("osx") else linux)}
    try:
        records = asyncio.run(
            solve(
                [network.channel_url()],
                list(specs),
                constraints=list(constraints),
                gateway=_gateway(store),
                platforms=[platform, "noarch"],  # type: ignore[list-item]
                virtual_packages=[
                    GenericVirtualPackage(PackageName(name), Version(version), "0")
                    for name, version in machine.items()
                ],
            )
        )
    except Exception as error:  # rattler's errors share no narrower base.
        raise (NotInChannel if isinstance(error, SolverError) else GpuBuildError)(
            without_credentials(f"conda-forge cannot supply `{component}` for {platform}: {error}")
        ) from None
    return {
        Package(
            platform=platform,
            component=component,
            name=record.name.normalized,
            version=str(record.version),
            build=record.build,
            subdir=record.subdir,
            extension="conda" if record.file_name.endswith(".conda") else "tar.bz2",
            size=record.size or 0,
            sha256=(record.sha256 or b"").hex(),
        ): [package_name(spec) for spec in record.depends]
        for record in records
    }


def package_name(spec: str) -> str:
    return re.split(r"[^\w.+-]", spec.strip())[0].lower()


def solve_component(
    platform: str,
    component: str,
    specs: Sequence[str],
    take: Sequence[str],
    store: Path,
    network: Network,
) -> list[Package]:
    """The packages of the solution whose names match a pattern in `take`."""
    solved = solve_specs(platform, component, specs, store, network)
    return [each for each in solved if any(fnmatchcase(each.name, pattern) for pattern in take)]
