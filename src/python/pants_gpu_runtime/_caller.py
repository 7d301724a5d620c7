"""Makes a function's compiled caller, by filling its tables from the manifest."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from . import _tables as tables
from ._known import KNOWN, learn_libraries
from ._shared import in_memory
from ._tables import Slot
from ._values import align_of, check_elements, integer_range, pack, takes_text
from ._views import dtype_name

if TYPE_CHECKING:
    from ._callee import Callee
    from ._frames import Frame
    from ._host import HostFunction
    from ._loading import Function
    from ._manifest import Kernel, Layout, Parameter

_MAX_INT64 = 2**63 - 1
_REALS = {"float32": tables.FLOAT, "float64": tables.DOUBLE}


@functools.cache
def _maker(content: bytes) -> Any:
    """None where it cannot be loaded, as on another processor, or is another release's."""
    try:
        library = ctypes.PyDLL(in_memory("caller.so", content))
    except (OSError, AttributeError):
        return None
    if ctypes.c_int.in_dll(library, "pants_gpu_tables_format").value != tables.FORMAT:
        return None
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.c_int)
    return prototype(("pants_gpu_caller", library))


class _Dtypes(dict):  # type: ignore[type-arg]
    """Remembers which dtypes a pointer accepts."""

    def __init__(self, to: Layout) -> None:
        self._to = to

    def __missing__(self, dtype: Any) -> bool:
        check_elements(self._to, dtype_name(dtype), dtype.itemsize)
        self[dtype] = True
        return True


def _no_arrays(layout: Layout, value: Any) -> NoReturn:
    raise TypeError


def _group(kind: int, members: Sequence[Slot], names: Sequence[str]) -> dict[str, Any]:
    listed = (Slot * len(members))(*members)
    return {"kind": kind, "members": listed, "count": len(members), "names": tuple(names)}


def _slot(layout: Layout, offset: int, is_host: bool) -> Slot:
    fields: dict[str, Any] = {"kind": tables.BY_PYTHON}
    if bounds := integer_range(layout):
        fields = {
            "kind": tables.INTEGER,
            "lowest": bounds[0],
            "highest": min(bounds[1], _MAX_INT64),
        }
    if layout["kind"] == "untyped" and layout["size"] == 8:
        fields.update(
            kind=tables.UNTYPED, align=1, dtypes=_Dtypes({"kind": "opaque", "size": None})
        )
    elif layout["kind"] == "scalar" and layout["dtype"] in _REALS:
        fields["kind"] = _REALS[layout["dtype"]]
    elif layout["kind"] == "stream":
        fields["kind"] = tables.STREAM
    elif layout["kind"] == "pointer":
        fields.update(
            kind=tables.ADDRESS, align=align_of(layout["to"]), dtypes=_Dtypes(layout["to"])
        )
        fields.update(is_written=not layout["const"], takes_text=is_host and takes_text(layout))
    elif layout["kind"] == "struct":
        members = [_slot(each["layout"], each["offset"], is_host) for each in layout["fields"]]
        fields = _group(tables.STRUCT, members, [each["name"] for each in layout["fields"]])
    elif layout["kind"] == "array":
        element = _slot(layout["of"], 0, is_host)
        fields = {**_group(tables.ARRAY, [element], ()), "count": layout["count"]}
    packer = functools.partial(pack, layout, address_of=_no_arrays)
    return Slot(offset=offset, size=layout["size"], pack=packer, **fields)


def _parameters(parameters: Sequence[Parameter], offsets: Sequence[int], is_host: bool) -> Slot:
    members = [_slot(p["layout"], offset, is_host) for p, offset in zip(parameters, offsets)]
    size = max((each.offset + each.size for each in members), default=0)
    return Slot(size=size, **_group(tables.STRUCT, members, [p["name"] for p in parameters]))


def _address(function: Any) -> int | None:
    return ctypes.cast(function, ctypes.c_void_p).value


class Caller:
    def __init__(self, make: Any, callee: Callee, table: tables.Callee) -> None:
        self._loader, self._table = callee.loader, table
        table.known, table.plain = ctypes.addressof(KNOWN), callee.plain
        self._driver = tables.Driver()
        # None is ever dropped, since a call in another thread may be reading it.
        self._places: dict[tuple[int, ...], tables.Place] = {}
        self.call: Callable[..., Any] = make((ctypes.addressof(table), self), bool(table.guard))

    def learn(self, device: int | None, kernel: Function | None) -> None:
        learn_libraries()
        if device is None:
            return
        driver = self._loader.driver()
        limits = (kernel.max_threads, kernel.shared_limit, kernel.cluster_limit) if kernel else ()
        facts = (driver.current(), kernel.ptr if kernel else 0, device, *limits)
        if facts not in self._places:
            for name, *_ in tables.Driver._fields_:
                setattr(self._driver, name, _address(driver.function(name)))
            place = tables.Place(self._table.places, ctypes.addressof(self._driver), *facts)
            self._places[facts], self._table.places = place, ctypes.addressof(place)


def _caller(callee: Callee, table: tables.Callee) -> Caller | None:
    content = callee.loader.caller()
    make = _maker(content) if content else None
    return Caller(make, callee, table) if make else None


def kernel_caller(callee: Callee, entry: Kernel, failed: Callable[[int], None]) -> Caller | None:
    offsets = [each["offset"] for each in entry["parameters"]]
    parameters = _parameters(entry["parameters"], offsets, is_host=False)
    return _caller(callee, tables.Callee(parameters=parameters, failed=failed))


def _result(host: HostFunction) -> Slot:
    layout = host.returns["layout"]
    if host.returns["type"] == "void":
        return Slot(kind=tables.VOID)
    result = _slot(layout, 0, is_host=True)
    result.pack = host.result
    if layout["kind"] == "scalar" and layout["dtype"] == "bool":
        result.kind = tables.BOOL
    return result


def host_caller(host: HostFunction, guard: Any, function: int, frame: Frame) -> Caller | None:
    def failed(status: int) -> NoReturn:
        raise host.loader.driver().error(status)

    if frame.returns_in_memory:
        return None
    table = tables.Callee(
        parameters=_parameters(host.parameters, frame.offsets, is_host=True),
        failed=failed,
        guard=_address(guard),
        function=function,
        returns=frame.returns,
        stack_words=frame.stack_words,
        move_count=len(frame.moves),
        moves=(tables.Move * len(frame.moves))(*(tables.Move(*each) for each in frame.moves)),
        result=_result(host),
        threw=host.threw,
    )
    return _caller(host, table)
