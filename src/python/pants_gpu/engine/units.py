"""Splits a library into units: one source each, with just the files that it can reach."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pants.engine.addresses import Address
from pants.engine.fs import CreateDigest, Digest, Directory
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.engine.unions import UnionMembership

from pants_gpu.compat import (
    ExplicitlyProvidedDependenciesRequest,
    concurrently,
    create_digest,
    determine_explicitly_provided_dependencies,
    implicitly,
    rule,
)
from pants_gpu.engine.compiling import sources_of, variants_of
from pants_gpu.engine.embedding import Embedded
from pants_gpu.engine.files import ScannedFile
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.requirements import NativeRequirementTarget, RequirementIndex
from pants_gpu.engine.target_types import (
    HEADER_SUFFIXES,
    LibraryDependenciesField,
    LibrarySourcesField,
    PublicDefinesField,
    StdField,
    include_dirs,
    output_of,
)
from pants_gpu.engine.third_party import required_for
from pants_gpu.engine.visible import Reached, Visible, reached_from, visible_to
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.dependencies import Dependency
from pants_gpu.plan.model import Unit, hashed_text, unit
from pants_gpu.plan.packages.cpython import PYTHON_HEADERS
from pants_gpu.sources.includes import Reach
from pants_gpu.sources.languages import COMPILED_BY, HOST_SUFFIXES
from pants_gpu.sources.system_headers import is_in_toolchain
from pants_gpu.sources.third_party import header_library_with, is_from_gpu_vendor, remedy_for

# The `kind` of an archive that holds no code.
DATA = "data"


@dataclass(frozen=True)
class FoundUnit:
    """A plan's `Unit`, with its files."""

    source: str
    kind: str
    digest: Digest
    include_dirs: tuple[str, ...]
    # The `public_defines` of its target and of all that this depends on.
    defines: tuple[str, ...]
    requirements: tuple[Address, ...]
    # The names that it includes, and that neither the repository nor the toolchain has.
    outside: tuple[str, ...]
    # The headers of a GPU's vendor that it may include, and those that it surely does.
    vendor_headers: tuple[str, ...]
    certain_vendor_headers: tuple[str, ...]
    includes: tuple[str, ...]
    shadows: bool
    mentions: tuple[str, ...]
    instances: tuple[str, ...]
    # Whether a macro names one of its includes.
    computed: bool
    variant: str = ""
    # Given by linking.py, which sees all the units of a plan.
    id: str = ""
    repeat: int = 0

    @classmethod
    def of_data(cls, archive: Embedded) -> FoundUnit:
        return cls(
            archive.entry.path,
            DATA,
            archive.digest,
            (),
            (),
            (),
            (),
            (),
            (),
            (),
            False,
            (),
            (),
            False,
        )

    def for_plan(self, dependencies: Sequence[Dependency], python_headers: Sequence[str]) -> Unit:
        return unit(
            self.id,
            self.source,
            hashed_text(self.source, self.variant).encode(),
            variant=self.variant,
            repeat=self.repeat,
            kind=self.kind,
            includes=self.includes,
            shadows=self.shadows,
            mentions=self.mentions,
            outside=[*self.outside, *python_headers],
            include_dirs=self.include_dirs,
            instances=self.instances,
            defines=self.defines,
            dependencies=dependencies,
        )


@dataclass(frozen=True)
class UnitsRequest:
    address: Address


@dataclass(frozen=True)
class Public:
    """What the users of a static or a shared library compile against."""

    # Its headers with all that they include of the repository, and where to search.
    headers: Digest
    search_dirs: tuple[str, ...]
    defines: tuple[str, ...]
    # The names that those for the host include from elsewhere.
    outside: tuple[str, ...]


@dataclass(frozen=True)
class Units:
    units: tuple[FoundUnit, ...]
    public: Public
    # The sources of other libraries that it includes, whatever the macros are.
    included: tuple[str, ...]
    warnings: tuple[str, ...]


def _check_unused(target: Target, unused: Iterable[str]) -> Iterator[str]:
    """Refuses a listed file that was surely meant to be compiled, and warns of any but a header."""
    for path in unused:
        if path.lower().endswith(target[LibrarySourcesField].compiled_suffixes):
            raise GpuBuildError(
                f"{target.address} has {path}, and compilers know only the lower-case suffix.\n"
                "Rename the file."
            )
        for alias, suffixes in COMPILED_BY.items():
            if alias != target[LibrarySourcesField].family and path.endswith(suffixes):
                raise GpuBuildError(
                    f"{target.address} has {path}, which a {target.alias} does not compile and "
                    f"none of its sources includes.\nMove it to a {alias}."
                )
        if path.endswith(HOST_SUFFIXES):
            raise GpuBuildError(
                f"{target.address} has {path}, which is host code, and none of its sources "
                "includes it.\nRemove it from `sources`, or set `output` to `shared` or `static`."
            )
        if not path.endswith((*HEADER_SUFFIXES, ".def", ".hlsli")):
            yield f"{path} is in `sources`, and nothing here compiles or includes it."


def _sandbox(reach: Reach, files: Mapping[str, ScannedFile]) -> CreateDigest:
    # `dir/../x.h` opens only if `dir` exists, even when nothing in it is needed.
    empty = [
        Directory(directory)
        for directory in reach.include_dirs
        if directory and not any(path.startswith(directory + "/") for path in reach.files)
    ]
    return CreateDigest([*(files[path].entry for path in reach.files), *empty])


