"""Writes the fast launch for one signature, as Python source with no loop over the arguments.

It covers CuPy arrays, PyTorch tensors and plain numbers. Whatever else it meets, a mistake
included, it leaves to `Launcher.launch`, so it must accept nothing that that would refuse.
"""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, Any

from ._arrays import dtype_name, is_tensor, torch_stream
from ._launch import Launcher
from ._values import STRUCT_CODES, align_of, check_elements, pack

if TYPE_CHECKING:
    from ._manifest import KernelParameter, Layout

_BODY = """\
    while not cooperative and cluster is None:
        try:
            _pg_function = _pg_only or _pg_functions[_pg_device()]
            _pg_tensors = False
{checks}
            if _pg_type(grid) is _pg_int:
                _pg_x = grid
                _pg_y = _pg_z = 1
            else:
                _pg_x, _pg_y, _pg_z = grid + _pg_ones[_pg_len(grid)]
                if not (_pg_type(_pg_x) is _pg_type(_pg_y) is _pg_type(_pg_z) is _pg_int):
                    break
                if not (0 < _pg_y <= 65535 and 0 < _pg_z <= 65535):
                    break
            if _pg_type(block) is _pg_int:
                _pg_u = _pg_threads = block
                _pg_v = _pg_w = 1
            else:
                _pg_u, _pg_v, _pg_w = block + _pg_ones[_pg_len(block)]
                if not (_pg_type(_pg_u) is _pg_type(_pg_v) is _pg_type(_pg_w) is _pg_int):
                    break
                if not (_pg_v > 0 and 0 < _pg_w <= 64):
                    break
                _pg_threads = _pg_u * _pg_v * _pg_w
            # Python compares integers below 2**30 faster. A larger grid is in no hurry.
            if not (0 < _pg_x <= 1073741823 and 0 < _pg_threads <= _pg_function.max_threads):
                break
            if _pg_type(shared_mem) is not _pg_int:
                break
            if shared_mem and not 0 < shared_mem <= _pg_function.shared_limit:
                break
            if stream is None:
                _pg_stream = _pg_current_stream(_pg_function.device).ptr
            elif _pg_type(stream) is _pg_Stream:
                _pg_stream = stream.ptr
            else:
                break
            if _pg_tensors and (_pg_theirs := _pg_torch_stream(_pg_function.device)) != _pg_stream:
                if _pg_stream or stream is not None or _pg_ndarray in ({pointer_types}):
                    break
                _pg_stream = _pg_theirs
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
            if _pg_launcher.lacks_context():
                break
            raise _pg_launcher.failure(_pg_error) from None
        _pg_spare.append(_pg_buffer)
        return"""

_POINTER_CHECK = """\
            if _pg_type({name}) is _pg_ndarray:
                _pg_{index} = {name}.data.ptr
                if not (
                    _pg_dtypes{index}[{name}.dtype]
                    and {name}._c_contiguous
                    and (_pg_only or {name}.data.device_id == _pg_function.device)
                ):
                    break
            elif {name} is None:
                _pg_{index} = 0
            elif _pg_is_plain_tensor({name}, _pg_function.device, _pg_dtypes{index}):
                _pg_{index} = {name}.data_ptr()
                _pg_tensors = True
            else:
                break"""

_ALIGNMENT_CHECK = """\
            if _pg_{index} % {align}:
                break"""

_NUMBER_CHECK = """\
            if _pg_type({name}) is not _pg_{usual} and _pg_type({name}) not in _pg_{usual}s:
                break"""


class _Dtypes(dict):  # type: ignore[type-arg]
    """Remembers which dtypes a pointer accepts."""

    def __init__(self, to: Layout) -> None:
        self._to = to

    def __missing__(self, dtype: Any) -> bool:
        check_elements(self._to, dtype_name(dtype), dtype.itemsize)
        self[dtype] = True
        return True


def _is_plain_tensor(value: Any, device: int, dtypes: _Dtypes) -> bool:
    return (
        is_tensor(value)
        and dtypes[value.dtype]
        and value.is_cuda
        and value.get_device() == device
        and value.is_contiguous()
        and not (value.is_conj() or value.is_neg())
    )


def _no_arrays(layout: Layout, value: Any) -> int:
    raise TypeError("an array inside a struct takes the general path")


def _names(launcher: Launcher) -> dict[str, Any]:
    gpu = launcher.loader.gpu()
    integers = {int, *(gpu.cupy.dtype(code).type for code in "bhilqBHILQ")}
    return {
        **{"type": type, "len": len, "int": int, "float": float, "Exception": Exception},
        "ints": integers,
        "floats": {*integers, *(gpu.cupy.dtype(code).type for code in "efd")},
        "ones": {1: (1, 1), 2: (1,), 3: ()},
        "bytes": pack,
        "no_arrays": _no_arrays,
        "is_plain_tensor": _is_plain_tensor,
        "torch_stream": torch_stream,
        "ndarray": gpu.cupy.ndarray,
        "Stream": gpu.cupy.cuda.Stream,
        "current_stream": gpu.current_stream,
        "device": gpu.runtime.getDevice,
        "launch": gpu.driver.launchKernel,
        "errors": gpu.errors,
        "launcher": launcher,
        "functions": launcher.functions,
        "spare": launcher.spare,
        # With one GPU in sight, it is the current one and every CuPy array is on it.
        "only": launcher.function() if gpu.runtime.getDeviceCount() == 1 else None,
    }


def write_shortcut(
    parameters: list[KernelParameter], launcher: Launcher, scope: dict[str, Any]
) -> str:
    """Gives the start of a function's body, and adds what that refers to to `scope`."""
    names = _names(launcher)
    checks, packed, pointer_types, layout_format, end = [], [], "", "<", 0
    for index, parameter in enumerate(parameters):
        name, layout = parameter["name"], parameter["layout"]
        code = STRUCT_CODES.get(layout["dtype"]) if layout["kind"] == "scalar" else None
        if layout["kind"] == "pointer":
            names[f"dtypes{index}"] = _Dtypes(layout["to"])
            checks.append(_POINTER_CHECK.format(name=name, index=index))
            if (align := int(align_of(layout["to"]))) > 1:
                checks.append(_ALIGNMENT_CHECK.format(index=index, align=align))
            pointer_types += f"_pg_type({name}), "
            code, value = "Q", f"_pg_{index}"
        elif code:
            usual = "float" if code in "efd" else "int"
            checks.append(_NUMBER_CHECK.format(name=name, usual=usual))
            value = name
        else:
            names[f"layout{index}"] = layout
            code = f"{layout['size']}s"
            value = f"_pg_bytes(_pg_layout{index}, {name}, _pg_no_arrays)"
        layout_format += f"{parameter['offset'] - end}x{code}"
        end = parameter["offset"] + parameter["size"]
        packed.append(value)
    names["pack"] = struct.Struct(layout_format).pack_into
    scope.update({f"_pg_{name}": value for name, value in names.items()})
    return _BODY.format(
        checks="\n".join(checks), packed=", ".join(packed), pointer_types=pointer_types
    )
