"""Makes a kernel's Python function, with the kernel's own signature."""

from __future__ import annotations

import keyword
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._callee import is_tracing, trace
from ._launch import Launcher
from ._loading import Loader

if TYPE_CHECKING:
    from ._manifest import Kernel

# A kernel's parameter may be called anything, `type` included, so all other names start with _pg.
_TEMPLATE = """\
def make(_pg_call, _pg_key, _pg_is_tracing, _pg_trace):
    def kernel({names} *, {defaults}):
        if _pg_is_tracing():
            return _pg_trace(_pg_key, ({names} {options}), {{}})
        _pg_call({names} {options})

    def use(call):
        nonlocal _pg_call
        _pg_call = call

    return kernel, use
"""
OPTIONS = "grid, block, shared_mem, stream, cooperative, cluster"
DEFAULTS = "grid, block, shared_mem=0, stream=None, cooperative=False, cluster=None"


def parameters_of(entry: Kernel, owner: str) -> tuple[str, ...]:
    """Their names, which are about to become code."""
    names = [parameter["name"] for parameter in entry["parameters"]]
    if not all(name.isidentifier() and not keyword.iskeyword(name) for name in names):
        raise RuntimeError(f"The manifest of {owner} is damaged: it has parameters {names}.")
    return tuple(names)


def make_kernel(entry: Kernel, loader: Loader) -> Callable[..., None]:
    parameters, names = entry["parameters"], parameters_of(entry, loader.name)
    launcher = Launcher(entry, loader)
    listed = "".join(f"{name}, " for name in names)
    source = _TEMPLATE.format(names=listed, options=OPTIONS, defaults=DEFAULTS)
    scope: dict[str, Any] = {}
    exec(compile(source, f"<{launcher.label}>", "exec"), scope)
    kernel, launcher.on_faster = scope["make"](launcher.call, launcher.key, is_tracing, trace)
    kernel.__name__ = kernel.__qualname__ = entry["name"]
    kernel.__module__ = loader.name
    kernel.__annotations__ = {**{p["name"]: p["type"] for p in parameters}, "return": None}
    kernel.__doc__ = f"Launches {entry['demangled']}, from {entry['source']}."
    kernel.symbol = entry["symbol"]
    kernel.demangled = entry["demangled"]
    kernel.resources = entry["archs"]
    kernel.cupy_function = lambda: launcher.function().cupy_function
    kernel._callee = launcher
    return kernel  # type: ignore[no-any-return]
