"""Finds the libraries whose code is linked into a target."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from pants.engine.target import TransitiveTargetsRequest

from pants_gpu.compat import concurrently, implicitly, transitive_targets
from pants_gpu.engine.planning import PlanRequest, checked_settings
from pants_gpu.engine.units import Units, UnitsRequest, library_units
from pants_gpu.plan.options import links
from pants_gpu.plan.step import output_names

Part = tuple[dict[str, Any], Units]


async def linked_parts(request: PlanRequest, owned_flags: dict[str, str]) -> list[Part]:
    """The target, then each dependency that it links, once however many paths lead to it.

    The consumer compiles them for its own architectures, and steps that are the same as the
    dependency's own are shared through the cache.
    """
    settings = checked_settings(request, owned_flags)
    linked = []
    if settings["output"] != "kernels" or settings["rdc"]:
        closure = await transitive_targets(
            TransitiveTargetsRequest([request.target.address]), **implicitly()
        )
        linked = [
            replace(request, target=target)
            for target in sorted(closure.dependencies, key=lambda target: target.address)
            if target.alias == request.target.alias
        ]
        linked = [
            other for other in linked if links(settings, checked_settings(other, owned_flags))
        ]
    requests = [request, *linked]
    found = await concurrently(
        library_units(UnitsRequest(r.target.address), **implicitly()) for r in requests
    )
    names = output_names(sorted({unit.source for units in found for unit in units.units}))
    parts = []
    seen: set[str] = set()
    for part_request, units in zip(requests, found):
        # A source that two of the libraries own, as variants of one do, is linked once.
        own = tuple(replace(u, name=names[u.source]) for u in units.units if u.source not in seen)
        seen.update(unit.source for unit in own)
        parts.append((checked_settings(part_request, owned_flags), replace(units, units=own)))
    return parts


def for_plan(parts: list[Part]) -> list[dict[str, Any]]:
    return [{"settings": settings, "units": units.for_plan()} for settings, units in parts]
