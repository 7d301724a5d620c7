"""Gives Python tests the `requires_gpu` marker, and puts the machine's GPUs in their cache key."""

from __future__ import annotations

import json
from pathlib import Path, PurePath

from pants.backend.python.goals.pytest_runner import PytestPluginSetup, PytestPluginSetupRequest
from pants.engine.fs import CreateDigest, FileContent
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import HydrateSourcesRequest, SourcesField, Target
from pants.engine.unions import UnionRule
from pants.source.source_root import SourceRootRequest

from pants_gpu.compat import (
    create_digest,
    get_digest_contents,
    get_optional_source_root,
    hydrate_sources,
    implicitly,
    rule,
)
from pants_gpu.goals.selection import reached_libraries
from pants_gpu.helpers import PROGRAMS
from pants_gpu.reports.machine import parse_gpus
from pants_gpu.sources.includes import join
from pants_gpu.toolchain.subsystem import GpuSubsystem
from pants_gpu.toolchain.system import shell

_MODULE = "_pants_gpu_pytest"


class GpuPytestSetupRequest(PytestPluginSetupRequest):
    @classmethod
    def is_applicable(cls, target: Target) -> bool:
        return True


async def machine_gpus() -> list[str]:
    """Each begins with its architecture."""
    said = (await shell("Look for GPUs", PROGRAMS["find_gpus.sh"], [])).stdout.decode(
        errors="replace"
    )
    return sorted(f"{each.arch}: {each.description}" for each in parse_gpus(said))


async def _may_need_a_gpu(test: Target) -> bool:
    """Other tests must go on sharing results between machines with and without one."""
    sources = await hydrate_sources(HydrateSourcesRequest(test[SourcesField]), **implicitly())
    files = await get_digest_contents(sources.snapshot.digest)
    return any(b"requires_gpu" in f.content for f in files) or bool(await reached_libraries([test]))


@rule
async def set_up_gpu_marker(request: GpuPytestSetupRequest, gpu: GpuSubsystem) -> PytestPluginSetup:
    directory = PurePath(request.target.address.spec_path)
    found = await get_optional_source_root(SourceRootRequest(directory), **implicitly())
    if not (found.source_root and await _may_need_a_gpu(request.target)):
        return PytestPluginSetup()
    gpus = await machine_gpus()
    # pytest loads the plugins of each distribution on its path, and source roots are on it.
    files = {
        f"{_MODULE}.py": Path(__file__).with_name("pytest_marker.py").read_text(),
        f"{_MODULE}.json": json.dumps({"gpus": gpus, "fail": gpu.fail_without_gpu}),
        "pants_gpu_pytest-1.dist-info/METADATA": "Name: pants-gpu-pytest\nVersion: 1\n",
        "pants_gpu_pytest-1.dist-info/entry_points.txt": f"[pytest11]\npants_gpu = {_MODULE}\n",
    }
    root = found.source_root.path
    contents = (FileContent(join(root, path), text.encode()) for path, text in files.items())
    return PytestPluginSetup(await create_digest(CreateDigest(contents)))


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(PytestPluginSetupRequest, GpuPytestSetupRequest)]
