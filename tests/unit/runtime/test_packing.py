"""Python values, as the bytes of a parameter."""

import ctypes
import math

import ml_dtypes
import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.signatures import layouts
from pants_gpu.signatures.layouts import scalar
from pants_gpu_runtime._values import numpy_form, pack

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
SMALL_FLOATS = ["bfloat16", "float8_e4m3fn", "float8_e5m2"]


def packed(layout, value):
    return pack(layout, value, lambda _, address: address)


def check_rounding(dtype, value):
    with numpy.errstate(all="ignore"):
        expected = numpy.array(value).astype(getattr(ml_dtypes, dtype, dtype))
    if numpy.isfinite(expected) or float(expected) == value:
        assert packed(scalar(dtype), value) == expected.tobytes()
    else:
        with pytest.raises(OverflowError, match="too large"):
            packed(scalar(dtype), value)


@pytest.mark.parametrize("dtype", INTEGERS)
@given(data=st.data())
def test_an_integer_is_packed_as_by_numpy_or_refused(dtype, data):
    low, high = numpy.iinfo(dtype).min, numpy.iinfo(dtype).max
    for value in (data.draw(st.integers(low, high)), low, high):
        assert packed(scalar(dtype), value) == numpy.array(value, dtype).tobytes()
    for value in (low - 1, high + 1):
        with pytest.raises(OverflowError, match=f"{low} to {high}"):
            packed(scalar(dtype), value)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@given(st.floats(allow_nan=False) | st.floats(-7e4, 7e4))
def test_a_float_is_rounded_as_by_numpy_or_refused(dtype, value):
    check_rounding(dtype, value)


# ml_dtypes rounds a float64 twice, by way of float32.
@pytest.mark.parametrize("dtype", SMALL_FLOATS)
@given(st.floats(allow_nan=False, width=32) | st.floats(-500, 500, width=32))
def test_a_small_float_is_rounded_as_by_ml_dtypes_or_refused(dtype, value):
    check_rounding(dtype, value)


@pytest.mark.parametrize("dtype", SMALL_FLOATS[1:])
def test_every_fp8_value_and_tie(dtype):
    values = numpy.arange(128, dtype="uint8").view(getattr(ml_dtypes, dtype)).astype(float)
    for value in (*values, *(values[1:] + values[:-1]) / 2):
        if not math.isnan(value):
            check_rounding(dtype, float(value))


@pytest.mark.parametrize("dtype", SMALL_FLOATS)
def test_ml_dtypes_scalars_and_nan(dtype):
    kind = getattr(ml_dtypes, dtype)
    assert packed(scalar(dtype), kind(1.5)) == numpy.array(1.5, kind).tobytes()
    assert numpy.isnan(numpy.frombuffer(packed(scalar(dtype), math.nan), kind)[0])


@given(st.complex_numbers(allow_nan=False, width=64), st.sampled_from(["complex64", "complex128"]))
def test_complex_numbers(value, dtype):
    assert packed(scalar(dtype), value) == numpy.array(value, dtype).tobytes()


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        *[("int32", value) for value in (2.0, "2", None, numpy.float32(2), numpy.ones(1, "int32"))],
        *[("float32", value) for value in ("2", 2j, numpy.complex64(2), numpy.ones(1))],
        ("bool", 1.0),
        ("complex64", "2j"),
    ],
)
def test_another_kind_of_value_is_refused(dtype, value):
    with pytest.raises(TypeError, match="needs a"):
        packed(scalar(dtype), value)


def test_a_bool_is_zero_or_one():
    assert {packed(scalar("bool"), value) for value in (True, 1, numpy.True_)} == {b"\1"}
    with pytest.raises(OverflowError):
        packed(scalar("bool"), 2)


MEMBER = st.tuples(st.sampled_from([*INTEGERS, "float16", "float64"]), st.integers(0, 127))


@given(st.lists(MEMBER, min_size=1, max_size=8))
def test_a_struct_is_laid_out_as_by_numpy(members):
    fields = [(f"m{index}", dtype) for index, (dtype, _) in enumerate(members)]
    values = tuple(value for _, value in members)
    layout = layouts.struct([(name, scalar(dtype)) for name, dtype in fields])
    record = numpy.zeros(1, numpy.dtype(fields, align=True))
    for (name, _), value in zip(fields, values):
        record[name] = value
    for value in (values, dict(zip(record.dtype.names, values)), record, record[0]):
        assert packed(layout, value) == record.data.tobytes()


def test_a_wrong_member_is_named():
    layout = layouts.struct([("sizes", layouts.array(scalar("int8"), 2))])
    with pytest.raises(OverflowError, match=r"member sizes member \[1\] cannot hold 300"):
        packed(layout, [(1, 300)])
    with pytest.raises(TypeError, match="has the members"):
        packed(layout, {"size": (1, 2)})
    with pytest.raises(TypeError, match="has 2 members, and got 3"):
        packed(layout, [(1, 2, 3)])


def test_a_plain_array_is_converted_and_not_reinterpreted():
    float2 = layouts.known_class("float2")
    assert packed(float2, numpy.array([1, 2], "int32")) == numpy.float32([1, 2]).tobytes()
    with pytest.raises(TypeError):
        packed(float2, numpy.float64(1))


def test_an_unknown_type_is_checked_by_size():
    assert packed(layouts.opaque(4), ctypes.c_int(1)) == b"\1\0\0\0"
    with pytest.raises(ValueError, match="takes 4 bytes, and got 3"):
        packed(layouts.opaque(4), b"abc")
    with pytest.raises(TypeError, match="needs 4 bytes"):
        packed(layouts.opaque(4), 1)


@pytest.mark.parametrize(
    ("layout", "form"),
    [
        (scalar("int32"), ((), "int32")),
        (layouts.array(layouts.known_class("float4"), 3), ((3, 4), "float32")),
        (layouts.struct([("a", scalar("char")), ("b", scalar("int32"))]), ((8,), "uint8")),
        (layouts.opaque(5), ((5,), "uint8")),
    ],
)
def test_the_array_over_a_variable(layout, form):
    assert numpy_form(layout) == form
