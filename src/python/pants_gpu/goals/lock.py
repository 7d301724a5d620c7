"""`gpu-lock`: has fetch/ solve a toolchain's packages, and writes the lock."""

from __future__ import annotations

import json

from pants.engine.console import Console
from pants.engine.fs import CreateDigest, FileContent, Workspace
from pants.engine.goal import Goal, GoalSubsystem
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionMembership
from pants.option.option_types import StrListOption, StrOption

from pants_gpu.compat import create_digest, goal_rule, implicitly
from pants_gpu.errors import GpuBuildError
from pants_gpu.toolchain import fetcher
from pants_gpu.toolchain.choice import LockableToolchain, choice_of
from pants_gpu.toolchain.fetcher import FetchJob, run_fetch_job


class GpuLockSubsystem(GoalSubsystem):
    name = "gpu-lock"
    help = "Write the lock for a GPU toolchain's `version`, at the path in its `lockfile` option."

    toolchain = StrOption(default="cuda", help="The toolchain to lock, by its option scope.")
    platforms = StrListOption(
        default=["linux-64", "linux-aarch64"],
        help="The conda platforms to lock. One whose packages cannot be had is left out.",
    )


class GpuLock(Goal):
    subsystem_cls = GpuLockSubsystem
    environment_behavior = Goal.EnvironmentBehavior.LOCAL_ONLY


@goal_rule
async def write_gpu_lock(
    options: GpuLockSubsystem, members: UnionMembership, workspace: Workspace, console: Console
) -> GpuLock:
    scope = options.toolchain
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
    job = {"toolchain": scope, "version": wanted.version, "platforms": options.platforms}
    output = await run_fetch_job(
        FetchJob(json.dumps({"lock": job}), f"Lock {scope} {wanted.version}"), **implicitly()
    )
    workspace.write_digest(
        await create_digest(CreateDigest([FileContent(wanted.lockfile, output.stdout.encode())]))
    )
    console.print_stderr(f"{output.stderr}\nWrote {wanted.lockfile}.".strip())
    return GpuLock(exit_code=0)


def rules() -> list[Rule]:
    return [*collect_rules(), *fetcher.rules()]
