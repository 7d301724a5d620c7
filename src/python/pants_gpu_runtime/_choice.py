"""One Python function for several kernels: a template's instantiations, or overloads.

The arguments' types pick the kernel, which then makes its own checks of them. Each choice is of a
class of its own, whose `__call__` is written for its kernels and looks the pick up in a dict.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any, NoReturn

from ._callee import is_tracing, trace
from ._fitting import Traced, best, described, elements_of, fit
from ._kernel import DEFAULTS, OPTIONS, parameters_of

if TYPE_CHECKING:
    from ._manifest import Kernel

# By key, as `CALLEES`.
_CHOICES: dict[str, Choice] = {}
_MOST_LISTED = 40

_BY_NAME = ", ".join(f"{name}={name}" for name in OPTIONS.split(", "))

# As in _kernel.py, all names but the parameters' start with _pg. The first is for kernels whose
# parameters have the same names, and spares a call's arguments from being packed twice.
_ALIKE = f"""\
def call(_pg_self, /, {{names}} *, {DEFAULTS}):
    if _pg_is_tracing():
        return _pg_self._picked(({{names}}), {{{{}}}})({{names}} {_BY_NAME})
    try:
        _pg_callee = _pg_known[{{key}}]
    except _pg_unknown:
        _pg_callee = _pg_self._learn(({{names}}))
    _pg_callee.call({{names}} {OPTIONS})
"""
_UNLIKE = f"""\
def call(_pg_self, /, *_pg_values, {DEFAULTS}, **_pg_named):
    if _pg_named or _pg_is_tracing():
        return _pg_self._picked(_pg_values, _pg_named)(*_pg_values, **_pg_named, {_BY_NAME})
    try:
        _pg_callee = _pg_known[{{key}}]
    except _pg_unknown:
        _pg_callee = _pg_self._learn(_pg_values)
    _pg_callee.call(*_pg_values, {OPTIONS})
"""


def subscript_of(arguments: str) -> str:
    """A template's arguments with nothing in them that a person might spell two ways."""
    text = re.sub(r"\b(\d+)[uUlL]+\b", r"\1", arguments)
    text = re.sub(r"\bTrue\b", "true", re.sub(r"\bFalse\b", "false", text))
    return re.sub(r" ?([^\w ]) ?", r"\1", " ".join(text.split()))


def _traced_pick(
    key: str, subscript: Any, constants: Sequence[Any], names: Sequence[str]
) -> tuple[str, tuple[str, ...]]:
    """The kernel's key, and its parameters that are given by name. It runs only in tracing."""
    every = [Traced(each[0]) if isinstance(each, list) else each for each in constants]
    count = len(every) - len(names)
    found = _CHOICES[key] if subscript is None else _CHOICES[key][subscript]
    if isinstance(found, Choice):
        found = found._pick(every[:count], dict(zip(names, every[count:])))
    signature(found).bind(*every[:count], **dict.fromkeys(names), grid=1, block=1)
    return found._callee.key, tuple(each["name"] for each in found._callee.parameters[count:])


_traced_pick._dynamo_marked_constant = True  # type: ignore[attr-defined]


def _constant(value: Any) -> Any:
    """Of a traced value, what is known: a number of its kind, or its dtype in a list."""
    for kind in (bool, int, float, complex):
        if isinstance(value, kind):
            return kind(1)
    return None if value is None else [getattr(value, "dtype", None)]


def _in_graph(key: str, subscript: Any) -> Callable[..., Any]:
    """What torch.compile reads in place of a choice."""

    def launch(
        *values: Any,
        grid: Any,
        block: Any,
        shared_mem: Any = 0,
        stream: Any = None,
        cooperative: Any = False,
        cluster: Any = None,
        **named: Any,
    ) -> Any:
        constants = [_constant(each) for each in (*values, *named.values())]
        callee, rest = _traced_pick(key, subscript, constants, list(named))
        options = (grid, block, shared_mem, stream, cooperative, cluster)
        return trace(callee, (*values, *[named[name] for name in rest], *options), {})

    return launch


