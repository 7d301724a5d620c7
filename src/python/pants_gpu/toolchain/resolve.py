"""Decides between a locked toolchain and an installed one, for every backend.

A plan is made from a `Toolkit`, and mounts trees by name. Both come from here.
"""

from __future__ import annotations

import json
from dataclasses import dataclass

from pants.engine.fs import Digest
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionMembership

from pants_gpu.compat import implicitly, rule
from pants_gpu.errors import GpuBuildError, NotBuiltHere
from pants_gpu.plan.model import Toolkit
from pants_gpu.plan.packages.model import missing_tree
from pants_gpu.plan.registry import TOOLCHAINS, TREE_OWNERS
from pants_gpu.toolchain.choice import choice_of
from pants_gpu.toolchain.locks import (
    CONDA_PLATFORMS,
    LockRequest,
    component_tree,
    lack_of,
    load_lock,
)
from pants_gpu.toolchain.system import describe_installation, installed_tree
from pants_gpu.toolchain.trees import TreeRequest


@dataclass(frozen=True)
class ToolkitRequest:
    scope: str


@dataclass(frozen=True)
class FoundToolkit:
    json: str
    # As in `FoundTool`, if it cannot run on this machine.
    lack: str = ""

    def read(self) -> Toolkit:
        toolkit: Toolkit = json.loads(self.json)
        return toolkit


@rule
async def find_toolkit(
    request: ToolkitRequest, members: UnionMembership, platform: Platform
) -> FoundToolkit:
    choice, chain = await choice_of(request.scope, members), TOOLCHAINS[request.scope]
    if choice.installation and (chain["runs_on_macos"] or "linux" in CONDA_PLATFORMS[platform]):
        return FoundToolkit(json.dumps((await describe_installation(choice.installation)).toolkit))
    # An installed toolkit's `version` may be one that no lock has.
    wanted = LockRequest(request.scope, chain["version"]) if choice.installation else choice.lock
    lock = await load_lock(wanted, **implicitly())
    toolkit = chain["toolkit"](lock.version, list(lock.archs), platform == Platform.linux_arm64)
    return FoundToolkit(json.dumps(toolkit), lack_of(request.scope, lock, platform))


@dataclass(frozen=True)
class ToolRequest:
    tree: str


@dataclass(frozen=True)
class FoundTool:
    """A locked tree is not fetched yet, so that a plan can be read without a download."""

    tool: TreeRequest | Digest | None
    # If there is none, why: the rest of a sentence that begins with the target that needs it.
    lack: str = ""
    # Whether another kind of machine would have it.
    is_elsewhere: bool = False

    def for_target(self, label: str) -> TreeRequest | Digest:
        if self.tool is None:
            raise (NotBuiltHere if self.is_elsewhere else GpuBuildError)(f"{label} {self.lack}")
        return self.tool


@rule
async def find_tool(
    request: ToolRequest, members: UnionMembership, platform: Platform
) -> FoundTool:
    chain = TOOLCHAINS[TREE_OWNERS[request.tree]]
    choice = await choice_of(chain["scope"], members)
    if choice.installation:
        wanted = (await describe_installation(choice.installation)).trees.get(request.tree)
        if not wanted:
            return FoundTool(None, f"needs `{request.tree}`, which only a locked toolchain has.")
        return FoundTool(await installed_tree(choice.installation, wanted), wanted.lack)
    lock, tree = await load_lock(choice.lock, **implicitly()), chain["trees"][request.tree]
    if lack := lack_of(chain["scope"], lock, platform):
        return FoundTool(None, lack, is_elsewhere=True)
    if tree["component"] not in lock.components():
        return FoundTool(None, missing_tree(chain, request.tree))
    title = tree["title"].format(lock.version)
    return FoundTool(component_tree(lock, platform, request.tree, title))


def rules() -> list[Rule]:
    return [*collect_rules()]
