"""Proposes the targets for a tree of GPU code that has none."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pants_gpu.plan.packages.cpython import PYTHON_HEADERS
from pants_gpu.plan.registry import HEADER_LIBRARIES, PYTHON_LIBRARIES
from pants_gpu.sources.definitions import defines_a_module
from pants_gpu.sources.languages import C_FAMILY_SUFFIXES, COMPILED_BY, HOST_SUFFIXES, source_kind
from pants_gpu.sources.survey import Survey
from pants_gpu.sources.system_headers import is_in_toolchain
from pants_gpu.sources.third_party import header_library_with, is_from_gpu_vendor, requirement_with

_NAMES = {"cuda_library": "kernels", "hip_library": "hip", "shader_library": "shaders"}
_TEST = re.compile(r"test_.*|.*_test\.[\w.]+")


@dataclass
class Proposal:
    alias: str
    directory: str
    name: str
    files: list[str] = field(default_factory=list)
    fields: dict[str, str | tuple[str, ...]] = field(default_factory=dict)

    def relative(self, paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted({posixpath.relpath(path, self.directory or ".") for path in paths}))


@dataclass(frozen=True)
class Repository:
    """What is there already."""

    # The types of target that may be proposed.
    aliases: Collection[str]
    roots: Sequence[str]
    # The directories whose own name a target has, or another backend is about to give one.
    named: Collection[str]
    # The names and the packages of its requirements.
    requirements: Collection[str]
    # By the directory of each setup.py, the extensions that it builds.
    extensions: Mapping[str, Sequence[str]]


def _is_under(path: str, directory: str) -> bool:
    return f"{path}/".startswith(posixpath.join(directory, ""))


def _by_directory(paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sorted(paths):
        found.setdefault(posixpath.dirname(path), []).append(path)
    return found


def _name(path: str) -> str:
    return re.sub(r"[^\w.-]", "_", posixpath.basename(path))


def _endings(paths: Iterable[str], start: str) -> tuple[str, ...]:
    return tuple(sorted({f"{start}*{posixpath.splitext(path)[1]}" for path in paths}))


def _globs_below(paths: Sequence[str]) -> list[str]:
    """Code by its name, and headers by their top directory and ending."""
    code = [path for path in paths if path.endswith(C_FAMILY_SUFFIXES)]
    headers = {_endings([p], p.partition("/")[0] + "/**/")[0] for p in paths if p not in code}
    return [*code, *sorted(headers)]


class _Adoption:
    def __init__(self, contents: Mapping[str, bytes], repository: Repository) -> None:
        self.contents, self.repository, aliases = contents, repository, repository.aliases
        self.aliases, self.survey = aliases, Survey(contents, repository.roots)
        # The library target that would compile each GPU source.
        self.kinds = {
            path: alias
            for path, content in sorted(contents.items())
            for alias in _NAMES
            if alias in aliases
            and path.endswith(COMPILED_BY[alias])
            and source_kind(path, content) is not None
        }
        hosts = [p for p in contents if p.endswith(HOST_SUFFIXES) and not p.endswith(".hip.cpp")]
        self.code = sorted({*hosts, *(p for p in self.kinds if p.endswith(C_FAMILY_SUFFIXES))})
        self.proposals: dict[tuple[str, str], Proposal] = {}
        self.names: dict[tuple[str, str], str] = {}
        # The programs and extensions that are all of their directory.
        self.wholes: dict[str, Proposal] = {}

    def _add(self, alias: str, directory: str, name: str, files: Iterable[str]) -> Proposal:
        proposal = self.proposals.setdefault((directory, name), Proposal(alias, directory, name))
        proposal.files += [file for file in files if file not in proposal.files]
        return proposal

    def _add_library(self, alias: str, directory: str, role: str, files: Iterable[str]) -> Proposal:
        """The first in a directory is named after it, and each later one after its role too."""
        if (directory, role) not in self.names:
            own = _name(directory)
            is_free = (
                directory not in self.repository.named and (directory, own) not in self.proposals
            )
            self.names[directory, role] = own if own and is_free else f"{own}_{role}".lstrip("_")
        return self._add(alias, directory, self.names[directory, role], files)

    def add_extensions(self) -> None:
        """One takes all the code below it that is no program's, unless it has a neighbour."""
        entries = [path for path in self.code if defines_a_module(self.contents[path])]
        rest = [p for p in self.code if p not in entries and "main" not in self.survey.defined(p)]
        rest = [path for path in rest if not self._is_test(path)]
        homes, made = _by_directory(entries), []
        for directory, paths in homes.items():
            for entry in paths:
                own = [
                    path
                    for path in rest
                    if len(paths) == 1
                    and max((d for d in homes if _is_under(path, d)), key=len, default=None)
                    == directory
                ]
                files = [entry, *own, *self.survey.linked_by([entry, *own], rest, directory)]
                if language := self._language(files):
                    role = "extension" if len(paths) == 1 else _name(entry.rpartition(".")[0])
                    made.append(self._add_library(f"{language}_library", directory, role, files))
                    made[-1].fields["output"] = "extension"
                    if len(paths) == 1:
                        self.wholes[directory] = made[-1]
                    else:
                        made[-1].fields["sources"] = made[-1].relative(files)
        for home, modules in self.repository.extensions.items():
            below = [each for each in made if _is_under(each.directory, home)]
            if len(below) == len(modules) == 1:
                below[0].fields["python_module"] = modules[0]
        self.code = [p for p in self.code if not any(p in each.files for each in made)]

    def _is_test(self, path: str) -> bool:
        if not _TEST.fullmatch(posixpath.basename(path)):
            return False
        frameworks = (
            name.startswith(("gtest/", "gmock/", "catch2/"))
            for name in self.survey.reach([path]).outside
        )
        return "main" in self.survey.defined(path) or any(frameworks)

    def _language(self, sources: Sequence[str]) -> str | None:
        """None for code that has nothing to do with a GPU, which is left to other backends."""
        outside = self.survey.reach(sources).outside
        kinds = [self.kinds[path] for path in sources if path in self.kinds]
        kinds += ["hip_library"] if any(name.startswith("hip/") for name in outside) else []
        kinds += ["cuda_library"] if any(map(is_from_gpu_vendor, outside)) else []
        return next((kind.removesuffix("_library") for kind in kinds if kind in self.aliases), None)

    def add_programs(self) -> None:
        tests = set(filter(self._is_test, self.code))
        entries = tests | {path for path in self.code if "main" in self.survey.defined(path)}
        rest = [path for path in self.code if path not in entries]
        beside, starts = _by_directory(rest), _by_directory(entries)
        alone = {d for d, paths in starts.items() if len(paths) == 1 and paths[0] not in tests}
        alone -= set(self.wholes)

        # Code that is nearer to another program is that one's, except to a test.
        homes = {p: max((d for d in alone if _is_under(p, d)), key=len, default="") for p in rest}
        linked = {}
        for directory, paths in starts.items():
            for entry in paths:
                own = beside.get(directory, []) if directory in alone else []
                others = [path for path in rest if entry in tests or _is_under(entry, homes[path])]
                linked[entry] = own + self.survey.linked_by([entry, *own], others, directory)
        languages = {entry: self._language([entry, *linked[entry]]) for entry in sorted(entries)}
        users: dict[str, list[str]] = {}
        for entry in filter(languages.get, languages):
            for path in linked[entry]:
                users.setdefault(path, []).append(entry)
        for entry, language in languages.items():
            directory = posixpath.dirname(entry)
            inner = [path for path in linked[entry] if _is_under(path, directory)]
            if not language:
                continue
            if directory in alone and all(users[path] == [entry] for path in inner):
                name = _name(directory.removesuffix("/src") or entry.partition(".")[0])
                program = self.wholes[directory] = self._add(
                    f"{language}_binary", directory, name, [entry, *inner]
                )
            else:
                plural, inner = "tests" if entry in tests else "binaries", []
                name = plural if language == "cuda" else f"{language}_{plural}"
                program = self._add(f"{language}_{plural}", directory, name, [entry])
                program.fields["sources"] = program.relative(program.files)
            self._add_linked(
                program, f"{language}_library", [p for p in linked[entry] if p not in inner], users
            )
        for program in self.proposals.values():
            usual = [
                p
                for p in self.code
                if posixpath.dirname(p) == program.directory
                and p in self.kinds
                and _TEST.fullmatch(posixpath.basename(p))
            ]
            if program.alias.endswith("_tests") and program.files == usual:
                del program.fields["sources"]

    def _add_linked(
        self, program: Proposal, alias: str, sources: Iterable[str], users: Mapping[str, list[str]]
    ) -> None:
        """Where there is no library of kernels, sources that have the same users make one."""
        with_kernels = {
            posixpath.dirname(path) for path, kind in self.kinds.items() if kind == alias
        }
        groups: dict[tuple[str, ...], list[str]] = {}
        for path in sorted(sources):
            directory = posixpath.dirname(path)
            groups.setdefault(
                (directory, *([] if directory in with_kernels else users[path])), []
            ).append(path)
        for (directory, *_), paths in groups.items():
            if directory in with_kernels:
                library = self._add_library(alias, directory, _NAMES[alias], paths)
            else:
                library = self._add(
                    alias, directory, _name(paths[0].rpartition(".")[0]) + "_lib", paths
                )
            if any(path not in self.kinds for path in paths):
                library.fields["output"] = "static"
            if directory not in with_kernels:
                library.fields["sources"] = library.relative(library.files)
            address = (
                f"{'' if directory == program.directory else directory or '//'}:{library.name}"
            )
            program.fields["dependencies"] = tuple(
                sorted({*program.fields.get("dependencies", ()), address})
            )

    def add_libraries(self) -> None:
        taken = {path for each in self.proposals.values() for path in each.files}
        # Such a source is a header in all but name.
        taken |= self.survey.reach(p for each in self.wholes.values() for p in each.files).files
        for path, alias in sorted(self.kinds.items(), key=lambda kind: kind[::-1]):
            if path not in taken:
                self._add_library(alias, posixpath.dirname(path), _NAMES[alias], [path])

    def add_headers(self) -> None:
        code = list(self.proposals.values())
        reaches = [self.survey.reach(each.files) for each in code]
        users: dict[str, list[Proposal]] = {}
        for each, reach in zip(code, reaches):
            for path in reach.files - set(each.files):
                users.setdefault(path, []).append(each)
        searched: set[str] = set()
        for each, reach in zip(code, reaches):
            if self.wholes.get(each.directory) is not each:
                searched |= reach.searched
                continue
            inner = [p for p in reach.files - set(each.files) if _is_under(p, each.directory)]
            own = {d for d in reach.searched if _is_under(d, each.directory)}
            searched |= reach.searched - own
            each.fields.update({"include_dirs": each.relative(own)} if own else {})
            each.files += sorted(inner)
            if below := [path for path in each.files if posixpath.dirname(path) != each.directory]:
                top = [path for path in each.files if path not in below]
                each.fields["sources"] = (*_endings(top, ""), *_globs_below(each.relative(below)))
            for path in inner:
                users[path] = [user for user in users[path] if user is not each]
        with_default = {
            e.directory for e in code if e.alias in _NAMES and "sources" not in e.fields
        }
        owned = {path for each in code if each.alias in _NAMES for path in each.files}
        for path, theirs in sorted((p, u) for p, u in users.items() if u and p not in owned):
            self._add_header(
                path, theirs[0].alias.partition("_")[0] + "_library", searched, with_default
            )

    def _add_header(
        self, path: str, alias: str, searched: Collection[str], with_default: set[str]
    ) -> None:
        if path.endswith(C_FAMILY_SUFFIXES):
            return
        # One library takes a whole include tree, whose directories may include each other.
        trees = [directory for directory in searched if path.startswith(directory + "/")]
        for directory in trees or {posixpath.dirname(path)} - with_default:
            library = self._add_library(alias, directory, "headers", [path])
            if trees:
                library.fields = {"sources": _endings(library.files, "**/"), "include_dirs": (".",)}
            elif any(posixpath.dirname(source) == directory for source in self.code):
                library.fields = {"sources": _endings(library.files, "")}

    def add_requirements(self) -> set[str]:
        """Gives the includes that nothing is known to have."""
        reach = self.survey.reach(path for each in self.proposals.values() for path in each.files)
        for name in filter(None, map(header_library_with, reach.outside)):
            if f"{name}_headers" in self.aliases:
                newest = HEADER_LIBRARIES[name]["releases"][-1]
                self._add(f"{name}_headers", "", name, []).fields["version"] = newest
        foreign = {
            name
            for name in reach.certain
            if not (is_in_toolchain(name) or is_from_gpu_vendor(name) or header_library_with(name))
        }
        known = {name: found for name in foreign if (found := requirement_with(name))}
        had = {*self.repository.requirements, *(name for name, _, _ in known.values())}
        vendored = tuple(p for n, e in PYTHON_LIBRARIES.items() if n in had for p in e["vendors"])
        for header, (name, kind, package) in sorted(known.items()):
            is_new = not {name, package}.intersection(self.repository.requirements)
            if is_new and not header.startswith(vendored) and "native_requirement" in self.aliases:
                # A Python requirement of the wheel may have its plain name.
                target = name + ("-headers" if kind == "wheel" else "")
                self._add("native_requirement", "3rdparty", target, []).fields[kind] = package
        unknown = foreign - {*known, *PYTHON_HEADERS}
        return {name for name in unknown if re.split(r"[/.]", name)[0] not in had}


def propose(
    contents: Mapping[str, bytes], repository: Repository
) -> tuple[list[Proposal], set[str]]:
    """`contents` are of the files that no target owns. With the includes that have no place."""
    adoption = _Adoption(contents, repository)
    adoption.add_extensions()
    adoption.add_programs()
    adoption.add_libraries()
    adoption.add_headers()
    unplaced = adoption.add_requirements()
    return list(adoption.proposals.values()), unplaced
