"""Finds the libraries whose code is linked into a target, and the settings and units of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pants.engine.addresses import Address
from pants.engine.target import Target
from pants.engine.unions import UnionMembership

from pants_gpu.compat import (
    ExplicitlyProvidedDependenciesRequest,
    concurrently,
    determine_explicitly_provided_dependencies,
    implicitly,
)
from pants_gpu.engine.cycles import closure_of
from pants_gpu.engine.embedding import embedded_file, embedded_header
from pants_gpu.engine.target_types import (
    LibraryDependenciesField,
    LibrarySourcesField,
    StdField,
    plain_fields,
)
from pants_gpu.engine.units import FoundUnit, Units, UnitsRequest, library_units
from pants_gpu.plan.library import settings_for
from pants_gpu.plan.names import output_names
from pants_gpu.plan.platforms.model import Platform
from pants_gpu.plan.settings import Settings, links


def _settings(target: Target, platform: Platform, debug_info: str | None) -> Settings:
    fields = {**plain_fields(target), **({"debug_info": debug_info} if debug_info else {})}
    return settings_for(platform, str(target.address), fields)


@dataclass(frozen=True)
class Linked:
    target: Target
    settings: Settings
    units: Units


async def _only_as_text(libraries: Sequence[Linked]) -> set[tuple[Address, str]]:
    """The sources that another library includes, unless it names their target to link it too."""
    found = set()
    for includer in (each for each in libraries if each.units.included):
        request = ExplicitlyProvidedDependenciesRequest(includer.target[LibraryDependenciesField])
        named = await determine_explicitly_provided_dependencies(request, **implicitly())
        found |= {
            (each.target.address, source)
            for each in libraries[1:]
            if each is not includer and each.target.address not in named.includes
            for source in includer.units.included
        }
    return found


def _as_units(libraries: Sequence[Linked], keep_suffix: bool) -> list[Linked]:
    """Gives each unit its id. A source that two libraries compile alike is linked once."""
    names = output_names(sorted({u.source for e in libraries for u in e.units.units}), keep_suffix)
    ways: dict[str, list[object]] = {}
    named = []
    for each in libraries:
        fresh = []
        macros = (each.settings["defines"], each.settings["routed"]["macros"])
        for unit in each.units.units:
            variant, name = (
                each.settings["variants"].get(unit.variant),
                unit.variant or names[unit.source],
            )
            way = (unit.source, macros, variant, unit.defines, unit.digest, unit.includes)
            known = ways.setdefault(name, [])
            if way not in known:
                id = name + (f"~{len(known)}" if known else "")
                fresh.append(replace(unit, id=id, repeat=len(known)))
                known.append(way)
        named.append(replace(each, units=replace(each.units, units=tuple(fresh))))
    return named


async def linked_libraries(
    target: Target, platform: Platform, debug_info: str | None, members: UnionMembership
) -> list[Linked]:
    """The target, then each dependency that it links, once however many paths lead to it.

    The consumer compiles them, and steps that are the same as the dependency's own are shared
    through the cache.
    """
    own = _settings(target, platform, debug_info)
    linked, family = [(target, own)], target[LibrarySourcesField].family
    archives = []
    if target.has_field(StdField) and (own["output"] != "kernels" or own["rdc"]):
        for other in sorted((await closure_of(target))[1:], key=lambda other: other.address):
            is_alike = (
                other.has_field(LibrarySourcesField) and other[LibrarySourcesField].family == family
            )
            if is_alike:
                settings = _settings(other, platform, debug_info)
                linked += [(other, settings)] if links(own, settings) else []
            elif embedded_header(other) and own["output"] != "kernels":
                archives.append(FoundUnit.of_data(await embedded_file(other, True, members)))
    found = await concurrently(
        library_units(UnitsRequest(each.address), **implicitly()) for each, _ in linked
    )
    libraries = [Linked(*each, units) for each, units in zip(linked, found)]
    as_text = await _only_as_text(libraries) if len(libraries) > 1 else set()
    for index, each in enumerate(libraries):
        kept = (u for u in each.units.units if (each.target.address, u.source) not in as_text)
        units = (*kept, *(() if index else archives))
        libraries[index] = replace(each, units=replace(each.units, units=units))
    return _as_units(libraries, target[LibrarySourcesField].outputs_keep_suffix)
