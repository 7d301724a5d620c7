"""A pinned source becomes one digest, ready to be an immutable input."""

from __future__ import annotations

import json
import logging
from dataclasses import dataclass, field
from typing import Any

from pants.engine.fs import Digest, RemovePrefix
from pants.engine.process import FallibleProcessResult, Process
from pants.engine.rules import Rule, collect_rules
from pants.util.logging import LogLevel

from pants_gpu.compat import (
    concurrently,
    execute_process_in,
    implicitly,
    remove_prefix,
    rule,
    this_machine,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.store import tree_name
from pants_gpu.toolchain import fetcher
from pants_gpu.toolchain.fetcher import STORE, STORE_CACHE, FetchJob, run_fetch_job

logger = logging.getLogger(__name__)

_NOT_FETCHED = 75


@dataclass(frozen=True)
class TreeRequest:
    source: str
    title: str = field(compare=False)

    @classmethod
    def create(cls, source: dict[str, Any], title: str) -> TreeRequest:
        return cls(json.dumps(source), title)


@dataclass(frozen=True)
class Tree:
    digest: Digest


async def _copy_from_store(name: str, title: str, level: LogLevel) -> FallibleProcessResult:
    """The key of this process holds only the tree's name, so any cache can answer for it."""
    process = Process(
        [
            "/bin/sh",
            "-c",
            f'test -d "$0" || exit {_NOT_FETCHED}; exec cp -RP "$0" tree',
            f"{STORE}/trees/{name}",
        ],
        env={"PATH": "/usr/bin:/bin:/run/current-system/sw/bin"},
        append_only_caches=STORE_CACHE,
        output_directories=["tree"],
        description=f"Load {title}",
        level=level,
        # Run at once, it would fail before a remote cache could answer, and cause a download.
        remote_cache_speculation_delay_millis=30_000,
    )
    result: FallibleProcessResult = await execute_process_in(process, this_machine())
    return result


async def _fetch(source: dict[str, Any], title: str) -> None:
    """The log gets one line, however many packages there are."""
    whole, packages = json.dumps({"tree": source}), source.get("packages")
    if not packages:
        await run_fetch_job(FetchJob(whole, f"Fetch {title}"), **implicitly())
        return
    logger.info(f"Fetching {title} ({sum(each['size'] for each in packages) / 1e6:.1f} MB)")
    await concurrently(
        run_fetch_job(
            FetchJob(
                json.dumps({"package": each}),
                f"Download {each['name']} {each['version']} "
                f"({each['size'] / 1e6:.1f} MB) for {title}",
                level=LogLevel.DEBUG,
            ),
            **implicitly(),
        )
        for each in packages
    )
    await run_fetch_job(FetchJob(whole, f"Unpack {title}", level=LogLevel.DEBUG), **implicitly())


@rule
async def fetch_tree(request: TreeRequest) -> Tree:
    source = json.loads(request.source)
    result = await _copy_from_store(tree_name(source), request.title, LogLevel.TRACE)
    if result.exit_code == _NOT_FETCHED:
        await _fetch(source, request.title)
        # Another level makes it a new request to the engine, with the same cache key.
        result = await _copy_from_store(tree_name(source), request.title, LogLevel.DEBUG)
    if result.exit_code:
        cause = result.stderr.decode(errors="replace") or "it was deleted. Restart the daemon."
        raise GpuBuildError(f"Cannot load {request.title} from the named caches: {cause}")
    return Tree(await remove_prefix(RemovePrefix(result.output_digest, "tree")))


def rules() -> list[Rule]:
    return [*collect_rules(), *fetcher.rules()]
