"""Looks for an installed toolkit.

The machine that builds may be a container or a remote worker, so a shell script does the looking.
This writes that script, and judges what it prints.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from pants_gpu.errors import GpuBuildError
from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.model import Toolkit


@dataclass(frozen=True)
class Kit:
    """How to recognise one kind of installation. `scope` is that of its options."""

    scope: str
    title: str
    variables: tuple[str, ...]
    # Its root is two levels above this program on PATH.
    program: str
    roots: tuple[str, ...]
    # Shell patterns under a root. Of each tuple the first that matches is taken.
    required: Mapping[str, tuple[str, ...]] = field(compare=False)
    optional: Mapping[str, tuple[str, ...]] = field(compare=False)
    # Run in a root, with each required file in the variable of its name. It must succeed.
    describe: str = field(compare=False)
    version: str = field(compare=False)
    # Says what the chosen candidate holds, given the values of `library_variables`.
    installed: Callable[[Candidate, Mapping[str, str]], Installed] = field(compare=False)
    library_variables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Candidate:
    origin: str
    root: str
    files: dict[str, str] = field(default_factory=dict)
    said: list[str] = field(default_factory=list)
    works: bool = False


@dataclass(frozen=True)
class InstalledTree:
    """What stands in a locked tree's place: scripts in bin/, and a hash of what they read."""

    title: str
    commands: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Files and directories to hash, and the beginnings of the paths of more.
    read: Sequence[str] = ()
    prefixes: Sequence[str] = ()
    # If it is set and no path has one of the `prefixes`, there is no tree, and this says so.
    lack: str = ""
    has_host_compiler: bool = False
    # A script and its arguments, which fails if what is `tried` refuses the g++ that follows them.
    trial: Sequence[str] = ()
    tried: str = ""


@dataclass(frozen=True)
class Installed:
    toolkit: Toolkit
    trees: Mapping[str, InstalledTree]


def probe_script(kit: Kit) -> str:
    """Its arguments are the origin and the root of each place, as `places` gives them."""
    reports = "".join(
        f"  report {name} {' '.join(map(repr, patterns))}\n"
        for name, patterns in {**kit.required, **kit.optional}.items()
    )
    return (
        f"look() {{\n  printf 'file\\t.\\t%s\\n' \"$PWD\"\n{reports}"
        f"  said=$({{ {kit.describe}; }} 2>&1) && echo works\n"
        "  printf '%s\\n' \"$said\" |\n"
        "    while read -r line; do printf 'said\\t%s\\n' \"$line\"; done\n"
        f"}}\n{PROGRAMS['probe.sh']}"
    )


def places(kit: Kit, root: str | None, variables: Mapping[str, str]) -> list[tuple[str, str]]:
    if root:
        return [(f"`[{kit.scope}].root`", root)]
    named = [(f"${name}", variables.get(name, "")) for name in kit.variables]
    return [*named, ("PATH", kit.program), *(("the usual place", path) for path in kit.roots)]


def parse_probe(text: str) -> list[Candidate]:
    candidates: list[Candidate] = []
    for line in text.split("\n"):
        kind, _, rest = line.partition("\t")
        name, _, value = rest.partition("\t")
        if kind == "root":
            candidates.append(Candidate(name, value))
        elif candidates and kind == "file":
            candidates[-1].files[name] = value
        elif candidates and kind == "said":
            candidates[-1].said.append(rest)
        elif candidates and kind == "works":
            last = candidates.pop()
            candidates.append(Candidate(last.origin, last.root, last.files, last.said, works=True))
    return candidates


def version_of(kit: Kit, candidate: Candidate) -> str:
    found = re.search(kit.version, "\n".join(candidate.said), re.DOTALL)
    return ".".join(found.groups()) if found else ""


def _allowed(kit: Kit, constraint: str) -> SpecifierSet:
    try:
        return SpecifierSet(f"=={constraint}.*" if constraint[:1].isdigit() else constraint)
    except InvalidSpecifier:
        raise GpuBuildError(
            f"`[{kit.scope}].version` is `{constraint}`.\n"
            "Give a release, such as `12.9`, or a range, such as `>=12.4,<14`."
        ) from None


def _refusal(kit: Kit, candidate: Candidate, constraint: str) -> str | None:
    if not candidate.root:
        return f"has no {kit.program}" if candidate.origin == "PATH" else "is not set"
    if "." not in candidate.files:
        return "is not a directory" if candidate.root[0] == "/" else "is not an absolute path"
    for name, patterns in kit.required.items():
        if name not in candidate.files:
            return f"has no {patterns[0]}"
    version = version_of(kit, candidate)
    if not (candidate.works and version):
        return f"has a compiler that does not work: {' '.join(candidate.said)[:200].strip()}"
    if version not in _allowed(kit, constraint):
        return f"is version {version}, and `[{kit.scope}].version` asks for {constraint}"
    return None


def choose(kit: Kit, candidates: Sequence[Candidate], constraint: str) -> Candidate:
    refusals = []
    for candidate in candidates:
        if not (refusal := _refusal(kit, candidate, constraint)):
            return candidate
        place = f"{candidate.root} ({candidate.origin})" if candidate.root else candidate.origin
        refusals.append(f"  {place} {refusal}\n")
    raise GpuBuildError(
        f'`[{kit.scope}].toolchain` is "system", and no usable {kit.title} is installed:\n'
        f"{''.join(refusals)}Install one, set `[{kit.scope}].root`, or set "
        f'`[{kit.scope}].toolchain = "locked"`.'
    )
