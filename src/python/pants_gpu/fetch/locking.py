"""Writes a toolchain's lock."""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pants_gpu.core.errors import GpuBuildError
from pants_gpu.core.lock import Lock, Package, host_platform
from pants_gpu.fetch.download import Network
from pants_gpu.fetch.recipes import RECIPES, tree_source
from pants_gpu.fetch.solve import solve_component
from pants_gpu.fetch.trees import ensure_tree


def make_lock(
    toolchain: str, version: str, platforms: Sequence[str], store: Path, network: Network
) -> Lock:
    """A platform or optional component that cannot be had is left out, with a line on stderr."""
    packages: list[Package] = []
    for platform in platforms:
        for part in RECIPES[toolchain](version, platform):
            try:
                packages += solve_component(
                    platform, part.name, part.specs, part.take, store, network
                )
            except GpuBuildError:
                if not part.optional and platform == host_platform():
                    raise
                print(
                    f"Left out: conda-forge has no `{part.name}` for {platform}.", file=sys.stderr
                )
                if not part.optional:
                    break
    lock = Lock(f"for {toolchain} {version}", version, (), tuple(packages))
    if toolchain != "cuda":
        return lock
    # With the list in the lock, a wrong architecture is refused before any download.
    tree = ensure_tree(tree_source(lock, host_platform(), "compiler"), store, network)
    return replace(lock, archs=nvcc_archs(tree / "bin/nvcc"))


def nvcc_archs(nvcc: Path) -> tuple[str, ...]:
    # `--list-gpu-code` leaves out the `a` and `f` variants.
    usage = subprocess.run([nvcc, "--help"], capture_output=True, text=True, check=True).stdout
    found = {(int(number), suffix) for number, suffix in re.findall(r"'sm_(\d+)([af]?)'", usage)}
    return tuple(f"sm_{number}{suffix}" for number, suffix in sorted(found))
