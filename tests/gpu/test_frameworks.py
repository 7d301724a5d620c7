"""No silently wrong result under PyTorch's autograd, its compiler, or JAX's."""

import importlib

from gpu import launchers, launches, typed
from gpu.support import ONE, GpuTest, add, cupy, vectors


class TorchTest(GpuTest):
    def setUp(self):
        self.torch = self.need("torch")
        self.torch.compiler.reset()
        add(self.ones(), self.ones())

    def ones(self, size=32, **options):
        return self.torch.ones(size, device="cuda", **options)


class Autograd(TorchTest):
    def test_a_write_to_a_saved_tensor_is_noticed(self):
        for write in (add, lambda x, y: launchers.add(1.0, x, y, 32, 32)) * 3:
            leaf = self.ones(requires_grad=True)
            read, written = leaf.exp(), leaf.exp()
            write(read, written)
            read.sum().backward()
            with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
                written.sum().backward()

    def test_a_leaf_is_written_only_with_gradients_off(self):
        leaf = self.ones(requires_grad=True)
        with self.assertRaisesRegex(RuntimeError, "saxpy.*`y`.*leaf"):
            add(leaf, leaf)
        with self.torch.no_grad():
            add(leaf, leaf)
        self.assert_all(leaf, 2)

    def test_a_dtensor_is_refused(self):
        distributed, tensors = self.torch.distributed, self.need("torch.distributed.tensor")
        distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
        self.addCleanup(distributed.destroy_process_group)
        x = tensors.DTensor.from_local(self.ones(), tensors.init_device_mesh("cuda", (1,)))
        with self.assertRaisesRegex(TypeError, "saxpy.*`x`.*DTensor"):
            add(x, self.ones())

    def test_nothing_is_launched_for_a_fake_tensor(self):
        with self.torch._subclasses.FakeTensorMode():
            add(self.ones(), self.ones())
        self.assert_all(self.ones(), 1)


def model(x):
    y, n = x * 2, x.numel()
    launches.saxpy(3.0, x, y, n, grid=(n + 31) // 32, block=32)
    assert launchers.add(1.0, x, y, n, 32) == 0
    return y + 1


class Compile(TorchTest):
    def test_dynamic_shapes(self):
        compiled = self.torch.compile(model, fullgraph=True, dynamic=True)
        self.assert_all(compiled(self.ones(40)), 7)
        with self.torch.compiler.set_stance("fail_on_recompile"):
            self.assert_all(compiled(self.ones(1000)), 7)

    def test_cuda_graphs(self):
        counters = importlib.import_module("torch._dynamo.utils").counters
        compiled = self.torch.compile(model, fullgraph=True, mode="reduce-overhead")
        for scale in range(1, 6):
            self.assert_all(compiled(self.ones() * scale), 6 * scale + 1)
        self.assertFalse(counters["inductor"]["cudagraph_skips"])

    def test_a_cupy_array_breaks_the_graph_and_works(self):
        (x,) = vectors(1)

        def mixed(y):
            y = y * 2
            add(x, y)
            return y + 1

        self.assert_all(self.torch.compile(mixed)(self.ones()), 4)

    def test_opcheck(self):
        graphs = []

        def keep(graph, inputs):
            graphs.append(graph)
            return graph

        self.torch.compile(model, fullgraph=True, backend=keep)(self.ones())
        calls = [node for node in graphs[0].graph.nodes if "pants_gpu" in str(node.target)]
        self.assertEqual(len(calls), 2)
        for node in calls:
            *lists, form = self.torch.fx.node.map_arg(node.args, lambda _: self.ones())
            self.torch.library.opcheck(node.target, (*map(list, lists), form))


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Others(TorchTest):
    def test_small_floats_come_through_dlpack(self):
        for kernel, name in ((typed.echo_bfloat16, "bfloat16"), (typed.echo_e4m3, "float8_e4m3fn")):
            out = self.ones(1).to(getattr(self.torch, name))
            kernel(1.5, OnlyDLPack(out), **ONE)
            self.assert_all(out.float(), 1.5)

    def test_a_jax_tracer_is_told_what_to_do(self):
        jax, (y,) = self.need("jax"), vectors(0)
        with self.assertRaisesRegex(TypeError, "`x`.*tracer.*outside jax.jit"):
            jax.jit(lambda x: add(x, y))(jax.numpy.ones(32, "float32"))


class Textures(GpuTest):
    def test_cupy_s_objects_are_passed(self):
        texture, runtime = cupy.cuda.texture, cupy.cuda.runtime
        channels = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
        flags = runtime.cudaArraySurfaceLoadStore
        arrays = [texture.CUDAarray(channels, 8, 4, flags=flags) for _ in range(2)]
        read, written = (
            texture.ResourceDescriptor(runtime.cudaResourceTypeArray, a) for a in arrays
        )
        clamped = texture.TextureDescriptor([runtime.cudaAddressModeClamp] * 2)
        handles = texture.TextureObject(read, clamped), texture.SurfaceObject(written)
        for value in range(1, 5):
            image = cupy.full((4, 8), value, "float32")
            arrays[0].copy_from(image)
            launches.texture_to_surface(*handles, grid=1, block=(8, 4))
            arrays[1].copy_to(image)
            self.assert_all(image.ravel(), 2 * value)
