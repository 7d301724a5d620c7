"""Arrays of other libraries are used in place, in the right order."""

import gc
import weakref

from gpu import launches, typed
from gpu.support import ONE, SLOW, GpuTest, add, cupy, slow_copy, vectors


class Interface:
    """Offers only `__cuda_array_interface__`."""

    def __init__(self, array, **changes):
        self.__cuda_array_interface__ = {**array.__cuda_array_interface__, **changes}


class DLPack:
    """Offers only DLPack, for an array that is being filled on `stream`."""

    def __init__(self, array, stream):
        self.array, self.stream = array, stream

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        with self.stream:
            return self.array.__dlpack__(**options)


def new_stream():
    return cupy.cuda.Stream(non_blocking=True)


class Protocols(GpuTest):
    def test_a_launch_waits_for_the_producer(self):
        theirs = new_stream()
        for wrap in (lambda a: Interface(a, stream=theirs.ptr), lambda a: DLPack(a, theirs)):
            for ours in (None, new_stream()):
                source, x, y = vectors(5, 0, 0)
                slow_copy(source, x, stream=theirs)
                add(wrap(x), y, stream=ours)
                cupy.cuda.Device().synchronize()
                self.assert_all(y, 5)

    def test_the_producer_waits_for_a_launch(self):
        x, y = vectors(5, 0)
        ours, theirs = new_stream(), new_stream()
        slow_copy(x, Interface(y, stream=theirs.ptr), stream=ours)
        with theirs:
            self.assert_all(y, 5)

    def test_a_dlpack_array_outlives_its_launch_and_is_then_let_go(self):
        x, y = vectors(5, 0)
        ours, theirs = new_stream(), new_stream()
        alive = weakref.ref(x)
        slow_copy(DLPack(x, theirs), y, stream=ours)
        del x
        gc.collect()
        self.assertIsNotNone(alive())
        cupy.cuda.Device().synchronize()
        add(DLPack(y, theirs), y)
        gc.collect()
        self.assertIsNone(alive())

    def test_interfaces_are_checked(self):
        x, y = vectors(1, 0)
        read_only = Interface(y, data=(y.data.ptr, True))
        add(read_only, x)
        for wrong in (read_only, Interface(y[::2]), Interface(y, typestr="<i4")):
            with self.assertRaisesRegex((TypeError, ValueError), "saxpy.*`y`"):
                add(x, wrong)


class PyTorch(GpuTest):
    def setUp(self):
        self.torch = self.need("torch")

    def tensors(self, *values):
        tensors = [self.torch.full((32,), float(value), device="cuda") for value in values]
        self.torch.cuda.synchronize()
        return tensors

    def test_tensors_are_used_in_place(self):
        x, y = self.tensors(2, 1)
        for _ in range(2):
            add(self.torch.nn.Parameter(x), y)
        self.assert_all(y, 5)

    def test_tensors_are_checked(self):
        x, y = self.tensors(2, 1)
        add(x, y)
        sparse = x.to_sparse(), x.view(4, 8).to_sparse_csr()
        negated = x[:1].cfloat().conj().imag
        for wrong in (x.cpu(), x.double(), x[::2], x.view(4, 8).T, *sparse, negated):
            with self.assertRaisesRegex((TypeError, ValueError), "saxpy.*`x`"):
                add(wrong, y)

    def test_its_current_stream_is_used(self):
        x, y = self.tensors(2, 1)
        stream = self.torch.cuda.Stream()
        with self.torch.cuda.stream(stream):
            slow_copy(x, y)
            self.assertTrue(cupy.cuda.Stream.null.done)
        self.assertFalse(stream.query())

    def test_order_is_kept_in_both_directions(self):
        for ours in (None, new_stream(), self.torch.cuda.Stream()):
            (x, y), (between,) = self.tensors(0, 0), vectors(0)
            with self.torch.cuda.stream(self.torch.cuda.Stream()):
                self.torch.cuda._sleep(SLOW)
                x.fill_(5)
                add(x, between, stream=ours)
                slow_copy(between, y, stream=ours)
                self.assert_all(y, 5)


class Jax(GpuTest):
    def setUp(self):
        self.jax = self.need("jax")
        if self.jax.default_backend() != "gpu":
            self.skipTest("JAX does not use the GPU")

    def test_an_array_is_read_in_place(self):
        x, out = self.jax.numpy.ones(32, "float32"), cupy.zeros(1, "uint64")
        launches.address(x, out, **ONE)
        self.assertEqual(out.item(), x.unsafe_buffer_pointer())

    def test_a_launch_waits_for_jax(self):
        jax = self.jax
        step = jax.jit(lambda a: (a @ a @ a @ a @ a)[0, :32] + 4)
        matrix = jax.numpy.full((4096, 4096), 1 / 4096, "float32")
        for scale, stream in ((0, None), (1, new_stream()), (0, new_stream()), (1, None)):
            (y,) = vectors(0)
            add(step(matrix * scale), y, stream=stream)
            cupy.cuda.Device().synchronize()
            self.assert_all(y, 4 + scale / 4096)

    def test_an_array_may_not_be_written(self):
        x = self.jax.numpy.ones(32, "float32")
        with self.assertRaisesRegex(ValueError, "`y`.*read-only"):
            add(x, x)

    def test_a_bfloat16_array_may_not_be_written(self):
        with self.assertRaisesRegex(ValueError, "`out`.*read-only"):
            typed.echo_bfloat16(1, self.jax.numpy.ones(1, "bfloat16"), **ONE)
