"""The layouts of C types."""

import pytest

from pants_gpu.signatures import layouts


@pytest.mark.parametrize(
    ("name", "size", "align"),
    [
        *[("char3", 3, 1), ("uchar4", 4, 4), ("short2", 4, 4), ("float3", 12, 4), ("dim3", 12, 4)],
        *[("float4", 16, 16), ("double4", 32, 16), ("double4_32a", 32, 32), ("__half2", 4, 4)],
        ("ulonglong2", 16, 16),
    ],
)
def test_vector_types_have_cudas_size_and_alignment(name, size, align):
    layout = layouts.known_class(name)
    assert (layout["size"], layout["align"]) == (size, align)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("__half", "float16"),
        ("_ZN7cutlass10bfloat16_tE", "bfloat16"),
        ("__nv_fp8_e4m3", "float8_e4m3fn"),
        ("_ZN4cuda3std3__47complexIfEE", "complex64"),
        ("_ZSt7complexIdE", "complex128"),
    ],
)
def test_a_class_that_stands_for_a_number_is_that_number(name, dtype):
    assert layouts.known_class(name)["dtype"] == dtype


@pytest.mark.parametrize("name", ["float5", "ufloat2", "my_float4", "__half_raw"])
def test_a_lookalike_is_left_to_its_declaration(name):
    assert layouts.known_class(name) is None


def test_what_holds_an_unknown_type_is_unknown():
    assert layouts.array(layouts.opaque(3), 2) == layouts.opaque(6)
    assert layouts.struct([("a", layouts.builtin("long double"))]) == layouts.opaque()
