"""Each kind of kernel and parameter delivers its value."""

import ctypes
import inspect
import struct

from gpu import typed
from gpu.support import ONE, GpuTest, cupy, numpy


def echo(kernel, value, dtype, count=1):
    """Launches three times, since the first two never take the fast path."""
    outs = [cupy.zeros(count, dtype) for _ in range(3)]
    for out in outs:
        kernel(value, out, **ONE)
    assert outs[0].tolist() == outs[2].tolist(), outs
    return outs[0].tolist()


class Kernels(GpuTest):
    def test_extern_c(self):
        self.assertEqual(echo(typed.plain_c, -(2**31), "int32"), [-(2**31)])
        self.assertEqual(typed.plain_c.symbol, "plain_c")

    def test_namespaced(self):
        self.assertEqual(echo(typed.nested, 2**63 - 1, "int64"), [2**63 - 1])
        self.assertEqual(typed.nested.demangled, "outer::inner::nested(long long, long long*)")

    def test_instantiated(self):
        for kernel, dtype in ((typed.fill_f32, "float32"), (typed.fill_i16, "int16")):
            out = cupy.zeros(4, dtype)
            kernel(out, -3, grid=1, block=4)
            self.assert_all(out, -3)

    def test_overloads(self):
        for kernel, dtype in ((typed.twice_float_ptr, "float32"), (typed.twice_int_ptr, "int32")):
            x = cupy.full(1, 21, dtype)
            kernel(x, **ONE)
            self.assert_all(x, 42)

    def test_keywords_gain_an_underscore(self):
        names = list(inspect.signature(typed.lambda_).parameters)
        self.assertEqual(names[:4], ["from_", "grid_", "type", "in_"])
        for _ in range(3):
            out = cupy.zeros(1, "int32")
            typed.lambda_(in_=out, type=3, grid_=2, from_=1, **ONE)
            self.assert_all(out, 123)

    def test_variables_are_arrays(self):
        typed.weights[...] = cupy.arange(6, dtype="float32").reshape(2, 3)
        out = cupy.zeros(1, "float32")
        typed.weigh(out, **ONE)
        self.assert_all(out, 5)
        self.assertEqual(typed.calls.item(), 8)

    def test_cupy_function(self):
        out = cupy.zeros(1, "int32")
        typed.plain_c.cupy_function()((1,), (1,), (numpy.int32(5), out))
        self.assert_all(out, 5)


class Parameters(GpuTest):
    def test_scalars_typedefs_and_enums(self):
        for kernel, value, dtype in (
            (typed.echo_bool, True, "bool"),
            (typed.echo_count, 65535, "uint16"),
            (typed.echo_real, 0.1, "float64"),
            (typed.echo_float, 2.0, "float32"),
            (typed.echo_float, 3, "float32"),
            (typed.echo_float, numpy.float64(0.5), "float32"),
            (typed.echo_colour, 2, "int32"),
            (typed.small_enum, 200, "int32"),
            (typed.echo_half, -1.5, "float16"),
            (typed.echo_complex64, 1 - 2j, "complex64"),
            (typed.echo_complex128, 0.1 + 0.2j, "complex128"),
        ):
            with self.subTest(kernel=kernel.__name__, value=value):
                self.assertEqual(echo(kernel, value, dtype), [value])

    def test_vectors(self):
        self.assertEqual(echo(typed.echo_float4, (1, 2, 3, 4.5), "float32", 4), [1, 2, 3, 4.5])
        self.assertEqual(echo(typed.echo_int3, [1, -2, 3], "int32", 3), [1, -2, 3])
        self.assertEqual(echo(typed.echo_half2, {"x": 1, "y": 0.5}, "float16", 2), [1, 0.5])

    def test_a_misaligned_vector_array_is_refused(self):
        echo(typed.echo_float4, (1, 2, 3, 4), "float32", 4)
        with self.assertRaisesRegex(ValueError, "`out`.*multiple of 16"):
            typed.echo_float4((1, 2, 3, 4), cupy.zeros(8, "float32")[1:], **ONE)

    def test_bfloat16_and_fp8(self):
        torch = self.need("torch")
        for kernel, dtype in (
            (typed.echo_bfloat16, torch.bfloat16),
            (typed.echo_e4m3, torch.float8_e4m3fn),
            (typed.echo_e5m2, torch.float8_e5m2),
        ):
            for value in (0.001, 100, -3.3):
                out = torch.empty(1, dtype=dtype, device="cuda")
                kernel(value, out, **ONE)
                self.assertEqual(out.cpu().float(), torch.tensor(value).to(dtype).float())

    def test_struct_by_value(self):
        x = cupy.asarray([1, 2, 3], "float32")
        members = {"tag": 10, "scale": 0.5, "offsets": (100, 200, 300), "x": x}
        packed = struct.pack("bd3hP", 10, 0.5, 100, 200, 300, x.data.ptr)
        for affine in (members, tuple(members.values()), packed) * 2:
            out = cupy.zeros(3, "float64")
            typed.by_value(1, affine, out, grid=1, block=3)
            self.assertEqual(out.tolist(), [111.5, 212, 312.5])

    def test_an_unknown_type_is_checked_by_size(self):
        for value in (struct.pack("f", 1.5), ctypes.c_float(1.5), numpy.float32(1.5)):
            self.assertEqual(echo(typed.echo_bits, value, "float32"), [1.5])
        with self.assertRaisesRegex(ValueError, "echo_bits.*`value`.*4 bytes, and got 8"):
            echo(typed.echo_bits, numpy.float64(1.5), "float32")
