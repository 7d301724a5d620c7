"""Launches on a stand-in for the driver, by the compiled caller and by the plain path."""

import ctypes
import gc
import struct
import sys
import tracemalloc
import weakref
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import stand_in
from calling import WAYS, kernel, outcome, plain_calls, warm
from harness import CHECKOUT, output, toolchain
from pants_gpu.signatures import layouts
from pants_gpu.signatures.layouts import pointer, scalar
from pants_gpu_runtime import _dlpack, _tables
from stand_in import ExternalStream, Stream, TextureObject, machine, ndarray

FLOAT, INT = scalar("float32"), scalar("int32")
ONE = {"grid": 1, "block": 1}
X, Y = (ndarray(numpy.zeros(8, "float32")) for _ in range(2))
MANY = settings(max_examples=400, suppress_health_check=list(HealthCheck))


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    stand_in.install(monkeypatch)


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


def new_saxpy(way):
    made = kernel(way, a=FLOAT, x=pointer(FLOAT, True), y=pointer(FLOAT, False), n=INT)
    return warm(made, 1, X, Y, 8, **ONE)


@pytest.fixture
def saxpy(way):
    return new_saxpy(way)


def test_arguments_and_options_reach_the_driver(saxpy):
    saxpy(2.5, X, None, -8, grid=(2, 3), block=[4, 5, 6], shared_mem=64, stream=Stream(7))
    packed = [struct.pack(*each) for each in (("f", 2.5), ("P", X.data.ptr), ("P", 0), ("i", -8))]
    assert machine.log == [
        {"arguments": packed, "grid": (2, 3, 1), "block": (4, 5, 6), "shared_mem": 64}
        | {"stream": 7, "device": 0, "cooperative": False, "cluster": None}
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"a": numpy.float32(2), "n": numpy.int64(3), "grid": numpy.int32(2)},
        {"x": X.data, "y": ctypes.c_void_p(64)},
        {"stream": Stream(5)},
        {"stream": ExternalStream(5)},
        {"stream": 5},
        {"stream": SimpleNamespace(__cuda_stream__=lambda: (0, 5))},
        {"cooperative": True},
        {"cluster": 2, "grid": (4, 2), "cooperative": True},
        {"cluster": 16, "grid": 16},
        {"shared_mem": 100_000},
    ],
)
def test_the_usual_calls_stay_off_the_plain_path(way, saxpy, changes):
    arguments = {"a": 1.0, "x": X, "y": Y, "n": 8, **ONE, **changes}
    first = outcome(saxpy, **arguments)
    with plain_calls() as calls:
        assert outcome(saxpy, **arguments) == first
    assert len(first[1]) == 1
    assert len(calls) == (way == "plain")


def test_a_struct_of_arrays_stays_off_it_too(way):
    inner = layouts.struct([("scale", scalar("float16")), ("at", layouts.array(INT, 2))])
    made = kernel(way, s=layouts.struct([("x", pointer(FLOAT, True)), ("inner", inner)]))
    warm(made, bytes(24), **ONE)
    with plain_calls() as calls:
        made({"inner": (1.0, [3, 4]), "x": X}, **ONE)
    assert machine.log[0]["arguments"] == [struct.pack("Peii4x", X.data.ptr, 1, 3, 4)]
    assert len(calls) == (way == "plain")


def test_a_texture_is_passed_as_its_handle(way):
    made = kernel(way, cuda=scalar("uint64"), hip=pointer(layouts.opaque(), False))
    warm(made, 0, None, **ONE)(TextureObject(3), TextureObject(4), **ONE)
    assert machine.log[0]["arguments"] == [struct.pack("P", 3), struct.pack("P", 4)]


def test_a_refused_launch_names_the_kernel_and_the_error(saxpy):
    with pytest.raises(RuntimeError, match=r"lib\.k could not be launched: CUDA_ERROR_INVALID_H"):
        saxpy(1, X, Y, 8, stream=stand_in.BAD_STREAM, **ONE)


def test_the_current_stream_is_the_default(saxpy):
    machine.thread.stream = 9
    saxpy(1, X, Y, 8, **ONE)
    assert machine.log[0]["stream"] == 9


def test_each_device_has_its_own_kernel_and_arrays(saxpy):
    there = ndarray(X.base, device=1)
    for device in (1, 0, 1, 0):
        stand_in.set_device(device)
        own, other = (there, X) if device else (X, there)
        saxpy(1, own, own, 8, **ONE)
        with pytest.raises(ValueError, match=f"`y`.*the current one is {device}"):
            saxpy(1, own, other, 8, **ONE)
    assert [each["device"] for each in machine.log] == [1, 0, 1, 0]