def _refuse_wrapped(target: Target, reach: Reach, files: Mapping[str, ScannedFile]) -> None:
    for path in (path for path in reach.files if files[path].scan.sees_wrapper):
        raise GpuBuildError(
            f"{target.address} sets `instantiate`, which changes the `__INCLUDE_LEVEL__` and "
            f"`__BASE_FILE__` that {path} reads.\nInstantiate the templates in the source itself."
        )


def _unused(target: Target, reached: Reached, index: LibraryIndex) -> list[str]:
    """Its listed files that no source reaches, and that none of its headers offers to others."""
    field = target[LibrarySourcesField]
    paths = {path for reach in reached.reaches.values() for path in reach.files}
    listed = [p for p in index.libraries[target.address].paths if reached.files[p].kind is not None]
    unused = [path for path in listed if path not in paths and field.value != field.default]
    for header in (p for p in listed if unused and p.endswith(HEADER_SUFFIXES)):
        offered_on = set(reached.graph.reach(header).files)
        unused = [path for path in unused if path not in offered_on]
    return unused


def _public_defines(members: Iterable[Target]) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(d for each in members for d in each.get(PublicDefinesField).value or ())
    )


async def _public(
    target: Target, visible: Visible, reached: Reached, index: LibraryIndex
) -> Public:
    is_linkable = output_of(target) in ("shared", "static")
    own = {
        p: reached.graph.reach(p)
        for p in visible.own
        if is_linkable and p.endswith(HEADER_SUFFIXES)
    }
    shipped = sorted({path for reach in own.values() for path in reach.files})
    roots = [*include_dirs(target), *index.roots_for(target.address)[:1]]
    outside = {name for p, reach in own.items() if not p.endswith(".cuh") for name in reach.outside}
    return Public(
        await create_digest(CreateDigest(reached.files[path].entry for path in shipped)),
        tuple(dict.fromkeys([*roots, *(d for reach in own.values() for d in reach.include_dirs)])),
        _public_defines(visible.members),
        tuple(
            sorted(
                name for name in outside if is_from_gpu_vendor(name) or not is_in_toolchain(name)
            )
        ),
    )


async def _named_requirements(members: Iterable[Target], offered: RequirementIndex) -> set[Address]:
    """Those in `dependencies` may be there for the link, or for another's headers."""
    listed = await concurrently(
        determine_explicitly_provided_dependencies(
            ExplicitlyProvidedDependenciesRequest(each[LibraryDependenciesField]), **implicitly()
        )
        for each in members
        if each.get(LibraryDependenciesField).value
    )
    found = (offered.requirements.get(address) for each in listed for address in each.includes)
    return {e.target.address for e in found if e and isinstance(e.target, NativeRequirementTarget)}


def _refuse_unsupplied(label: str, headers: Iterable[str], required: Mapping[str, Address]) -> None:
    """Before a toolchain is fetched, only to find that out."""
    for header in sorted(headers):
        if header not in required and header_library_with(header):
            raise GpuBuildError(
                f"{label} includes `{header}`, and no target provides it.\n{remedy_for(header)}"
            )


@rule(desc="Find the headers of each GPU source")
async def library_units(
    request: UnitsRequest, index: LibraryIndex, offered: RequirementIndex, unions: UnionMembership
) -> Units:
    target, label = index.libraries[request.address].target, str(request.address)
    visible = await visible_to(target, index, unions)
    sources = await sources_of(target, visible)
    reached = await reached_from(target, sources, visible, index)
    files, reaches = reached.files, reached.reaches
    warnings = tuple(_check_unused(target, _unused(target, reached, index)))
    depended_on = [each.address for each in visible.members if each.address in offered.requirements]
    outside = {name for reach in reaches.values() for name in reach.outside}
    required = (
        required_for(label, outside, offered, depended_on) if target.has_field(StdField) else {}
    )
    named = await _named_requirements(visible.members, offered) if depended_on else set()
    defines = _public_defines(visible.members)
    digests = await concurrently(create_digest(_sandbox(r, files)) for r in reaches.values())
    units, included = [], set()
    for (source, reach), digest in zip(reaches.items(), digests):
        if sources[source]:
            _refuse_wrapped(target, reach, files)
        certain_files, certain = reached.graph.certainly_included(source)
        _refuse_unsupplied(label, certain, required)
        included |= {path for path in certain_files if not path.endswith(HEADER_SUFFIXES)}
        names = (*reach.outside, *reached.forced)
        foreign = sorted(
            n
            for n in names
            if n in required or not (is_in_toolchain(n) or is_from_gpu_vendor(n) or n in files)
        )
        used = {required[name] for name in foreign if name in required}
        # A source that includes no third-party header stays the same whichever release is named.
        used |= named if set(foreign) - set(PYTHON_HEADERS) else named - set(required.values())
        vendor = sorted(name for name in names if name not in required and is_from_gpu_vendor(name))
        units.append(
            FoundUnit(
                source,
                files[source].kind or "",
                digest,
                reach.include_dirs,
                defines,
                # An include that a macro names may be of any of them.
                tuple(sorted(depended_on if reach.computed else used)),
                tuple(foreign),
                tuple(vendor),
                tuple(name for name in vendor if name in certain),
                reached.forced,
                reached.has_shadows,
                tuple(sorted({word for path in reach.files for word in files[path].scan.mentions})),
                sources[source],
                reach.computed,
            )
        )
    public = await _public(target, visible, reached, index)
    variants = variants_of(target, sources)
    units = [replace(each, variant=name) for each in units for name in variants[each.source]]
    return Units(tuple(units), public, tuple(sorted(included - set(visible.own))), warnings)


def rules() -> list[Rule]:
    return [*collect_rules()]
