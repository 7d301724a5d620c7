"""Turns the names that a unit includes from outside the repository into a plan's dependencies."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pants.engine.addresses import Address
from pants.engine.fs import Digest
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import rule
from pants_gpu.engine.header_libraries import HeadersTarget, headers_tree
from pants_gpu.engine.requirements import (
    LinkField,
    NativeRequirementTarget,
    Requirement,
    RequirementDefinesField,
    RequirementIndex,
)
from pants_gpu.engine.steps import files_by_path, read_file
from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.contents import CONTENTS, Contents
from pants_gpu.fetch.requirement_lock import known_wheel
from pants_gpu.fetch.store import tree_name
from pants_gpu.plan.dependencies import Dependency, Release, dependency, loaded_with, shared_library
from pants_gpu.plan.names import mount, unique
from pants_gpu.plan.packages.model import PythonLibrary
from pants_gpu.plan.packages.nvidia import NVIDIA_LIBRARIES
from pants_gpu.plan.registry import HEADER_LIBRARIES
from pants_gpu.toolchain.locks import CONDA_PLATFORMS
from pants_gpu.toolchain.trees import TreeRequest, fetch_tree


@dataclass(frozen=True)
class Supplied:
    """A requirement, as a plan takes it."""

    json: str
    tree: TreeRequest
    # By header, the names that it may lead to, and that are not its own. Those of "" come with any.
    reaches: FrozenDict[str, tuple[str, ...]]

    def read(self) -> Dependency:
        found: Dependency = json.loads(self.json)
        return found


def _dependency(target: NativeRequirementTarget, tree: str, contents: Contents) -> Dependency:
    by_name = {each["name"]: each for each in reversed(contents["libraries"])}
    given = target[LinkField].value
    for name in (name for name in given or () if name not in by_name):
        raise GpuBuildError(
            f"{target.address} has `{name}` in `link`, and no lib{name}.so or lib{name}.a.\n"
            f"It has: {', '.join(sorted(by_name)) or 'no library'}."
        )
    linked = [by_name[name] for name in (contents["link"] if given is None else given)]
    shared = {
        each["soname"]: shared_library(each["soname"], tree=tree, bundled=True, loads=each["loads"])
        for each in reversed(contents["libraries"])
        if each["soname"]
    }
    sonames = [each["soname"] for each in linked if each["soname"]]
    loaded = loaded_with(sonames, shared)
    reached = [e for e in contents["libraries"] if e in linked or shared.get(e["soname"]) in loaded]
    known = [
        each for each in HEADER_LIBRARIES.values() if each["prefixes"][0] in contents["headers"]
    ]
    return dependency(
        tree,
        trees=[tree],
        include_dirs=[f"{mount(tree)}/{d}".rstrip("/") for d in contents["include_dirs"]],
        defines=[*contents["defines"], *(target[RequirementDefinesField].value or ())],
        compile_flags=known[0]["dependency"]["compile_flags"] if known else {},
        link_dirs=unique([posixpath.dirname(f"{mount(tree)}/{e['path']}") for e in reached]),
        link_flags=unique(["-l:" + (e["soname"] or posixpath.basename(e["path"])) for e in linked]),
        as_needed=True,
        shared=loaded,
        archives=[f"{mount(tree)}/{each['path']}" for each in linked if not each["soname"]],
        shares_cxx=any("libstdc++.so.6" in each["loads"] for each in loaded),
        heavy=any(each["dependency"]["heavy"] for each in known),
    )


async def contents_of(tree: Digest) -> Contents:
    contents: Contents = json.loads(await read_file((await files_by_path(tree))[CONTENTS]))
    return contents


async def _release(known: PythonLibrary, file: str, tree: Digest) -> Release:
    said: dict[str, str] = {}
    if known["runtime"] and (
        entry := (await files_by_path(tree)).get(known["runtime"]["version_file"])
    ):
        text = (await read_file(entry)).decode()
        said = dict(re.findall(r"""^(\w+).* = ['"](.*)['"]""", text, re.MULTILINE))
    version = said.get("__version__", file.split("-")[1])
    return {"name": known["name"], "version": version, "cuda": said.get("cuda", "")}


@rule
async def supply(requirement: Requirement, platform: Platform) -> Supplied:
    target = requirement.target
    if isinstance(target, HeadersTarget):
        includes = (NVIDIA_LIBRARIES[name]["headers"][0] for name in target.library["libraries"])
        return Supplied(
            json.dumps(target.library["dependency"]),
            await headers_tree(target),
            FrozenDict({"": tuple(includes)}),
        )
    here = CONDA_PLATFORMS[platform]
    source = requirement.sources.get(here) or requirement.sources.get("any")
    if not source:
        raise GpuBuildError(
            f"{target.address} is not locked for {here}.\nRun `pants gpu-lock --platforms={here}`."
        )
    request = TreeRequest(source, str(target.address))
    tree = (await fetch_tree(request)).digest
    contents = await contents_of(tree)
    # It is named by what it holds, since no target's name may reach a cache key.
    found = _dependency(target, "lib-" + tree_name(json.loads(source))[:10], contents)
    if known := known_wheel(json.loads(source).get("wheel", "")):
        found["defines_for"], found["compile_flags"] = known["defines_for"], known["compile_flags"]
        found["heavy"] = known["heavy"]
        found["release"] = await _release(known, json.loads(source)["wheel"], tree)
    groups = [(each["headers"], tuple(each["outside"])) for each in contents["reaching"]]
    reaches = {header: outside for headers, outside in groups for header in headers}
    return Supplied(json.dumps(found), request, FrozenDict(reaches))


def required_for(
    label: str, headers: Iterable[str], index: RequirementIndex, depended_on: Collection[Address]
) -> dict[str, Address]:
    """Of a target's dependencies, the requirement that gives each header that any offers."""
    found = {}
    for header in sorted(headers):
        own = index.vendoring(header, depended_on) or index.offering(header, depended_on)
        offers = index.offering(header)
        if len(own) > 1:
            raise GpuBuildError(
                f"{label} depends on more than one target that has `{header}`: "
                f"{', '.join(map(str, own))}.\n"
                "Make it and the libraries that it includes use the same one."
            )
        if own:
            found[header] = own[0]
        elif len(offers) > 1:
            raise GpuBuildError(
                f"{label} includes `{header}`, which could come from: "
                f"{', '.join(map(str, offers))}.\nPut one of them in its `dependencies`."
            )
    return found


def rules() -> list[Rule]:
    return [*collect_rules()]
