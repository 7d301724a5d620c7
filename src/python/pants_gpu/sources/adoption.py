"""Proposes the targets for a tree of GPU code that has none."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pants_gpu.plan.registry import HEADER_LIBRARIES
from pants_gpu.sources.languages import C_FAMILY_SUFFIXES, COMPILED_BY, HOST_SUFFIXES, source_kind
from pants_gpu.sources.survey import Survey
from pants_gpu.sources.third_party import header_library_with, is_from_gpu_vendor

_NAMES = {"cuda_library": "kernels", "hip_library": "hip_kernels", "shader_library": "shaders"}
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
    def __init__(
        self, contents: Mapping[str, bytes], aliases: Collection[str], roots: Sequence[str]
    ) -> None:
        self.aliases, self.survey = aliases, Survey(contents, roots)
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
        # The programs that are all of their directory.
        self.wholes: dict[str, Proposal] = {}

    def _add(self, alias: str, directory: str, name: str, files: Iterable[str]) -> Proposal:
        proposal = self.proposals.setdefault((directory, name), Proposal(alias, directory, name))
        proposal.files += [file for file in files if file not in proposal.files]
        return proposal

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
            name = (
                _NAMES[alias]
                if directory in with_kernels
                else _name(paths[0].rpartition(".")[0]) + "_lib"
            )
            library = self._add(alias, directory, name, paths)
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
        for path, alias in self.kinds.items():
            if path not in taken:
                self._add(alias, posixpath.dirname(path), _NAMES[alias], [path])

    def add_headers(self) -> None:
        code = list(self.proposals.values())
        reaches = [self.survey.reach(each.files) for each in code]
        users: dict[str, list[Proposal]] = {}
        for each, reach in zip(code, reaches):
            for path in reach.files - set(each.files):
                users.setdefault(path, []).append(each)
            for name in filter(None, map(header_library_with, reach.outside)):
                if f"{name}_headers" in self.aliases:
                    self._add(f"{name}_headers", "", name, []).fields["version"] = HEADER_LIBRARIES[
                        name
                    ]["releases"][-1]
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
            library = self._add(alias, directory, "headers", [path])
            if trees:
                library.fields = {"sources": _endings(library.files, "**/"), "include_dirs": (".",)}
            elif any(posixpath.dirname(source) == directory for source in self.code):
                library.fields = {"sources": _endings(library.files, "")}


def propose(
    contents: Mapping[str, bytes], aliases: Collection[str], roots: Sequence[str]
) -> list[Proposal]:
    """`contents` are of the files that no target owns, and `aliases` are the enabled targets."""
    adoption = _Adoption(contents, aliases, roots)
    adoption.add_programs()
    adoption.add_libraries()
    adoption.add_headers()
    return list(adoption.proposals.values())
