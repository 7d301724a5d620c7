"""What a backend must supply: a plan for a target, and the tools that the plan names."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pants.engine.environment import EnvironmentName
from pants.engine.fs import Digest
from pants.engine.target import Target
from pants.engine.unions import UnionMembership, union
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import implicitly, rule
from pants_gpu.engine.target_types import LibrarySourcesField, settings
from pants_gpu.engine.units import Units
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.options import check_settings
from pants_gpu.sources.includes import join
from pants_gpu.toolchain.trees import TreeRequest


@union(in_scope_types=[EnvironmentName])
@dataclass(frozen=True)
class PlanRequest:
    sources_field: ClassVar[type[LibrarySourcesField]]

    target: Target
    # Replaces the target's own `debug_info`.
    debug_info: str | None = None
    # Whether the plan must name a `disassembler`, which may be one more download.
    disassembler: bool = False


def checked_settings(request: PlanRequest, owned_flags: dict[str, str]) -> dict[str, Any]:
    values = settings(request.target)
    values["debug_info"] = request.debug_info or values["debug_info"]
    values.setdefault("lto", False)
    values["rdc"] = values.get("rdc") or values["lto"]
    if error := check_settings(str(request.target.address), values, owned_flags):
        raise GpuBuildError(error)
    return values


@dataclass(frozen=True)
class Plan:
    json: str
    sources: FrozenDict[str, Digest]
    tools: FrozenDict[str, TreeRequest | Digest]
    # What `package` writes under include/.
    headers: Digest

    @classmethod
    def create(
        cls,
        plan: Mapping[str, Any],
        units: Units | Sequence[Units],
        tools: Mapping[str, TreeRequest | Digest],
    ) -> Plan:
        """With several `units`, the first are the target's own."""
        if plan.get("error"):
            raise GpuBuildError(plan["error"])
        every = [units] if isinstance(units, Units) else units
        sources = {unit.source: unit.digest for part in every for unit in part.units}
        if plan.get("host", {}).get("output") == "static":
            directories = [join("include", directory) for directory in every[0].search_dirs]
            plan = {**plan, "host": {**plan["host"], "include_dirs": directories}}
        heavy = {unit.source for part in every for unit in part.units if unit.heavy}
        for step in plan["steps"].values():
            if step["source"] in heavy and step["stage"] not in ("preprocess", "fatbin"):
                step["heavy"] = True
        return cls(json.dumps(plan), FrozenDict(sources), FrozenDict(tools), every[0].headers)


@rule(polymorphic=True)
async def plan_library(request: PlanRequest, environment: EnvironmentName) -> Plan:
    raise NotImplementedError


async def plan_for(
    target: Target,
    members: UnionMembership,
    debug_info: str | None = None,
    disassembler: bool = False,
) -> Plan:
    backend = next(m for m in members.get(PlanRequest) if target.has_field(m.sources_field))
    return await plan_library(
        **implicitly({backend(target, debug_info, disassembler): PlanRequest})
    )
