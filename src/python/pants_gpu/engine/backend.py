"""All that a backend adds to the engine: for one of its targets, the platform and the GPUs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from pants.engine.environment import EnvironmentName
from pants.engine.fs import Digest
from pants.engine.target import Target
from pants.engine.unions import UnionMembership, union
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import implicitly, rule
from pants_gpu.engine.target_types import LibrarySourcesField


@union(in_scope_types=[EnvironmentName])
@dataclass(frozen=True)
class Backend:
    sources_field: ClassVar[type[LibrarySourcesField]]

    target: Target


@dataclass(frozen=True)
class PlatformChoice:
    # A key of PLATFORMS.
    platform: str
    archs: tuple[str, ...] = ()
    # Whether those are the target's own, and not the default.
    has_own_archs: bool = False
    # Trees that no toolchain has.
    tools: FrozenDict[str, Digest] = field(default_factory=FrozenDict)
    # Sources that this machine cannot build, and the warning that says so.
    skipped: tuple[str, ...] = ()
    note: str = ""


@rule(polymorphic=True)
async def choose_platform(request: Backend, environment: EnvironmentName) -> PlatformChoice:
    raise NotImplementedError


async def platform_for(target: Target, members: UnionMembership) -> PlatformChoice:
    backend = next(m for m in members.get(Backend) if target.has_field(m.sources_field))
    return await choose_platform(**implicitly({backend(target): Backend}))
