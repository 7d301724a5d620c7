"""Reads a tree of code that has no targets: what includes what, and what calls what."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from pants_gpu.sources.definitions import called_functions, defined_functions
from pants_gpu.sources.includes import Include, Scan, matches, scan
from pants_gpu.sources.languages import C_FAMILY_SUFFIXES
from pants_gpu.sources.system_headers import is_in_toolchain, is_included_by_toolchain


@dataclass
class Reached:
    files: set[str] = field(default_factory=set)
    # The directories that the project's old build must have passed with -I.
    searched: set[str] = field(default_factory=set)
    # The names that the tree lacks.
    outside: set[str] = field(default_factory=set)
    # Those of them that some file includes outside any #if.
    certain: set[str] = field(default_factory=set)


class Survey:
    def __init__(self, contents: Mapping[str, bytes], roots: Sequence[str]) -> None:
        self._contents, self._roots = contents, roots
        self._by_name: dict[str, list[str]] = {}
        for path in sorted(contents):
            self._by_name.setdefault(posixpath.basename(path), []).append(path)
        self._direct = cache(self._includes_of)
        self.defined = cache(lambda path: defined_functions(contents[path]))
        sources = (p for p in contents if p.endswith(C_FAMILY_SUFFIXES) and b"main" in contents[p])
        self._with_main = {posixpath.dirname(p) for p in sources if "main" in self.defined(p)}
        self.called = cache(lambda path: called_functions(contents[path]))

    def _search_directory(self, include: Include, includer: str) -> str | None:
        """The nearest that is not another program's.

        A copy of one of the toolchain's headers is more likely for another system.
        """
        if (is_included_by_toolchain if include.quoted else is_in_toolchain)(include.name):
            return None
        ending, alike = "/" + include.name, self._by_name.get(posixpath.basename(include.name), ())
        offers = [path.removesuffix(ending) for path in alike if path.endswith(ending)]

        def fitness(directory: str) -> tuple[bool, int]:
            is_open = includer.startswith(directory + "/") or directory not in self._with_main
            return is_open, len(posixpath.commonpath([directory, includer]))

        return max(offers, key=fitness, default=None)

    def _includes_of(self, path: str) -> Reached:
        direct = Reached()
        scanned = Scan() if path.endswith((".ptx", ".rs")) else scan(path, self._contents[path])
        for include in scanned.includes:
            found = next(
                (file for file, _ in matches(include, path, self._roots, self._contents)), None
            )
            if not found and (directory := self._search_directory(include, path)):
                found = f"{directory}/{include.name}"
                direct.searched.add(directory)
            (direct.files if found else direct.outside).add(found or include.name)
        direct.certain = direct.outside.intersection(each.name for each in scanned.certain)
        return direct

    def reach(self, sources: Iterable[str]) -> Reached:
        """What they include. A source is among the files only if one is included."""
        reached, pending = Reached(), list(sources)
        while pending:
            direct = self._direct(pending.pop())
            pending += direct.files - reached.files
            reached.files |= direct.files
            reached.searched |= direct.searched
            reached.outside |= direct.outside
            reached.certain |= direct.certain
        return reached

    def linked_by(self, own: Sequence[str], others: Iterable[str], home: str) -> list[str]:
        """Those of the other sources that define what these call, and so on.

        One counts if it is under `home`, or if it shares a header that declares the function.
        """
        group, rest = list(own), sorted(set(others) - set(own))
        while True:
            headers = self.reach(group).files
            wanted = {name for path in group for name in self.called(path)}
            wanted -= {name for path in (*group, *headers) for name in self.defined(path)}
            found = [
                path
                for path in rest
                if path not in headers
                and (names := wanted & self.defined(path))
                and (
                    path.startswith(posixpath.join(home, ""))
                    or any(names & self.called(each) for each in headers & self.reach([path]).files)
                )
            ]
            if not found:
                return group[len(own) :]
            group += found
            rest = [path for path in rest if path not in found]
