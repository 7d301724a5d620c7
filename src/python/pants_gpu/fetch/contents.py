"""Works out what a requirement's tree offers, and writes that into the tree for the engine."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.reaching import Reaching, reaching
from pants_gpu.signatures.elf import dynamic_names

CONTENTS = "gpu-contents.json"

_LIBRARY = re.compile(r"(?:.*/)?lib([^/]+?)\.(a|so(?:\.[\d.]+)?)")


class Wanted(TypedDict):
    """What a requirement's target says. It is part of the tree's name."""

    include_dirs: list[str]
    # For an archive: the headers by which to tell whether it has an enclosing directory.
    headers: list[str]
    # For conda: the package that was asked for, then those that it depends on directly.
    packages: list[str]
    # Whether its libraries are linked without being named.
    is_installed: bool


class LibraryFile(TypedDict):
    # What follows -l.
    name: str
    path: str
    # Both are empty for an archive.
    soname: str
    loads: list[str]


class Contents(TypedDict):
    include_dirs: list[str]
    defines: list[str]
    # The names in its include directories. That of a directory ends in /.
    headers: list[str]
    reaching: list[Reaching]
    # The shared ones come first.
    libraries: list[LibraryFile]
    # The names of those that its users link.
    link: list[str]


def _pkg_config(tree: Path, paths: Iterable[str]) -> list[str]:
    """The words that packages' .pc files give their users."""
    words = []
    for text in ((tree / path).read_text("latin-1") for path in paths if path.endswith(".pc")):
        given = " ".join(re.findall(r"^(?:Cflags|Libs):(.*)", text, re.MULTILINE))
        for name, value in reversed(re.findall(r"^(\w+)\s*=(.*)", text, re.MULTILINE)):
            given = given.replace(f"${{{name}}}", value.strip())
        words += given.split()
    return words


def _include_dirs(tree: Path, paths: Sequence[str], words: Sequence[str]) -> list[str]:
    """The outermost directories named `include`, and any under them that pkg-config names."""
    found = (re.match(r"(?:[^/]+/)*?include(?=/)", path) for path in paths)
    outermost = sorted({match[0] for match in found if match}, key=lambda d: (d.count("/"), d))
    named = (re.search(r"/(include/.+)", word) for word in words if word.startswith("-I"))
    inner = [
        posixpath.normpath(match[1]) for match in named if match and (tree / match[1]).is_dir()
    ]
    return list(dict.fromkeys([*inner, *outermost]))


def _libraries(tree: Path, paths: Iterable[str]) -> list[LibraryFile]:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    libraries: list[LibraryFile] = []
    for match in filter(None, map(_LIBRARY.fullmatch, paths)):
        path, soname, loads = tree / match[0], "", list[str]()
        if match[2] != "a":
            try:
                with path.open("rb") as file:
                    soname, loads = dynamic_names(ELFFile(file))
            except ELFError:  # A linker script.
                continue
            soname = posixpath.basename(soname) or path.name
            # It is linked, and taken along, by its soname.
            if not path.with_name(soname).exists():
                path.with_name(soname).symlink_to(path.name)
        if "stubs" not in path.parts[len(tree.parts) :]:
            libraries.append({"name": match[1], "path": match[0], "soname": soname, "loads": loads})
    return sorted(libraries, key=lambda e: (not e["soname"], e["path"].count("/"), e["path"]))


def _own(every: Collection[str], wanted: Wanted, by_package: Mapping[str, list[str]]) -> list[str]:
    """The files of the package that was asked for. If it has no headers, it is one of a family."""
    if not by_package:
        return sorted(every)
    own = by_package[wanted["packages"][0]]
    if not any("include/" in path for path in own):
        own = [path for name in wanted["packages"] for path in by_package[name]]
    return sorted(path for path in own if path in every)


def write_contents(tree: Path, wanted: Wanted, by_package: Mapping[str, list[str]]) -> None:
    every = {str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()}
    own = _own(every, wanted, by_package)
    words = _pkg_config(tree, own) if by_package else []
    for missing in (d for d in wanted["include_dirs"] if not (tree / d).is_dir()):
        top = ", ".join(sorted(path.name for path in tree.iterdir())[:12]) or "nothing"
        raise GpuBuildError(f"`include_dirs` has `{missing}`, which is not there. It has: {top}.")
    if wanted["include_dirs"]:
        directories = wanted["include_dirs"]
    elif wanted["is_installed"]:
        directories = _include_dirs(tree, own, words)
    else:
        directories = ["include" if (tree / "include").is_dir() else ""]
    starts = [posixpath.join(directory, "") for directory in directories]
    offered = {path[len(s) :]: path for s in starts for path in own if path.startswith(s)}
    libraries = _libraries(tree, sorted(every))
    installed = {p for p in own if posixpath.basename(posixpath.dirname(p)) in ("lib", "lib64")}
    link = [each["name"] for each in libraries if each["path"] in installed]
    link = [name for name in link if "-l" + name in words] or link
    contents: Contents = {
        "include_dirs": directories,
        "defines": list(dict.fromkeys(word[2:] for word in words if word.startswith("-D"))),
        "headers": sorted({"".join(name.partition("/")[:2]) for name in offered}),
        "reaching": reaching(tree, offered),
        "libraries": libraries,
        "link": list(dict.fromkeys(link)) if wanted["is_installed"] else [],
    }
    (tree / CONTENTS).write_text(json.dumps(contents))
