"""A manifest and its images. Nothing is read until it is needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

TYPE_CHECKING = False  # `typing` takes longer to import than all of this package.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ._loading import Loader
    from ._manifest import Function, Kernel, Manifest, Symbol
    from ._manifest import Shader as ShaderEntry

FORMAT = 1


class _OnDemand(Mapping):  # type: ignore[type-arg]
    def __init__(self, entries: Mapping[str, Any], make: Callable[[Any], Any]) -> None:
        self._entries, self._make = entries, make

    def __getitem__(self, name: str) -> Any:
        return self._make(self._entries[name])

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def _by_name(entries: Sequence[Symbol | ShaderEntry]) -> dict[str, Any]:
    return {entry["name"]: entry for entry in entries}


class Library:
    """What one library target holds."""

    def __init__(self, name: str, read: Callable[[str], bytes]) -> None:
        self.name = name
        self._read = read
        self._made: dict[str, Any] = {}

    @cached_property
    def manifest(self) -> Manifest:
        """The content of `manifest.json`."""
        import json

        manifest: Manifest = json.loads(self._read("manifest.json"))
        if manifest["format"] != FORMAT:
            raise RuntimeError(
                f"{self.name} has a manifest of format {manifest['format']}, and this runtime "
                f"reads format {FORMAT}. Upgrade pants-gpu-runtime."
            )
        return manifest

    @cached_property
    def kernels(self) -> Mapping[str, Any]:
        """Each kernel's function, by name."""
        return _OnDemand(_by_name(self.manifest["kernels"]), self._kernel)

    @cached_property
    def choices(self) -> Mapping[str, Any]:
        """Each function that picks among instantiations or overloads, by name."""
        groups: dict[str, list[Kernel]] = {}
        for entry in self.manifest["kernels"]:
            if "choice" in entry:
                groups.setdefault(entry["choice"], []).append(entry)
        return _OnDemand(groups, self._choice)

    @cached_property
    def variables(self) -> Mapping[str, Any]:
        """Each `__device__` and `__constant__` variable, as an array on the current device."""
        return _OnDemand(
            _by_name(self.manifest["variables"]), lambda entry: self._loader().variable(entry)
        )

    @cached_property
    def functions(self) -> Mapping[str, Any]:
        """Each `extern "C"` function of a shared library, by name."""
        return _OnDemand(_by_name(self.manifest.get("functions", [])), self._function)

    @cached_property
    def shaders(self) -> Mapping[str, Any]:
        """Each compiled shader, by name."""
        return _OnDemand(_by_name(self.manifest.get("shaders", [])), self._shader)

    def problem(self) -> str | None:
        """Why the kernels cannot run on the current device, in one line, or None if they can."""
        if self.shaders:
            return None
        try:
            self._loader().check()
        except RuntimeError as error:
            return " ".join(str(error).split())
        return None

    def __str__(self) -> str:
        archs = dict.fromkeys(image["arch"] for image in self.manifest["images"])
        held = ", ".join([*self.kernels, *self.functions, *self.shaders]) or "no kernel"
        return f"{self.name} holds {held} for {', '.join(archs)}"

    def _function(self, entry: Function) -> Any:
        if entry["name"] not in self._made:
            from ._function import make_function

            self._made.setdefault(entry["name"], make_function(entry, self._loader()))
        return self._made[entry["name"]]

    def _choice(self, entries: list[Kernel]) -> Any:
        name = entries[0]["choice"]
        if name not in self._made:
            from ._choice import make_choice

            self._made.setdefault(name, make_choice(f"{self.name}.{name}", entries, self._kernel))
        return self._made[name]

    def _shader(self, entry: ShaderEntry) -> Any:
        from ._shaders import Shader

        return Shader(entry, self._read)

    def _loader(self) -> Loader:
        if "" not in self._made:
            from ._loading import Loader

            self._made.setdefault("", Loader(self.name, self.manifest, self._read))
        return self._made[""]  # type: ignore[no-any-return]

    def _kernel(self, entry: Kernel) -> Any:
        if entry["name"] not in self._made:
            from ._kernel import make_kernel

            self._made.setdefault(entry["name"], make_kernel(entry, self._loader()))
        return self._made[entry["name"]]
