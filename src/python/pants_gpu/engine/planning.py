"""Asks plan/ for a target's plan, and finds the trees that the plan mounts.

This is the same for every backend. Nothing is compiled or downloaded here: build.py does that.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pants.engine.fs import Digest
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.engine.unions import UnionMembership
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import concurrently, implicitly, rule
from pants_gpu.engine.backend import PlatformChoice, platform_for
from pants_gpu.engine.header_libraries import HeadersTarget, headers_tree, only_provider
from pants_gpu.engine.linking import linked_libraries
from pants_gpu.engine.units import Units
from pants_gpu.plan.library import plan_library
from pants_gpu.plan.model import Plan, trees_of
from pants_gpu.plan.packages.model import bare_toolkit
from pants_gpu.plan.platforms.model import Request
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

    def sources(self) -> FrozenDict[str, Digest]:
        return FrozenDict({unit.id: unit.digest for each in self.units for unit in each.units})


async def gather(target: Target, members: UnionMembership, debug_info: str | None) -> Gathered:
    choice = await platform_for(target, members)
    platform = PLATFORMS[choice.platform]
    libraries = await linked_libraries(target, platform, debug_info)
    archs: list[list[str]] = [[]]
    for each in libraries[1:]:
        theirs = await platform_for(each.target, members)
        is_usable = theirs.has_own_archs and theirs.platform == choice.platform
        archs.append(list(theirs.archs) if is_usable else [])
    toolkit = bare_toolkit("", [], False)
    if scope := platform["toolchain"]:
        toolkit = (await find_toolkit(ToolkitRequest(scope), **implicitly())).read()
    request: Request = {
        "platform": choice.platform,
        "label": str(target.address),
        "name": target.address.target_name,
        "libraries": [
            {
                "settings": each.settings,
                "units": [u.for_plan() for u in each.units.units if u.source not in choice.skipped],
                "archs": own,
            }
            for each, own in zip(libraries, archs)
        ],
        "archs": list(choice.archs),
        "toolkit": toolkit,
        "version_setting": f'`[{scope}].version = "{{}}"`',
        "include_dirs": [
            join("include", directory) for directory in libraries[0].units.search_dirs
        ],
    }
    return Gathered(request, choice, [each.units for each in libraries])


async def find_tools(gathered: Gathered, trees: Iterable[str]) -> dict[str, TreeRequest | Digest]:
    """Each tree comes from the backend, from a `*_headers` target, or else from a toolchain."""
    label = gathered.request["label"]
    providers: dict[str, dict[HeadersTarget, None]] = {}
    for provider in (target for units in gathered.units for target in units.providers):
        providers.setdefault(provider.library["name"], {})[provider] = None
    own: Mapping[str, Digest] = gathered.choice.tools
    tools: dict[str, TreeRequest | Digest] = {}
    rest = []
    for tree in trees:
        if tree in own:
            tools[tree] = own[tree]
        elif targets := list(providers.get(tree, ())):
            tools[tree] = await headers_tree(only_provider(label, tree, targets, targets))
        else:
            rest.append(tree)
    found = await concurrently(find_tool(ToolRequest(tree), **implicitly()) for tree in rest)
    return {**tools, **{tree: each.for_target(label) for tree, each in zip(rest, found)}}


@dataclass(frozen=True)
class PlanRequest:
    target: Target
    # Replaces the target's own `debug_info`.
    debug_info: str | None = None
    # Whether to find the plan's disassembler too, which may be one more download.
    disassembler: bool = False


@dataclass(frozen=True)
class Planned:
    """The plan is held as JSON, which Pants can hash, and which takes a fraction of the memory."""

    json: str
    # The files of each unit, by its id.
    sources: FrozenDict[str, Digest]
    tools: FrozenDict[str, TreeRequest | Digest]
    # What `package` writes under include/.
    headers: Digest
    warnings: tuple[str, ...]

    def read(self) -> Plan:
        plan: Plan = json.loads(self.json)
        return plan


@rule
async def plan_target(request: PlanRequest, members: UnionMembership) -> Planned:
    gathered = await gather(request.target, members, request.debug_info)
    plan = plan_library(gathered.request)
    readers = [plan["demangler"], plan["disassembler"] if request.disassembler else None]
    trees = trees_of(plan)
    trees += [tree for each in readers if each and trees for tree in each["tools"].values()]
    tools = FrozenDict(await find_tools(gathered, dict.fromkeys(trees)))
    headers = gathered.units[0].headers
    # The settings may be for the sources that are skipped.
    warnings = [gathered.choice.note] if gathered.choice.skipped else plan["warnings"]
    warnings += gathered.units[0].warnings
    return Planned(json.dumps(plan), gathered.sources(), tools, headers, tuple(warnings))


async def plan_for(
    target: Target, debug_info: str | None = None, disassembler: bool = False
) -> Planned:
    return await plan_target(PlanRequest(target, debug_info, disassembler), **implicitly())


def rules() -> list[Rule]:
    return [*collect_rules()]
