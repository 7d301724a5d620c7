"""Puts a call in PyTorch's graphs, as an operator that is defined when it is first traced.

An operator takes four lists: the tensors that the call reads, those that it writes, its integers
and its floats. `form` is a Python literal of the arguments, with `{n}` for the next item of list n.
torch.compile reads `call_in_graph` and what that calls, so those keep to plain Python.
"""

from __future__ import annotations

import ast
import functools
import importlib
import re
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from . import _torch
from ._callee import CALLEES, Callee, operator_state
from ._torch import may_write, torch_stream
from ._values import integer_range, leaves_of, members_of

if TYPE_CHECKING:
    from ._manifest import Layout

# A user's type checker reads this file, and may have no PyTorch.
torch: Any = importlib.import_module("torch")
_symbolic: Any = importlib.import_module("torch.fx.experimental.symbolic_shapes")

_READ, _WRITTEN, _INTEGERS, _FLOATS = range(4)
_SCHEMA = "(Tensor[] read, Tensor(a!)[] written, SymInt[] integers, float[] floats, str form) -> {}"
# What an operator does with a result: there is none, it must be 0, it is an item of a tensor, or
# no graph can hold it.
_NONE, _ZERO, _ITEM, _OTHER = "none", "zero", "item", "other"

_operators: dict[tuple[str, bool], tuple[str, str, Any]] = {}
_lock = threading.Lock()


untraced: Callable[..., Any] = torch.compiler.disable(lambda call, *arguments: call(*arguments))


def _writes(layout: Layout) -> Any:
    """Whether a pointer is written through, or None if a graph could not see all that it reaches.

    For a struct, each member's name and the same.
    """
    if layout["kind"] == "array" or layout["kind"] == "struct":
        return tuple((name, _writes(member)) for name, _, member in members_of(layout))
    if layout["kind"] == "pointer":
        return None if "pointer" in leaves_of(layout["to"]) else not layout["const"]
    # Nothing says what ready-made PTX does.
    return layout["kind"] == "untyped"


def _takes_a_stream(callee: Callee) -> bool:
    streams = [each for each in callee.parameters if each["layout"]["kind"] == "stream"]
    return callee.returns is None or bool(streams)


def _result_kind(callee: Callee, is_checked: bool) -> tuple[str, Any]:
    returns = callee.returns
    if returns is None or returns["type"] == "void":
        return _NONE, None
    # What only enqueues work returns a status, and a CUDA graph's replay would not return that.
    if is_checked or (callee.statuses and _takes_a_stream(callee)):
        return _ZERO, None
    dtype = returns["layout"]["dtype"] if returns["layout"]["kind"] == "scalar" else ""
    if dtype in ("bool", "float32", "float64"):
        return _ITEM, getattr(torch, dtype)
    fits = integer_range(returns["layout"]) and dtype != "uint64"
    return (_ITEM, torch.int64) if fits else (_OTHER, None)


def _filled(form: Any, lists: list[Iterator[Any]]) -> Any:
    if isinstance(form, set):
        return next(lists[min(form)])
    if isinstance(form, dict):
        return {name: _filled(item, lists) for name, item in form.items()}
    return tuple(_filled(item, lists) for item in form) if isinstance(form, tuple) else form


def _define(name: str, callee: Any, kind: str, dtype: Any) -> Any:
    parse = functools.cache(ast.literal_eval)

    def run(read: Any, written: Any, integers: Any, floats: Any, form: str) -> Any:
        positional, named = _filled(parse(form), [*map(iter, (read, written, integers, floats))])
        device = written[0].device
        stream = torch_stream(device.index or 0) if device.type == _torch.DEVICE_TYPE else None
        with torch.no_grad():
            result = _call_now(callee.key, positional, named, stream)
        if kind == _ZERO and result:
            raise RuntimeError(callee.describe(result))
        return torch.tensor(result, dtype=dtype, device="cpu") if kind == _ITEM else None

    def fake(*arguments: Any) -> Any:
        return torch.empty((), dtype=dtype, device="cpu") if kind == _ITEM else None

    schema = _SCHEMA.format("Tensor" if kind == _ITEM else "()")
    # A replay repeats only what was put on the capturing stream.
    is_captured = _takes_a_stream(callee) and kind != _ITEM
    made = torch.library.custom_op(
        f"pants_gpu::{name}",
        run,
        mutates_args=["written"],
        schema=schema,
        tags=() if is_captured else (torch.Tag.cudagraph_unsafe,),
    )
    made.register_fake(fake)
    return made


