"""The module of a library that this machine could not compile: it imports, and no call works."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NoReturn

from ._library import FORMAT, Library

_EMPTY = {"format": FORMAT, "images": [], "kernels": [], "variables": []}


class _Unbuilt(Library):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, lambda _: json.dumps(_EMPTY).encode())
        self._problem = " ".join(f"{name} has no images: {problem}".split())

    def problem(self) -> str:
        return self._problem

    def __str__(self) -> str:
        return self._problem


class _Missing:
    """Stands for any kernel, function, variant or shader, since their names are not known."""

    def __init__(self, library: _Unbuilt) -> None:
        self._library = library

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError(self._library.problem())

    def __getitem__(self, arguments: Any) -> _Missing:
        return self

    def __iter__(self) -> NoReturn:
        self()

    def __getattr__(self, name: str) -> _Missing:
        # Tools look for such names, and must find none.
        if name.startswith("_"):
            raise AttributeError(name)
        return self


def bind(module: str, problem: str) -> tuple[Library, Callable[[str], Any]]:
    """Its `library` and `__getattr__`."""
    library = _Unbuilt(module, problem)
    return library, _Missing(library).__getattr__
