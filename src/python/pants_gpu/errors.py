"""The one exception that users are meant to read. Every layer may raise it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class GpuBuildError(Exception):
    """Says what was wanted, what was found and what to do about it."""


class NotBuiltHere(GpuBuildError):
    """There is no toolchain for this kind of machine. A goal that ships nothing may go on."""


@contextmanager
def raised_as(kind: type[Exception]) -> Iterator[None]:
    """For a check of a BUILD file, which Pants reports well only as one of its own types."""
    try:
        yield
    except GpuBuildError as error:
        raise kind(str(error)) from None
