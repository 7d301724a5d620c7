"""Calls a shared library's `extern "C"` function, with the checks that a kernel's launch has."""

from __future__ import annotations

import ctypes
import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._arrays import Arrays, View, check_view, choose_stream, dtype_name
from ._loading import Loader
from ._values import STRUCT_CODES, fields_of, kind_of, pack

if TYPE_CHECKING:
    from ._manifest import Function, Layout, Parameter, Pointer, Value

_USER_ERRORS = (TypeError, ValueError, OverflowError)
_INTEGERS = {1: ctypes.c_int8, 2: ctypes.c_int16, 4: ctypes.c_int32, 8: ctypes.c_int64}
_SCALARS: dict[str, Any] = {
    **{name: getattr(ctypes, f"c_{name}") for name in STRUCT_CODES if "int" in name},
    **{"float32": ctypes.c_float, "float64": ctypes.c_double, "bool": ctypes.c_bool},
}


def _ctype(layout: Layout) -> Any:
    """The ABI passes a struct by what its members are, so each must be spelled out."""
    if layout["kind"] in ("pointer", "stream"):
        return ctypes.c_void_p
    if layout["kind"] == "array":
        return _ctype(layout["of"]) * layout["count"]
    if layout["kind"] == "scalar":
        return _SCALARS.get(layout["dtype"]) or _INTEGERS[layout["size"]]
    fields = [(field["name"], _ctype(field["layout"])) for field in fields_of(layout)]
    ctype: Any = type("Struct", (ctypes.Structure,), {"_fields_": fields})
    natural = [getattr(ctype, name).offset for name, _ in fields]
    placed = [field["offset"] for field in fields_of(layout)]
    if not fields or natural != placed or ctypes.sizeof(ctype) != layout["size"]:
        raise TypeError("has a type that cannot be passed by value from Python. Take a pointer")
    return ctype


class _Call:
    """The arguments of one call. CuPy is touched only if one of them is on the GPU."""

    def __init__(self, loader: Loader, stream: Any, values: tuple[Any, ...]) -> None:
        self._loader, self._given_stream, self._values = loader, stream, values
        self._alive: list[Any] = []
        self.arrays: Arrays | None = None
        self.stream = 0

    def use_gpu(self) -> Arrays:
        if self.arrays is None:
            gpu = self._loader.gpu()
            device = gpu.activate()
            self.stream = choose_stream(gpu, device, self._given_stream, self._values)
            self.arrays = Arrays(gpu, device, self.stream)
        return self.arrays

    def address_of(self, layout: Pointer, value: Any) -> int:
        if value is None:
            return 0
        if isinstance(value, ctypes.c_void_p):
            return value.value or 0
        if isinstance(value, (str, bytes)):
            to = layout["to"]
            is_text = to["kind"] != "scalar" or to["dtype"] in ("char", "uint8")
            if not layout["const"] or not is_text:
                raise TypeError(f"needs an array, and got a {kind_of(value)}")
            text = ctypes.create_string_buffer(value.encode() if isinstance(value, str) else value)
            self._alive.append(text)
            return ctypes.addressof(text)
        # The signature does not say which memory a pointer is for, so NumPy's is allowed too.
        if "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray):
            dtype, flags = value.dtype, value.flags
            if not dtype.isnative:
                raise ValueError("got a big-endian array")
            view = View(value.ctypes.data, dtype_name(dtype), dtype.itemsize, flags.c_contiguous, 0)
            view.writable = flags.writeable
            check_view(layout, view, 0)
            return view.address
        if isinstance(value, (int, float, list, tuple)):
            raise TypeError(
                f"needs an array, None or a ctypes.c_void_p, and got a {kind_of(value)}"
            )
        return self.use_gpu().address_of(layout, value)

    def argument(self, layout: Layout, value: Any) -> Any:
        if layout["kind"] != "stream":
            ctype = _ctype(layout)
            return ctype.from_buffer_copy(pack(layout, value, self.address_of))
        self.use_gpu()
        if value is not self._given_stream:
            gpu = self._loader.gpu()
            return ctypes.c_void_p(choose_stream(gpu, gpu.activate(), value, self._values))
        return ctypes.c_void_p(self.stream)


def _signature(parameters: list[Parameter]) -> inspect.Signature:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    listed = [inspect.Parameter(p["name"], kind, annotation=p["type"]) for p in parameters]
    if parameters and parameters[-1]["layout"]["kind"] == "stream":
        listed[-1] = listed[-1].replace(default=None)
    return inspect.Signature(listed)


def _result_type(label: str, returns: Value) -> Any:
    if returns["type"] in ("void", "const char*"):
        return None if returns["type"] == "void" else ctypes.c_char_p
    try:
        return _ctype(returns["layout"])
    except TypeError as error:
        raise TypeError(f"{label}: its result ({returns['type']}) {error}.") from None


def make_function(entry: Function, loader: Loader) -> Callable[..., Any]:
    label, parameters = f"{loader.name}.{entry['name']}", entry["parameters"]
    signature = _signature(parameters)

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{label}: {error}.") from None
        bound.apply_defaults()
        values = tuple(bound.arguments.values())
        streams = (v for p, v in zip(parameters, values) if p["layout"]["kind"] == "stream")
        call, arguments = _Call(loader, next(streams, None), values), []
        for parameter, value in zip(parameters, values):
            try:
                arguments.append(call.argument(parameter["layout"], value))
            except _USER_ERRORS as error:
                raise next(kind for kind in _USER_ERRORS if isinstance(error, kind))(
                    f"{label}: parameter `{parameter['name']}` ({parameter['type']}) {error}."
                ) from None
        native = loader.shared()[entry["symbol"]]
        native.restype = _result_type(label, entry["returns"])
        if call.arrays is None:
            result = native(*arguments)
        else:
            with call.arrays.in_order():
                result = native(*arguments)
        if entry["returns"]["type"] == "const char*":
            return result and result.decode()
        return ctypes.c_void_p(result) if native.restype is ctypes.c_void_p else result

    function.__name__ = function.__qualname__ = entry["name"]
    function.__module__ = loader.name
    function.__doc__ = f"Calls {entry['symbol']}, from {entry['source']}."
    function.__signature__ = signature.replace(return_annotation=entry["returns"]["type"])  # type: ignore[attr-defined]
    return function
