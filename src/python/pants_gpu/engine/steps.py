"""The one rule that runs a step of a plan."""

from __future__ import annotations

import hashlib
import json
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pants.engine.fs import AddPrefix, CreateDigest, Digest, FileContent, FileEntry, MergeDigests
from pants.engine.process import Process, ProcessCacheScope
from pants.engine.rules import Rule, collect_rules
from pants.util.frozendict import FrozenDict
from pants.util.logging import LogLevel

from pants_gpu.compat import (
    ProcessExecutionEnvironment,
    add_prefix,
    concurrently,
    create_digest,
    execute_process_in,
    get_digest_contents,
    get_digest_entries,
    merge_digests,
    rule,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.model import Step
from pants_gpu.plan.shell import STEP_ENV, script

# The directory and environment of each of `gpu-repro`'s builds. The zones are 26 hours apart, so
# that they disagree on both the date and the time.
TRIALS = {
    1: ("gpu-repro-a", {"TZ": "WEST12", "USER": "a", "HOME": "/a"}),
    2: ("gpu-repro-b/somewhere-else", {"TZ": "EAST-14", "USER": "other", "HOME": "/other"}),
}

_FULL_QUEUE = 500


@dataclass(frozen=True)
class QueueRequest:
    """There is one, so all libraries share a queue."""


@dataclass(frozen=True, eq=False)
class StepQueue:
    """The keys of the steps that wait in the engine, where each takes up to 150 kB.

    It decides when a step starts, and never what it makes.
    """

    waiting: set[str] = field(default_factory=set)


@rule
async def step_queue(request: QueueRequest) -> StepQueue:
    return StepQueue()


@dataclass(frozen=True)
class Placement:
    """Where steps run. If they read this from the options, every run would check them all again."""

    environment: ProcessExecutionEnvironment
    max_heavy_compiles: int
    # One of TRIALS, or 0 for an ordinary build.
    trial: int
    queue: StepQueue = field(compare=False)


@dataclass(frozen=True)
class BoundStep:
    """A step with all that it needs. Equal keys mean equal work, whichever target asks."""

    key: str
    spec: Step = field(compare=False)
    # The files of the unit that it reads, if any.
    reads: Digest | None = field(compare=False)
    tools: Mapping[str, Digest] = field(compare=False)
    # By an input's name in the sandbox: the step that makes it, or else the unit that has it.
    producers: Mapping[str, BoundStep] = field(compare=False)
    holders: Mapping[str, Digest] = field(compare=False)
    placement: Placement


def bind_steps(
    specs: Iterable[Step],
    sources: Mapping[str, Digest],
    tools: Mapping[str, Digest],
    placement: Placement,
) -> dict[str, BoundStep]:
    """Each of `specs` comes after those that it takes inputs from."""
    steps: dict[str, BoundStep] = {}
    for spec in specs:
        inputs = spec["inputs"].items()
        producers = {path: steps[each["step"]] for path, each in inputs if each["step"]}
        holders = {path: sources[each["unit"]] for path, each in inputs if each["unit"]}
        reads = sources[spec["reads"]] if spec["reads"] else None
        mounts = {mount: tools[tool] for mount, tool in spec["tools"].items()}
        digests = (reads, *holders.values(), *mounts.values())
        parts = [digest.fingerprint for digest in digests if digest]
        parts += [producer.key for producer in producers.values()]
        key = hashlib.sha256(json.dumps([spec, parts]).encode()).hexdigest()
        steps[spec["name"]] = BoundStep(key, spec, reads, mounts, producers, holders, placement)
    return steps


@dataclass(frozen=True)
class StepResult:
    """A step whose inputs could not be made has not run, and has no exit code."""

    exit_code: int | None
    log: str = ""
    files: FrozenDict[str, FileEntry] = field(default_factory=FrozenDict)
    # How long it took when it ran, which a cache remembers; and the run of Pants that ran it, if
    # it was this daemon's.
    milliseconds: int = field(default=0, compare=False)
    ran_in: int | None = field(default=None, compare=False)


async def files_by_path(digest: Digest) -> dict[str, FileEntry]:
    entries = await get_digest_entries(digest)
    return {entry.path: entry for entry in entries if isinstance(entry, FileEntry)}


async def read_file(entry: FileEntry) -> bytes:
    contents = await get_digest_contents(await create_digest(CreateDigest([entry])))
    return contents[0].content


@rule
async def run_step(step: BoundStep) -> StepResult:
    spec, placement = step.spec, step.placement
    results = await concurrently(run_step(p) for p in step.producers.values())
    if any(result.exit_code != 0 for result in results):
        return StepResult(None)
    made = {path: result.files for path, result in zip(step.producers, results)}
    files: list[FileContent | FileEntry] = [
        FileContent(path, text.encode()) for path, text in spec["files"].items()
    ]
    for path, artifact in spec["inputs"].items():
        available = made[path] if path in made else await files_by_path(step.holders[path])
        files.append(FileEntry(path, available[artifact["file"]].file_digest))
    inputs = await create_digest(CreateDigest(files))
    if step.reads:
        inputs = await merge_digests(MergeDigests([inputs, step.reads]))
    description = f"Compile {spec['source'] or 'a library'} for {spec['arch']} ({spec['stage']})"
    directory, variables = TRIALS.get(placement.trial, ("", {}))
    if directory:
        inputs = await add_prefix(AddPrefix(inputs, directory))
    limit = placement.max_heavy_compiles if spec["heavy"] else 0
    slots = {"pants_gpu_slots": posixpath.join(directory, f".gpu-slots-{limit}")}
    process = Process(
        ["/bin/sh", "-c", PROGRAMS["take_a_slot.sh"] + script(spec["commands"], spec["outputs"])],
        env={**STEP_ENV, **spec["env"], **variables},
        input_digest=inputs,
        immutable_input_digests={posixpath.join(directory, m): d for m, d in step.tools.items()},
        append_only_caches=slots if limit > 0 else {},
        working_directory=directory or None,
        cache_scope=ProcessCacheScope.PER_SESSION if directory else ProcessCacheScope.SUCCESSFUL,
        output_files=spec["outputs"],
        description=description,
        level=LogLevel.DEBUG,
        # Racing a remote cache would start a compiler, and so fetch the toolchain, on a hit.
        remote_cache_speculation_delay_millis=10_000,
    )
    result = await execute_process_in(process, placement.environment)
    placement.queue.waiting.discard(step.key)
    outputs = await files_by_path(result.output_digest)
    missing = [path for path in spec["outputs"] if path not in outputs]
    if missing and result.exit_code == 0:
        raise GpuBuildError(
            f"{description} reported success without making {', '.join(missing)}.\n"
            "If it ran remotely, the server dropped its outputs, and the empty result may now be "
            "cached. Fix the server, then change `[GLOBAL].process_execution_cache_namespace`."
        )
    log = (result.stdout + result.stderr).decode(errors="replace")
    about = result.metadata
    ran_in = about.source_run_id if about.source(about.source_run_id) is about.Source.RAN else None
    return StepResult(
        result.exit_code, log, FrozenDict(outputs), about.total_elapsed_ms or 0, ran_in
    )


async def run_all(steps: Sequence[BoundStep], queue: StepQueue) -> Sequence[StepResult]:
    """One at a time while the queue is full, so each must come after those that make its inputs."""
    for step in steps:
        # The rest could wait minutes behind a heavy one, while cores stood idle.
        if len(queue.waiting) < _FULL_QUEUE or step.spec["heavy"]:
            break
        await run_step(step)
    keys = [step.key for step in steps]
    queue.waiting.update(keys)
    try:
        return await concurrently(run_step(step) for step in steps)
    finally:
        queue.waiting.difference_update(keys)


def rules() -> list[Rule]:
    return [*collect_rules()]
