"""Joins a lock's packages with what plan/packages/ says to keep of them."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from pants_gpu.fetch.lock import Lock
from pants_gpu.plan.packages.model import Files
from pants_gpu.plan.registry import HEADER_LIBRARIES, TOOLCHAINS

_FILES = {
    **{t["component"]: t["files"] for each in TOOLCHAINS.values() for t in each["trees"].values()},
    **{
        f"{name}-{release}": library["files"]
        for name, library in HEADER_LIBRARIES.items()
        for release in library["releases"]
    },
}


def tree_source(lock: Lock, platform: str, component: str) -> dict[str, Any]:
    """What `ensure_tree` needs in order to build one component of a lock."""
    packages = [asdict(package) for package in lock.select(platform, component)]
    return {"packages": packages, **_FILES.get(component, Files(drop=[]))}
