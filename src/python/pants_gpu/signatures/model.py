"""What a reader finds in the compiler's outputs for one source and architecture.

manifest/build.py joins these, and gives each thing its Python name.
"""

from __future__ import annotations

from typing import TypedDict

from pants_gpu_runtime._manifest import Interface, KernelParameter, Parameter, Value


class Found(TypedDict):
    symbol: str
    # The source or header that defines it.
    file: str


class FoundKernel(Found):
    # Those that `instantiate` gives it.
    names: list[str]
    parameters: list[KernelParameter]
    resources: dict[str, int]


class FoundVariable(Found, Value):
    space: str


class FoundFunction(Found):
    parameters: list[Parameter]
    returns: Value


class Facts(TypedDict):
    kernels: list[FoundKernel]
    variables: list[FoundVariable]
    functions: list[FoundFunction]
    # Of a shader.
    interface: Interface


def no_facts() -> Facts:
    interface: Interface = {"entry_points": [], "bindings": []}
    return {"kernels": [], "variables": [], "functions": [], "interface": interface}
