"""A `<name>_headers` target for each library in HEADER_LIBRARIES, and the tree that one pins."""

from __future__ import annotations

from typing import ClassVar

from pants.engine.target import COMMON_TARGET_FIELDS, InvalidTargetException, StringField, Target

from pants_gpu.compat import implicitly
from pants_gpu.errors import raised_as
from pants_gpu.fetch.recipes import tree_source
from pants_gpu.plan.packages.model import HeaderLibrary
from pants_gpu.plan.pins import Pin, check_pin, check_release
from pants_gpu.plan.registry import HEADER_LIBRARIES
from pants_gpu.toolchain.locks import LockRequest, load_lock
from pants_gpu.toolchain.trees import TreeRequest


class VersionField(StringField):
    alias = "version"


class CommitField(StringField):
    alias = "commit"
    help = "The full hash of a git commit. Only its headers are fetched."


class RepositoryField(StringField):
    alias = "repository"
    help = "The git repository that has `commit`."


class UrlField(StringField):
    alias = "url"
    help = "A tar or zip archive with `include/` at its top, or under one enclosing directory."


class Sha256Field(StringField):
    alias = "sha256"
    help = "The SHA-256 of the archive at `url`."


class HeadersTarget(Target):
    library: ClassVar[HeaderLibrary]

    def pin(self) -> Pin:
        return {
            "version": self[VersionField].value or "",
            "commit": self[CommitField].value or "",
            "repository": self[RepositoryField].value or "",
            "url": self[UrlField].value or "",
            "sha256": self[Sha256Field].value or "",
        }

    def validate(self) -> None:
        with raised_as(InvalidTargetException):
            check_pin(str(self.address), self.library, self.pin())


def _target_type(known: HeaderLibrary) -> type[HeadersTarget]:
    releases = " or ".join(f"`{release}`" for release in known["releases"])
    includes = " or ".join(f"`<{prefix}...>`" for prefix in known["prefixes"])

    class Version(VersionField):
        help = f"A release whose lock ships with the plugin: {releases}."

    class Repository(RepositoryField):
        default = known["repository"]

    class Headers(HeadersTarget):
        alias = f"{known['name']}_headers"
        library = known
        core_fields = (
            *COMMON_TARGET_FIELDS,
            *(Version, CommitField, Repository, UrlField, Sha256Field),
        )
        help = (
            f"The headers of {known['title']}. Set one of `version`, `commit` and `url`.\n\n"
            f"A library that includes {includes} depends on this by inference."
        )

    return Headers


HEADERS_TARGETS = [_target_type(library) for library in HEADER_LIBRARIES.values()]


async def headers_tree(target: HeadersTarget) -> TreeRequest:
    library, pin = target.library, target.pin()
    title = f"{library['title']} ({target.address})"
    if version := pin["version"]:
        check_release(str(target.address), library, version)
        lock = await load_lock(LockRequest(library["name"], "releases"), **implicitly())
        return TreeRequest.create(tree_source(lock, "any", f"{library['name']}-{version}"), title)
    if pin["commit"]:
        source = {"repository": pin["repository"], "commit": pin["commit"]}
    else:
        source = {"url": pin["url"], "sha256": pin["sha256"].lower()}
    return TreeRequest.create({**source, **library["files"]}, title)
