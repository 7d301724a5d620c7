"""Variants, and functions that pick among instantiations and overloads."""

from gpu import many_ways
from gpu.support import GpuTest, cupy

WARP = {"grid": 1, "block": 32}


class ManyWays(GpuTest):
    def test_the_array_or_the_subscript_picks_the_kernel_of_each_variant(self):
        reals, integers = cupy.zeros(32, "float32"), cupy.zeros(32, "int32")
        for _ in range(4):
            many_ways.by1.add(reals, **WARP)
            many_ways.by10.add(reals, **WARP)
            many_ways.by10.add["int", 2](integers, **WARP)
        self.assert_all(reals, 44)
        self.assert_all(integers, 80)
        with self.assertRaisesRegex(TypeError, "2 kernels take"):
            many_ways.by1.add(integers, **WARP)

    def test_the_arguments_pick_an_overload(self):
        reals, integers = cupy.zeros(32, "float32"), cupy.zeros(32, "int32")
        for _ in range(4):
            many_ways.by10.fill(reals, **WARP)
            many_ways.by10.fill(integers, 7, **WARP)
        self.assert_all(reals, 10)
        self.assert_all(integers, 7)

    def test_a_tensor_picks_too(self):
        torch = self.need("torch")
        x = torch.zeros(32, device="cuda")

        @torch.compile(fullgraph=True, backend="aot_eager")
        def step(x):
            many_ways.by10.add(x, **WARP)
            return x + 1

        many_ways.by1.add(x, **WARP)
        self.assert_all(step(x), 12)
