"""Gets a plan ready to run: its tools are fetched, and nothing that it needs is still absent."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from pants.engine.fs import Digest
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target

from pants_gpu.compat import ProcessExecutionEnvironment, concurrently, implicitly, rule
from pants_gpu.engine.planning import Planned, PlanRequest, plan_target
from pants_gpu.engine.steps import (
    BoundStep,
    Placement,
    QueueRequest,
    bind_steps,
    run_step,
    step_queue,
)
from pants_gpu.engine.supplies import READS_ABSENT
from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.model import Plan, Step
from pants_gpu.plan.shell import script
from pants_gpu.toolchain.subsystem import GpuSubsystem
from pants_gpu.toolchain.trees import TreeRequest, fetch_tree


@dataclass(frozen=True)
class BuildRequest:
    planned: Planned
    # As for `Placement`.
    trial: int = 0


@dataclass(frozen=True, eq=False)
class Build:
    """A plan whose tools are at hand."""

    plan: Plan
    sources: Mapping[str, Digest]
    tools: Mapping[str, Digest]
    steps: Mapping[str, BoundStep]
    placement: Placement

    def needed_for(self, names: Iterable[str]) -> list[str]:
        """The named steps and all that they wait for, each after its inputs."""
        needed: dict[str, None] = {}

        def visit(name: str) -> None:
            if name and name not in needed:
                for artifact in self.plan["steps"][name]["inputs"].values():
                    visit(artifact["step"])
                needed[name] = None

        for name in names:
            visit(name)
        return list(needed)

    def bind(self, extra: Step) -> BoundStep:
        """A step that is not in the plan, and may take what the plan makes."""
        before = self.needed_for(artifact["step"] for artifact in extra["inputs"].values())
        specs = [*(self.plan["steps"][name] for name in before), extra]
        return bind_steps(specs, self.sources, self.tools, self.placement)[extra["name"]]


async def fetch_tools(tools: Mapping[str, TreeRequest | Digest]) -> dict[str, Digest]:
    at_hand = {name: tool for name, tool in tools.items() if isinstance(tool, Digest)}
    wanted = {name: tool for name, tool in tools.items() if isinstance(tool, TreeRequest)}
    trees = await concurrently(fetch_tree(request) for request in wanted.values())
    return {**at_hand, **{name: tree.digest for name, tree in zip(wanted, trees)}}


@rule
async def prepare_build(
    request: BuildRequest, gpu: GpuSubsystem, environment: ProcessExecutionEnvironment
) -> Build:
    planned = request.planned
    plan, tools = planned.read(), await fetch_tools(planned.tools)
    queue = await step_queue(QueueRequest())
    placement = Placement(environment, gpu.max_heavy_compiles, request.trial, queue)
    steps = bind_steps(plan["steps"].values(), planned.sources, tools, placement)
    return Build(plan, planned.sources, tools, steps, placement)


async def prepare(planned: Planned, trial: int = 0) -> Build:
    return await prepare_build(BuildRequest(planned, trial), **implicitly())


def _probe(reading: Step) -> Step:
    """The same commands, as a step that succeeds, and so is cached, if they read a stand-in."""
    command = [
        "/bin/sh",
        "-c",
        PROGRAMS["tolerate.sh"],
        READS_ABSENT,
        script(reading["commands"], []),
    ]
    return {**reading, "name": "", "stage": "probe", "commands": [command], "outputs": []}


async def plan_for(
    target: Target, debug_info: str | None = None, disassembler: bool = False
) -> Planned:
    request = PlanRequest(target, debug_info, disassembler)
    planned = await plan_target(request, **implicitly())
    while "absent" in planned.tools:
        build = await prepare(planned)
        steps = [
            each
            for each in build.plan["steps"].values()
            if each["reads"] and "absent" in each["tools"].values()
        ]
        results = await concurrently(run_step(build.bind(_probe(each))) for each in steps)
        read = {
            name for result in results for name in re.findall(READS_ABSENT + r"(\w+)", result.log)
        }
        if not read & request.absent:
            break
        request = replace(request, absent=request.absent - read)
        planned = await plan_target(request, **implicitly())
    return planned


def rules() -> list[Rule]:
    return [*collect_rules()]
