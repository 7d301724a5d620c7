"""Calls under torch.compile and torch.export."""

import numpy
import pytest
import torch
from torch._dynamo.testing import AotEagerAndRecordGraphs, CompileCounterWithBackend

from calling import entry, kernels, shared
from harness import toolchain
from pants_gpu.signatures.layouts import pointer, scalar
from pytorch.kernels import LAUNCHERS, ONE, new_cube, new_saxpy
from stand_in import machine, ndarray


@pytest.fixture
def saxpy(way):
    return new_saxpy(way)


@pytest.fixture
def lib(way):
    return shared(way, LAUNCHERS)


@pytest.fixture(autouse=True)
def inductor():
    with torch._inductor.config.patch({"cpp.cxx": (str(toolchain() / "bin/g++"),)}):
        yield


def test_one_graph_serves_every_size(saxpy, lib):
    def model(x):
        y, n = x * 2, x.numel()
        saxpy(3.0, x, y, n, grid=(n + 3) // 4, block=(4, 1))
        assert lib.add(1.0, y=y, x=x, n=n) == 0
        z = torch.empty_like(y)
        lib.copy({"n": n, "y": z, "x": y})
        return z + 1

    counter = CompileCounterWithBackend("inductor")
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=counter)
    machine.torch_stream = 8
    for n in (5, 9, 17):
        assert compiled(torch.ones(n)).tolist() == [7] * n
    launches = [each for each in machine.log if isinstance(each, dict)]
    assert [(each["grid"][0], each["stream"]) for each in launches] == [(2, 8), (3, 8), (5, 8)]
    assert counter.frame_count == 1


def test_a_graph_picks_instantiations_and_variants_as_it_is_traced(way):
    ran, entries = [], []
    for name, dtype in {"float": "float32", "double": "float64"}.items():
        layouts = {"x": pointer(scalar(dtype), False), "n": scalar("int32")}
        made = entry(f"v.{name}", lambda *_, name=name: ran.append(name), **layouts)
        entries.append({**made, "choice": "v.scale", "subscripts": [name]})
    ops = kernels(way, *entries)
    scale = ops.v.scale

    @torch.compile(fullgraph=True, dynamic=True, backend="aot_eager")
    def model(x, y):
        scale(x, x.numel(), **ONE)
        ops.v.scale["double"](y, n=1, **ONE)
        return x + 1

    for dtype in (torch.float32, torch.float64, torch.float32):
        model(torch.ones(3, dtype=dtype), torch.ones(3, dtype=torch.float64))
    scale(torch.ones(3), 3, **ONE)
    assert ran == ["float", "double", "double", "double", "float", "double", "float"]


def test_an_input_is_written_in_place(saxpy):
    def step(x, y):
        saxpy(1, x, y, 4, **ONE)
        saxpy(1, y, y, 4, **ONE)

    x, y = torch.ones(4), torch.ones(4)
    torch.compile(step, fullgraph=True, backend="aot_eager")(x, y)
    assert y.tolist() == [4] * 4
    assert y._version > 0


def test_a_result_is_the_real_one_or_an_error(lib):
    def clamp(x):
        return x * lib.clamp(x, 3)

    def add(a, x):
        return lib.add(a, x, x, 3)

    compiled = torch.compile(clamp, fullgraph=True, backend="aot_eager")
    assert compiled(torch.tensor([-1.0, 5, -1])).tolist() == [0, 10, 0]
    assert compiled(torch.tensor([-1.0, 5, 1])).tolist() == [0, 5, 1]
    for function in (add, lambda a, x: lib.add.checked(a, x, x, 3)):
        compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
        assert not compiled(1.0, torch.ones(3))
        with pytest.raises(RuntimeError, match=r"lib\.add returned cudaErrorInvalidValue"):
            compiled(-1.0, torch.ones(3))


def test_one_tensor_may_be_written_through_two_pointers(lib):
    def model(x):
        y = x * 2
        lib.increment(y, y, 4)
        lib.increment(y[:2], y[:2], 2)
        return y * y

    seen = []
    for function in (model, torch.compile(model, fullgraph=True)):
        x = torch.ones(4, requires_grad=True)
        y = function(x)
        y.sum().backward()
        seen.append((y.tolist(), x.grad.tolist()))
    assert seen == [([16, 16, 9, 9], [16, 16, 12, 12])] * 2


