"""Kernels and variables, read from recorded outputs of nvcc."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.errors import GpuBuildError
from pants_gpu.signatures.cubin import parameter_places
from pants_gpu.signatures.cuda import cuda_facts

FILL, SCALE = "_ZN3geo4fillE4Mode3BoxPf", "_Z5scaleIfEvPT_S0_"


def kernels(outputs, role="ptx", old="", new=""):
    assert old in outputs[role]
    found = facts({**outputs, role: outputs[role].replace(old, new)})
    return {kernel["symbol"]: kernel for kernel in found["kernels"]}


def facts(outputs):
    return cuda_facts("k.cu", {role: text.encode() for role, text in outputs.items()})


def signature(kernel):
    return [(p["name"], p["type"], p["offset"], p["size"]) for p in kernel["parameters"]]


def test_kernels_have_their_names_canonical_types_and_places(compiler_outputs):
    found = kernels(compiler_outputs)
    assert {symbol: signature(kernel) for symbol, kernel in found.items()} == {
        "saxpy": [
            *[("a", "float", 0, 4), ("x", "const float*", 8, 8)],
            *[("y", "float*", 16, 8), ("n", "int", 24, 4)],
        ],
        FILL: [("mode", "char", 0, 1), ("box", "Box", 8, 24), ("block", "float*", 32, 8)],
        SCALE: [("data", "float*", 0, 8), ("by", "float", 8, 4)],
    }
    assert found[SCALE]["names"] == ["scale_f32"]
    assert found["saxpy"]["resources"]["registers"] == 10
    assert [f["offset"] for f in found[FILL]["parameters"][1]["layout"]["fields"]] == [0, 8, 16]


def test_cuda_12_gives_the_same_signatures(compiler_outputs):
    assert kernels(compiler_outputs, "stub", "), 0U);", "));") == kernels(compiler_outputs)


def test_only_the_users_variables_are_listed(compiler_outputs):
    [found] = facts(compiler_outputs)["variables"]
    assert (found["symbol"], found["type"], found["space"]) == ("weights", "float[4]", "constant")


def test_a_toolkits_kernel_is_marked_unless_it_was_asked_for(compiler_outputs):
    found = kernels(compiler_outputs, "device", '"k.cu"', '".gpu/cuda/cub.h"')
    assert {s: k["in_toolkit"] for s, k in found.items()} == {
        SCALE: False,
        FILL: True,
        "saxpy": True,
    }


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("__var_used__ void saxpy", "void saxpy", ["scalar", "untyped", "untyped", "untyped"]),
        ("real a,\n", "", ["scalar", "untyped", "untyped", "untyped"]),
        ("real a,", "double a,", ["opaque", "pointer", "pointer", "scalar"]),
        ("real a,", "real a b,", ["scalar", "pointer", "pointer", "scalar"]),
    ],
)
def test_a_type_that_does_not_fit_the_image_is_described_by_size(compiler_outputs, old, new, kinds):
    parameters = kernels(compiler_outputs, "device", old, new)["saxpy"]["parameters"]
    assert [p["layout"]["kind"] for p in parameters] == kinds
    assert [(p["offset"], p["layout"]["size"]) for p in parameters] == [
        (0, 4),
        (8, 8),
        (16, 8),
        (24, 4),
    ]


PLACES = st.lists(st.tuples(st.integers(0, 2**16 - 1), st.integers(1, 2**14 - 1)), max_size=8)


@given(PLACES, st.booleans(), st.binary(max_size=12))
def test_a_cubins_records_give_the_places_in_order(places, is_large, other):
    records = [
        struct.pack(
            "<BBHIHHI", 4, 0x45 if is_large else 0x17, 12, 0, n, at, size << (0 if is_large else 18)
        )
        for n, (at, size) in enumerate(places)
    ]
    others = struct.pack("<BBHBBH", 3, 0x17, 9, 4, 0x37, len(other)) + other
    assert parameter_places(others.join(records[::-1])) == places


@given(st.binary(max_size=64))
def test_damaged_records_are_no_crash(data):
    assert all(size >= 0 for _, size in parameter_places(data))


@pytest.mark.parametrize(
    ("old", "new"),
    [("corners[2]", "corners[9]"), ("struct Box {", "#pragma pack(1)\nstruct Box {")],
)
def test_a_struct_that_is_not_understood_is_checked_by_size(compiler_outputs, old, new):
    box = kernels(compiler_outputs, "device", old, new)[FILL]["parameters"][1]
    assert box["layout"] == {"kind": "opaque", "size": 24}


def test_an_instance_must_be_a_kernel(compiler_outputs):
    with pytest.raises(GpuBuildError, match="names `scale_f32`, which is not a kernel"):
        kernels(compiler_outputs, "device", f"(void *){SCALE}", "(void *)helper")


def test_ready_made_ptx_claims_only_what_it_knows(compiler_outputs):
    parameters = kernels({"ptx": compiler_outputs["ptx"]})["saxpy"]["parameters"]
    assert [p["name"] for p in parameters] == ["arg0", "arg1", "arg2", "arg3"]
    assert [p["layout"]["kind"] for p in parameters] == ["scalar", *["untyped"] * 3]


def test_a_cut_short_output_never_gives_other_signatures(compiler_outputs):
    whole = kernels(compiler_outputs)

    @given(st.sampled_from(["device", "stub"]), st.integers(0, 100))
    def check(role, percent):
        text = compiler_outputs[role]
        found = kernels({**compiler_outputs, role: text[: len(text) * percent // 100]})
        for symbol, kernel in whole.items():
            for ours, true in zip(found[symbol]["parameters"], kernel["parameters"], strict=True):
                assert (ours["offset"], ours["size"]) == (true["offset"], true["size"])
                assert ours["layout"] == true["layout"] or ours["layout"]["kind"] in (
                    "opaque",
                    "untyped",
                )

    check()


def test_hundreds_of_kernels_are_read_quickly(compiler_outputs, quickly):
    many = {
        role: "".join(text.replace("saxpy", f"saxpy{n}") for n in range(500))
        for role, text in compiler_outputs.items()
    }
    assert len(quickly(kernels, many)) == 502
