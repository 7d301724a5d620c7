"""Fetches the CUTLASS headers that a library depends on."""

from __future__ import annotations

from collections.abc import Sequence

from pants.engine.target import Target

from pants_gpu.compat import implicitly
from pants_gpu.cutlass.target_types import (
    CutlassCommitField,
    CutlassRepositoryField,
    CutlassSha256Field,
    CutlassUrlField,
    CutlassVersionField,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.recipes import CUTLASS_FILES, tree_source
from pants_gpu.plan.cutlass import unknown_cutlass
from pants_gpu.toolchain.locks import LockRequest, load_lock
from pants_gpu.toolchain.trees import TreeRequest


def only_cutlass(label: str, depended_on: Sequence[Target], declared: Sequence[Target]) -> Target:
    if len(depended_on) == 1:
        return depended_on[0]
    if not declared:
        raise GpuBuildError(
            f"{label} includes CUTLASS headers, and no target provides them.\n"
            'Add `cutlass_headers(name="cutlass", version="4.3.5")` to a BUILD file.'
        )
    names = ", ".join(sorted(str(target.address) for target in depended_on or declared))
    if depended_on:
        raise GpuBuildError(
            f"{label} depends on more than one `cutlass_headers`: {names}.\n"
            "Make it and the libraries that it includes use the same one."
        )
    raise GpuBuildError(
        f"{label} includes CUTLASS headers, which could come from: {names}.\n"
        "Put one of them in its `dependencies`."
    )


async def cutlass_tree(target: Target) -> TreeRequest:
    title = f"CUTLASS ({target.address})"
    if version := target[CutlassVersionField].value:
        lock = await load_lock(LockRequest("cutlass", "releases"), **implicitly())
        versions = [name.removeprefix("cutlass-") for name in lock.components()]
        if version not in versions:
            raise GpuBuildError(unknown_cutlass(str(target.address), version, versions))
        return TreeRequest.create(tree_source(lock, "any", f"cutlass-{version}"), title)
    if commit := target[CutlassCommitField].value:
        pin = {"repository": target[CutlassRepositoryField].value, "commit": commit}
    else:
        sha256 = (target[CutlassSha256Field].value or "").lower()
        pin = {"url": target[CutlassUrlField].value, "sha256": sha256}
    return TreeRequest.create({**pin, **CUTLASS_FILES}, title)
