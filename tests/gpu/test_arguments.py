"""Wrong arguments are refused by name, and unusual ones can be passed on purpose."""

import ctypes

from gpu import launches
from gpu.support import ONE, GpuTest, add, cupy, numpy, vectors


class Refusals(GpuTest):
    def test_each_names_the_kernel_and_the_parameter(self):
        x, y = vectors(1, 0)
        add(x, y)
        for name, value, error in (
            ("n", 2**31, OverflowError),
            ("n", numpy.int64(2**31), OverflowError),
            ("n", 32.0, TypeError),
            ("a", 1e39, OverflowError),
            ("a", "2", TypeError),
            ("a", x, TypeError),
            ("x", x.astype("float64"), TypeError),
            ("x", x.reshape(4, 8).T, ValueError),
            ("y", y[::2], ValueError),
            ("x", x.get(), TypeError),
            ("x", x.data.ptr, TypeError),
        ):
            arguments = {"a": 1.0, "x": x, "y": y, "n": 16, name: value}
            with self.subTest(name=name), self.assertRaisesRegex(error, f"saxpy.*`{name}`"):
                launches.saxpy(**arguments, grid=1, block=32)
        self.assert_all(y, 1)

    def test_one_too_few(self):
        with self.assertRaisesRegex(TypeError, "saxpy.*'n'"):
            launches.saxpy(1.0, *vectors(1, 0), **ONE)

    def test_an_array_on_another_device(self):
        if cupy.cuda.runtime.getDeviceCount() < 2:
            self.skipTest("needs two GPUs")
        x, y = vectors(1, 0)
        add(x, y)
        with cupy.cuda.Device(1):
            there = vectors(1, 0)
            add(*there)
            self.assert_all(there[1], 1)
            with self.assertRaisesRegex(ValueError, "`x`.*on device 0"):
                add(x, there[1])


class OnPurpose(GpuTest):
    def address(self, value):
        out = cupy.ones(1, "uint64")
        launches.address(value, out, **ONE)
        return out.item()

    def test_none_is_null(self):
        self.assertEqual([self.address(None), self.address(None)], [0, 0])

    def test_data_passes_a_strided_or_reinterpreted_array(self):
        view = cupy.zeros(8, "float64")[1::2]
        self.assertEqual(self.address(view.data), view.data.ptr)

    def test_c_void_p_passes_any_address(self):
        self.assertEqual(self.address(ctypes.c_void_p(2**63 + 1)), 2**63 + 1)

    def test_an_empty_array(self):
        self.assertEqual(self.address(cupy.empty(0, "float32")), 0)
