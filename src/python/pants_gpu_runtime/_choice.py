"""One Python function for several kernels: a template's instantiations, or overloads.

The arguments' types pick the kernel, which then makes its own checks of them.
"""

from __future__ import annotations

import ctypes
import functools
import numbers
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from ._callee import is_tracing
from ._gpu import is_cupy
from ._values import USER_ERRORS, check_elements, integer_range, kind_of, pack
from ._views import dtype_name

if TYPE_CHECKING:
    from ._manifest import Kernel, Layout, Pointer

# How well a value fits a parameter.
_NOT, _CONVERTED, _NATURAL, _EXACT = range(4)
_OPTIONS = "grid, block, shared_mem, stream, cooperative, cluster"
_DEFAULTS = "grid, block, shared_mem=0, stream=None, cooperative=False, cluster=None"
_BY_NAME = ", ".join(f"{name}={name}" for name in _OPTIONS.split(", "))

# As in _kernel.py, all names but the parameters' start with _pg. The first is for kernels whose
# parameters have the same names, and spares a call's arguments from being packed twice.
_ALIKE = f"""\
def choice({{names}} *, {_DEFAULTS}):
    if _pg_is_tracing():
        return _pg_traced(({{names}}), {{{{}}}})({{names}} {_BY_NAME})
    try:
        _pg_callee = _pg_known[{{key}}]
    except _pg_unknown:
        _pg_callee = _pg_learn(({{names}}))
    _pg_callee.call({{names}} {_OPTIONS})
"""
_UNLIKE = f"""\
def choice(*_pg_values, {_DEFAULTS}, **_pg_named):
    if _pg_named or _pg_is_tracing():
        return _pg_traced(_pg_values, _pg_named)(*_pg_values, **_pg_named, {_BY_NAME})
    try:
        {{keys}}
    except _pg_unknown:
        _pg_callee = _pg_learn(_pg_values)
    _pg_callee.call(*_pg_values, {_OPTIONS})
"""


def subscript_of(arguments: str) -> str:
    """A template's arguments with nothing in them that a person might spell two ways."""
    text = re.sub(r"\b(\d+)[uUlL]+\b", r"\1", arguments)
    text = re.sub(r"\bTrue\b", "true", re.sub(r"\bFalse\b", "false", text))
    return re.sub(r" ?([^\w ]) ?", r"\1", " ".join(text.split()))


def _elements(value: Any) -> tuple[str | None, int] | None:
    """The dtype's name and size, if it is an array that says them."""
    dtype = getattr(value, "dtype", None)
    return (dtype_name(dtype), dtype.itemsize) if hasattr(dtype, "itemsize") else None  # type: ignore[union-attr]


def _is_address(value: Any) -> bool:
    names = ("__cuda_array_interface__", "__dlpack__", "__torch_function__")
    is_raw = value is None or isinstance(value, ctypes.c_void_p)
    return (
        is_raw
        or is_cupy(value, "ndarray")
        or is_cupy(value, "cuda", "MemoryPointer")
        or any(
            hasattr(type(value), name) or name in getattr(value, "__dict__", ()) for name in names
        )
    )


def _fit_of_array(layout: Pointer, value: Any) -> int:
    if not _is_address(value):
        return _NOT
    if not (elements := _elements(value)) or layout["to"]["kind"] == "opaque":
        return _CONVERTED
    check_elements(layout["to"], *elements)
    return _EXACT if layout["to"]["kind"] == "scalar" else _NATURAL


def _fit(layout: Layout, value: Any) -> int:
    """A number's size never counts, so a kernel is not picked by one call's values."""
    try:
        if layout["kind"] == "pointer":
            return _fit_of_array(layout, value)
        if layout["kind"] != "scalar":
            pack(layout, value, lambda pointer, value: 0)
            return _NATURAL
    except USER_ERRORS as error:
        return _NATURAL if isinstance(error, OverflowError) else _NOT
    if _is_address(value):
        return _NOT
    if (_elements(value) or (type(value).__name__,))[0] == layout["dtype"]:
        return _EXACT
    # bool, integer, real and complex, each of which converts to those after it.
    bounds = integer_range(layout)
    wanted = (bounds != (0, 1)) if bounds else 2 + layout["dtype"].startswith("complex")
    kinds = (bool, numbers.Integral, numbers.Real, numbers.Complex)
    given = next((rank for rank, kind in enumerate(kinds) if isinstance(value, kind)), 4)
    return _NATURAL if given == wanted else _CONVERTED if given < wanted else _NOT


def _best(fits: Mapping[int, Sequence[int]]) -> list[int]:
    """As in C++: those that no other beats on one argument and equals on the rest."""
    fitting = {index: tuple(fit) for index, fit in fits.items() if _NOT not in fit}
    kinds = set(fitting.values())
    beaten = {a for a in kinds for b in kinds if a != b and all(x <= y for x, y in zip(a, b))}
    return [index for index, fit in fitting.items() if fit not in beaten]


def _described(value: Any) -> str:
    elements = _elements(value) if _is_address(value) else None
    return f"{kind_of(value)} of {elements[0] or 'records'}" if elements else kind_of(value)


