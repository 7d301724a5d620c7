"""The types in which a toolchain, a library of headers or a known wheel is described.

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
    # The new path of each directory that is not to stay where its package has it.
    move: dict[str, str]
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
    # The present name of each version that an earlier release called otherwise.
    renamed: dict[str, str]
    # The components that an earlier release's locks lack. They get those of the default lock.
    added: list[str]
    # Whether the channel has it for macOS too.
    runs_on_macos: bool


def bare_toolkit(version: str, archs: list[str], is_arm: bool) -> Toolkit:
    return {"version": version, "archs": archs, "components": {}, "host_tree": ""}


def toolchain(
    scope: str,
    title: str,
    version: str,
    solves: Callable[[str, str], list[Solve]],
    trees: Mapping[str, Tree],
    toolkit: Callable[[str, list[str], bool], Toolkit] = bare_toolkit,
    *,
    renamed: Mapping[str, str] | None = None,
    added: Sequence[str] = (),
    runs_on_macos: bool = False,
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
        "renamed": dict(renamed or {}),
        "added": list(added),
        "runs_on_macos": runs_on_macos,
    }


def present_version(chain: Toolchain, version: str) -> str:
    return chain["renamed"].get(version, version)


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


def missing_platform(chain: Toolchain, platform: str, elsewhere: str) -> str:
    """What to say after a target's name, if the lock has nothing for this conda platform."""
    if platform.startswith("osx") and not chain["runs_on_macos"]:
        return f"needs {chain['title']}, which does not run on macOS.\nBuild it {elsewhere}."
    return (
        f"needs {chain['title']}, whose lock has nothing for {platform}.\nBuild it {elsewhere}, or "
        f"write a lock with `pants gpu-lock --toolchain={chain['scope']} --platforms={platform}`."
    )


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


class PythonRuntime(TypedDict):
    """The libraries that importing a package loads, and that an extension then calls."""

    # In the wheel. It sets `__version__`, and `cuda` to the release that the wheel is built for.
    version_file: str
    # What every extension links, what one with GPU code does, and one for one version of Python.
    sonames: list[str]
    gpu_sonames: list[str]
    python_sonames: list[str]
    # Those of NVIDIA's that an extension shares with it.
    nvidia_libraries: list[str]
    # Regular expressions for what they define, outside and inside the ABI that later releases keep.
    symbols: list[str]
    stable_symbols: list[str]
    # How their names begin in a linker's error.
    demangled: list[str]
    # An extension keeps to that ABI if its includes all begin so, or if it defines such a macro.
    stable_headers: list[str]
    stable_macros: list[str]


class Period(TypedDict):
    """What a library's users are compiled with, from one release until the next period's."""

    since: list[int]
    std: str
    defines: list[str]


class PythonLibrary(TypedDict):
    """A wheel that extensions are built against, and whose layout is known."""

    # Of the distribution, and of the package.
    name: str
    title: str
    # The oldest first. A release from before them all is refused.
    periods: list[Period]
    # If these two are empty, they are found as in any wheel.
    include_dirs: list[str]
    prefixes: list[str]
    # The prefixes of the libraries that it has a copy of, which its users must then use.
    vendors: list[str]
    # What a tree has of it beside `include_dirs`.
    keep: list[str]
    # For each source that includes it, and for every source of an extension that has one.
    defines_for: dict[str, list[str]]
    compile_flags: dict[str, list[str]]
    heavy: bool
    # For an extension's own sources that include it.
    module_defines: list[str]
    # One that stands for the module's name.
    name_macro: str
    # Those that are compiled into each extension.
    sources: list[str]
    # The first Python whose stable ABI it can keep to, or an empty string.
    oldest_abi3: str
    runtime: PythonRuntime | None


# Bindings' own types are hidden, and GCC warns of any other that holds one.
HIDDEN = {"gcc": ["-fvisibility=hidden"], "nvcc": ["-Xcompiler=-fvisibility=hidden"]}


def python_library(
    name: str,
    title: str,
    *,
    periods: Sequence[Period] = (),
    include_dirs: Sequence[str] = (),
    prefixes: Sequence[str] = (),
    vendors: Sequence[str] = (),
    keep: Sequence[str] = (),
    defines_for: Mapping[str, list[str]] | None = None,
    compile_flags: Mapping[str, list[str]] | None = None,
    heavy: bool = False,
    module_defines: Sequence[str] = (),
    name_macro: str = "",
    sources: Sequence[str] = (),
    oldest_abi3: str = "3.10",
    runtime: PythonRuntime | None = None,
) -> PythonLibrary:
    return {
        "name": name,
        "title": title,
        "periods": list(periods) or [{"since": [0], "std": "c++17", "defines": []}],
        "include_dirs": list(include_dirs),
        "prefixes": list(prefixes),
        "vendors": list(vendors),
        "keep": list(keep),
        "defines_for": dict(defines_for or {}),
        "compile_flags": dict(compile_flags or {}),
        "heavy": heavy,
        "module_defines": list(module_defines),
        "name_macro": name_macro,
        "sources": list(sources),
        "oldest_abi3": oldest_abi3,
        "runtime": runtime,
    }


def period_of(known: PythonLibrary, version: str) -> Period | None:
    numbers = [int(part) for part in version.split("+")[0].split(".")[:2] if part.isdigit()]
    begun = [each for each in known["periods"] if each["since"] <= numbers]
    return begun[-1] if begun else None
