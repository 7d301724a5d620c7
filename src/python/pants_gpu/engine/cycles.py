"""Lets libraries include each other's headers, though Pants refuses a cycle of targets.

Pants is told of the includes in one direction only. A build adds the others back.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from pants.engine.addresses import Address
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import (
    FieldSet,
    InferDependenciesRequest,
    InferredDependencies,
    Target,
    TransitiveTargetsRequest,
)
from pants.engine.unions import UnionRule

from pants_gpu.compat import concurrently, implicitly, rule, transitive_targets
from pants_gpu.engine.inference import Edges, EdgesRequest, LibraryIndex, find_edges
from pants_gpu.engine.target_types import LibraryDependenciesField, LibrarySourcesField


@dataclass(frozen=True)
class LeftOutRequest:
    address: Address


@dataclass(frozen=True)
class LeftOut:
    """The libraries that one includes, and that Pants is not told of."""

    addresses: tuple[Address, ...]


def _cycle_with(start: Address, graph: Mapping[Address, Edges]) -> set[Address]:
    """`start` reaches all of the graph, so these are the ones that reach it too."""
    users: dict[Address, list[Address]] = {}
    for address, edges in graph.items():
        for used in (*edges.inferred, *edges.explicit):
            users.setdefault(used, []).append(address)
    found, pending = set[Address](), [start]
    while pending:
        fresh = set(users.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found


@rule
async def find_left_out(request: LeftOutRequest, index: LibraryIndex) -> LeftOut:
    graph: dict[Address, Edges] = {}
    fresh = [start := request.address]
    while fresh:
        found = await concurrently(find_edges(EdgesRequest(each), **implicitly()) for each in fresh)
        graph.update(zip(fresh, found))
        used = {address for edges in found for address in (*edges.inferred, *edges.explicit)}
        fresh = sorted(each for each in used if each in index.libraries and each not in graph)
    cycle = _cycle_with(start, graph)
    # What a BUILD file names stays, and may point either way.
    is_free = not any(cycle.intersection(graph[each].explicit) for each in cycle)
    inside = (each for each in graph[start].inferred if each in cycle)
    return LeftOut(tuple(each for each in inside if not (is_free and start < each)))


@dataclass(frozen=True)
class LibraryInferenceFieldSet(FieldSet):
    required_fields = (LibrarySourcesField,)

    dependencies: LibraryDependenciesField


class InferLibraryDependencies(InferDependenciesRequest):  # type: ignore[type-arg]
    infer_from = LibraryInferenceFieldSet


@rule(desc="Infer GPU dependencies from includes")
async def infer_library_dependencies(request: InferLibraryDependencies) -> InferredDependencies:
    address = request.field_set.address
    edges = await find_edges(EdgesRequest(address), **implicitly())
    left_out = await find_left_out(LeftOutRequest(address), **implicitly())
    return InferredDependencies(each for each in edges.inferred if each not in left_out.addresses)


async def closure_of(target: Target) -> list[Target]:
    """The target first, then all that it depends on."""
    members: dict[Address, Target] = {}
    roots = [target.address]
    while roots:
        found = await transitive_targets(TransitiveTargetsRequest(roots), **implicitly())
        fresh = [each for each in found.closure if each.address not in members]
        members.update((each.address, each) for each in fresh)
        left_out = await concurrently(
            find_left_out(LeftOutRequest(each.address), **implicitly())
            for each in fresh
            if each.has_field(LibrarySourcesField)
        )
        roots = sorted({a for each in left_out for a in each.addresses if a not in members})
    return list(members.values())


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(InferDependenciesRequest, InferLibraryDependencies)]
