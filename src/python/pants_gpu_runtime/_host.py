"""The plain path of a call to an `extern "C"` function, with the checks that a launch has."""

from __future__ import annotations

import ctypes
import inspect
import sys
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from ._arrays import Arrays, choose_stream
from ._callee import Callee
from ._frames import MAX_STACK_WORDS, Frame
from ._loading import Loader
from ._torch import check_on_gpu, is_tensor
from ._values import STRUCT_CODES, USER_ERRORS, fields_of, kind_of, pack, reworded, takes_text
from ._views import View, check_view, dtype_name

if TYPE_CHECKING:
    from ._caller import Caller
    from ._manifest import Function, Layout, Parameter, Pointer, Value

_INTEGERS = {1: ctypes.c_int8, 2: ctypes.c_int16, 4: ctypes.c_int32, 8: ctypes.c_int64}


def _struct(fields: list[tuple[str, Any]]) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


_SCALARS: dict[str, Any] = {
    **{name: getattr(ctypes, f"c_{name}") for name in STRUCT_CODES if "int" in name},
    **{"float32": ctypes.c_float, "float64": ctypes.c_double, "bool": ctypes.c_bool},
    "complex64": _struct([("real", ctypes.c_float), ("imag", ctypes.c_float)]),
    "complex128": _struct([("real", ctypes.c_double), ("imag", ctypes.c_double)]),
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
    ctype = _struct(fields)
    natural = [getattr(ctype, name).offset for name, _ in fields]
    placed = [field["offset"] for field in fields_of(layout)]
    if not fields or natural != placed or ctypes.sizeof(ctype) != layout["size"]:
        raise TypeError("has a type that cannot be passed by value from Python. Take a pointer")
    return ctype


class _Call:
    """The arguments of one call. The GPU is touched only if one of them is on it."""

    def __init__(self, loader: Loader, stream: Any, values: tuple[Any, ...]) -> None:
        self._loader, self._given_stream, self._values = loader, stream, values
        self._alive: list[Any] = []
        self.arrays: Arrays | None = None

    def _use_gpu(self) -> Arrays:
        if self.arrays is None:
            device = self._loader.activate()
            stream = choose_stream(self._loader, device, self._given_stream, self._values)
            self.arrays = Arrays(self._loader, device, stream)
        return self.arrays

    def _address_of(self, layout: Pointer, value: Any) -> int:
        if value is None:
            return 0
        if isinstance(value, ctypes.c_void_p):
            return value.value or 0
        if isinstance(value, (str, bytes)):
            if not takes_text(layout):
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
        if is_tensor(value):
            check_on_gpu(value)
        return self._use_gpu().address_of(layout, value)

    def argument(self, layout: Layout, value: Any) -> bytes:
        if layout["kind"] != "stream":
            return pack(layout, value, self._address_of)
        arrays = self._use_gpu()
        stream = arrays.stream
        if value is not self._given_stream:
            stream = choose_stream(self._loader, arrays.device, value, self._values)
        return bytes(ctypes.c_void_p(stream))


def _signature(parameters: list[Parameter]) -> inspect.Signature:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    listed = [inspect.Parameter(p["name"], kind, annotation=p["type"]) for p in parameters]
    if parameters and parameters[-1]["layout"]["kind"] == "stream":
        listed[-1] = listed[-1].replace(default=None)
    return inspect.Signature(listed)


class HostFunction(Callee):
    """Its arguments are a tuple and a dict of the function's."""

    returns: Value

    def __init__(self, entry: Function, loader: Loader) -> None:
        super().__init__(entry["name"], entry["parameters"], loader)
        self._symbol, self.returns = entry["symbol"], entry["returns"]
        self.signature = _signature(entry["parameters"])
        self.statuses = loader.statuses[entry["statuses"]] if "statuses" in entry else {}
        self._types: dict[int, Any] = {}

    def as_written(self, arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return arguments[0], arguments[1]

    def arguments_for(
        self, positional: tuple[Any, ...], named: dict[str, Any], stream: int | None
    ) -> tuple[Any, ...]:
        values = zip(self.parameters, self._bind(positional, named))
        return tuple(stream if v is None and _is_stream(p) else v for p, v in values), {}

    def _bind(self, positional: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        try:
            bound = self.signature.bind(*positional, **named)
        except TypeError as error:
            raise TypeError(f"{self.label}: {error}.") from None
        bound.apply_defaults()
        return tuple(bound.arguments.values())

    @cached_property
    def _result_type(self) -> Any:
        spelled = self.returns["type"]
        if spelled in ("void", "const char*"):
            return None if spelled == "void" else ctypes.c_char_p
        try:
            return _ctype(self.returns["layout"])
        except TypeError as error:
            raise TypeError(f"{self.label}: its result ({spelled}) {error}.") from None

    def result(self, data: bytes) -> Any:
        if self._result_type is None:
            return None
        made = self._result_type.from_buffer_copy(data)
        if self._result_type is ctypes.c_char_p:
            return made.value and made.value.decode()
        if self.returns["layout"]["kind"] != "scalar":
            return made
        return complex(made.real, made.imag) if hasattr(made, "imag") else made.value

    @cached_property
    def _native(self) -> Any:
        native = self.loader.shared()[self._symbol]
        # ctypes converts the result of any type but a subclass.
        kind = self._result_type
        native.restype = kind and type("Result", (kind,), {})
        return native

    @cached_property
    def _guarded(self) -> tuple[Any, int, Frame] | None:
        """The guard, the function's address and its frame. An older library has no guard."""
        guard = getattr(self.loader.shared(), "pants_gpu_guard", None)
        frame = Frame([each["layout"] for each in self.parameters], self.returns["layout"])
        if guard is None or frame.stack_words > MAX_STACK_WORDS:
            return None
        guard.restype = ctypes.c_void_p
        return guard, ctypes.cast(self._native, ctypes.c_void_p).value or 0, frame

    def make_caller(self) -> Caller | None:
        from ._caller import host_caller

        return host_caller(self, *self._guarded) if self._guarded else None

    def threw(self, description: int) -> NoReturn:
        text = ctypes.string_at(description).decode(errors="replace")
        ctypes.CDLL(None).free(ctypes.c_void_p(description))
        raise RuntimeError(f"{self.label} threw {text}")

    def describe(self, status: int) -> str:
        name = self.statuses.get(str(status))
        return f"{self.label} returned {f'{name} ({status})' if name else status}."

    def _invoke(self, arguments: list[bytes]) -> tuple[bytes, int]:
        if self._guarded:
            guard, address, frame = self._guarded
            return frame.call(guard, address, arguments)
        typed = (self._types[i].from_buffer_copy(data) for i, data in enumerate(arguments))
        made = self._native(*typed)
        return b"" if made is None else bytes(made), 0

    def run(self, *arguments: Any) -> Any:
        values = self._bind(*arguments)
        streams = (v for p, v in zip(self.parameters, values) if _is_stream(p))
        call, packed = _Call(self.loader, next(streams, None), values), []
        for index, (parameter, value) in enumerate(zip(self.parameters, values)):
            try:
                if index not in self._types:
                    self._types[index] = _ctype(parameter["layout"])
                packed.append(call.argument(parameter["layout"], value))
            except USER_ERRORS as error:
                where = f"{self.label}: parameter `{parameter['name']}` ({parameter['type']})"
                raise reworded(error, f"{where} {error}.") from None
        with call.arrays.in_order() if call.arrays else nullcontext():
            # The function may go on to change the device.
            self.learn(call.arrays.device if call.arrays else None)
            data, thrown = self._invoke(packed)
        return self.threw(thrown) if thrown else self.result(data)


def _is_stream(parameter: Parameter) -> bool:
    return parameter["layout"]["kind"] == "stream"
