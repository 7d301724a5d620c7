"""Finds the lock that a backend's options ask for."""

from __future__ import annotations

from dataclasses import dataclass
from glob import escape

from pants.engine.fs import PathGlobs
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules

from pants_gpu.compat import get_digest_contents, path_globs_to_digest, rule
from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.lock import Lock, parse_lock
from pants_gpu.fetch.recipes import SHIPPED, open_lock, tree_source
from pants_gpu.plan.packages.model import missing_platform, present_version
from pants_gpu.plan.registry import TOOLCHAINS
from pants_gpu.toolchain import trees
from pants_gpu.toolchain.trees import TreeRequest

CONDA_PLATFORMS = {
    Platform.linux_x86_64: "linux-64",
    Platform.linux_arm64: "linux-aarch64",
    Platform.macos_x86_64: "osx-64",
    Platform.macos_arm64: "osx-arm64",
}


@dataclass(frozen=True)
class LockRequest:
    """`toolchain` is also the scope of its options."""

    toolchain: str
    version: str
    lockfile: str | None = None


@rule
async def load_lock(request: LockRequest) -> Lock:
    scope, version = request.toolchain, request.version
    if scope in TOOLCHAINS:
        version = present_version(TOOLCHAINS[scope], version)
    write_one = f"run `pants gpu-lock --toolchain={scope}`"
    if request.lockfile is None:
        shipped = {p.stem.rpartition("-")[2]: p for p in sorted(SHIPPED.glob(f"{scope}-*.toml"))}
        if not shipped:
            raise GpuBuildError(
                f"The plugin has no lock for {scope}.\n"
                f"Write it with `build-support/relock.py {scope}-{version}`."
            )
        if version not in shipped:
            raise GpuBuildError(
                f"`[{scope}].version` is {version}, and the plugin has locks only for "
                f"{', '.join(shipped)}.\nSet `[{scope}].lockfile` to a path, and {write_one}."
            )
        return parse_lock(shipped[version].read_bytes(), f"for {scope} {version}")
    files = await get_digest_contents(
        await path_globs_to_digest(PathGlobs([escape(request.lockfile)]))
    )
    if not files:
        raise GpuBuildError(
            f"`[{scope}].lockfile` is {request.lockfile}, which does not exist.\n"
            f"To write it, {write_one}."
        )
    lock = open_lock(scope, files[0].content, request.lockfile)
    if lock.version != version:
        raise GpuBuildError(
            f"{request.lockfile} locks version {lock.version}, and `[{scope}].version` is "
            f"{version}.\nChange the option, or {write_one}."
        )
    return lock


def lack_of(scope: str, lock: Lock, platform: Platform) -> str:
    """As `missing_platform`, or an empty string if the lock has the platform."""
    here = CONDA_PLATFORMS[platform]
    elsewhere = "in a `docker_environment` or a `remote_environment`, named in its `environment`"
    return "" if lock.has(here) else missing_platform(TOOLCHAINS[scope], here, elsewhere)


def component_tree(lock: Lock, platform: Platform, component: str, title: str) -> TreeRequest:
    return TreeRequest.create(tree_source(lock, CONDA_PLATFORMS[platform], component), title)


def rules() -> list[Rule]:
    return [*collect_rules(), *trees.rules()]
