"""How long each step of a target took, and which run of Pants ran it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target

from pants_gpu.compat import concurrently, implicitly, in_environment, rule
from pants_gpu.engine.build import run_steps
from pants_gpu.engine.bundle import own_environment, packaged_steps
from pants_gpu.engine.preparing import plan_for, prepare
from pants_gpu.reports.timings import Timing


@dataclass(frozen=True)
class TimingsRequest:
    target: Target
    run_id: int


@dataclass(frozen=True)
class Timings:
    json: str


@rule
async def time_steps(request: TimingsRequest) -> Timings:
    target = request.target
    build = await prepare(await plan_for(target))
    results, _ = await run_steps(target, build, await packaged_steps(target, build))
    timings: list[Timing] = []
    for name, result in results.items():
        step = build.steps[name]
        timings.append(
            {
                "library": str(target.address),
                "source": step.spec["source"],
                "arch": step.spec["arch"],
                "stage": step.spec["stage"],
                "seconds": result.milliseconds / 1000,
                "ran": result.ran_in == request.run_id,
                "id": step.key[:16],
                "after": sorted({each.key[:16] for each in step.producers.values()}),
            }
        )
    return Timings(json.dumps(timings))


_time_steps_in = in_environment(time_steps, Timings, TimingsRequest)


@dataclass(frozen=True)
class PlacedTimingsRequest:
    request: TimingsRequest


@rule
async def time_steps_where_they_run(placed: PlacedTimingsRequest) -> Timings:
    environment = await own_environment(placed.request.target)
    if environment is None:
        return await time_steps(placed.request, **implicitly())
    timings: Timings = await _time_steps_in(placed.request, environment)
    return timings


async def timings_of(targets: Sequence[Target], run_id: int) -> list[Timing]:
    """A step that several targets share is there once."""
    found = await concurrently(
        time_steps_where_they_run(PlacedTimingsRequest(TimingsRequest(each, run_id)))
        for each in targets
    )
    steps = [step for each in found for step in json.loads(each.json)]
    return list({step["id"]: step for step in reversed(steps)}.values())


def rules() -> list[Rule]:
    return [*collect_rules()]
