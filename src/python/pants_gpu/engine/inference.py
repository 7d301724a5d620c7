"""Infers a library's dependencies from what its files include."""

from __future__ import annotations

import logging
import posixpath
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from pants.engine.addresses import Address
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import (
    AllTargets,
    SourcesPathsRequest,
    Target,
)
from pants.source.source_root import SourceRootRequest
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import (
    ExplicitlyProvidedDependenciesRequest,
    concurrently,
    determine_explicitly_provided_dependencies,
    get_optional_source_root,
    implicitly,
    resolve_source_paths,
    rule,
)
from pants_gpu.engine.embedding import embedded_header
from pants_gpu.engine.files import (
    ScannedFile,
    TargetFilesRequest,
    lone_header,
    target_files,
)
from pants_gpu.engine.requirements import RequirementIndex
from pants_gpu.engine.target_types import (
    DefinesField,
    LibraryDependenciesField,
    LibrarySourcesField,
    PublicDefinesField,
    StdField,
    VariantsField,
    from_flags,
    include_dirs,
)
from pants_gpu.sources.includes import Include, join, macro_paths, matches
from pants_gpu.sources.languages import C_FAMILY_SUFFIXES

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Library:
    target: Target
    paths: tuple[str, ...]
    source_root: str | None

    @property
    def header_only(self) -> bool:
        return not self.target[LibrarySourcesField].compiled(self.paths)


@dataclass(frozen=True)
class LibraryIndex:
    """Who owns each includable file. Making it reads no file."""

    libraries: FrozenDict[Address, Library]
    owners: FrozenDict[str, tuple[Address, ...]]
    # Each name by which `include_dirs` make a file reachable, with those files and their owners.
    exported: FrozenDict[str, tuple[tuple[str, Address], ...]]
    # The source roots that hold a library, then the build root.
    roots: tuple[str, ...]
    # The targets of other backends that own an includable file.
    lone: FrozenDict[Address, Target]

    def roots_for(self, address: Address) -> list[str]:
        own = self.libraries[address].source_root
        return [*([] if own is None else [own]), *self.roots]


def _own_paths(
    targets: Sequence[Target], paths: Sequence[tuple[str, ...]]
) -> list[tuple[str, ...]]:
    """Default `sources` leave out the code that a program or a test names."""
    fields = [target[LibrarySourcesField] for target in targets]
    named = {
        path
        for field, own in zip(fields, paths)
        if field.is_program and field.value != field.default
        for path in own
        if path.endswith(C_FAMILY_SUFFIXES)
    }
    return [
        tuple(path for path in own if path not in named)
        if named and field.value == field.default
        else own
        for field, own in zip(fields, paths)
    ]


@rule(desc="Map GPU sources to their targets")
async def index_libraries(targets: AllTargets) -> LibraryIndex:
    found = sorted(
        (t for t in targets if t.has_field(LibrarySourcesField)), key=lambda t: t.address
    )
    paths = await concurrently(
        resolve_source_paths(SourcesPathsRequest(t[LibrarySourcesField]), **implicitly())
        for t in found
    )
    roots = await concurrently(
        get_optional_source_root(SourceRootRequest(PurePath(t.address.spec_path)), **implicitly())
        for t in found
    )
    libraries = {
        t.address: Library(t, own, join("", r.source_root.path) if r.source_root else None)
        for t, own, r in zip(found, _own_paths(found, [p.files for p in paths]), roots)
    }
    owners: dict[str, list[Address]] = {}
    exported: dict[str, list[tuple[str, Address]]] = {}
    for address, library in libraries.items():
        prefixes = [posixpath.join(directory, "") for directory in include_dirs(library.target)]
        for path in (*library.paths, *filter(None, [embedded_header(library.target)])):
            owners.setdefault(path, []).append(address)
            for prefix in filter(path.startswith, prefixes):
                exported.setdefault(path[len(prefix) :], []).append((path, address))
    for target in targets:
        if header := lone_header(target):
            owners.setdefault(header, []).append(target.address)
    return LibraryIndex(
        FrozenDict(libraries),
        FrozenDict({path: tuple(addresses) for path, addresses in owners.items()}),
        FrozenDict({name: tuple(entries) for name, entries in exported.items()}),
        (*sorted({lib.source_root for lib in libraries.values() if lib.source_root}), ""),
        FrozenDict({t.address: t for t in targets if lone_header(t)}),
    )


@dataclass(frozen=True)
class EdgesRequest:
    address: Address


@dataclass(frozen=True)
class Edges:
    """A library's dependencies: those that its includes show, and those in its BUILD file."""

    inferred: tuple[Address, ...]
    explicit: tuple[Address, ...]


