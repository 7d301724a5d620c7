"""Finds what a source may include, without running a preprocessor.

Conditions are not evaluated, so the answer holds for every architecture and set of macros.
"""

from __future__ import annotations

import posixpath
import re
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.registry import PYTHON_LIBRARIES

MAX_SOURCE_BYTES = 64 * 2**20
# GCC and clang stop there too.
MAX_INCLUDE_DEPTH = 200

# Every alternative succeeds once it has begun, so that scanning stays linear.
_LEXEME = re.compile(
    r"""(?P<gone> //[^\n]* | /\*.*?(?:\*/|\Z)
                | \b(?:u8|[uUL])?R"(?P<tag>[^\s()\\]{0,16})\(.*?(?:\)(?P=tag)"|\Z) )
        | \binclude[ \t]*<[^<>\n]*>
        | \b\d(?:[\w.]|'\w)* | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?""",
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(
    r"^[ \t\f\v]*(?:#|%:)[ \t]*(include_next|include|import|define|if\w*|elif|endif)\b[ \t]*(.*)",
    re.MULTILINE,
)
_HAS_INCLUDE = re.compile(r'__has_include(?:_next)?\s*\(\s*(?:("[^"\n]+"|<[^<>\n]+>)|\w)')
# A macro may stand for __has_include.
_TESTED = re.compile(r'\w\s*\(\s*("[^"\n]+"|<[^<>\n]+>)\s*\)')
_NOTED = ["int128", *filter(None, (each["name_macro"] for each in PYTHON_LIBRARIES.values()))]
_HEADER_NAME = re.compile(r'"[^"]+"|<[^>]+>')
_PATH_LIKE = re.compile(r'"([^"]+)"|(?<![\w./-])([\w./-]+)')


@dataclass(frozen=True)
class Include:
    name: str
    quoted: bool
    every_match: bool = False


@dataclass(frozen=True)
class Scan:
    includes: tuple[Include, ...] = ()
    # Whether some include is named by a macro.
    computed: bool = False
    # Paths that appear in macro bodies, which such an include might name.
    macro_paths: tuple[str, ...] = ()
    # Those of `includes` that no condition encloses.
    certain: tuple[Include, ...] = field(default=(), compare=False)
    # Whether it can tell that it is not the file which the compiler was given.
    sees_wrapper: bool = False
    # As for a `Unit`.
    mentions: tuple[str, ...] = ()


def macro_paths(bodies: Iterable[str]) -> tuple[str, ...]:
    found = (quoted or bare for body in bodies for quoted, bare in _PATH_LIKE.findall(body))
    return tuple(dict.fromkeys(path for path in found if re.search(r"\.[a-zA-Z]\w*\Z", path)))


def strip_comments(content: bytes) -> str:
    text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", "replace"))
    text = re.sub(r"\\[ \t]*\n", "", text)
    return _LEXEME.sub(lambda match: " " if match["gone"] else match[0], text)


def scan(path: str, content: bytes) -> Scan:
    if content[:2] in (b"\xff\xfe", b"\xfe\xff"):
        raise GpuBuildError(f"{path} is saved as UTF-16, which compilers cannot read. Use UTF-8.")
    text = strip_comments(content)
    includes, bodies, computed = [], [], False
    certain, depth, tests = [], 0, _HAS_INCLUDE.findall(text)
    for directive, rest in _DIRECTIVE.findall(text):
        if directive == "define":
            bodies.append(rest)
        elif directive.startswith(("if", "elif", "endif")):
            depth += directive.startswith("if") - (directive == "endif")
            tests += _TESTED.findall(rest)
        elif name := _HEADER_NAME.match(rest):
            includes.append(Include(name[0][1:-1], rest[0] == '"', directive == "include_next"))
            certain += includes[-1:] if depth == 0 else []
        else:
            computed = True
    for tested in tests:
        if tested:
            includes.append(Include(tested[1:-1], tested[0] == '"', every_match=True))
        else:
            computed = True
    sees_wrapper = "__INCLUDE_LEVEL__" in text or "__BASE_FILE__" in text
    mentions = [] if text.isascii() else sorted(set(re.findall(r"[^\W\x00-\x7f]", text)))
    mentions += [word for word in _NOTED if word in text]
    return Scan(
        tuple(dict.fromkeys(includes)),
        computed,
        macro_paths(bodies),
        tuple(certain),
        sees_wrapper,
        tuple(mentions),
    )


def join(directory: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(directory, name))
    return "" if path == "." else path


def matches(
    include: Include, includer: str, search_dirs: Sequence[str], files: Container[str]
) -> Iterator[tuple[str, str | None]]:
    """The files that a compiler would open, each with the search directory that gave it."""
    beside = [None] if include.quoted else []
    for directory in (*beside, *search_dirs):
        path = join(posixpath.dirname(includer) if directory is None else directory, include.name)
        if path in files:
            yield path, directory
            if not include.every_match:
                return


@dataclass(frozen=True)
class Reach:
    """All that one source may read from the repository."""

    files: tuple[str, ...]
    include_dirs: tuple[str, ...]
    # The names that it includes and the repository lacks.
    outside: frozenset[str]
    computed: bool


class IncludeGraph:
    def __init__(self, scans: Mapping[str, Scan], search_dirs: Sequence[str]) -> None:
        self._scans = scans
        self._search_dirs = tuple(dict.fromkeys(search_dirs))
        self._edges: dict[str, tuple[list[tuple[str, str | None]], set[str]]] = {}

    def _direct(self, path: str) -> tuple[list[tuple[str, str | None]], set[str]]:
        if path not in self._edges:
            edges, outside = [], set()
            for include in self._scans[path].includes:
                found = list(matches(include, path, self._search_dirs, self._scans))
                edges += found
                outside |= set() if found else {include.name}
            self._edges[path] = edges, outside
        return self._edges[path]

    def certainly_included(self, source: str) -> tuple[set[str], set[str]]:
        """What it includes whatever the macros are: files, and names that the repository lacks."""
        pending, seen, outside = [source], {source}, set()
        for path in pending:
            for include in self._scans[path].certain:
                found = [file for file, _ in matches(include, path, self._search_dirs, self._scans)]
                outside |= set() if found else {include.name}
                pending += [file for file in found if file not in seen]
                seen.update(found)
        return seen - {source}, outside

    def tried(self, includer: str) -> Iterator[tuple[Include, str | None, str]]:
        """Where a compiler looks for each include, up to the file that is known, and that too.

        It gives the search directory, and the path as it is opened, with any `..` still in it.
        """
        found = self._scans[includer]
        named = [Include(path, True) for path in found.macro_paths if found.computed]
        for include in (*found.includes, *named):
            for directory in (*([None] if include.quoted else []), *self._search_dirs):
                start = posixpath.dirname(includer) if directory is None else directory
                yield include, directory, posixpath.join(start, include.name)
                if join(start, include.name) in self._scans and not include.every_match:
                    break

    def reach(self, source: str, also: Sequence[tuple[str, str | None]] = ()) -> Reach:
        """`also` are files that are read with no include of the source's, as `matches` gives."""
        depths = dict.fromkeys((source, *(path for path, _ in also)), 0)
        pending = deque(depths)
        used = {directory for _, directory in also}
        outside: set[str] = set()
        computed = False
        while pending:
            path = pending.popleft()
            if depths[path] > MAX_INCLUDE_DEPTH:
                raise GpuBuildError(
                    f"{source} reaches {path} through more than {MAX_INCLUDE_DEPTH} nested "
                    "includes, which is the limit. Flatten the chain."
                )
            edges, named = self._direct(path)
            outside |= named
            computed |= self._scans[path].computed
            used.update(directory for _, directory in edges)
            fresh = {found: depths[path] + 1 for found, _ in edges if found not in depths}
            depths.update(fresh)
            pending.extend(fresh)
        if computed:
            return Reach(
                tuple(sorted(self._scans)), self._search_dirs, frozenset(outside), computed
            )
        # Leaving out the directories that gave nothing keeps unrelated changes out of the key.
        directories = tuple(directory for directory in self._search_dirs if directory in used)
        return Reach(tuple(sorted(depths)), directories, frozenset(outside), computed)
