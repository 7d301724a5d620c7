"""Keeps the daemon from growing with each run.

Pants writes every file of dist/ again at each `package`, on whichever thread is free, and glibc
keeps what each thread has freed. With thousands of sources that is most of the daemon's memory.
"""

from __future__ import annotations

import ctypes

from pants.engine.rules import Rule, collect_rules
from pants.engine.streaming_workunit_handler import (
    WorkunitsCallbackFactory,
    WorkunitsCallbackFactoryRequest,
)
from pants.engine.unions import UnionRule

from pants_gpu.compat import rule


class ReleaseMemoryRequest:
    pass


def _release() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(ctypes.c_size_t(0))


@rule
async def release_memory(_: ReleaseMemoryRequest) -> WorkunitsCallbackFactory:
    """Pants calls a factory as each run starts. A callback would have to hear of every step."""
    return WorkunitsCallbackFactory(_release)


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(WorkunitsCallbackFactoryRequest, ReleaseMemoryRequest)]
