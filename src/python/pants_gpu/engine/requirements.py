"""The targets that name third-party code, and an index of the headers that each offers."""

from __future__ import annotations

import json
from collections.abc import Container, Iterable
from dataclasses import dataclass
from glob import escape
from typing import Any

from pants.engine.addresses import Address
from pants.engine.fs import PathGlobs
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import (
    COMMON_TARGET_FIELDS,
    AllTargets,
    InvalidTargetException,
    StringField,
    StringSequenceField,
    Target,
)
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import get_digest_contents, path_globs_to_digest, rule
from pants_gpu.engine.header_libraries import HeadersTarget, Sha256Field
from pants_gpu.errors import GpuBuildError, raised_as
from pants_gpu.fetch.contents import Wanted
from pants_gpu.fetch.requirement_lock import Locked, Spec, known_wheel, parse_requirement_lock
from pants_gpu.plan.packages.model import HeaderLibrary
from pants_gpu.plan.pins import check_requirement
from pants_gpu.plan.registry import HEADER_LIBRARIES
from pants_gpu.plan.settings import check_defines
from pants_gpu.sources.includes import join
from pants_gpu.toolchain.subsystem import GpuSubsystem


class CondaField(StringField):
    alias = "conda"
    help = "A package of conda-forge, such as `fmt=11`. It comes with the packages that it needs."


class WheelField(StringField):
    alias = "wheel"
    help = "A wheel that has headers, such as `numpy==2.2.0`, from the indexes of `[python-repos]`."


class RequirementRepositoryField(StringField):
    alias = "repository"
    help = "A git repository. It needs `commit`."


class RequirementCommitField(StringField):
    alias = "commit"
    help = "The full hash of a commit of `repository`. Submodules are not fetched."


class RequirementUrlField(StringField):
    alias = "url"
    help = "A tar or zip archive, or a `.deb`. If all of it is in one directory, paths start there."


class RequirementIncludeDirsField(StringSequenceField):
    alias = "include_dirs"
    help = (
        "Its directories of headers. Those of a package or a wheel are found. Otherwise the "
        "default is `include`, or else its top."
    )


class RequirementDefinesField(StringSequenceField):
    alias = "defines"
    help = "Macros for each source that includes it, each `NAME` or `NAME=value`."


class LinkField(StringSequenceField):
    alias = "link"
    help = (
        "The libraries in it to link, each as it follows `-l`. The default is all that a package "
        "or a wheel installs, and none of a commit or an archive. One that is not used is left out."
    )


class HeadersField(StringSequenceField):
    alias = "headers"
    help = (
        "How the names of its headers begin, such as `fmt/`. A source that includes one depends on "
        "this target. The lock has those of a package or a wheel. Otherwise the default is "
        "`<name>/`, `<name>.h`, `<name>.hpp` and `<name>.cuh`."
    )


_PINS = (
    CondaField,
    WheelField,
    RequirementRepositoryField,
    RequirementCommitField,
    RequirementUrlField,
    Sha256Field,
)


class NativeRequirementTarget(Target):
    alias = "native_requirement"
    core_fields = (
        *COMMON_TARGET_FIELDS,
        *_PINS,
        *(RequirementIncludeDirsField, RequirementDefinesField, LinkField, HeadersField),
    )
    help = (
        "Third-party C, C++ or CUDA code, which a source depends on by including it. Set one of "
        "`conda`, `wheel`, `repository` with `commit`, and `url` with `sha256`."
    )

    def pins(self) -> dict[str, str]:
        return {field.alias: self[field].value or "" for field in _PINS}

    def validate(self) -> None:
        label = str(self.address)
        with raised_as(InvalidTargetException):
            check_requirement(
                label, self.pins(), self.include_dirs(), self[HeadersField].value or ()
            )
            check_defines(label, "defines", self[RequirementDefinesField].value or ())

    def include_dirs(self) -> list[str]:
        return [join("", directory) for directory in self[RequirementIncludeDirsField].value or ()]

    def spec(self) -> Spec | None:
        """None unless it is in the lock."""
        pins = self.pins()
        kind = "conda" if pins["conda"] else "wheel"
        return Spec(kind, pins[kind], tuple(self.include_dirs())) if pins[kind] else None

    def known(self) -> HeaderLibrary | None:
        """The library that its own name, or its repository's, says that it is."""
        repository = self.pins()["repository"].rstrip("/").removesuffix(".git").rpartition("/")[2]
        return HEADER_LIBRARIES.get(repository) or HEADER_LIBRARIES.get(self.address.target_name)