def test_threads_keep_their_own_arguments(saxpy):
    def launch(n):
        for _ in range(300):
            saxpy(n, X, Y, n, grid=n, block=1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(launch, range(1, 9)))
    seen = [(e["grid"][0], e["arguments"][0], e["arguments"][3]) for e in machine.log]
    wanted = [(n, struct.pack("f", n), struct.pack("i", n)) for n in range(1, 9)]
    assert sorted(seen) == sorted(wanted * 300)


def test_no_call_leaks(way):
    pair = layouts.struct([("x", pointer(FLOAT, False)), ("h", scalar("float16"))])
    made = warm(kernel(way, s=pair, p=pointer(FLOAT, True)), (X, 1.5), X, **ONE)
    stream, raw, wrong = Stream(2**40), ctypes.c_void_p(2**40), ndarray(numpy.zeros(2))
    held = (X, X.data, X.dtype, X.data.ptr, stream, stream.ptr, raw, wrong, wrong.data)
    machine.log = deque(maxlen=1)

    def calls(count):
        for _ in range(count):
            made([X, 1.5], raw, grid=[1, 2], block=1, stream=stream)
            made({"x": X, "h": 2}, X.data, **ONE)
            outcome(made, (X, 1), wrong, **ONE)
        gc.collect()
        sys._clear_type_cache()
        return tracemalloc.get_traced_memory()[0], list(map(sys.getrefcount, held))

    tracemalloc.start()
    try:
        before, after = calls(50), calls(1000)
    finally:
        tracemalloc.stop()
    assert after[0] - before[0] < 8000
    assert after[1] == before[1]


class Exported:
    """Offers only DLPack. NumPy makes the capsule, and the device and the type are then changed."""

    def __init__(self, host, code=None):
        self.host, self.code, self.streams = host, code, []

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, max_version):
        self.streams.append(stream)
        capsule = self.host.__dlpack__(max_version=max_version)
        address = _dlpack.capsule_pointer(capsule, b"dltensor_versioned")
        ctypes.c_int32.from_address(address + 40).value = 2
        if self.code:
            ctypes.c_uint8.from_address(address + 52).value = self.code
        return capsule


class OlderExported(Exported):
    def __dlpack__(self, *, stream):
        return self.host.__dlpack__()


def test_a_read_only_dlpack_array_is_only_read(saxpy):
    frozen = Exported(numpy.zeros(8, "float32"))
    frozen.host.flags.writeable = False
    saxpy(1, frozen, OlderExported(Y.base), 8, **ONE)
    assert machine.log[0]["arguments"][1:3] == [
        struct.pack("P", each.ctypes.data) for each in (frozen.host, Y.base)
    ]
    assert frozen.streams == [1]
    with pytest.raises(ValueError, match=r"`y`.*read-only"):
        saxpy(1, X, frozen, 8, **ONE)
    with pytest.raises(ValueError, match=r"`x`.*C-contiguous"):
        saxpy(1, Exported(X.base[::2]), Y, 8, **ONE)


@pytest.mark.parametrize(
    "dtype, holder, code",
    [("bfloat16", "uint16", 4), ("float8_e4m3fn", "uint8", 10), ("float8_e5m2", "uint8", 12)],
)
def test_small_floats_come_through_dlpack(way, dtype, holder, code):
    made, host = kernel(way, x=pointer(scalar(dtype), False)), numpy.zeros(4, holder)
    warm(made, None, **ONE)(Exported(host, code), **ONE)
    assert machine.log[0]["arguments"] == [struct.pack("P", host.ctypes.data)]
    with pytest.raises(TypeError, match=f"array of {dtype}, and got {holder}"):
        made(Exported(host), **ONE)


def test_a_dlpack_array_outlives_its_launch(saxpy):
    exported = Exported(numpy.zeros(8, "float32"))
    alive = weakref.ref(exported.host)
    saxpy(1, exported, Y, 8, **ONE)
    del exported
    assert alive() is not None
    saxpy(1, Exported(X.base), Y, 8, **ONE)
    assert alive() is None


