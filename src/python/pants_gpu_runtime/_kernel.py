"""Makes a kernel's Python function, with the kernel's own signature."""

from __future__ import annotations

import itertools
import keyword
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._launch import Launcher
from ._loading import Loader

if TYPE_CHECKING:
    from ._manifest import Kernel

# A kernel's parameter may be called anything, `type` included, so all other names start with _pg.
_TEMPLATE = """\
def kernel({parameters} *, grid, block, shared_mem=0, stream=None, cooperative=False, cluster=None):
{shortcut}
    _pg_general(({parameters}), grid, block, shared_mem, stream, cooperative, cluster)
"""


def make_kernel(entry: Kernel, loader: Loader) -> Callable[..., None]:
    parameters = entry["parameters"]
    names = [parameter["name"] for parameter in parameters]
    if not all(name.isidentifier() and not keyword.iskeyword(name) for name in names):
        raise RuntimeError(f"The manifest of {loader.name} is damaged: it has parameters {names}.")
    launcher = Launcher(entry, loader)
    launches = itertools.count(1)

    def define(shortcut: str) -> Any:
        source = _TEMPLATE.format(parameters="".join(f"{n}, " for n in names), shortcut=shortcut)
        exec(compile(source, f"<{launcher.label}>", "exec"), scope)
        return scope.pop("kernel")

    def warm_up(*arguments: Any) -> None:
        launcher.launch(*arguments)
        # Compiling the shortcut takes longer than loading an image, so one launch does without.
        if next(launches) == 2:
            from ._shortcut import write_shortcut

            kernel.__code__ = define(write_shortcut(parameters, launcher, scope)).__code__
            scope["_pg_general"] = launcher.launch

    scope: dict[str, Any] = {"__name__": loader.name, "_pg_general": warm_up}
    kernel = define("")
    kernel.__name__ = kernel.__qualname__ = entry["name"]
    kernel.__annotations__ = {**{p["name"]: p["type"] for p in parameters}, "return": None}
    kernel.__doc__ = f"Launches {entry['demangled']}, from {entry['source']}."
    kernel.symbol = entry["symbol"]
    kernel.demangled = entry["demangled"]
    kernel.resources = entry["archs"]
    kernel.cupy_function = lambda: launcher.function().cupy_function
    return kernel  # type: ignore[no-any-return]