def test_a_call_whose_tensor_is_never_read_still_counts(lib):
    def model(x, table):
        lib.fill(table, torch.empty_like(x))
        return x + lib.count(torch.empty_like(x))

    target = torch.zeros(1)
    compiled = torch.compile(model, backend="aot_eager")
    assert compiled(torch.zeros(1), torch.tensor([target.data_ptr()])).item() == 3
    assert target.item() == 5


def test_what_no_graph_can_hold_runs_between_graphs(saxpy, lib):
    array = ndarray(numpy.ones(4, "float32"))

    def model(x):
        y = x * 2
        saxpy(1, array, y, 4, **ONE)
        saxpy(1, array, array, 4, **ONE)
        saxpy(1, array.data, y, 4, **ONE)
        return y + lib.stream_of(y, 3)

    assert torch.compile(model, backend="aot_eager")(torch.ones(4)).tolist() == [8] * 4
    torch.compiler.reset()
    with pytest.raises(torch._dynamo.exc.Unsupported):
        torch.compile(model, fullgraph=True, backend="aot_eager")(torch.ones(4))


def test_a_mistake_has_its_usual_error(saxpy):
    compiled = torch.compile(lambda x, y: saxpy(1, x, y, 4, **ONE), backend="aot_eager")
    with pytest.raises(TypeError, match=r"`x`.*float32, and got float64"):
        compiled(torch.ones(4).double(), torch.ones(4))
    with pytest.raises(RuntimeError, match=r"`y`.*leaf"):
        compiled(torch.ones(4), torch.ones(4, requires_grad=True))


def test_each_operator_passes_opcheck(saxpy, lib):
    def model(x, y):
        saxpy(2.0, x, y, 4, **ONE)
        lib.add(1.0, x, y, 4)
        return lib.clamp(y, 4)

    backend = AotEagerAndRecordGraphs()
    torch.compile(model, fullgraph=True, backend=backend)(torch.ones(4), torch.ones(4))
    calls = [node for node in backend.graphs[0].graph.nodes if "pants_gpu" in str(node.target)]
    assert len(calls) == 3
    is_captured = [torch.Tag.cudagraph_unsafe not in node.target.tags for node in calls]
    assert is_captured == [True, True, False]
    for node in calls:
        arguments = torch.fx.node.map_arg(node.args, lambda _: torch.randn(4))
        arguments = tuple(each if isinstance(each, str) else list(each) for each in arguments)
        assert set(torch.library.opcheck(node.target, arguments).values()) == {"SUCCESS"}


@pytest.mark.parametrize("strict", [False, True])
def test_export_records_the_launch(saxpy, strict):
    class Model(torch.nn.Module):
        def forward(self, x):
            y = torch.zeros_like(x)
            saxpy(2.0, x, y, x.numel(), **ONE)
            return y

    sizes = {"x": [torch.export.Dim.DYNAMIC]}
    program = torch.export.export(Model(), (torch.ones(4),), dynamic_shapes=sizes, strict=strict)
    assert not machine.log
    assert program.run_decompositions().module()(torch.ones(6)).tolist() == [2] * 6


def test_two_kernels_make_a_differentiable_function(way):
    forward, backward = new_cube(way)

    class Cube(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            y = torch.empty_like(x)
            forward(0, x, y, x.numel(), **ONE)
            context.save_for_backward(x)
            return y

        @staticmethod
        def backward(context, gradient):
            result = gradient.clone(memory_format=torch.contiguous_format)
            backward(0, *context.saved_tensors, result, result.numel(), **ONE)
            return result

    x = torch.linspace(-1, 1, 5, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(Cube.apply, x)
    compiled = torch.compile(lambda x: Cube.apply(x * 2).sum(), fullgraph=True, dynamic=True)
    compiled(x).backward()
    torch.testing.assert_close(x.grad, 24 * x.detach() ** 2)
