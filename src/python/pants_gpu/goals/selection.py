"""Which libraries a goal is about."""

from __future__ import annotations

from collections.abc import Iterable

from pants.engine.target import Target, TransitiveTargetsRequest

from pants_gpu.compat import implicitly, transitive_targets
from pants_gpu.engine.target_types import LibrarySourcesField


async def reached_libraries(targets: Iterable[Target]) -> list[Target]:
    """Naming a program is a way to name the libraries in it."""
    request = TransitiveTargetsRequest([target.address for target in targets])
    found = await transitive_targets(request, **implicitly())
    libraries = (target for target in found.closure if target.has_field(LibrarySourcesField))
    return sorted(libraries, key=lambda target: target.address)
