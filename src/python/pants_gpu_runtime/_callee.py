"""What a kernel and a host function share: which of three ways a call goes.

The compiled caller takes it first, and hands what it declines to the plain path. Where PyTorch is
tracing, the call is recorded as an operator.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._torch import is_symbolic

if TYPE_CHECKING:
    from ._caller import Caller
    from ._loading import Function, Loader
    from ._manifest import Parameter, Value

# By key. A compiled graph may call one for as long as the process lasts.
CALLEES: dict[str, Callee] = {}
# `inside` is set while _graphs.py makes a call, which is then not recorded again.
operator_state = threading.local()


def is_tracing() -> bool:
    """True only as torch.compile reads it."""
    return False


def trace(
    key: str, positional: tuple[Any, ...], named: dict[str, Any], is_checked: bool = False
) -> Any:
    from ._graphs import call_in_graph

    return call_in_graph(key, positional, named, is_checked)


# torch.compiler.is_compiling would need PyTorch, and looking for that would slow every call.
is_tracing._torchdynamo_inline = lambda: True  # type: ignore[attr-defined]


class Callee:
    """Its calls take `arguments`, which a subclass lays out as the compiled caller wants them."""

    returns: Value | None = None
    # The names of the numbers that it returns, if those are an enum's.
    statuses: Mapping[str, str] = {}

    def __init__(self, name: str, parameters: Sequence[Parameter], loader: Loader) -> None:
        self.label, self.parameters, self.loader = f"{loader.name}.{name}", parameters, loader
        self.key = f"{self.label}@{id(self)}"
        CALLEES[self.key] = self
        # The fastest way so far, and how the Python function is told of a faster one.
        self.call: Callable[..., Any] = self.plain
        self.on_faster: Callable[[Callable[..., Any]], None] = lambda call: None
        self._caller: Caller | None = None
        self._calls = 0
        # A finalizer may make the same call while the caller is being made.
        self._lock = threading.RLock()

    def run(self, *arguments: Any) -> Any:
        """The plain path, which handles every case and words every error."""
        raise NotImplementedError

    def make_caller(self) -> Caller | None:
        raise NotImplementedError

    def as_written(self, arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The positional and the named values in them."""
        raise NotImplementedError

    def arguments_for(
        self, positional: tuple[Any, ...], named: dict[str, Any], stream: int | None
    ) -> tuple[Any, ...]:
        """The reverse of `as_written`, with `stream` in the place of a default one."""
        raise NotImplementedError

    def plain(self, *arguments: Any) -> Any:
        if not sys.modules.get("torch._dynamo"):
            return self._record_or_run(arguments)
        from ._graphs import untraced

        return untraced(self._record_or_run, arguments)

    def _record_or_run(self, arguments: tuple[Any, ...]) -> Any:
        if is_symbolic(arguments) and not getattr(operator_state, "inside", False):
            return trace(self.key, *self.as_written(arguments))
        return self.run(*arguments)

    def learn(self, device: int | None, function: Function | None = None) -> None:
        """Tells the compiled caller of a call that the plain path has accepted."""
        with self._lock:
            self._calls += 1
            # Making it takes longer than loading an image, so a single call does without.
            if self._calls == 2:
                self._caller = self.make_caller()
            if self._caller:
                self._caller.learn(device, function)
                self.call = self._caller.call
                self.on_faster(self.call)
