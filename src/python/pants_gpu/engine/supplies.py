"""Decides what each unit of a plan gets from outside the repository.

A source may include a large download inside an `#if`. Such a thing is `absent` at first: a stand-in
holds its place, and it is fetched only once a preprocessor has read that.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pants.engine.addresses import Address
from pants.engine.fs import CreateDigest, Digest, FileContent

from pants_gpu.compat import concurrently, create_digest, implicitly
from pants_gpu.engine.requirements import RequirementIndex
from pants_gpu.engine.third_party import Supplied, supply
from pants_gpu.engine.units import FoundUnit
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.dependencies import Dependency, dependency
from pants_gpu.plan.model import Toolkit
from pants_gpu.plan.names import mount
from pants_gpu.plan.packages.cpython import PYTHON_HEADERS
from pants_gpu.plan.packages.nvidia import NVIDIA_LIBRARIES, with_included
from pants_gpu.plan.platforms.model import Platform
from pants_gpu.plan.registry import PYTHON_LIBRARIES
from pants_gpu.sources.third_party import is_from_gpu_vendor, nvidia_library_with
from pants_gpu.toolchain.resolve import ToolRequest, find_tool
from pants_gpu.toolchain.trees import TreeRequest

# Beside the names of NVIDIA's libraries, this may be absent: all of the toolkit but GCC.
TOOLKIT = "toolkit"
MAY_BE_ABSENT = frozenset({TOOLKIT, *(n for n, e in NVIDIA_LIBRARIES.items() if e["is_large"])})
# What a compiler prints, before the name, when it reads a stand-in.
READS_ABSENT = "gpu-reads-absent:"
STAND_INS = dependency("absent", trees=["absent"], include_dirs=[mount("absent")])


@dataclass(frozen=True)
class Supplies:
    # These two are by a unit's id. The second has those of Python's headers that it may reach.
    dependencies: Mapping[str, list[Dependency]]
    python_headers: Mapping[str, list[str]]
    # The trees of those that no toolchain has.
    tools: Mapping[str, TreeRequest | Digest]
    host_only: bool


async def _requirements(
    label: str, units: Sequence[FoundUnit], index: RequirementIndex
) -> dict[Address, Supplied]:
    addresses = sorted({address for unit in units for address in unit.requirements})
    found = await concurrently(supply(index.requirements[a], **implicitly()) for a in addresses)
    supplied = dict(zip(addresses, found))
    offers: dict[str, Address] = {}
    for address in addresses:
        for header in index.requirements[address].headers:
            first = offers.setdefault(header, address)
            if supplied[first].tree != supplied[address].tree:
                raise GpuBuildError(
                    f"{label} depends on more than one target that has `{header}`: {first}, "
                    f"{address}.\nMake it and the libraries that it links use the same one."
                )
    return supplied


def _reached(unit: FoundUnit, supplied: Mapping[Address, Supplied]) -> set[str]:
    """All that it may include from outside the repository, itself or through its requirements."""
    tables = [supplied[address].reaches for address in unit.requirements]
    fresh = {"", *unit.outside, *(name for table in tables if unit.computed for name in table)}
    reached: set[str] = set()
    while fresh:
        reached |= fresh
        fresh = {
            name for table in tables for each in fresh for name in table.get(each, ())
        } - reached
    return reached


def _vendor_headers(unit: FoundUnit, reached: Iterable[str], index: RequirementIndex) -> set[str]:
    theirs = {
        n for n in reached if is_from_gpu_vendor(n) and not index.offering(n, unit.requirements)
    }
    return theirs.union(unit.vendor_headers)


def _shared_with(dependencies: Iterable[Dependency]) -> list[str]:
    """NVIDIA's libraries that those load, and whose state an extension must have in common."""
    releases = (each["release"] for each in dependencies if each["release"])
    runtimes = (PYTHON_LIBRARIES[each["name"]]["runtime"] for each in releases if each["cuda"])
    return [name for each in runtimes if each for name in each["nvidia_libraries"]]


async def _available(names: Collection[str]) -> set[str]:
    """Those of NVIDIA's libraries that the lock, or the installation, has."""
    fetched = sorted(name for name in names if NVIDIA_LIBRARIES[name]["tree"])
    found = await concurrently(
        find_tool(ToolRequest(NVIDIA_LIBRARIES[name]["tree"]), **implicitly()) for name in fetched
    )
    return set(names) - {name for name, each in zip(fetched, found) if each.tool is None}


async def find_supplies(
    label: str,
    units: Sequence[FoundUnit],
    platform: Platform,
    toolkit: Toolkit,
    index: RequirementIndex,
    absent: Collection[str],
    for_python: bool,
) -> Supplies:
    """`absent` are those that nothing is known to need, and that no setting asks for."""
    supplied = await _requirements(label, units, index)
    reached = {unit.id: _reached(unit, supplied) for unit in units}
    uses = {unit.id: _vendor_headers(unit, reached[unit.id], index) for unit in units}
    certain = {header for unit in units for header in unit.certain_vendor_headers}
    absent = set(absent) - {nvidia_library_with(header) for header in certain}
    host_only = TOOLKIT in absent and not certain and bool(platform["host_trees"])
    libraries = {
        header: name
        for headers in uses.values()
        for header in headers
        if platform["library"] and (name := nvidia_library_with(header))
    }
    available = await _available(with_included(list(libraries.values())))
    read = {address: each.read() for address, each in supplied.items()}
    made: dict[str, Dependency] = {}
    dependencies, stand_ins = {}, {}
    for unit in units:
        id, addresses, headers = unit.id, unit.requirements, uses[unit.id]
        names = {h: TOOLKIT if host_only else libraries.get(h, "") for h in headers}
        lacking = {
            h: name
            for h, name in names.items()
            if name in absent and (host_only or name in available)
        }
        stand_ins.update(lacking)
        dependencies[id] = [read[address] for address in addresses]
        for name in with_included(
            [name for name in names.values() if name in available and name not in absent]
        ):
            if platform["library"] and name in available:
                made[name] = made.get(name) or platform["library"](toolkit, name)
                dependencies[id].append(made[name])
        if platform["library"] and for_python and not host_only:
            shared = _shared_with(dependencies[id])
            dependencies[id] += [platform["library"](toolkit, name) for name in shared]
        dependencies[id] += [STAND_INS] if lacking else []
    tools: dict[str, TreeRequest | Digest] = {
        read[a]["trees"][0]: e.tree for a, e in supplied.items()
    }
    if stand_ins:
        texts = {
            h: f"#error {READS_ABSENT}{name}\n" for h, name in stand_ins.items() if ".." not in h
        }
        tools["absent"] = await create_digest(
            CreateDigest(FileContent(h, text.encode()) for h, text in texts.items())
        )
    python = {u.id: [n for n in PYTHON_HEADERS if u.computed or n in reached[u.id]] for u in units}
    return Supplies(dependencies, python, tools, host_only)
