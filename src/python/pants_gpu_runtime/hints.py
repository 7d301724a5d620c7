"""The types in generated stubs. Nothing imports this at run time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from ctypes import c_void_p
from typing import (
    Any,
    ParamSpec,
    Protocol,
    SupportsComplex,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
)

from ._library import Library as Library
from ._shaders import Shader as Shader

_P = ParamSpec("_P")


class _CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class _DLPackArray(Protocol):
    def __dlpack_device__(self) -> Any: ...


class _MemoryPointer(Protocol):
    @property
    def ptr(self) -> int: ...


Pointer: TypeAlias = _CudaArray | _DLPackArray | _MemoryPointer | c_void_p | None
HostPointer: TypeAlias = Pointer | str | bytes
# CuPy's textures and surfaces have a `ptr` too.
Handle: TypeAlias = SupportsIndex | _MemoryPointer
Int: TypeAlias = SupportsIndex
Float: TypeAlias = SupportsFloat
Complex: TypeAlias = complex | SupportsComplex | SupportsFloat
Bool: TypeAlias = Any
Value: TypeAlias = Any
DeviceArray: TypeAlias = Any
Stream: TypeAlias = Any
Dim: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


class Kernel(Protocol[_P]):
    symbol: str
    demangled: str
    resources: Mapping[str, Mapping[str, int]]

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> None: ...

    def cupy_function(self) -> Any: ...


kernel: _Decorator


class _Decorator(Protocol):
    def __call__(self, function: Callable[_P, None]) -> Kernel[_P]: ...


class Choice(Protocol):
    def __call__(self, *args: Any, grid: Dim, block: Dim, **kwargs: Any) -> None: ...

    def __getitem__(self, arguments: Any) -> Any: ...


class Status(Protocol[_P]):
    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> int: ...

    def checked(self, *args: _P.args, **kwargs: _P.kwargs) -> None: ...


status: _StatusDecorator


class _StatusDecorator(Protocol):
    def __call__(self, function: Callable[_P, object]) -> Status[_P]: ...
