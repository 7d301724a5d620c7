"""What the on-device tests share. With no GPU, this imports neither CuPy nor NumPy."""

import importlib.util
import unittest

from gpu import launches

PROBLEM = launches.library.problem()
cupy = None if PROBLEM else importlib.import_module("cupy")
numpy = None if PROBLEM else importlib.import_module("numpy")

ONE = {"grid": 1, "block": 1}
# About 50 ms.
SLOW = 100_000_000


@unittest.skipIf(PROBLEM, PROBLEM)
class GpuTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # A kernel's first two launches take the plain path.
        for _ in range(2):
            add(*vectors(0, 0))
            launches.slow_copy(*vectors(0, 0), 0, **ONE)
            launches.shape(cupy.zeros(6, "uint32"), **ONE)
            launches.address(None, cupy.zeros(1, "uint64"), **ONE)
            launches.nothing(**ONE)

    def tearDown(self):
        cupy.cuda.Device().synchronize()

    def need(self, module):
        try:
            return importlib.import_module(module)
        except ImportError:
            self.skipTest(f"{module} is not installed")

    def need_capability(self, lowest, highest=999):
        found = int(cupy.cuda.Device().compute_capability)
        if not lowest <= found <= highest:
            self.skipTest(f"does not apply to an sm_{found}")

    def assert_all(self, array, value):
        self.assertEqual(set(array.tolist()), {value})


def unloaded_module():
    """Another `launches`, which has loaded no image yet."""
    module = importlib.util.module_from_spec(launches.__spec__)
    launches.__spec__.loader.exec_module(module)
    return module


def vectors(*values):
    """An array of 32 floats for each value, ready for use on any stream."""
    arrays = [cupy.full(32, value, "float32") for value in values]
    cupy.cuda.Device().synchronize()
    return arrays


def add(x, y, **options):
    launches.saxpy(1.0, x, y, 32, grid=1, block=32, **options)


def slow_copy(x, y, **options):
    launches.slow_copy(x, y, SLOW, grid=1, block=32, **options)
