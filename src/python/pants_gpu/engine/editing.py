"""What an editor needs for one library: clangd's arguments, and the trees that they name."""

from __future__ import annotations

from dataclasses import dataclass

from pants.engine.fs import Digest
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.engine.unions import UnionMembership
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import concurrently, digest_to_snapshot, rule
from pants_gpu.engine.planning import find_tools, gather
from pants_gpu.engine.preparing import fetch_tools, plan_for
from pants_gpu.engine.requirements import RequirementIndex
from pants_gpu.plan.library import editor_commands
from pants_gpu.reports import editor


@dataclass(frozen=True)
class EditingRequest:
    target: Target
    # The absolute path of the directory that trees are copied to.
    home: str


@dataclass(frozen=True)
class Editing:
    # For each source, and each header that one reaches.
    arguments: FrozenDict[str, tuple[str, ...]]
    # By the name that each must have in `home`.
    trees: FrozenDict[str, Digest]


@rule
async def prepare_editing(
    request: EditingRequest, members: UnionMembership, index: RequirementIndex
) -> Editing:
    gathered = await gather((await plan_for(request.target)).request, members, index)
    used = {tree: None for each in editor_commands(gathered.request, {}) for tree in each["trees"]}
    tools = await fetch_tools(await find_tools(gathered, used))
    names = {tree: f"{tree}-{digest.fingerprint[:12]}" for tree, digest in tools.items()}
    places = {tree: f"{request.home}/{name}" for tree, name in names.items()}
    listed = await concurrently(digest_to_snapshot(digest) for digest in tools.values())
    host = {
        tree: editor.host_headers(f"{places[tree]}/{file}" for file in snapshot.files)
        for tree, snapshot in zip(tools, listed)
    }
    sources = gathered.sources()
    arguments: dict[str, tuple[str, ...]] = {}
    for command in editor_commands(gathered.request, places):
        system = [directory for tree in command["trees"] for directory in host[tree]]
        words = editor.clang_arguments(command["arguments"], system, request.home)
        for file in (await digest_to_snapshot(sources[command["unit"]["id"]])).files:
            if file == command["unit"]["source"] or file not in arguments:
                arguments[file] = words
    return Editing(FrozenDict(arguments), FrozenDict({names[t]: d for t, d in tools.items()}))


def rules() -> list[Rule]:
    return [*collect_rules()]
