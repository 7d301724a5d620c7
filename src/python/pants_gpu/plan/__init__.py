"""Settings in, command lines out, in the subset of Python that is also Starlark.

Each file stands alone, uses only lists, dicts and strings, and returns errors as values.
docs/architecture.md describes the shape of a plan.
"""
