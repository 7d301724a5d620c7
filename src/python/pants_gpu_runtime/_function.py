"""Makes the Python function of a shared library's `extern "C"` function."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._callee import is_tracing, trace
from ._host import HostFunction
from ._loading import Loader
from ._values import is_status

if TYPE_CHECKING:
    from ._manifest import Function


def make_function(entry: Function, loader: Loader) -> Callable[..., Any]:
    host = HostFunction(entry, loader)
    call, key = host.call, host.key

    def function(*args: Any, **kwargs: Any) -> Any:
        return trace(key, args, kwargs) if is_tracing() else call(args, kwargs)

    def checked(*args: Any, **kwargs: Any) -> None:
        """Makes the same call, and raises RuntimeError unless it returns 0."""
        if status := trace(key, args, kwargs, True) if is_tracing() else call(args, kwargs):
            raise RuntimeError(host.describe(status))

    def use(faster: Callable[..., Any]) -> None:
        nonlocal call
        call = faster

    host.on_faster = use
    made: Any = function
    made.__name__ = made.__qualname__ = entry["name"]
    made.__module__ = loader.name
    made.__doc__ = f"Calls {entry['symbol']}, from {entry['source']}."
    made.__signature__ = host.signature.replace(return_annotation=entry["returns"]["type"])
    if is_status(entry["returns"]):
        made.checked = checked
    return function
