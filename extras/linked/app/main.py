"""Runs each library on a Hopper GPU, and checks it against NumPy."""

import cupy
import numpy
from diamond import top_lto_kernels, top_lto_shared, top_plain_kernels, top_plain_shared
from hopper import gemm
from portable import negate
from vendor import calls

random = numpy.random.default_rng(0)

a, b = (random.standard_normal((rows, 512)).astype("float16") for rows in (384, 256))
c = cupy.empty((384, 256), "float32")
assert gemm.multiply(cupy.asarray(a), cupy.asarray(b), c, 384, 256, 512) == "Success"
expected = a.astype("float64") @ b.astype("float64").T
error = abs(c.get() - expected).max() / abs(expected).max()
assert error < 1e-5
print(f"The TMA GEMM matches NumPy: relative error {error:.1e}")

x = random.standard_normal(1000)
numpy.testing.assert_allclose(calls.dot(cupy.asarray(x), cupy.asarray(x), x.size), x @ x)
samples = cupy.empty(2**20, "float32")
assert calls.uniform(samples, samples.size, seed=7) == 0
numpy.testing.assert_allclose([samples.get().mean(), samples.get().var()], [1 / 2, 1 / 12], 1e-2)
print("cuBLAS matches NumPy, and cuRAND's samples are uniform")

for module in (top_plain_kernels, top_lto_kernels, top_plain_shared, top_lto_shared):
    values = cupy.arange(32, dtype="int32")
    if hasattr(module, "run"):
        count = module.run(values, 32)
    else:
        module.parent(values, 32, grid=1, block=1)
        count = int(module.calls.get())
    assert (values.tolist(), count) == ([2 * (n + 1) + 3 for n in range(32)], 64)
    print(f"{module.__name__} is right")

values = cupy.arange(32, dtype="int32")
assert negate.run(values, 32) == 0
assert values.tolist() == [-n for n in range(32)]
print("HIP's launcher is right")
