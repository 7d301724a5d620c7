"""Makes a kernel's Python function.

Its body is written for that one signature. It launches the common case (CuPy arrays and plain
numbers) with no loop and no further call, and leaves anything else to `Launcher.launch`.
"""

from __future__ import annotations

import keyword
import struct
from collections.abc import Callable
from typing import Any

from ._launch import Launcher
from ._loading import Loader
from ._shapes import launch_shape
from ._values import STRUCT_CODES, check_elements, pack

# A kernel's parameter may be called anything, `type` included, so all other names start with _pg.
_TEMPLATE = """\
def kernel({parameters} *, grid, block, shared_mem=0, stream=None, cooperative=False, cluster=None):
    while not cooperative and cluster is None:
        try:
            _pg_function = _pg_functions[_pg_context()]
{checks}
            if _pg_type(grid) is _pg_int is _pg_type(block):
                if not (0 < grid < 2147483648 and 0 < block <= _pg_function.max_threads):
                    break
                _pg_x = grid
                _pg_u = block
                _pg_y = _pg_z = _pg_v = _pg_w = 1
            else:
                _pg_x, _pg_y, _pg_z, _pg_u, _pg_v, _pg_w = _pg_shape(
                    grid, block, _pg_function.max_threads
                )
                if not (_pg_x and _pg_y and _pg_z):
                    break
            if _pg_type(shared_mem) is not _pg_int:
                break
            if shared_mem and not 0 < shared_mem <= _pg_function.shared_limit:
                break
            _pg_stream = _pg_current_stream() if stream is None else stream.ptr
            _pg_buffer = _pg_spare.pop() if _pg_spare else _pg_launcher.new_buffer()
            _pg_pack(_pg_buffer[0], 0, {packed})
        except _pg_Exception:
            break
        try:
            _pg_launch(
                _pg_function.ptr, _pg_x, _pg_y, _pg_z, _pg_u, _pg_v, _pg_w,
                shared_mem, _pg_stream, _pg_buffer[1], 0,
            )
        except _pg_errors as _pg_error:
            raise _pg_launcher.failure(_pg_error) from None
        _pg_spare.append(_pg_buffer)
        return
    _pg_general(({parameters}), grid, block, shared_mem, stream, cooperative, cluster)
"""

_POINTER_CHECK = """\
            if _pg_type({name}) is _pg_ndarray:
                _pg_data = {name}.data
                _pg_{index} = _pg_data.ptr
                if not (
                    _pg_dtypes{index}[{name}.dtype]
                    and {name}._c_contiguous
                    and _pg_data.device_id == _pg_function.device{aligned}
                ):
                    break
            elif {name} is None:
                _pg_{index} = 0
            else:
                break"""

_NUMBER_CHECK = """\
            if _pg_type({name}) not in _pg_{numbers}:
                break"""


class _Dtypes(dict):  # type: ignore[type-arg]
    """Remembers which dtypes a pointer accepts."""

    def __init__(self, to: dict[str, Any]) -> None:
        self._to = to

    def __missing__(self, dtype: Any) -> bool:
        check_elements(self._to, None if dtype.name[:4] == "void" else dtype.name, dtype.itemsize)
        self[dtype] = True
        return True


def _no_arrays(layout: dict[str, Any], value: Any) -> int:
    raise TypeError("an array inside a struct takes the general path")


def _specialise(parameters: list[dict[str, Any]], scope: dict[str, Any]) -> tuple[str, str]:
    """The checks and the values to pack, as source. Adds what they refer to to `scope`."""
    checks, packed, layout_format, end = [], [], "<", 0
    for index, parameter in enumerate(parameters):
        name, layout = parameter["name"], parameter["layout"]
        code = STRUCT_CODES.get(layout.get("dtype"))
        if layout["kind"] == "pointer":
            to = layout["to"]
            scope[f"_pg_dtypes{index}"] = _Dtypes(to)
            aligned = "" if to["kind"] == "opaque" else f" and not _pg_{index} % {int(to['align'])}"
            checks.append(_POINTER_CHECK.format(name=name, index=index, aligned=aligned))
            code, value = "Q", f"_pg_{index}"
        elif code:
            numbers = "reals" if code in "efd" else "integers"
            checks.append(_NUMBER_CHECK.format(name=name, numbers=numbers))
            value = name
        else:
            scope[f"_pg_layout{index}"] = layout
            code, value = (
                f"{layout['size']}s",
                f"_pg_bytes(_pg_layout{index}, {name}, _pg_no_arrays)",
            )
        layout_format += f"{parameter['offset'] - end}x{code}"
        end = parameter["offset"] + parameter["size"]
        packed.append(value)
    scope["_pg_pack"] = struct.Struct(layout_format).pack_into
    return "\n".join(checks), ", ".join(packed)


def _connect(launcher: Launcher, scope: dict[str, Any]) -> None:
    gpu = launcher.loader.gpu()
    integers = {int, *(gpu.cupy.dtype(code).type for code in "bhilqBHILQ")}
    scope.update(
        _pg_integers=integers,
        _pg_reals={float, *integers, *(gpu.cupy.dtype(code).type for code in "efd")},
        _pg_ndarray=gpu.cupy.ndarray,
        _pg_current_stream=gpu.current_stream,
        _pg_launch=gpu.driver.launchKernel,
        _pg_errors=gpu.errors,
        _pg_general=launcher.launch,
    )
    # Last, since it is what lets another thread into the fast path.
    scope["_pg_context"] = gpu.context


def make_kernel(entry: dict[str, Any], loader: Loader) -> Callable[..., None]:
    parameters = entry["parameters"]
    names = [parameter["name"] for parameter in parameters]
    if not all(name.isidentifier() and not keyword.iskeyword(name) for name in names):
        raise RuntimeError(f"The manifest of {loader.name} is damaged: it has parameters {names}.")
    launcher = Launcher(entry, loader)

    def first_launch(*arguments: Any) -> None:
        _connect(launcher, scope)
        launcher.launch(*arguments)

    scope: dict[str, Any] = {
        "__name__": loader.name,
        **{"_pg_type": type, "_pg_int": int, "_pg_Exception": Exception, "_pg_bytes": pack},
        **{"_pg_launcher": launcher, "_pg_functions": launcher.functions},
        **{"_pg_spare": launcher.spare, "_pg_shape": launch_shape, "_pg_no_arrays": _no_arrays},
        **{"_pg_context": lambda: None, "_pg_general": first_launch},
    }
    checks, packed = _specialise(parameters, scope)
    listed = "".join(f"{name}, " for name in names)
    source = _TEMPLATE.format(parameters=listed, checks=checks, packed=packed)
    exec(compile(source, f"<{launcher.label}>", "exec"), scope)
    kernel = scope["kernel"]
    kernel.__name__ = kernel.__qualname__ = entry["name"]
    kernel.__annotations__ = {**{p["name"]: p["type"] for p in parameters}, "return": None}
    kernel.__doc__ = f"Launches {entry['demangled']}, from {entry['source']}."
    kernel.symbol = entry["symbol"]
    kernel.demangled = entry["demangled"]
    kernel.resources = entry["archs"]
    kernel.cupy_function = lambda: launcher.function().cupy_function
    return kernel  # type: ignore[no-any-return]
