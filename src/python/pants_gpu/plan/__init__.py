"""Turns settings and sources into steps. Nothing here reads a file, runs a program or knows Pants.

Bazel runs the same code, as the .bzl files that `build-support/starlark.py` writes from it. So it
keeps to what Starlark can do: no classes with methods, sets, `while`, `try` or recursion.
Start at model.py for the types, and at library.py for how a plan is put together.
"""