_DTYPES = st.sampled_from(sorted(layouts._SIZES))
_SCALARS = _DTYPES.map(scalar)
_POINTERS = st.builds(
    pointer,
    st.sampled_from([FLOAT, INT, scalar("char"), layouts.opaque(), layouts.known_class("float4")]),
    st.booleans(),
)
_LAYOUTS = st.recursive(
    _SCALARS | _POINTERS,
    lambda inner: (
        st.builds(layouts.array, inner, st.integers(1, 3))
        | st.lists(inner, min_size=1, max_size=3).map(lambda m: layouts.struct([*zip("xyz", m)]))
    ),
    max_leaves=5,
) | st.sampled_from([layouts.opaque(12), *({"kind": "untyped", "size": n} for n in (4, 8))])
_EDGES = [
    sign * 2**bits + step
    for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64)
    for sign in (1, -1)
    for step in (-1, 0)
]
_NUMBERS = st.one_of(
    st.integers(0, 1),
    st.sampled_from([*_EDGES, 10**400, True, 3.4028235e38, 3.4028236e38, 65520.0, 1j]),
    st.floats(),
    st.sampled_from([numpy.int8(-3), numpy.uint64(2**63), numpy.float16(1.5), numpy.True_]),
)
_MEMORY = numpy.zeros(64, "float32")
_ARRAYS = st.sampled_from(
    [
        *(None, X.data, ctypes.c_void_p(), ctypes.c_void_p(2**63 + 1), _MEMORY, "text", b"bytes"),
        *(ndarray(each) for each in (_MEMORY, _MEMORY[1:], _MEMORY[::2], _MEMORY[:0])),
        *(ndarray(_MEMORY.view(dtype)) for dtype in ("int32", "uint8", "float64", "f4,f4,f4,f4")),
        *(ndarray(_MEMORY, device=1), ndarray(_MEMORY[:0], device=1), TextureObject(5)),
    ]
)


def values_for(layout):
    """Most fit, or nearly do."""
    raw = st.binary(min_size=layout["size"], max_size=layout["size"] + 1)
    if layout["kind"] in ("array", "struct"):
        fields = layout.get("fields")
        members = [f["layout"] for f in fields] if fields else [layout["of"]] * layout["count"]
        whole = st.tuples(*map(values_for, members))
        named = whole.map(lambda items: dict(zip("xyz", items)))
        return whole | whole.map(list) | named | raw | whole.map(lambda items: items[1:])
    usual = {"scalar": _NUMBERS, "pointer": _ARRAYS, "opaque": raw}.get(layout["kind"], _NUMBERS)
    return st.one_of(usual, usual, usual, _NUMBERS, _ARRAYS)


@MANY
@given(st.lists(_LAYOUTS, min_size=1, max_size=2), st.data())
def test_both_ways_accept_refuse_and_pack_alike(listed, data):
    blank = [
        None
        if e["kind"] == "pointer"
        else 0
        if e["kind"] in ("scalar", "untyped")
        else bytes(e["size"])
        for e in listed
    ]
    made = [warm(kernel(way, **dict(zip("ab", listed))), *blank, **ONE) for way in WAYS]
    for _ in range(4):
        values = [data.draw(values_for(each)) for each in listed]
        assert outcome(made[0], *values, **ONE) == outcome(made[1], *values, **ONE)


_SIZE = st.sampled_from([1, 1, 2, 2, 4, 8, 0, -1, 64, 65, 513, 65536, 2**31, 2**32 + 1, 1.0, True])
_SHAPE = _SIZE | st.lists(_SIZE, max_size=4) | st.tuples(_SIZE, _SIZE)


@MANY
@given(
    st.fixed_dictionaries(
        {},
        optional={
            **dict.fromkeys(["grid", "block", "cluster"], _SHAPE),
            "shared_mem": st.sampled_from([0, 1, -1, 49152, 49153, 200_001, 2**32, 1.0, None]),
            "stream": st.sampled_from([None, 0, 3, -1, True, "3", Stream(4), stand_in.BAD_STREAM]),
            "cooperative": st.sampled_from([False, True, 0, 1, None]),
        },
    )
)
def test_both_ways_take_the_same_options(options):
    options = {"grid": (8, 8), "block": 1, **options}
    seen = [outcome(new_saxpy(way), 1, X, Y, 8, **options) for way in WAYS]
    assert seen[0] == seen[1]


def test_the_caller_agrees_with_python_s_headers_and_with_its_tables(tmp_path):
    helpers, checks = CHECKOUT / "src/python/pants_gpu/helpers", []
    for name in ("Slot", "Known", "Driver", "Place", "Move", "Callee"):
        table = getattr(_tables, name)
        checks.append(f"sizeof({name}) == {ctypes.sizeof(table)}")
        checks += [
            f"offsetof({name}, {f}) == {getattr(table, f).offset}" for f, _ in table._fields_
        ]
    checks += [f"{k} == {v}" for k, v in vars(_tables).items() if type(v) is int and k != "FORMAT"]
    checks.append(f"TABLES_FORMAT == {_tables.FORMAT}")
    code = '#include <stddef.h>\n#include <Python.h>\n#include "caller.c"\n'
    code += "".join(f'_Static_assert({check}, "{check}");\n' for check in checks)
    headers = toolchain("cpython-3", "cpython3.10") / "include/python3.10"
    flags = ["-DPy_LIMITED_API=0x030a0000", "-Wall", "-Wextra", "-Werror", "-O2", "-c", "-xc", "-"]
    command = [toolchain() / "bin/gcc", f"-I{headers}", f"-I{helpers}", *flags]
    assert output(*command, input=code, cwd=tmp_path) == ""
