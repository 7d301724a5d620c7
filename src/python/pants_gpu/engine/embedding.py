"""What a library of shaders with `output="static"` gives to the C and C++ that include it.

Its files come from its own plan, which in turn is made by the modules that ask for them. The union
is what lets them do that without importing the planner.
"""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from pants.engine.environment import EnvironmentName
from pants.engine.fs import Digest, FileEntry
from pants.engine.target import Target
from pants.engine.unions import UnionMembership, union

from pants_gpu.compat import implicitly, rule
from pants_gpu.engine.target_types import LibrarySourcesField, output_name, output_of


def embedded_header(target: Target) -> str | None:
    """The path by which other targets include it, if the target has such a header."""
    if not target.has_field(LibrarySourcesField) or not target[LibrarySourcesField].embeds:
        return None
    path = posixpath.join(target.address.spec_path, output_name(target.address) + ".h")
    return path if output_of(target) == "static" else None


@union(in_scope_types=[EnvironmentName])
@dataclass(frozen=True)
class EmbeddedRequest:
    target: Target
    # The header is known before anything is compiled, and the archive is not.
    wants_archive: bool


@dataclass(frozen=True)
class Embedded:
    entry: FileEntry
    digest: Digest
    # The arrays that it declares or defines.
    symbols: tuple[str, ...]


@rule(polymorphic=True)
async def make_embedded(request: EmbeddedRequest, environment: EnvironmentName) -> Embedded:
    raise NotImplementedError


async def embedded_file(target: Target, wants_archive: bool, members: UnionMembership) -> Embedded:
    (request,) = members.get(EmbeddedRequest)
    return await make_embedded(**implicitly({request(target, wants_archive): EmbeddedRequest}))