@dataclass(frozen=True)
class Requirement:
    target: NativeRequirementTarget | HeadersTarget
    headers: tuple[str, ...]
    # For `ensure_tree`, as JSON, by conda's platform or `any`. A `HeadersTarget` has none.
    sources: FrozenDict[str, str]
    # The prefixes of the libraries that it has a copy of.
    vendors: tuple[str, ...] = ()


@dataclass(frozen=True)
class RequirementIndex:
    requirements: FrozenDict[Address, Requirement]

    def offering(self, header: str, among: Container[Address] | None = None) -> list[Address]:
        """Those that name it most exactly."""
        lengths = {
            address: max(len(prefix) for prefix in each.headers if header.startswith(prefix))
            for address, each in self.requirements.items()
            if header.startswith(each.headers) and (among is None or address in among)
        }
        return [address for address, length in lengths.items() if length == max(lengths.values())]

    def vendoring(self, header: str, among: Iterable[Address]) -> list[Address]:
        found = (address for address in among if address in self.requirements)
        return [
            address for address in found if header.startswith(self.requirements[address].vendors)
        ]


def _pinned_by_itself(target: NativeRequirementTarget) -> Requirement:
    name, known, directories = target.address.target_name, target.known(), target.include_dirs()
    usual = known["prefixes"] if known else [name + end for end in ("/", ".h", ".hpp", ".cuh")]
    headers = target[HeadersField].value or tuple(usual)
    if known and not directories:
        directories = [pattern.removesuffix("/*") for pattern in known["files"]["keep"]]
    source: dict[str, Any] = {key: value for key, value in target.pins().items() if value}
    source.update({"sha256": source["sha256"].lower()} if "url" in source else {})
    is_partial = directories and all(directories) and not target[LinkField].value
    source["keep"] = [f"{d}/*" for d in directories] if is_partial and "commit" in source else ["*"]
    contents: Wanted = {
        "include_dirs": directories,
        "headers": list(headers),
        "packages": [],
        "is_installed": False,
    }
    return Requirement(
        target, headers, FrozenDict({"any": json.dumps({**source, "contents": contents})})
    )


def _from_lock(
    target: NativeRequirementTarget, lock: list[Locked] | None, path: str
) -> Requirement:
    asked = target.spec()
    assert asked
    locked = [each for each in lock or () if each.asked == asked]
    if not locked:
        state = "does not exist" if lock is None else "is stale"
        raise GpuBuildError(
            f"The lock {path} {state}: {target.address} asks for `{asked.spec}`.\n"
            "Run `pants gpu-lock`."
        )
    sources = {each.platform: json.dumps(each.source()) for each in locked}
    headers, known = target[HeadersField].value or locked[0].headers, known_wheel(locked[0].file)
    return Requirement(
        target, headers, FrozenDict(sources), tuple(known["vendors"] if known else ())
    )


@rule(desc="Map third-party headers to their targets")
async def index_requirements(targets: AllTargets, gpu: GpuSubsystem) -> RequirementIndex:
    path = gpu.requirements_lockfile
    native = [target for target in targets if isinstance(target, NativeRequirementTarget)]
    lock = None
    if any(target.spec() for target in native):
        for file in await get_digest_contents(
            await path_globs_to_digest(PathGlobs([escape(path)]))
        ):
            lock = parse_requirement_lock(file.content, path)
    found = [_from_lock(t, lock, path) if t.spec() else _pinned_by_itself(t) for t in native]
    found += [
        Requirement(target, tuple(target.library["prefixes"]), FrozenDict())
        for target in targets
        if isinstance(target, HeadersTarget)
    ]
    return RequirementIndex(FrozenDict(sorted((e.target.address, e) for e in found)))


def rules() -> list[Rule]:
    return [*collect_rules()]
