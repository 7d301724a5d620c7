"""`gpu-report`: what each kernel uses, its PTX or machine code, or where a build's time went."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from pants.engine.console import Console
from pants.engine.goal import Goal, GoalSubsystem, Outputting
from pants.engine.internals.session import RunId
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target, Targets
from pants.option.option_types import BoolOption, StrOption

from pants_gpu.compat import concurrently, goal_rule, implicitly, rule
from pants_gpu.engine.bundle import usage_of
from pants_gpu.engine.listing import ListingRequest, list_kernel
from pants_gpu.engine.timings import timings_of
from pants_gpu.errors import GpuBuildError
from pants_gpu.goals.selection import reached_libraries
from pants_gpu.reports import timings
from pants_gpu.reports.usage import Row, compared, parse_report
from pants_gpu.reports.usage_formats import FORMATS


class GpuReportSubsystem(Outputting, GoalSubsystem):
    name = "gpu-report"
    help = "Show each kernel's registers, spills, stack, shared memory and image size."

    format = StrOption(default="table", help="`table`, `json`, or `html` for one page with bars.")
    compare = StrOption(
        default=None, help="The path of a report that was saved as JSON, to show what has changed."
    )
    ptx = StrOption(default=None, help="Print the PTX of the kernel of this Python name instead.")
    sass = StrOption(
        default=None,
        help="Print the machine code of the kernel of this Python name instead: SASS, AMD's "
        "assembly, or a shader's SPIR-V.",
    )
    timings = BoolOption(
        default=False,
        help="Show instead how long each source, stage and step took, and which were cached.",
    )


class GpuReport(Goal):
    subsystem_cls = GpuReportSubsystem
    environment_behavior = Goal.EnvironmentBehavior.LOCAL_ONLY


@dataclass(frozen=True)
class UsageRequest:
    target: Target


@dataclass(frozen=True)
class Usage:
    json: str


@rule
async def library_usage(request: UsageRequest) -> Usage:
    return Usage(json.dumps(await usage_of(request.target)))


async def _listing(libraries: list[Target], rows: list[Row], kernel: str, is_ptx: bool) -> str:
    holders = {row["library"] for row in rows if row["kernel"] == kernel and row["arch"] != "host"}
    if not holders:
        names = ", ".join(sorted({row["kernel"] for row in rows if row["arch"] != "host"}))
        raise GpuBuildError(
            f"No kernel is named `{kernel}`. These targets have: {names or 'none'}."
        )
    listings = await concurrently(
        list_kernel(ListingRequest(library, kernel, is_ptx), **implicitly())
        for library in libraries
        if str(library.address) in holders
    )
    if not any(listing.text for listing in listings):
        lack = "PTX: it is not for NVIDIA" if is_ptx else "machine code: add a real one to `archs`"
        raise GpuBuildError(f"`{kernel}` has no {lack}.")
    return "".join(listing.text for listing in listings)


def _saved(path: str) -> list[Row]:
    try:
        return parse_report(Path(path).read_bytes(), path)
    except OSError as error:
        raise GpuBuildError(f"Cannot read `[gpu-report].compare`: {error}") from None


async def _usage(libraries: list[Target], options: GpuReportSubsystem) -> str:
    saved = _saved(options.compare) if options.compare else None
    found = await concurrently(library_usage(UsageRequest(library)) for library in libraries)
    rows = [row for usage in found for row in json.loads(usage.json)]
    text = await _listing(libraries, rows, options.ptx, True) if options.ptx else ""
    text += await _listing(libraries, rows, options.sass, False) if options.sass else ""
    return text or FORMATS[options.format](rows if saved is None else compared(rows, saved))


@goal_rule
async def report(
    targets: Targets, options: GpuReportSubsystem, console: Console, run_id: RunId
) -> GpuReport:
    if options.format not in FORMATS:
        raise GpuBuildError(
            f"`[gpu-report].format` is `{options.format}`. Use one of: {', '.join(FORMATS)}."
        )
    if options.timings and (options.compare or options.ptx or options.sass):
        raise GpuBuildError(
            "`[gpu-report].timings` does not go with `compare`, `ptx` or `sass`. Set one of them."
        )
    libraries = await reached_libraries(targets)
    if options.timings:
        text = timings.FORMATS[options.format](await timings_of(libraries, run_id))
    else:
        text = await _usage(libraries, options)
    try:
        with options.output(console) as write:
            write(text)
    except OSError as error:
        raise GpuBuildError(f"Cannot write `[gpu-report].output_file`: {error}") from None
    return GpuReport(exit_code=0)


def rules() -> list[Rule]:
    return [*collect_rules()]