def _operator(key: str, is_checked: bool) -> tuple[str, str, Any]:
    """Its name in torch.ops.pants_gpu, what it does with the result, and what the call writes."""
    # It came with PyTorch 2.8.
    if not hasattr(torch.Tag, "cudagraph_unsafe"):
        return "", _OTHER, ()
    callee = CALLEES[key]
    with _lock:
        if (key, is_checked) not in _operators:
            name = re.sub(r"^(?=\d)|\W", "_", callee.label, flags=re.ASCII)
            # Each wheel has a runtime of its own, and a module may be loaded twice.
            while hasattr(torch.ops.pants_gpu, name):
                name += "_"
            kind, dtype = _result_kind(callee, is_checked)
            _operators[key, is_checked] = name, kind, _define(name, callee, kind, dtype)
    writes = tuple((each["name"], _writes(each["layout"])) for each in callee.parameters)
    return (*_operators[key, is_checked][:2], writes)


# torch.compile then runs it, and does not read it.
torch.compiler.assume_constant_result(_operator)


def _form(value: Any, writes: Any, lists: list[list[Any]]) -> str | None:
    """Moves what varies to `lists`. It gives None for a value that no graph can hold."""
    if isinstance(value, (tuple, list, dict)):
        members = writes if isinstance(writes, tuple) else ()
        parts = []
        for index, item in enumerate(value.items() if isinstance(value, dict) else value):
            if isinstance(value, dict):
                start, item, its = f"{item[0]!r}:", item[1], dict(members).get(item[0])
            else:
                start, its = "", members[index][1] if index < len(members) else None
            part = _form(item, its, lists)
            if part is None:
                return None
            parts.append(start + part + ",")
        return "{" + "".join(parts) + "}" if isinstance(value, dict) else "(" + "".join(parts) + ")"
    if value is None or isinstance(value, (bool, str, bytes, complex)):
        return repr(value)
    if isinstance(value, torch.Tensor):
        if writes is None or (writes is True and not may_write(value, torch.is_grad_enabled())):
            return None
        which = _WRITTEN if writes is True else _READ
    elif isinstance(value, (int, torch.SymInt)):
        if _symbolic.statically_known_true(value >= 2**63):
            return repr(value)
        which = _INTEGERS
    elif isinstance(value, (float, torch.SymFloat)):
        which = _FLOATS
    else:
        return None
    lists[which].append(value)
    return "{" + str(which) + "}"


def _call_now(
    key: str, positional: tuple[Any, ...], named: dict[str, Any], stream: int | None
) -> Any:
    callee = CALLEES[key]
    outer, operator_state.inside = getattr(operator_state, "inside", False), True
    try:
        return callee.call(*callee.arguments_for(positional, named, stream))
    finally:
        operator_state.inside = outer


def call_in_graph(
    key: str, positional: tuple[Any, ...], named: dict[str, Any], is_checked: bool
) -> Any:
    name, kind, writes = _operator(key, is_checked)
    lists: list[list[Any]] = [[], [], [], []]
    form = _form((positional, named), (("", writes), ("", writes)), lists)
    # A graph drops an operator whose work it cannot see, so such a call breaks the graph.
    if form is None or not lists[_WRITTEN] or kind == _OTHER:
        return untraced(_call_now, key, positional, named, None)
    # As outside a graph, autograd sees nothing of the call but its writes.
    with torch.no_grad():
        result = getattr(torch.ops.pants_gpu, name).default(*lists, form)
    return result.item() if kind == _ITEM else 0 if kind == _ZERO else None