class Choice:
    def __init__(
        self, label: str, entries: Sequence[Kernel], kernel: Callable[[Kernel], Any]
    ) -> None:
        self._label, self._entries, self._kernel = label, entries, kernel
        self._id = f"{label}@{id(self)}"
        _CHOICES[self._id] = self
        self._layouts = [[p["layout"] for p in each["parameters"]] for each in entries]
        # By the number of arguments, the positions that tell its kernels apart.
        self._deciding = {count: self._positions(count) for count in {*map(len, self._layouts)}}
        self._known: dict[Any, Any] = {}
        self._subscripted: dict[Any, Any] = {}

    def __getitem__(self, arguments: Any) -> Any:
        if is_tracing():
            return _in_graph(self._id, arguments)
        if arguments not in self._subscripted:
            self._subscripted[arguments] = self._by_subscript(arguments)
        return self._subscripted[arguments]

    def __repr__(self) -> str:
        return f"<{self._label}: a choice of {len(self._entries)} kernels>"

    def _by_subscript(self, arguments: Any) -> Any:
        listed = arguments if isinstance(arguments, tuple) else (arguments,)
        text = subscript_of(",".join(map(str, listed)))
        found = [each for each in self._entries if text in each["subscripts"]]
        if not found:
            self._refuse(f"no kernel has the arguments <{text}>", self._entries, LookupError)
        if len(found) > 1:
            return make_choice(f"{self._label}<{text}>", found, self._kernel)
        return self._kernel(found[0])

    def _points(self, count: int, at: int) -> bool:
        """Whether each kernel takes only arrays of one dtype there."""
        layouts = (each[at] for each in self._layouts if len(each) == count)
        return all(e["kind"] == "pointer" and e["to"]["kind"] == "scalar" for e in layouts)

    def _positions(self, count: int) -> list[int]:
        """One pointer if it is enough, as it is for most templates, or else all that differ."""
        signatures = {tuple(map(repr, each)) for each in self._layouts if len(each) == count}
        kinds = [len({each[at] for each in signatures}) for at in range(count)]
        differing = [at for at in range(count) if kinds[at] > 1]
        enough = (a for a in differing if kinds[a] == len(signatures) and self._points(count, a))
        return next(([at] for at in enough), differing)

    def _key(self, values: Sequence[str]) -> str:
        """Python's text for a key of `_known`, from that for each argument."""
        parts = [str(len(values))] if len(self._deciding) > 1 else []
        for at in self._deciding[len(values)]:
            if self._points(len(values), at):
                parts.append(f"{values[at]}.dtype")
            else:
                parts += [f"{values[at]}.__class__", f"_pg_get({values[at]}, 'dtype', None)"]
        return f"({', '.join(parts)})"

    def _bound(self, values: Sequence[Any], named: Mapping[str, Any]) -> Iterator[Any]:
        """The index of each kernel that takes as many, with its arguments in order."""
        for index, entry in enumerate(self._entries):
            rest = [each["name"] for each in entry["parameters"][len(values) :]]
            if len(entry["parameters"]) >= len(values) and set(rest) == set(named):
                yield index, [*values, *(named[name] for name in rest)]

    def _refuse(self, problem: str, among: Sequence[Kernel], kind: type[Exception]) -> NoReturn:
        lines = [f"\n  {each['name']}: {each['demangled']}" for each in among[:_MOST_LISTED]]
        lines += [f"\n  and {len(among) - len(lines)} more"] if len(among) > len(lines) else []
        raise kind(f"{self._label}: {problem}. The choices:{''.join(lines)}")

    def _pick(self, values: Sequence[Any], named: Mapping[str, Any]) -> Any:
        bound = self._bound(values, named)
        fits = {index: list(map(fit, self._layouts[index], given)) for index, given in bound}
        tied = [self._entries[index] for index in best(fits)]
        if len(tied) == 1:
            return self._kernel(tied[0])
        given = [*map(described, values), *(f"{k}={described(v)}" for k, v in named.items())]
        if not tied:
            self._refuse(f"no kernel takes ({', '.join(given)})", self._entries, TypeError)
        how = "by subscript or by its name" if tied[0]["subscripts"] else "by its name"
        problem = f"{len(tied)} kernels take ({', '.join(given)}), so pick one {how}"
        self._refuse(problem, tied, TypeError)

    def _picked(self, values: Sequence[Any], named: Mapping[str, Any]) -> Any:
        return _in_graph(self._id, None) if is_tracing() else self._pick(values, named)

    def _learn(self, values: Sequence[Any]) -> Any:
        """A pick is kept only where the types in its key alone lead to it."""
        kernel, deciding = self._pick(values, {}), self._deciding[len(values)]
        alone = {
            index: [fit(self._layouts[index][at], values[at]) for at in deciding]
            for index, _ in self._bound(values, {})
        }
        is_typed = all(
            elements_of(values[at]) or type(values[at]) in (bool, int, float, complex)
            for at in deciding
        )
        # A dtype may fit two, as int8 does `char*` and `signed char*`. Those two then tie here.
        if is_typed and [self._kernel(self._entries[i]) for i in best(alone)] == [kernel]:
            key = self._key([f"values[{at}]" for at in range(len(values))])
            self._known[eval(key, {"values": values, "_pg_get": getattr})] = kernel._callee
        return kernel._callee

    def _source(self) -> str:
        names = {parameters_of(each, self._label) for each in self._entries}
        if len(names) == 1:
            (same,) = names
            return _ALIKE.format(names="".join(f"{n}, " for n in same), key=self._key(same))
        values = [f"_pg_values[{at}]" for at in range(max(self._deciding))]
        keys = (f"{self._key(values[:n])} if len(_pg_values) == {n} else " for n in self._deciding)
        return _UNLIKE.format(key="".join(keys) + "None")


def make_choice(label: str, entries: Sequence[Kernel], kernel: Callable[[Kernel], Any]) -> Choice:
    summary = "Launches one of:" + "".join(f"\n    {each['demangled']}" for each in entries)
    own: Any = type("Choice", (Choice,), {"__doc__": summary})
    choice: Choice = own(label, entries, kernel)
    scope: dict[str, Any] = {"_pg_known": choice._known, "_pg_is_tracing": is_tracing}
    scope.update(_pg_get=getattr, _pg_unknown=(AttributeError, KeyError, TypeError))
    exec(compile(choice._source(), f"<{label}>", "exec"), scope)
    own.__call__ = scope["call"]
    return choice
