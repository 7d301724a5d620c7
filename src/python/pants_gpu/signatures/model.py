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
    # Empty for PTX, which uses nothing until a driver assembles it.
    resources: dict[str, int]
    # Whether it comes with the toolkit's headers, as CUB's do, and was not asked for by name.
    in_toolkit: bool


def found_kernel(symbol: str, file: str, parameters: list[KernelParameter]) -> FoundKernel:
    return {
        "symbol": symbol,
        "file": file,
        "names": [],
        "parameters": parameters,
        "resources": {},
        "in_toolkit": False,
    }


class FoundVariable(Found, Value):
    space: str


class FoundFunction(Found):
    parameters: list[Parameter]
    returns: Value
    # The name of each number, if it returns an enum.
    statuses: dict[str, str]


class Linked(TypedDict):
    """Of a shared library, an extension or a program."""

    # As `uname -m` has it.
    machine: str
    # Those that it loads, each with the versions of symbols that it needs of it.
    sonames: dict[str, list[str]]
    # The Python modules that it defines.
    modules: list[str]


class Facts(TypedDict):
    kernels: list[FoundKernel]
    variables: list[FoundVariable]
    functions: list[FoundFunction]
    # Of a shader.
    interface: Interface
    linked: Linked


def no_facts() -> Facts:
    interface: Interface = {"entry_points": [], "bindings": []}
    linked: Linked = {"machine": "", "sonames": {}, "modules": []}
    return {
        "kernels": [],
        "variables": [],
        "functions": [],
        "interface": interface,
        "linked": linked,
    }
