"""The one exception that users are meant to read."""


class GpuBuildError(Exception):
    """Says what was wanted, what was found and what to do about it."""
