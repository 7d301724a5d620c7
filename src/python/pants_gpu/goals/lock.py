"""`gpu-lock`: has fetch/ solve the requirements or a toolchain's packages, and writes the lock."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import astuple

from pants.engine.console import Console
from pants.engine.fs import CreateDigest, FileContent, Workspace
from pants.engine.goal import Goal, GoalSubsystem
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import AllTargets
from pants.engine.unions import UnionMembership
from pants.option.option_types import StrListOption, StrOption

from pants_gpu.compat import create_digest, goal_rule, implicitly
from pants_gpu.engine.requirements import NativeRequirementTarget
from pants_gpu.errors import GpuBuildError
from pants_gpu.toolchain import fetcher
from pants_gpu.toolchain.choice import LockableToolchain, choice_of
from pants_gpu.toolchain.fetcher import FetchJob, run_fetch_job
from pants_gpu.toolchain.subsystem import GpuSubsystem


class GpuLockSubsystem(GoalSubsystem):
    name = "gpu-lock"
    help = (
        "Write the lock of the repository's `native_requirement`s, or that of a toolchain's "
        "`version`, at the path in its `lockfile` option."
    )

    toolchain = StrOption(
        default=None,
        help=(
            "The toolchain to lock, by its option scope. By default the requirements are locked, "
            "or `cuda` if there are none."
        ),
    )
    platforms = StrListOption(
        default=["linux-64", "linux-aarch64"],
        help="The conda platforms to lock. One whose packages cannot be had is left out.",
    )


class GpuLock(Goal):
    subsystem_cls = GpuLockSubsystem
    environment_behavior = Goal.EnvironmentBehavior.LOCAL_ONLY


async def _toolchain_job(
    scope: str, platforms: Sequence[str], members: UnionMembership
) -> tuple[FetchJob, str]:
    known = {member.scope for member in members.get(LockableToolchain)}
    if scope not in known:
        raise GpuBuildError(
            f"`[gpu-lock].toolchain` is `{scope}`. Use one of: {', '.join(sorted(known))}."
        )
    wanted = (await choice_of(scope, members)).lock
    if not wanted.lockfile:
        raise GpuBuildError(
            f"Set `[{scope}].lockfile` to the path to write, such as 3rdparty/{scope}.toml."
        )
    job = {"toolchain": scope, "version": wanted.version, "platforms": platforms}
    return FetchJob(
        json.dumps({"lock": job}), f"Lock {scope} {wanted.version}", is_kept=False
    ), wanted.lockfile


@goal_rule
async def write_gpu_lock(
    options: GpuLockSubsystem,
    gpu: GpuSubsystem,
    targets: AllTargets,
    members: UnionMembership,
    workspace: Workspace,
    console: Console,
) -> GpuLock:
    if not options.platforms:
        raise GpuBuildError("`[gpu-lock].platforms` is empty. Name one, such as linux-64.")
    native = [target for target in targets if isinstance(target, NativeRequirementTarget)]
    specs = [astuple(spec) for target in native if (spec := target.spec())]
    cuda = (await choice_of("cuda", members)).lock
    if not options.toolchain and (specs or (native and not cuda.lockfile)):
        wanted = {
            "specs": specs,
            "platforms": options.platforms,
            "cuda": cuda.version.split(".")[0],
        }
        job = FetchJob(
            json.dumps({"requirements": wanted}), "Lock the native requirements", is_kept=False
        )
        path = gpu.requirements_lockfile
    else:
        job, path = await _toolchain_job(options.toolchain or "cuda", options.platforms, members)
    output = await run_fetch_job(job, **implicitly())
    workspace.write_digest(
        await create_digest(CreateDigest([FileContent(path, output.stdout.encode())]))
    )
    console.print_stderr(f"{output.stderr}\nWrote {path}.".strip())
    return GpuLock(exit_code=0)


def rules() -> list[Rule]:
    return [*collect_rules(), *fetcher.rules()]
