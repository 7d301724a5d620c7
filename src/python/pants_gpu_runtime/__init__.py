"""Launches the kernels that pants-gpu built. Importing this needs no GPU and no CuPy.

Imports here are relative, because a wheel of kernels carries its own copy under another name.
"""

from __future__ import annotations

import os
from collections.abc import Callable

from ._library import Library

__all__ = ["Library", "load"]


def load(directory: str | os.PathLike[str]) -> Library:
    """Opens a directory that `pants package` wrote for a library."""

    def read(name: str) -> bytes:
        with open(os.path.join(directory, name), "rb") as file:
            return file.read()

    return Library(os.path.basename(os.path.abspath(directory)), read)


def bind(
    namespace: dict[str, object], data: str
) -> tuple[Library, Callable[[str], object], Callable[[], list[str]]]:
    """What a generated module calls: its `library`, `__getattr__` and `__dir__`."""
    module = str(namespace["__name__"])
    directory = os.path.join(os.path.dirname(str(namespace["__file__"])), data)
    # The module's own loader can also read from inside a zip.
    get_data = namespace["__loader__"].get_data  # type: ignore[attr-defined]
    library = Library(module, lambda name: get_data(os.path.join(directory, name)))

    def listed() -> list[str]:
        return [*library.kernels, *library.functions, *library.shaders]

    def attribute(name: str) -> object:
        if name == "__all__":
            return listed()
        if not (name.startswith("__") and name.endswith("__")):
            for made in (library.kernels, library.functions, library.shaders):
                if name in made:
                    return namespace.setdefault(name, made[name])
            if name in library.variables:
                return library.variables[name]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    # Variables are left out, or `help()` would need a GPU to read them.
    return library, attribute, lambda: sorted({*namespace, *listed()})
