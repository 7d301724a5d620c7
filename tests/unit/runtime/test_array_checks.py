"""Which arrays the runtime takes for a pointer."""

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices

from pants_gpu.signatures import layouts
from pants_gpu.signatures.layouts import known_class, scalar
from pants_gpu_runtime._views import View, check_view, is_c_contiguous

FLOATS = {"address": 256, "dtype": "float32", "itemsize": 4, "contiguous": True, "device": 0}
MIXED = layouts.struct([("a", scalar("int32")), ("b", scalar("float32"))])


def check(to, *, const=False, **changes):
    check_view(layouts.pointer(to, const), View(**FLOATS | changes), 0)


@pytest.mark.parametrize(
    ("to", "changes"),
    [
        (scalar("float32"), {"const": True, "writable": False}),
        (scalar("float32"), {"address": 0, "device": -1}),
        (scalar("char"), {"dtype": "uint8"}),
        (layouts.opaque(), {"dtype": "int16"}),
        (known_class("float4"), {}),
        (known_class("float2"), {"dtype": "complex64"}),
        (MIXED, {"dtype": None, "itemsize": 8}),
    ],
)
def test_what_fits_is_accepted(to, changes):
    check(to, **changes)


@pytest.mark.parametrize(
    ("to", "changes", "message"),
    [
        (scalar("float32"), {"dtype": "float64"}, "array of float32, and got float64"),
        (scalar("uint32"), {"dtype": "int32"}, "array of uint32"),
        (scalar("float32"), {"contiguous": False}, "C-contiguous.*on purpose"),
        (scalar("float32"), {"device": 1}, "on device 1, and the current one is 0"),
        (scalar("float32"), {"writable": False}, "read-only"),
        (known_class("float4"), {"address": 260}, "multiple of 16"),
        (MIXED, {}, "8-byte records, and got float32"),
        (MIXED, {"dtype": None, "itemsize": 12}, "got 12-byte records"),
    ],
)
def test_what_does_not_fit_is_refused(to, changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        check(to, **changes)


@given(array_shapes(min_side=0, max_dims=4), st.booleans(), st.data())
def test_contiguity_is_judged_as_by_numpy(shape, transpose, data):
    view = numpy.asarray(numpy.empty(shape, "float32")[data.draw(basic_indices(shape))])
    view = view.T if transpose else view
    assert is_c_contiguous(view.shape, view.strides, 4) == view.flags.c_contiguous
