"""Runs a library's plan, and tells the user what the compilers said."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pants.engine.fs import CreateDigest, Digest, FileEntry
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.engine.unions import UnionMembership

from pants_gpu.compat import (
    ProcessExecutionEnvironment,
    concurrently,
    create_digest,
    get_digest_contents,
    implicitly,
    rule,
)
from pants_gpu.engine.planning import Plan, plan_for
from pants_gpu.engine.steps import (
    Placement,
    Step,
    StepResult,
    files_by_path,
    link_steps,
    run_all,
    run_step,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.build import MANGLED
from pants_gpu.reports import diagnostics
from pants_gpu.reports.diagnostics import StepLog
from pants_gpu.toolchain.subsystem import GpuSubsystem
from pants_gpu.toolchain.trees import TreeRequest, fetch_tree


@dataclass(frozen=True)
class BuildRequest:
    plan: Plan
    # As for `Placement`.
    trial: int = 0


@dataclass(frozen=True, eq=False)
class Build:
    """A plan whose tools are at hand."""

    plan: Mapping[str, Any]
    sources: Mapping[str, Digest]
    tools: Mapping[str, Digest]
    steps: Mapping[str, Step]
    placement: Placement

    def needed_for(self, names: Iterable[str]) -> list[str]:
        """The named steps and all that they wait for, each after its inputs."""
        needed: dict[str, None] = {}

        def visit(name: str) -> None:
            if name and name not in needed:
                for origin, _ in self.steps[name].spec.get("inputs", {}).values():
                    visit(origin)
                needed[name] = None

        for name in names:
            visit(name)
        return list(needed)


@rule
async def prepare_build(
    request: BuildRequest, gpu: GpuSubsystem, environment: ProcessExecutionEnvironment
) -> Build:
    planned = request.plan
    plan = json.loads(planned.json)
    tools = {name: tool for name, tool in planned.tools.items() if isinstance(tool, Digest)}
    wanted = {name: tool for name, tool in planned.tools.items() if isinstance(tool, TreeRequest)}
    if plan["steps"]:
        trees = await concurrently(fetch_tree(request) for request in wanted.values())
        tools.update({name: tree.digest for name, tree in zip(wanted, trees)})
    placement = Placement(environment, gpu.max_heavy_compiles, request.trial)
    steps = link_steps(plan["steps"], planned.sources, tools, placement)
    return Build(plan, planned.sources, tools, steps, placement)


async def prepare(plan: Plan, trial: int = 0) -> Build:
    return await prepare_build(BuildRequest(plan, trial), **implicitly())


async def read_file(entry: FileEntry) -> bytes:
    contents = await get_digest_contents(await create_digest(CreateDigest([entry])))
    return contents[0].content


async def output_file(
    build: Build, results: Mapping[str, StepResult], reference: list[str]
) -> FileEntry:
    """A plan refers to a file by its step and name, or, with no step, by its source path."""
    origin, name = reference
    return (
        results[origin].files[name] if origin else (await files_by_path(build.sources[name]))[name]
    )


async def demangle(build: Build, names: list[str]) -> dict[str, str]:
    if not names:
        return {}
    demangler = build.plan["demangler"]
    spec = {
        **{"source": "symbol names", "arch": "all", "stage": "demangle", "outputs": []},
        "commands": [[*demangler["command"], "@names"]],
        "files": {"names": "\n".join(names)},
        "tools": demangler["tools"],
    }
    result = await run_step(link_steps({"": spec}, {}, build.tools, build.placement)[""])
    if result.exit_code or len(result.log.splitlines()) != len(names):
        raise GpuBuildError(f"Cannot demangle the kernels' names: {result.log}")
    return dict(zip(names, result.log.splitlines()))


async def demangled_text(build: Build, text: str) -> str:
    names = await demangle(build, sorted(set(MANGLED.findall(text))))
    return MANGLED.sub(lambda match: names[match[0]], text)


async def _run(build: Build, names: Iterable[str]) -> dict[str, StepResult]:
    needed = build.needed_for(names)
    return dict(zip(needed, await run_all([build.steps[name] for name in needed])))


async def _logs(build: Build, results: Mapping[str, StepResult]) -> dict[str, StepLog]:
    logs = {}
    images: dict[str, list[Any]] = {}
    for image in build.plan["images"]:
        images.setdefault(image["source"], []).append(image)
    for name, result in results.items():
        spec, text = build.steps[name].spec, result.log
        if not result.exit_code and (spec.get("prints_data") or not diagnostics.has_messages(text)):
            continue
        if spec.get("line_table"):
            table = await read_file(results[spec["line_table"]].files["lines.txt"])
            text = diagnostics.true_lines(text, table.decode().split())
        elif spec["source"].endswith(".ptx"):
            text = diagnostics.locate_in_ptx_file(text, spec["source"])
        # A failure on the way to sm_90 is a failure for sm_90, not for its virtual architecture.
        archs = [
            image["arch"]
            for image in images.get(spec["source"], ())
            if result.exit_code and spec["source"] and name in build.needed_for([image["from"][0]])
        ]
        arch = ", ".join(archs) or spec["arch"]
        logs[name] = StepLog(spec["source"], arch, text, result.exit_code or 0)
    return logs


async def _locate_ptx_errors(
    target: Target, members: UnionMembership, failures: dict[str, StepLog]
) -> None:
    """ptxas blames a line of PTX that the user never sees. With line information it is theirs."""
    names = [name for name, log in failures.items() if diagnostics.names_ptx_line(log.text)]
    if not names:
        return
    build = await prepare(await plan_for(target, members, debug_info="lines"))
    results = await _run(build, names)
    for name in names:
        origin = build.steps[name].spec.get("inputs", {}).get("unit.ptx", [name])[0]
        if results[name].exit_code and "unit.ptx" in results[origin].files:
            ptx = await read_file(results[origin].files["unit.ptx"])
            text = diagnostics.locate_in_sources(results[name].log, ptx.decode(errors="replace"))
            log = failures[name]
            failures[name] = StepLog(log.source, log.arch, text, log.exit_code)


async def run_steps(
    target: Target, members: UnionMembership, build: Build, names: Iterable[str]
) -> tuple[dict[str, StepResult], str]:
    """The results of the named steps and of those before them, and the warnings."""
    results = await _run(build, names)
    logs = await _logs(build, results)
    failures = {name: log for name, log in logs.items() if log.exit_code}
    if failures:
        await _locate_ptx_errors(target, members, failures)
        report = diagnostics.failure_report(str(target.address), [*failures.values()])
        if "demangler" in build.plan:
            report = await demangled_text(build, report)
        raise GpuBuildError(report)
    return results, diagnostics.merged(logs.values())


def rules() -> list[Rule]:
    return [*collect_rules()]
