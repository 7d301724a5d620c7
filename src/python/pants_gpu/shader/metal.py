"""Finds Apple's Metal compiler, which cannot be redistributed and so cannot be locked."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from pants.engine.addresses import Address
from pants.engine.env_vars import EnvironmentVarsRequest
from pants.engine.fs import CreateDigest, Digest, FileContent
from pants.engine.internals.options_parsing import _Options
from pants.engine.process import Process, ProcessCacheScope
from pants.engine.rules import Rule, collect_rules
from pants.util.logging import LogLevel

from pants_gpu.compat import (
    create_digest,
    environment_vars_subset,
    execute_process,
    implicitly,
    rule,
)
from pants_gpu.sources.includes import join


async def find_metal() -> Digest | None:
    """A tool tree that calls `xcrun`. It holds the compiler's version, so every key does."""
    variables = await environment_vars_subset(
        EnvironmentVarsRequest(["PATH", "DEVELOPER_DIR"]), **implicitly()
    )
    process = Process(
        ["/bin/sh", "-c", "command -v xcrun && xcrun -sdk macosx metal --version"],
        env=variables,
        description="Look for the Metal compiler",
        level=LogLevel.DEBUG,
        # Xcode is upgraded in place.
        cache_scope=ProcessCacheScope.PER_SESSION,
    )
    result = await execute_process(process, **implicitly())
    if result.exit_code:
        return None
    xcrun, *version = result.stdout.decode(errors="replace").splitlines()
    developer = [f"DEVELOPER_DIR={shlex.quote(d)}" for d in [variables.get("DEVELOPER_DIR")] if d]
    command = " ".join(["PATH=/usr/bin:/bin", *developer, "exec", shlex.quote(xcrun), '"$@"'])
    files = [
        FileContent("xcrun", f"#!/bin/sh\n{command}\n".encode(), is_executable=True),
        FileContent("version", "\n".join(version).encode()),
    ]
    return await create_digest(CreateDigest(files))


@dataclass(frozen=True)
class NamedRequest:
    """Whether the user names one of these, rather than reaching it through `::`."""

    specs: tuple[str, ...]

    @classmethod
    def create(cls, files: Sequence[str], target: Address | None) -> NamedRequest:
        if target is None:
            return cls(tuple(files))
        directory = target.spec_path
        named = [f"{directory}:{target.target_name}", target.spec.removeprefix("//")]
        is_default = posixpath.basename(directory) == target.target_name
        return cls((*files, *named, *([directory] if is_default else [])))


@dataclass(frozen=True)
class Named:
    value: bool


@rule
async def is_named(request: NamedRequest, parsed: _Options) -> Named:
    specs = (join("", spec.removeprefix("//")) for spec in parsed.options.specs)
    return Named(any(spec in request.specs for spec in specs))


def rules() -> list[Rule]:
    return [*collect_rules()]
