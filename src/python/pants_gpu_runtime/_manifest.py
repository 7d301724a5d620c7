"""The types of manifest.json, format 1. The plugin writes them, and the runtime reads them.

The runtime imports this only for type checkers, so it adds nothing to a program's start.
"""

from __future__ import annotations

from typing import Literal, TypedDict, Union


class _Placed(TypedDict):
    size: int
    align: int


class Scalar(_Placed):
    kind: Literal["scalar"]
    dtype: str


class Pointer(_Placed):
    kind: Literal["pointer"]
    to: Layout
    const: bool


class Stream(_Placed):
    kind: Literal["stream"]


class Array(_Placed):
    kind: Literal["array"]
    of: Known
    count: int


class Field(TypedDict):
    name: str
    offset: int
    layout: Known


class Struct(_Placed):
    kind: Literal["struct"]
    fields: list[Field]


class Opaque(TypedDict):
    """A type that is passed as raw bytes."""

    kind: Literal["opaque"]
    size: int | None


class Untyped(TypedDict):
    """A parameter of ready-made PTX, which may be an integer or a pointer."""

    kind: Literal["untyped"]
    size: int


Known = Union[Scalar, Pointer, Stream, Array, Struct]
Layout = Union[Known, Opaque, Untyped]


class Value(TypedDict):
    # As C++ spells it.
    type: str
    layout: Layout


class Parameter(Value):
    name: str


class KernelParameter(Parameter):
    size: int
    offset: int


class OfUnit(TypedDict, total=False):
    """With its `source`, these tell which images hold a thing. Each is left out if it is empty."""

    variant: str
    # A long list of instantiations is compiled in parts.
    part: int


class Symbol(OfUnit):
    # In Python, in the image, and in C++. A variant's name is the variant's, a dot, and its own.
    name: str
    symbol: str
    demangled: str
    source: str
    # What it uses on each architecture that has it, such as `registers`.
    archs: dict[str, dict[str, int]]


class _Kernel(Symbol):
    parameters: list[KernelParameter]


class Kernel(_Kernel, total=False):
    # Those of its parameters in each image, if the images differ.
    offsets: dict[str, list[int]]
    # The function that picks among it and others, and the template's arguments that pick it.
    choice: str
    subscripts: list[str]


class Variable(Symbol, Value):
    space: str


class _Function(Symbol):
    parameters: list[Parameter]
    returns: Value


class Function(_Function, total=False):
    # If it returns an enum, which of the manifest's `statuses` names the values.
    statuses: int


class EntryPoint(TypedDict):
    name: str
    stage: str
    workgroup_size: list[int] | None


class Binding(TypedDict):
    name: str
    set: int
    binding: int
    kind: str


class Interface(TypedDict):
    entry_points: list[EntryPoint]
    bindings: list[Binding]


class Shader(Interface):
    name: str
    source: str
    file: str


class Image(OfUnit):
    source: str
    arch: str
    file: str


class _Need(TypedDict):
    requirement: str
    soname: str


class Need(_Need, total=False):
    # Only for one that is in the bundle.
    file: str


class Import(TypedDict):
    """A package whose libraries an extension calls."""

    name: str
    title: str
    # The release that it was compiled against. On a stable ABI, any from `oldest` on will do.
    version: str
    oldest: str
    # The CUDA that the package must be built for, or an empty string.
    cuda: str


class Extension(TypedDict):
    # The name of the module that it defines, or an empty string if it defines none.
    module: str
    # By a version of Python, `abi3` or `any`.
    files: dict[str, str]
    oldest_python: str
    imports: list[Import]


class _Host(TypedDict):
    file: str
    output: str


class Host(_Host, total=False):
    """An archive has the last three of these, and all else the first two."""

    needs: list[Need]
    platform_tag: str
    extension: Extension
    link_flags: list[str]
    link_dirs: list[str]
    include_dirs: list[str]


class _Manifest(TypedDict):
    format: int
    platform: str
    toolkit: str
    images: list[Image]
    kernels: list[Kernel]
    variables: list[Variable]


class Manifest(_Manifest, total=False):
    """A shader library has the last of these, and a host library the three before it."""

    # The file of the compiled caller.
    caller: str
    host: Host
    functions: list[Function]
    statuses: list[dict[str, str]]
    shaders: list[Shader]
