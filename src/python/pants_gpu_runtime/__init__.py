"""Launches the kernels that pants-gpu built. Importing this needs no GPU and no CuPy.

Imports here are relative, because a wheel of kernels carries its own copy under another name.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from types import ModuleType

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
    return library, *_attributes(library, namespace, "")


def _attributes(
    library: Library, namespace: dict[str, object], prefix: str
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """For the module, or with a `prefix` for the one inside it that stands for a variant."""
    module = namespace["__name__"]

    def callables() -> tuple[Mapping[str, object], ...]:
        return library.kernels, library.choices, library.functions, library.shaders

    def listed() -> list[str]:
        names = [name for made in callables() for name in made]
        names += [name for name in library.variables if "." in name and not prefix]
        own = (name[len(prefix) :] for name in names if name.startswith(prefix))
        return list(dict.fromkeys(name.partition(".")[0] for name in own))

    def attribute(name: str) -> object:
        if name == "__all__":
            return listed()
        if not (name.startswith("__") and name.endswith("__")):
            for made in callables():
                if prefix + name in made:
                    return namespace.setdefault(name, made[prefix + name])
            if prefix + name in library.variables:
                return library.variables[prefix + name]
            if name in listed():
                variant = ModuleType(f"{module}.{name}")
                hooks = _attributes(library, vars(variant), name + ".")
                vars(variant).update(zip(("__getattr__", "__dir__"), hooks))
                return namespace.setdefault(name, variant)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    # Variables are left out, or `help()` would need a GPU to read them.
    return attribute, lambda: sorted({*namespace, *listed()})
