"""A compiled shader. Running it is up to a graphics library, such as wgpu."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ._manifest import Shader as ShaderEntry


class Binding(NamedTuple):
    set: int
    binding: int
    kind: str


class Shader:
    """A SPIR-V module, or a Metal library, which has only `code`."""

    def __init__(self, entry: ShaderEntry, read: Callable[[str], bytes]) -> None:
        self._read: Callable[[], bytes] = lambda: read(entry["file"])
        points = entry["entry_points"]
        # Each entry point's stage, by its name.
        self.entry_points: dict[str, str] = {point["name"]: point["stage"] for point in points}
        sizes = (tuple(point["workgroup_size"]) for point in points if point["workgroup_size"])
        self.workgroup_size: tuple[int, ...] | None = next(sizes, None)
        self.bindings: dict[str, Binding] = {
            found["name"]: Binding(found["set"], found["binding"], found["kind"])
            for found in entry["bindings"]
        }

    @cached_property
    def code(self) -> bytes:
        return self._read()
