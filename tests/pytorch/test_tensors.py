"""Tensors as arguments, by the compiled caller and by the plain path."""

import sys

import numpy
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from torch._subclasses import FakeTensorMode
from torch.testing._internal.two_tensor import TwoTensor

import stand_in
from calling import WAYS, kernel, outcome, plain_calls, shared, warm
from pants_gpu.signatures import layouts
from pants_gpu.signatures.layouts import pointer, scalar
from pants_gpu_runtime import _known, _torch
from pytorch.kernels import LAUNCHERS, ONE, new_saxpy
from stand_in import machine, ndarray


@pytest.fixture
def saxpy(way):
    return new_saxpy(way)


def test_tensors_are_used_in_place_and_stay_off_the_plain_path(way, saxpy):
    x, y = torch.nn.Parameter(torch.ones(4)), torch.ones(2, 4)
    with plain_calls() as plain:
        saxpy(2, x, y[1], 4, **ONE)
        with torch.no_grad():
            saxpy(1, y[0], x, 4, stream=7, **ONE)
    assert (x.tolist(), y.tolist()) == ([2] * 4, [[1] * 4, [3] * 4])
    assert len(plain) == (2 if way == "plain" else 0)


def test_autograd_raises_after_a_write_to_what_it_saved(saxpy):
    leaf = torch.ones(4, requires_grad=True)
    read, written = leaf.exp(), leaf.exp()
    saxpy(1, read, written, 4, **ONE)
    read.sum().backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        written.sum().backward()


def test_a_leaf_that_requires_gradients_is_not_written(saxpy):
    leaf = torch.ones(4, requires_grad=True)
    for y in (leaf, leaf[:2]):
        with pytest.raises(RuntimeError, match=r"lib\.k: parameter `y`.*leaf.*no_grad"):
            saxpy(1, leaf, y, 2, **ONE)
    assert (leaf.tolist(), leaf._version) == ([1] * 4, 0)


def test_a_refused_call_moves_no_version(saxpy):
    y = torch.ones(4)
    assert outcome(saxpy, 1, y, y, 1.5, **ONE)[0] is TypeError
    assert outcome(saxpy, 1, y, y, 4, stream="", **ONE)[0] is TypeError
    saxpy(1, y, y, 4, grid=0, block=1)
    assert y._version == 0


def test_a_tensor_with_no_memory_is_refused_by_name(saxpy):
    from torch.distributed.tensor import distribute_tensor, init_device_mesh
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=1)
    try:
        distributed = distribute_tensor(torch.ones(4), init_device_mesh("cpu", (1,)))
    finally:
        torch.distributed.destroy_process_group()
    y, freed = torch.ones(4), torch.ones(4)
    part = freed[2:]
    freed.untyped_storage().resize_(0)
    for x in (distributed, TwoTensor(y, y), TwoTensor(y[1:], y[1:]), freed, part):
        with pytest.raises(TypeError, match=r"`x`.*memory of its own"):
            saxpy(1, x, y, 2, **ONE)
    assert not machine.log


def test_nothing_is_launched_for_a_fake_tensor(saxpy):
    with FakeTensorMode():
        x = torch.ones(4)
        saxpy(1, x, x, 4, **ONE)
    saxpy(1, x, x, 4, **ONE)
    assert not machine.log


@pytest.mark.parametrize(
    "current, given, x, capturing, wanted",
    [
        (0, None, None, (), [8]),
        (5, None, None, (), ["5 waits for 8", 5, "8 waits for 5"]),
        (0, 6, None, (), ["6 waits for 8", 6, "8 waits for 6"]),
        (0, 8, None, (), [8]),
        (0, 6, None, (6,), [6]),
        (0, None, ndarray(numpy.ones(4, "float32")), (), ["0 waits for 8", 0, "8 waits for 0"]),
        (0, None, ndarray(numpy.ones(4, "float32")), (8,), [8]),
    ],
)
def test_order_is_kept_with_its_current_stream(way, saxpy, current, given, x, capturing, wanted):
    machine.thread.stream, machine.torch_stream, machine.capturing = current, 8, capturing
    with plain_calls() as plain:
        saxpy(1, x or torch.ones(4), torch.ones(4), 4, stream=given, **ONE)
    assert [each if isinstance(each, str) else each["stream"] for each in machine.log] == wanted
    assert (len(plain), machine.events) == (way == "plain", {})


def test_a_launcher_needs_no_cupy(way, monkeypatch):
    stand_in.install(monkeypatch, with_cupy=False)
    monkeypatch.setattr(_known, "_learned", set())
    monkeypatch.setattr(_torch, "has_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "set_device", stand_in.set_device)
    lib, x, y = shared(way, LAUNCHERS), torch.ones(4), torch.zeros(4)
    machine.torch_stream = 8
    for _ in range(3):
        lib.add.checked(2, x, y, 4)
        assert (lib.stream_of(x), lib.stream_of(x, 3)) == (8, 3)
    assert (y.tolist(), y._version, sys.modules["cupy"]) == ([6] * 4, 3, None)
    assert machine.log == ["3 waits for 8", "8 waits for 3"] * 3


_FLOATS = torch.zeros(16)
_TENSORS = st.sampled_from(
    [
        *(_FLOATS, _FLOATS[1:], _FLOATS[::2], _FLOATS[:0], _FLOATS[::2][:1], _FLOATS[3]),
        *(
            _FLOATS.view(4, 4).T,
            _FLOATS.view(1, 16).T,
            _FLOATS[:1].expand(4),
            _FLOATS.view(4, 4)[:0].T,
        ),
        *(_FLOATS.to(t) for t in (torch.int32, torch.uint8, torch.bfloat16, torch.complex64)),
        *(
            _FLOATS.cfloat().conj(),
            torch._neg_view(_FLOATS),
            _FLOATS.to_sparse(),
            _FLOATS.to("meta"),
        ),
        *(
            torch.nn.Parameter(_FLOATS),
            torch.nn.Parameter(_FLOATS) * 2,
            torch.nn.Parameter(_FLOATS)[4:],
        ),
        *(
            torch._efficientzerotensor(4),
            torch.empty(4, dtype=torch.uint4),
            TwoTensor(_FLOATS, _FLOATS),
        ),
        *(_FLOATS.as_subclass(type("Own", (torch.Tensor,), {})), ndarray(_FLOATS.numpy()), None),
    ]
)
_TO = [
    *map(scalar, ["float32", "uint8", "complex64"]),
    layouts.opaque(),
    layouts.known_class("float4"),
]


@pytest.mark.parametrize("has_table", [True, False])
@settings(
    max_examples=500,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.sampled_from(_TO),
    st.booleans(),
    st.booleans(),
    st.booleans(),
    _TENSORS,
    st.sampled_from([None, 1, 6]),
    st.sampled_from([0, 6, 8]),
)
def test_both_ways_accept_refuse_and_order_alike(
    has_table, to, const, nested, grad, value, stream, theirs
):
    layout = layouts.struct([("p", pointer(to, const))]) if nested else pointer(to, const)
    made = [warm(kernel(way, x=layout), (None,) if nested else None, **ONE) for way in WAYS]
    seen, machine.torch_stream, table = [], theirs, _known.KNOWN.read_tensor
    assert table
    _known.KNOWN.read_tensor = table if has_table else None
    for each in made:
        before = getattr(value, "_version", 0)
        with torch.set_grad_enabled(grad):
            seen.append(outcome(each, (value,) if nested else value, stream=stream, **ONE))
        seen[-1] += (getattr(value, "_version", 0) - before,)
    _known.KNOWN.read_tensor = table
    assert seen[0] == seen[1]
