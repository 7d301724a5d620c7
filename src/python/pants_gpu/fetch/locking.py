"""Writes a toolchain's lock."""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pants_gpu.fetch.download import Network
from pants_gpu.fetch.lock import Lock, Package, host_platform, nvcc_archs
from pants_gpu.fetch.recipes import tree_source
from pants_gpu.fetch.solve import NotInChannel, solve_component
from pants_gpu.fetch.trees import ensure_tree
from pants_gpu.plan.packages.model import Solve, present_version
from pants_gpu.plan.registry import TOOLCHAINS


def _solved(platform: str, part: Solve, store: Path, network: Network) -> list[Package]:
    try:
        return solve_component(
            platform, part["component"], part["specs"], part["take"], store, network
        )
    except NotInChannel:
        if not part["optional"]:
            raise
        print(f"Left out: conda-forge lacks `{part['component']}` for {platform}.", file=sys.stderr)
        return []


def make_lock(
    toolchain: str, version: str, platforms: Sequence[str], store: Path, network: Network
) -> Lock:
    """Another machine's platform that cannot be had is left out, with a line on stderr."""
    version = present_version(TOOLCHAINS[toolchain], version)
    packages: list[Package] = []
    for platform in platforms:
        try:
            parts = TOOLCHAINS[toolchain]["solves"](version, platform)
            packages += [p for part in parts for p in _solved(platform, part, store, network)]
        except NotInChannel:
            if platform == host_platform():
                raise
            print(f"Left out: conda-forge lacks packages for {platform}.", file=sys.stderr)
    lock = Lock(f"for {toolchain} {version}", version, (), tuple(packages))
    if toolchain not in _ARCH_LISTERS:
        return lock
    # With the list in the lock, a wrong architecture is refused before any download.
    component, list_archs = _ARCH_LISTERS[toolchain]
    tree = ensure_tree(tree_source(lock, host_platform(), component), store, network)
    return replace(lock, archs=list_archs(tree))


def _nvcc_archs(tree: Path) -> tuple[str, ...]:
    return nvcc_archs(subprocess.check_output([tree / "bin/nvcc", "--help"], text=True))


def _clang_archs(tree: Path) -> tuple[str, ...]:
    """Those that clang knows and that the device libraries have."""
    command = [str(tree / "bin/clang"), "--target=amdgcn", "--print-supported-cpus"]
    listed = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    return tuple(
        f"gfx{code}"
        for code in re.findall(r"\bgfx(\w+)$", listed, re.MULTILINE)
        if (tree / f"lib/amdgcn/bitcode/oclc_isa_version_{code}.bc").exists()
    )


_ARCH_LISTERS = {"cuda": ("compiler", _nvcc_archs), "hip": ("clang", _clang_archs)}
