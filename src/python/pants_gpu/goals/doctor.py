"""`gpu-doctor`: which toolchains would be used, and whether this machine can run a library."""

from __future__ import annotations

from pants.engine.console import Console
from pants.engine.goal import Goal, GoalSubsystem
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Targets
from pants.engine.unions import UnionMembership

from pants_gpu.compat import goal_rule, implicitly
from pants_gpu.engine.planning import PlanRequest, plan_target
from pants_gpu.errors import GpuBuildError
from pants_gpu.goals.selection import reached_libraries
from pants_gpu.helpers import PROGRAMS
from pants_gpu.reports.machine import parse_gpus, verdict
from pants_gpu.toolchain.choice import LockableToolchain, ToolchainChoice, choice_of
from pants_gpu.toolchain.discovery import version_of
from pants_gpu.toolchain.locks import load_lock
from pants_gpu.toolchain.subsystem import GpuSubsystem
from pants_gpu.toolchain.system import find_installation, shell


class GpuDoctorSubsystem(GoalSubsystem):
    name = "gpu-doctor"
    help = (
        "Say which toolchains would be used and why, and whether this machine can run the "
        "libraries that are named. It compiles and downloads nothing."
    )


class GpuDoctor(Goal):
    subsystem_cls = GpuDoctorSubsystem
    environment_behavior = Goal.EnvironmentBehavior.LOCAL_ONLY


async def _toolchain(choice: ToolchainChoice, mirror: str | None) -> str:
    scope = choice.lock.toolchain
    if wanted := choice.installation:
        found = (await find_installation(wanted)).candidate
        return (
            f"{version_of(wanted.kit, found)}, installed in {found.root}, which {found.origin} "
            f'gave. `[{scope}].toolchain` is "system".'
        )
    lock = await load_lock(choice.lock, **implicitly())
    origin = f"the lock {choice.lock.lockfile}" if choice.lock.lockfile else "the plugin's lock"
    source = "`[gpu].conda_mirror`" if mirror else "conda-forge"
    why = "That is the default." if choice.is_default else f"`[{scope}].version` asks for it."
    return f"{lock.version}, by {origin}, from {source}. {why}"


@goal_rule
async def doctor(
    targets: Targets, members: UnionMembership, gpu: GpuSubsystem, console: Console
) -> GpuDoctor:
    lines, exit_code = ["Toolchains"], 0
    for member in sorted(members.get(LockableToolchain), key=lambda member: member.scope):
        try:
            choice = await choice_of(member.scope, members)
            lines.append(f"  {member.scope}: {await _toolchain(choice, gpu.conda_mirror)}")
        except GpuBuildError as error:
            lines.append(f"  {member.scope}: {error}")
            exit_code = 1
    gpus = parse_gpus(
        (await shell("Look for GPUs", PROGRAMS["find_gpus.sh"], [])).stdout.decode(errors="replace")
    )
    cupy = (
        (await shell("Look for CuPy", PROGRAMS["find_cupy.sh"], []))
        .stdout.decode(errors="replace")
        .strip()
    )
    lines += ["This machine", *(f"  {found.arch}: {found.description}" for found in gpus)]
    lines += [] if gpus else ["  No GPU: neither nvidia-smi nor /sys/class/kfd lists one."]
    lines.append(f"  {cupy or 'python3 cannot import CuPy. A program may bring its own.'}")
    lines.append("Libraries")
    libraries = await reached_libraries(targets)
    for library in libraries:
        try:
            plan = (await plan_target(PlanRequest(library), **implicitly())).read()
            lines += (
                [f"  {verdict(str(library.address), plan, gpus, cupy)}"] if plan["images"] else []
            )
        except GpuBuildError as error:
            lines.append(f"  {error}")
            exit_code = 1
    lines += [] if libraries else ["  None was named. For all of them, run `pants gpu-doctor ::`."]
    console.print_stdout("\n".join(line.replace("\n", "\n    ") for line in lines))
    return GpuDoctor(exit_code)


def rules() -> list[Rule]:
    return [*collect_rules()]
