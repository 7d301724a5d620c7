"""Joins a lock's packages with what plan/packages/ says to keep of them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pants_gpu.fetch.lock import Lock, parse_lock
from pants_gpu.plan.packages.model import present_version, tree
from pants_gpu.plan.registry import HEADER_LIBRARIES, TOOLCHAINS

SHIPPED = Path(__file__).parents[1] / "locks"

_TREES = {
    # A component that has no tree of its own name stands for its first.
    **{t["component"]: t for each in TOOLCHAINS.values() for t in [*each["trees"].values()][::-1]},
    **{name: t for each in TOOLCHAINS.values() for name, t in each["trees"].items()},
    **{
        f"{name}-{release}": tree(f"{name}-{release}", name, library["files"])
        for name, library in HEADER_LIBRARIES.items()
        for release in library["releases"]
    },
}


def open_lock(scope: str, content: bytes, origin: str) -> Lock:
    """A toolchain's lock as this release would have it, whichever release wrote it."""
    chain, lock = TOOLCHAINS[scope], parse_lock(content, origin)
    packages = lock.packages
    if lacking := set(chain["added"]) - set(lock.components()):
        default = parse_lock((SHIPPED / f"{scope}-{chain['version']}.toml").read_bytes(), scope)
        packages += tuple(
            each
            for each in default.packages
            if each.component in lacking and lock.has(each.platform)
        )
    return replace(lock, version=present_version(chain, lock.version), packages=packages)


def trees_with(components: Collection[str]) -> list[str]:
    """The names that `tree_source` takes, for a lock that has those components."""
    return sorted({*components, *(n for n, t in _TREES.items() if t["component"] in components)})


def tree_source(lock: Lock, platform: str, name: str) -> dict[str, Any]:
    """What `ensure_tree` needs in order to build one tree, or one component, of a lock."""
    wanted = _TREES.get(name) or tree(name, name)
    packages = [
        asdict(package)
        for package in lock.select(platform, wanted["component"])
        if any(fnmatchcase(package.name, pattern) for pattern in wanted["take"])
    ]
    return {"packages": packages, **wanted["files"]}
