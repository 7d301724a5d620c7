"""Finds the libraries whose code is linked into a target, and the settings and units of each."""

from __future__ import annotations

from dataclasses import replace

from pants.engine.target import Target, TransitiveTargetsRequest

from pants_gpu.compat import concurrently, implicitly, transitive_targets
from pants_gpu.engine.target_types import LibrarySourcesField, plain_fields
from pants_gpu.engine.units import Units, UnitsRequest, library_units
from pants_gpu.plan.library import settings_for
from pants_gpu.plan.names import output_names
from pants_gpu.plan.platforms.model import Platform
from pants_gpu.plan.settings import Settings, links


def _settings(target: Target, platform: Platform, debug_info: str | None) -> Settings:
    fields = {**plain_fields(target), **({"debug_info": debug_info} if debug_info else {})}
    return settings_for(platform, str(target.address), fields)


async def linked_libraries(
    target: Target, platform: Platform, debug_info: str | None
) -> list[tuple[Settings, Units]]:
    """The target, then each dependency that it links, once however many paths lead to it.

    The consumer compiles them for its own architectures, and steps that are the same as the
    dependency's own are shared through the cache.
    """
    own = _settings(target, platform, debug_info)
    linked = {target.address: own}
    if own["output"] != "kernels" or own["rdc"]:
        closure = await transitive_targets(
            TransitiveTargetsRequest([target.address]), **implicitly()
        )
        for other in sorted(closure.dependencies, key=lambda other: other.address):
            if other.alias == target.alias:
                settings = _settings(other, platform, debug_info)
                linked.update({other.address: settings} if links(own, settings) else {})
    found = await concurrently(
        library_units(UnitsRequest(address), **implicitly()) for address in linked
    )
    sources = sorted({unit.source for units in found for unit in units.units})
    names = output_names(sources, target[LibrarySourcesField].outputs_keep_suffix)
    libraries = []
    for settings, units in zip(linked.values(), found):
        # A source that two of the libraries own, as variants of one do, is linked once.
        fresh = tuple(replace(u, id=names.pop(u.source)) for u in units.units if u.source in names)
        libraries.append((settings, replace(units, units=fresh)))
    return libraries
