"""The types in which a toolchain or a library of headers is described.

fetch/ makes locks and trees from them, and plans take the `Dependency` that they lead to.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.dependencies import Dependency
from pants_gpu.plan.model import Toolkit


class Solve(TypedDict):
    """`specs` are solved together, and the packages that match `take` go in a lock's component."""

    component: str
    specs: list[str]
    take: list[str]
    # Whether a lock may go without it, where the channel lacks it.
    optional: bool


def solve(
    component: str, specs: Sequence[str], take: Sequence[str] = ("*",), optional: bool = False
) -> Solve:
    return {"component": component, "specs": list(specs), "take": list(take), "optional": optional}


class Files(TypedDict, total=False):
    """Which of the fetched files make a tree. Each is a pattern over paths in it."""

    keep: list[str]
    drop: list[str]
    # The text of programs to add, by directory and name.
    scripts: dict[str, dict[str, str]]
    # Where to write the header that the tree's one library carries, in that library's place.
    embedded_header: str
    # A file that must be there.
    expect: str


class Tree(TypedDict):
    component: str
    # For progress messages. {} is the version.
    title: str
    files: Files
    # Patterns over the names of the component's packages. The tree is made of those that match.
    take: list[str]


def tree(
    component: str, title: str, files: Files | None = None, take: Sequence[str] = ("*",)
) -> Tree:
    return {
        "component": component,
        "title": title,
        "files": files or {"drop": []},
        "take": list(take),
    }


class Toolchain(TypedDict):
    """What one lock holds."""

    # The name of its locks, and of its options.
    scope: str
    title: str
    # The default.
    version: str
    # For a version and a conda platform.
    solves: Callable[[str, str], list[Solve]]
    # By the names that steps mount them under.
    trees: dict[str, Tree]
    # For a lock's version and architectures, and whether the machine is ARM.
    toolkit: Callable[[str, list[str], bool], Toolkit]


def bare_toolkit(version: str, archs: list[str], is_arm: bool) -> Toolkit:
    return {"version": version, "archs": archs, "components": {}, "host_tree": ""}


def toolchain(
    scope: str,
    title: str,
    version: str,
    solves: Callable[[str, str], list[Solve]],
    trees: Mapping[str, Tree],
    toolkit: Callable[[str, list[str], bool], Toolkit] = bare_toolkit,
) -> Toolchain:
    solved = [each["component"] for each in solves(version, "linux-64")]
    for name, each in trees.items():
        if each["component"] not in solved:
            raise GpuBuildError(f"Nothing of the toolchain {scope} is solved for its tree {name}.")
    return {
        "scope": scope,
        "title": title,
        "version": version,
        "solves": solves,
        "trees": dict(trees),
        "toolkit": toolkit,
    }


def tree_owners(chains: Sequence[Toolchain]) -> dict[str, str]:
    """The scope of the toolchain that has each tree. Trees and components go by name alone."""
    owners: dict[str, str] = {}
    for chain in chains:
        for name, each in chain["trees"].items():
            for word in [name, each["component"]]:
                if owners.setdefault(word, chain["scope"]) != chain["scope"]:
                    raise GpuBuildError(
                        f"{owners[word]} and {chain['scope']} both have a `{word}`."
                    )
    return {name: chain["scope"] for chain in chains for name in chain["trees"]}


def missing_tree(chain: Toolchain, name: str) -> str:
    """What to say after a target's name, if its plan mounts a tree that the lock lacks."""
    fix = 'Set `linkage="dynamic"`' if name.endswith("-static") else "Do without it"
    return (
        f"needs `{name}`, which this {chain['title']} release's lock lacks.\n"
        f"{fix}, or lock a release that has it with `pants gpu-lock --toolchain={chain['scope']}`."
    )


class HeaderLibrary(TypedDict):
    """A library that is only headers. A `<name>_headers` target says which release to fetch."""

    # Also its tree's, and its package's in the channel.
    name: str
    title: str
    # A source uses it if it includes a header that starts so, and the repository lacks that header.
    prefixes: list[str]
    # Those that ship in <name>-releases.toml, the newest last.
    releases: list[str]
    repository: str
    files: Files
    dependency: Dependency
    # Those of NVIDIA's libraries that its headers include.
    libraries: list[str]
