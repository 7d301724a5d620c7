"""What code is compiled and linked against, and the shared libraries that it then loads.

A part of a toolchain, one of NVIDIA's libraries and a user's requirement are all a `Dependency`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.names import tree_of


class SharedLibrary(TypedDict):
    soname: str
    # The wheel that has it, if one does.
    requirement: str
    # The tree that has it, or an empty string if only the machine that runs it does.
    tree: str
    # Whether it goes with a library that loads it. A program takes all that have a tree.
    bundled: bool
    # The sonames that it loads, and as `tree/pattern` the files that it opens later.
    loads: list[str]
    opens: list[str]
    # The path of a small file to link against in its place.
    stub: str
    # If it is set, a link makes such a file, of the symbols that match this.
    symbols: str


def shared_library(
    soname: str,
    *,
    requirement: str = "",
    tree: str = "",
    bundled: bool = False,
    loads: Sequence[str] = (),
    opens: Sequence[str] = (),
    stub: str = "",
    symbols: str = "",
) -> SharedLibrary:
    return {
        "soname": soname,
        "requirement": requirement,
        "tree": tree,
        "bundled": bundled,
        "loads": list(loads),
        "opens": list(opens),
        "stub": stub,
        "symbols": symbols,
    }


def loaded_with(sonames: Sequence[str], known: Mapping[str, SharedLibrary]) -> list[SharedLibrary]:
    """The `known` ones of those libraries and of all that they load, each after what it loads."""
    depths = {soname: 0 for soname in sonames if soname in known}
    # Starlark has neither `while` nor recursion, and no chain is longer than this.
    for depth in range(len(known)):
        for soname in [name for name in depths if depths[name] == depth]:
            depths.update({name: depth + 1 for name in known[soname]["loads"] if name in known})
    return [known[name] for name in sorted(depths, key=lambda name: (-depths[name], name))]


class Release(TypedDict):
    """Which wheel of one of `PYTHON_LIBRARIES` a requirement is."""

    name: str
    version: str
    # The CUDA that it is built for, or an empty string.
    cuda: str


class Dependency(TypedDict):
    name: str
    # Each is a directory that a step sees at .gpu/<its name>.
    trees: list[str]
    include_dirs: list[str]
    defines: list[str]
    # More of them, by the name of the compiler whose sources have them.
    defines_for: dict[str, list[str]]
    # Headers that every source is given before its own first line.
    includes: list[str]
    # By the name of the compiler that takes them.
    compile_flags: dict[str, list[str]]
    link_dirs: list[str]
    link_flags: list[str]
    # Whether its libraries are left out of a link that uses nothing of them.
    as_needed: bool
    # Those that its `link_flags` name as -l:<soname>, and any that those may load.
    shared: list[SharedLibrary]
    # The paths in trees where the archives that its `link_flags` name may be.
    archives: list[str]
    # The names of those that only the linker can find, and that an archive's users need too.
    ships: list[str]
    # Whether C++ objects pass between it and its users, who must then share its C++ runtime.
    shares_cxx: bool
    # Whether a source that uses it takes gigabytes to compile.
    heavy: bool
    # What the process that imports an extension has already: sonames, and regular expressions
    # for symbols.
    loaded: list[str]
    undefined: list[str]
    release: Release | None


def dependency(
    name: str,
    *,
    trees: Sequence[str] = (),
    include_dirs: Sequence[str] = (),
    defines: Sequence[str] = (),
    defines_for: Mapping[str, list[str]] | None = None,
    includes: Sequence[str] = (),
    compile_flags: Mapping[str, list[str]] | None = None,
    link_dirs: Sequence[str] = (),
    link_flags: Sequence[str] = (),
    as_needed: bool = False,
    shared: Sequence[SharedLibrary] = (),
    archives: Sequence[str] = (),
    ships: Sequence[str] = (),
    shares_cxx: bool = False,
    heavy: bool = False,
    loaded: Sequence[str] = (),
    undefined: Sequence[str] = (),
    release: Release | None = None,
) -> Dependency:
    for directory in [*include_dirs, *link_dirs]:
        if not directory.startswith("/") and tree_of(directory) not in trees:
            raise GpuBuildError(f"The dependency {name} names {directory}, outside its trees.")
    return {
        "name": name,
        "trees": list(trees),
        "include_dirs": list(include_dirs),
        "defines": list(defines),
        "defines_for": dict(defines_for or {}),
        "includes": list(includes),
        "compile_flags": dict(compile_flags or {}),
        "link_dirs": list(link_dirs),
        "link_flags": list(link_flags),
        "as_needed": as_needed,
        "shared": list(shared),
        "archives": list(archives),
        "ships": list(ships),
        "shares_cxx": shares_cxx,
        "heavy": heavy,
        "loaded": list(loaded),
        "undefined": list(undefined),
        "release": release,
    }
