"""Asks plan/ for a target's plan, and finds the trees that the plan mounts.

This is the same for every backend. Nothing is compiled here, and only requirements are downloaded.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pants.engine.fs import Digest
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.engine.unions import UnionMembership
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import concurrently, implicitly, rule
from pants_gpu.engine.backend import PlatformChoice, platform_for
from pants_gpu.engine.extensions import extension_for
from pants_gpu.engine.linking import Linked, linked_libraries
from pants_gpu.engine.requirements import RequirementIndex
from pants_gpu.engine.supplies import MAY_BE_ABSENT, TOOLKIT, Supplies, find_supplies
from pants_gpu.engine.target_types import PythonModuleField, output_name, output_of
from pants_gpu.engine.units import DATA, Units
from pants_gpu.errors import NotBuiltHere
from pants_gpu.plan.compilers.gcc import GCC
from pants_gpu.plan.library import compiler_for, plan_library
from pants_gpu.plan.model import Plan, trees_of
from pants_gpu.plan.packages.model import bare_toolkit
from pants_gpu.plan.packages.nvidia import libraries_of
from pants_gpu.plan.platforms.model import Platform, Request
from pants_gpu.plan.registry import PLATFORMS
from pants_gpu.sources.includes import join
from pants_gpu.toolchain.resolve import ToolkitRequest, ToolRequest, find_tool, find_toolkit
from pants_gpu.toolchain.trees import TreeRequest


@dataclass(frozen=True)
class Gathered:
    """A request for plan/, and what Pants knows beside it."""

    request: Request
    choice: PlatformChoice
    # The target's own come first.
    units: list[Units]
    supplies: Supplies

    def sources(self) -> FrozenDict[str, Digest]:
        return FrozenDict({unit.id: unit.digest for each in self.units for unit in each.units})


def _asked_for(platform: Platform, libraries: Sequence[Linked]) -> set[str]:
    """What cannot be absent, whatever the sources include."""
    named = {name for each in libraries for name in libraries_of(each.settings)}
    units = [unit for each in libraries for unit in each.units.units if unit.kind != DATA]
    is_plain = all(compiler_for(platform, u.source) is GCC and not u.computed for u in units)
    is_cuda = any(each.settings["routed"]["language"][-1:] == ["cu"] for each in libraries)
    return named | ({TOOLKIT} if named or is_cuda or not is_plain else set())


async def gather(
    wanted: PlanRequest, members: UnionMembership, index: RequirementIndex
) -> Gathered:
    target, debug_info = wanted.target, wanted.debug_info
    choice = await platform_for(target, members)
    platform = PLATFORMS[choice.platform]
    libraries = await linked_libraries(target, platform, debug_info, members)
    archs: list[list[str]] = [[]]
    for each in libraries[1:]:
        theirs = await platform_for(each.target, members)
        is_usable = theirs.has_own_archs and theirs.platform == choice.platform
        archs.append(list(theirs.archs) if is_usable else [])
    label, public = str(target.address), libraries[0].units.public
    units = [unit for each in libraries for unit in each.units.units]
    toolkit = bare_toolkit("", [], False)
    if scope := platform["toolchain"]:
        found = await find_toolkit(ToolkitRequest(scope), **implicitly())
        if found.lack and units:
            raise NotBuiltHere(f"{label} {found.lack}")
        toolkit = found.read()
    absent = wanted.absent - _asked_for(platform, libraries)
    is_extension = output_of(target) == "extension"
    supplies = await find_supplies(label, units, platform, toolkit, index, absent, is_extension)
    request: Request = {
        "platform": choice.platform,
        "label": label,
        "name": output_name(target.address),
        "libraries": [
            {
                "settings": each.settings,
                "units": [
                    u.for_plan(supplies.dependencies[u.id], supplies.python_headers[u.id])
                    for u in each.units.units
                    if u.source not in choice.skipped
                ],
                "archs": own,
            }
            for each, own in zip(libraries, archs)
        ],
        "archs": list(choice.archs),
        "toolkit": toolkit,
        "version_setting": f'`[{scope}].version = "{{}}"`',
        "include_dirs": [join("include", directory) for directory in public.search_dirs],
        "public_defines": list(public.defines),
        "host_only": supplies.host_only,
        "extension": await extension_for(target) if is_extension else None,
        "linked": [],
    }
    return Gathered(request, choice, [each.units for each in libraries], supplies)


async def find_tools(gathered: Gathered, trees: Iterable[str]) -> dict[str, TreeRequest | Digest]:
    """Each tree comes from the backend, from a requirement, or else from a toolchain."""
    request, own = gathered.request, {**gathered.choice.tools, **gathered.supplies.tools}
    smaller = PLATFORMS[request["platform"]]["host_trees"] if request["host_only"] else {}
    rest = [tree for tree in trees if tree not in own]
    found = await concurrently(
        find_tool(ToolRequest(smaller.get(t, t)), **implicitly()) for t in rest
    )
    tools = {tree: each.for_target(request["label"]) for tree, each in zip(rest, found)}
    return {**{tree: own[tree] for tree in trees if tree in own}, **tools}


@dataclass(frozen=True)
class PlanRequest:
    target: Target
    # Replaces the target's own `debug_info`.
    debug_info: str | None = None
    # Whether to find the plan's disassembler too, which may be one more download.
    disassembler: bool = False
    # As supplies.py has it.
    absent: frozenset[str] = MAY_BE_ABSENT


@dataclass(frozen=True)
class Planned:
    """The plan is held as JSON, which Pants can hash, and which takes a fraction of the memory."""

    json: str
    # The files of each unit, by its id.
    sources: FrozenDict[str, Digest]
    tools: FrozenDict[str, TreeRequest | Digest]
    # What `package` writes under include/.
    headers: Digest
    # The names that those include from outside the repository.
    included_by_headers: tuple[str, ...]
    request: PlanRequest
    warnings: tuple[str, ...]

    def read(self) -> Plan:
        plan: Plan = json.loads(self.json)
        return plan


@rule
async def plan_target(
    request: PlanRequest, members: UnionMembership, index: RequirementIndex
) -> Planned:
    gathered = await gather(request, members, index)
    plan = plan_library(gathered.request)
    readers = [plan["demangler"], plan["disassembler"] if request.disassembler else None]
    trees = trees_of(plan)
    trees += [tree for each in readers if each and trees for tree in each["tools"].values()]
    tools = FrozenDict(await find_tools(gathered, dict.fromkeys(trees)))
    public = gathered.units[0].public
    # The settings may be for the sources that are skipped.
    warnings = [gathered.choice.note] if gathered.choice.skipped else plan["warnings"]
    warnings += gathered.units[0].warnings
    if request.target.get(PythonModuleField).value and output_of(request.target) == "static":
        warnings.append("`python_module` has no effect: a static library has no module.")
    return Planned(
        json.dumps(plan),
        gathered.sources(),
        tools,
        public.headers,
        public.outside,
        request,
        tuple(warnings),
    )


def rules() -> list[Rule]:
    return [*collect_rules()]
