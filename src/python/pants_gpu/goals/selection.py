"""Which libraries a goal is about."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target, TransitiveTargetsRequest
from pants.engine.unions import UnionMembership

from pants_gpu.compat import implicitly, rule, transitive_targets
from pants_gpu.engine.planning import Plan, plan_for
from pants_gpu.engine.target_types import LibrarySourcesField


async def reached_libraries(targets: Iterable[Target]) -> list[Target]:
    """Naming a program is a way to name the libraries in it."""
    request = TransitiveTargetsRequest([target.address for target in targets])
    found = await transitive_targets(request, **implicitly())
    libraries = (target for target in found.closure if target.has_field(LibrarySourcesField))
    return sorted(libraries, key=lambda target: target.address)


@dataclass(frozen=True)
class PlannedRequest:
    target: Target


@dataclass(frozen=True)
class Planned:
    plan: Plan


@rule
async def planned(request: PlannedRequest, members: UnionMembership) -> Planned:
    """Pants cannot solve its rule graph if a goal asks for a plan directly."""
    return Planned(await plan_for(request.target, members))


def rules() -> list[Rule]:
    return [*collect_rules()]