class _Picker:
    def __init__(
        self, label: str, entries: Sequence[Kernel], kernel: Callable[[Kernel], Any]
    ) -> None:
        self.label, self.entries, self.kernel = label, entries, kernel
        self._layouts = [[p["layout"] for p in each["parameters"]] for each in entries]
        self.known: dict[Any, Any] = {}
        # By the number of arguments, the positions that tell its kernels apart.
        self.deciding = {count: self._deciding(count) for count in {*map(len, self._layouts)}}

    def _deciding(self, count: int) -> list[int]:
        """One pointer if it is enough, as it is for most templates, or else all that differ."""
        signatures = {tuple(map(repr, each)) for each in self._layouts if len(each) == count}
        kinds = [len({each[at] for each in signatures}) for at in range(count)]
        differing = [at for at in range(count) if kinds[at] > 1]
        enough = (
            at for at in differing if kinds[at] == len(signatures) and self._points(count, at)
        )
        return next(([at] for at in enough), differing)

    def _points(self, count: int, at: int) -> bool:
        return all(each[at]["kind"] == "pointer" for each in self._layouts if len(each) == count)

    def key(self, count: int, values: Sequence[str]) -> str:
        """Python's text for a key of `known`, from that for each argument."""
        parts = [str(count)] if len(self.deciding) > 1 or not self.deciding[count] else []
        for at in self.deciding[count]:
            is_array = self._points(count, at)
            parts += [] if is_array else [f"{values[at]}.__class__"]
            parts.append(
                f"{values[at]}.dtype" if is_array else f"_pg_get({values[at]}, 'dtype', None)"
            )
        return f"({', '.join(parts)})"

    def _bound(self, values: Sequence[Any], named: Mapping[str, Any]) -> Iterator[Any]:
        """The index of each kernel that takes as many, with its arguments in order."""
        for index, entry in enumerate(self.entries):
            rest = [each["name"] for each in entry["parameters"][len(values) :]]
            if len(entry["parameters"]) >= len(values) and set(rest) == set(named):
                yield index, [*values, *(named[name] for name in rest)]

    def refuse(self, problem: str, among: Sequence[Kernel], kind: type[Exception]) -> NoReturn:
        lines = [f"\n  {each['name']}: {each['demangled']}" for each in among[:40]]
        lines += [f"\n  and {len(among) - 40} more"] if len(among) > 40 else []
        raise kind(f"{self.label}: {problem}. The choices:{''.join(lines)}")

    def pick(self, values: Sequence[Any], named: Mapping[str, Any]) -> Any:
        bound = self._bound(values, named)
        best = _best({i: list(map(_fit, self._layouts[i], given)) for i, given in bound})
        if len(best) == 1:
            return self.kernel(self.entries[best[0]])
        given = [*map(_described, values), *(f"{k}={_described(v)}" for k, v in named.items())]
        if not best:
            self.refuse(f"no kernel takes ({', '.join(given)})", self.entries, TypeError)
        tied = [self.entries[index] for index in best]
        how = "by subscript or by its name" if tied[0]["subscripts"] else "by its name"
        problem = f"{len(best)} kernels take ({', '.join(given)}), so pick one {how}"
        self.refuse(problem, tied, TypeError)

    def learn(self, values: Sequence[Any]) -> Any:
        """A pick is kept only where the types in its key alone lead to it."""
        kernel, count = self.pick(values, {}), len(values)
        deciding = self.deciding[count]
        alone = {
            index: [_fit(self._layouts[index][at], values[at]) for at in deciding]
            for index, _ in self._bound(values, {})
        }
        is_typed = all(
            _elements(values[at]) or type(values[at]) in (bool, int, float, complex)
            for at in deciding
        )
        if is_typed and [self.kernel(self.entries[i]) for i in _best(alone)] == [kernel]:
            key = self.key(count, [f"values[{at}]" for at in range(count)])
            self.known[eval(key, {"values": values, "_pg_get": getattr})] = kernel._callee
        return kernel._callee

    def function(self) -> Callable[..., None]:
        names = {tuple(p["name"] for p in each["parameters"]) for each in self.entries}
        if len(names) == 1:
            (same,) = names
            listed = "".join(f"{name}, " for name in same)
            source = _ALIKE.format(names=listed, key=self.key(len(same), same))
        else:
            values = [f"_pg_values[{at}]" for at in range(max(self.deciding))]
            keys = "".join(
                f"{self.key(count, values)} if len(_pg_values) == {count} else "
                for count in self.deciding
            )
            source = _UNLIKE.format(keys=f"_pg_callee = _pg_known[{keys} None]")
        scope: dict[str, Any] = {
            **{"_pg_known": self.known, "_pg_learn": self.learn, "_pg_traced": self.pick},
            **{"_pg_is_tracing": is_tracing, "_pg_get": getattr},
            "_pg_unknown": (AttributeError, KeyError, TypeError),
        }
        exec(compile(source, f"<{self.label}>", "exec"), scope)
        return scope["choice"]  # type: ignore[no-any-return]


class Choice(functools.partial):  # type: ignore[type-arg]
    """A function cannot be subscripted, and this is the cheapest thing to call that can."""

    _picker: _Picker
    _subscripts: dict[str, list[Kernel]]

    def __getitem__(self, arguments: Any) -> Any:
        listed = arguments if isinstance(arguments, tuple) else (arguments,)
        text, picker = subscript_of(",".join(map(str, listed))), self._picker
        found = self._subscripts.get(text, [])
        if len(found) == 1:
            return picker.kernel(found[0])
        if not found:
            picker.refuse(f"no kernel has the arguments <{text}>", picker.entries, LookupError)
        return make_choice(f"{picker.label}<{text}>", found, picker.kernel)

    def __repr__(self) -> str:
        return f"<{self._picker.label}: a choice of {len(self._picker.entries)} kernels>"


def make_choice(label: str, entries: Sequence[Kernel], kernel: Callable[[Kernel], Any]) -> Choice:
    picker = _Picker(label, entries, kernel)
    choice = Choice(picker.function())
    choice._picker, choice._subscripts = picker, {}
    for entry in entries:
        for text in entry["subscripts"]:
            choice._subscripts.setdefault(text, []).append(entry)
    choice.__doc__ = "Launches one of:" + "".join(f"\n    {e['demangled']}" for e in entries)
    return choice
