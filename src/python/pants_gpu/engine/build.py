"""Runs a library's plan, and tells the user what the compilers said."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from pants.engine.fs import FileEntry
from pants.engine.target import Target

from pants_gpu.compat import (
    implicitly,
)
from pants_gpu.engine.advice import AdviceRequest, advise
from pants_gpu.engine.preparing import Build, plan_for, prepare
from pants_gpu.engine.steps import (
    StepResult,
    files_by_path,
    read_file,
    run_all,
    run_step,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.entries import MANGLED
from pants_gpu.plan.model import Artifact, arch_title, step
from pants_gpu.reports import diagnostics
from pants_gpu.reports.diagnostics import StepLog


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


async def _with_true_lines(
    build: Build, results: Mapping[str, StepResult], name: str, text: str
) -> str:
    while name := build.plan["steps"][name]["line_table"]:
        table = await read_file(results[name].files["lines.txt"])
        text = diagnostics.true_lines(text, table.decode().split())
    return text


async def _logs(build: Build, results: Mapping[str, StepResult]) -> dict[str, StepLog]:
    logs = {}
    # A failure on the way to sm_90 is a failure for sm_90, not for its virtual architecture.
    leads_to: dict[str, list[str]] = {}
    for image in build.plan["images"] if any(r.exit_code for r in results.values()) else ():
        for name in build.needed_for([image["artifact"]["step"]]) if image["source"] else ():
            if build.plan["steps"][name]["source"] == image["source"]:
                leads_to.setdefault(name, []).append(arch_title(image["arch"], image["variant"]))
    for name, result in results.items():
        spec, text = build.steps[name].spec, result.log
        if not result.exit_code and (spec["prints_data"] or not diagnostics.has_messages(text)):
            continue
        if spec["line_table"]:
            text = await _with_true_lines(build, results, name, text)
        elif spec["source"].endswith(".ptx"):
            text = diagnostics.locate_in_ptx_file(text, spec["source"])
        elif not spec["source"]:
            made_by = {
                path: build.plan["steps"].get(each["step"]) for path, each in spec["inputs"].items()
            }
            names = {
                path: each["source"] if each else spec["inputs"][path]["file"]
                for path, each in made_by.items()
            }
            text = diagnostics.link_in_sources(text, names)
        arch = ", ".join(leads_to.get(name, ())) or spec["arch"]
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
            failures[name] = replace(failures[name], text=text)


async def _quote_sources(target: Target, build: Build, failures: dict[str, StepLog]) -> None:
    """Given preprocessed text, GCC shows no line of the source, and does not trace a macro."""
    names = [name for name in failures if build.plan["steps"][name]["line_table"]]
    if not names:
        return
    exact = await prepare(await plan_for(target, debug_info="lines"))
    names = [name for name in names if name in exact.steps and exact.steps[name].spec["reads"]]
    for name, result in (await _run(exact, names)).items():
        if name in names and result.exit_code:
            failures[name] = replace(failures[name], text=result.log)


async def run_steps(
    target: Target, build: Build, names: Iterable[str]
) -> tuple[dict[str, StepResult], str]:
    """The results of the named steps and of those before them, and the warnings."""
    results = await _run(build, names)
    logs = await _logs(build, results)
    failures = {name: log for name, log in logs.items() if log.exit_code}
    if failures:
        await _locate_ptx_errors(target, failures)
        await _quote_sources(target, build, failures)
        report = diagnostics.failure_report(str(target.address), [*failures.values()])
        report = await demangled_text(build, report)
        advice = await advise(AdviceRequest(target, report), **implicitly())
        raise GpuBuildError("\n\n".join([report, *advice.paragraphs]))
    return results, diagnostics.merged(logs.values())