def _in_file(file: ScannedFile) -> Iterator[tuple[str, Include]]:
    """Each include with its includer. A path in a macro counts, since it may get included."""
    yield from ((file.entry.path, include) for include in file.scan.includes)
    yield from ((file.entry.path, Include(path, True)) for path in file.scan.macro_paths)


def forced_includers(target: Target) -> tuple[str, str]:
    """`-include` is as if in a file at the build root, or failing that beside the BUILD file."""
    return "BUILD", posixpath.join(target.address.spec_path, "BUILD")


def _wanted(target: Target, files: Sequence[ScannedFile]) -> Iterator[tuple[str, Include]]:
    for file in files:
        yield from _in_file(file)
    defines = (*(target.get(DefinesField).value or ()), *from_flags(target, "macros"))
    defines += target.get(PublicDefinesField).value or ()
    variants = target.get(VariantsField).value or {}
    defines += tuple({d: None for each in variants.values() for d in each.get("defines", ())})
    includers = {posixpath.dirname(file.entry.path): file.entry.path for file in files}
    for path in macro_paths(define.partition("=")[2] for define in defines):
        yield from ((includer, Include(path, True)) for includer in includers.values())
    for name in from_flags(target, "includes"):
        yield from ((includer, Include(name, True)) for includer in forced_includers(target))


def _best_owner(
    target: Target, owners: Collection[Address], explicit: Collection[Address], index: LibraryIndex
) -> Address:
    """Any owner gives the same file, so take the one that brings the least with it."""

    def cost(address: Address) -> tuple[bool, ...]:
        library = index.libraries.get(address)
        return (
            address != target.address,
            address not in explicit,
            library is None,
            bool(library and library.target[LibrarySourcesField].is_program),
            not (library and library.header_only),
            not (
                library
                and library.target[LibrarySourcesField].family == target[LibrarySourcesField].family
            ),
            not address.parameters.items() <= target.address.parameters.items(),
        )

    return min(sorted(owners), key=cost)


@rule
async def find_edges(
    request: EdgesRequest, index: LibraryIndex, requirements: RequirementIndex
) -> Edges:
    address = request.address
    target = index.libraries[address].target
    files, explicit = await concurrently(
        target_files(TargetFilesRequest(target), **implicitly()),
        determine_explicitly_provided_dependencies(
            ExplicitlyProvidedDependenciesRequest(target[LibraryDependenciesField]), **implicitly()
        ),
    )
    named = [index.libraries[a].target for a in explicit.includes if a in index.libraries]
    search_dirs = [directory for t in (target, *named) for directory in include_dirs(t)]
    search_dirs += index.roots_for(address)
    inferred: set[Address] = set()
    ambiguous: dict[str, list[str]] = {}
    used: set[str] = set()
    own = set(index.libraries[address].paths)
    wanted = list(_wanted(target, [file for file in files.files if file.entry.path in own]))
    for includer, include in wanted:
        found = [path for path, _ in matches(include, includer, search_dirs, index.owners)]
        for path in found:
            owners = [a for a in index.owners[path] if a not in explicit.ignores]
            if not owners:
                continue
            owner = _best_owner(target, owners, explicit.includes, index)
            if owner in index.lone and owner not in inferred:
                # Nothing else follows the includes of such a target.
                theirs = await target_files(TargetFilesRequest(index.lone[owner]), **implicitly())
                wanted += (each for file in theirs.files for each in _in_file(file))
            inferred.add(owner)
        if found:
            continue
        offers = [o for o in index.exported.get(include.name, ()) if o[1] not in explicit.ignores]
        if len({path for path, _ in offers}) > 1:
            ambiguous[include.name] = sorted({str(owner) for _, owner in offers})
        elif offers:
            inferred.add(_best_owner(target, [o for _, o in offers], explicit.includes, index))
        else:
            used.add(include.name)
    for name, candidates in ambiguous.items():
        logger.warning(
            f"{address} includes `{name}`, which could come from: {', '.join(candidates)}. "
            "Put one of them in its `dependencies`."
        )
    allowed = set(requirements.requirements) - set(explicit.ignores)
    offers_of = {n: requirements.offering(n, allowed) for n in used if target.has_field(StdField)}
    chosen = {name: offered[0] for name, offered in offers_of.items() if len(offered) == 1}
    every = {*chosen.values(), *explicit.includes}
    inferred.update(
        each for name, each in chosen.items() if not requirements.vendoring(name, every)
    )
    return Edges(tuple(sorted(inferred - {address})), tuple(explicit.includes))


def rules() -> list[Rule]:
    return [*collect_rules()]
