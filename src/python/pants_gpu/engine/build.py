"""Runs a library's plan, and tells the user what the compilers said."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pants.engine.fs import CreateDigest, Digest, FileEntry
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target

from pants_gpu.compat import (
    ProcessExecutionEnvironment,
    concurrently,
    create_digest,
    get_digest_contents,
    implicitly,
    rule,
)
from pants_gpu.engine.planning import Planned, plan_for
from pants_gpu.engine.steps import (
    BoundStep,
    Placement,
    QueueRequest,
    StepResult,
    bind_steps,
    files_by_path,
    run_all,
    run_step,
    step_queue,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.build import MANGLED
from pants_gpu.plan.model import Artifact, Image, Plan, Step, step
from pants_gpu.reports import diagnostics
from pants_gpu.reports.diagnostics import StepLog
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


async def read_file(entry: FileEntry) -> bytes:
    contents = await get_digest_contents(await create_digest(CreateDigest([entry])))
    return contents[0].content


async def output_file(
    build: Build, results: Mapping[str, StepResult], artifact: Artifact
) -> FileEntry:
    if artifact["step"]:
        return results[artifact["step"]].files[artifact["file"]]
    return (await files_by_path(build.sources[artifact["unit"]]))[artifact["file"]]


async def demangle(build: Build, names: list[str]) -> dict[str, str]:
    tool = build.plan["demangler"]
    if not names or not tool:
        return {name: name for name in names}
    command, files = [*tool["command"], "@names"], {"names": "\n".join(names)}
    spec = step("", "symbol names", "all", "demangle", [command], [], tool["tools"], files=files)
    result = await run_step(build.bind(spec))
    if result.exit_code or len(result.log.splitlines()) != len(names):
        raise GpuBuildError(f"Cannot demangle the kernels' names: {result.log}")
    return dict(zip(names, result.log.splitlines()))


async def demangled_text(build: Build, text: str) -> str:
    names = await demangle(build, sorted(set(MANGLED.findall(text))))
    return MANGLED.sub(lambda match: names[match[0]], text)


async def _run(build: Build, names: Iterable[str]) -> dict[str, StepResult]:
    needed = build.needed_for(names)
    return dict(
        zip(needed, await run_all([build.steps[name] for name in needed], build.placement.queue))
    )


async def _logs(build: Build, results: Mapping[str, StepResult]) -> dict[str, StepLog]:
    logs = {}
    images: dict[str, list[Image]] = {}
    for image in build.plan["images"]:
        images.setdefault(image["source"], []).append(image)
    for name, result in results.items():
        spec, text = build.steps[name].spec, result.log
        if not result.exit_code and (spec["prints_data"] or not diagnostics.has_messages(text)):
            continue
        if spec["line_table"]:
            table = await read_file(results[spec["line_table"]].files["lines.txt"])
            text = diagnostics.true_lines(text, table.decode().split())
        elif spec["source"].endswith(".ptx"):
            text = diagnostics.locate_in_ptx_file(text, spec["source"])
        # A failure on the way to sm_90 is a failure for sm_90, not for its virtual architecture.
        archs = [
            image["arch"]
            for image in images.get(spec["source"], ())
            if result.exit_code
            and spec["source"]
            and name in build.needed_for([image["artifact"]["step"]])
        ]
        arch = ", ".join(archs) or spec["arch"]
        logs[name] = StepLog(spec["source"], arch, text, result.exit_code or 0)
    return logs


async def _locate_ptx_errors(target: Target, failures: dict[str, StepLog]) -> None:
    """ptxas blames a line of PTX that the user never sees. With line information it is theirs."""
    names = [name for name, log in failures.items() if diagnostics.names_ptx_line(log.text)]
    if not names:
        return
    build = await prepare(await plan_for(target, debug_info="lines"))
    results = await _run(build, names)
    for name in names:
        taken = build.plan["steps"][name]["inputs"].get("unit.ptx")
        origin = taken["step"] if taken else name
        if origin and results[name].exit_code and "unit.ptx" in results[origin].files:
            ptx = await read_file(results[origin].files["unit.ptx"])
            text = diagnostics.locate_in_sources(results[name].log, ptx.decode(errors="replace"))
            log = failures[name]
            failures[name] = StepLog(log.source, log.arch, text, log.exit_code)


async def run_steps(
    target: Target, build: Build, names: Iterable[str]
) -> tuple[dict[str, StepResult], str]:
    """The results of the named steps and of those before them, and the warnings."""
    results = await _run(build, names)
    logs = await _logs(build, results)
    failures = {name: log for name, log in logs.items() if log.exit_code}
    if failures:
        await _locate_ptx_errors(target, failures)
        report = diagnostics.failure_report(str(target.address), [*failures.values()])
        raise GpuBuildError(await demangled_text(build, report))
    return results, diagnostics.merged(logs.values())


def rules() -> list[Rule]:
    return [*collect_rules()]
