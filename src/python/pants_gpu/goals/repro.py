"""`gpu-repro`: builds a library twice, with no cache and in unlike places, and compares."""

from __future__ import annotations

from dataclasses import dataclass

from pants.engine.console import Console
from pants.engine.fs import CreateDigest, FileEntry
from pants.engine.goal import Goal, GoalSubsystem
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target, Targets
from pants.option.option_types import BoolOption

from pants_gpu.compat import (
    concurrently,
    create_digest,
    get_digest_contents,
    goal_rule,
    implicitly,
    rule,
)
from pants_gpu.engine.bundle import BundleRequest, bundle_of
from pants_gpu.engine.steps import TRIALS, files_by_path
from pants_gpu.engine.target_types import DefinesField, FlagsField
from pants_gpu.engine.units import UnitsRequest, library_units
from pants_gpu.goals.selection import reached_libraries
from pants_gpu.reports.differences import likely_causes


class GpuReproSubsystem(GoalSubsystem):
    name = "gpu-repro"
    help = (
        "Build GPU libraries twice, with no cache and under different paths and environments, and "
        "say which files differ and why."
    )

    checksums = BoolOption(
        default=False, help="Whether to list each file's SHA-256, to compare with another machine."
    )


class GpuRepro(Goal):
    subsystem_cls = GpuReproSubsystem
    environment_behavior = Goal.EnvironmentBehavior.LOCAL_ONLY


async def _inputs(target: Target) -> dict[str, bytes]:
    """What the library's compiles read, and those of the libraries that it may link."""
    inputs = {}
    for library in await reached_libraries([target]):
        for field in (DefinesField, FlagsField):
            words = library[field].value or ()
            inputs[f"`{field.alias}` of {library.address}"] = "\n".join(words).encode()
        units = await library_units(UnitsRequest(library.address), **implicitly())
        for files in await concurrently(get_digest_contents(unit.digest) for unit in units.units):
            inputs.update({file.path: file.content for file in files})
    return inputs


@dataclass(frozen=True)
class ComparisonRequest:
    target: Target


@dataclass(frozen=True)
class Comparison:
    checksums: tuple[str, ...]
    differences: tuple[str, ...] = ()


@rule
async def compare_builds(request: ComparisonRequest) -> Comparison:
    target = request.target
    builds: list[dict[str, FileEntry]] = []
    for trial in TRIALS:
        bundle = await bundle_of(BundleRequest(target, complete=True, trial=trial))
        builds.append(await files_by_path(bundle.digest))
    first, second = builds
    differing = sorted(name for name in {*first, *second} if first.get(name) != second.get(name))
    checksums = tuple(f"{file.file_digest.fingerprint}  {name}" for name, file in first.items())
    if not differing:
        return Comparison(checksums)
    outputs = await get_digest_contents(
        await create_digest(CreateDigest(first[name] for name in differing if name in first))
    )
    directories = [directory for directory, _ in TRIALS.values()]
    causes = likely_causes([file.content for file in outputs], await _inputs(target), directories)
    lines = [f"differs: {name}" for name in differing]
    return Comparison(checksums, (*lines, *(f"likely cause: {cause}" for cause in causes)))


@goal_rule
async def check_reproducibility(
    targets: Targets, options: GpuReproSubsystem, console: Console
) -> GpuRepro:
    libraries = await reached_libraries(targets)
    found = await concurrently(compare_builds(ComparisonRequest(library)) for library in libraries)
    for library, comparison in zip(libraries, found):
        count, lines = len(comparison.checksums), comparison.differences
        verdict = "NOT reproducible" if lines else f"{count} files, the same in both builds"
        lines += comparison.checksums if options.checksums else ()
        console.print_stdout("\n  ".join([f"{library.address}: {verdict}", *lines]))
    if not libraries:
        console.print_stderr("No GPU library was named, or is a dependency of what was.")
    return GpuRepro(exit_code=int(any(comparison.differences for comparison in found)))


def rules() -> list[Rule]:
    return [*collect_rules()]
