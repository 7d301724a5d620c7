"""Kernels and variables, read from recorded outputs of nvcc."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.errors import GpuBuildError
from pants_gpu.signatures.cuda import cuda_facts

FILL, SCALE = "_ZN3geo4fillE4Mode3BoxPf", "_Z5scaleIfEvPT_S0_"


def kernels(outputs, role="ptx", old="", new=""):
    assert old in outputs[role]
    facts = cuda_facts("k.cu", {**outputs, role: outputs[role].replace(old, new)})
    return {kernel["symbol"]: kernel for kernel in facts["kernels"]}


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
    [found] = cuda_facts("k.cu", compiler_outputs)["variables"]
    assert (found["symbol"], found["type"], found["space"]) == ("weights", "float[4]", "constant")


def test_a_toolkits_kernel_is_listed_only_if_it_was_asked_for(compiler_outputs):
    assert list(kernels(compiler_outputs, "device", '"k.cu"', '".gpu/cuda/cub.h"')) == [SCALE]


@pytest.mark.parametrize(
    ("role", "old", "new", "cause"),
    [
        ("device", "__var_used__ void saxpy", "void saxpy", "saxpy is in the PTX but not"),
        ("device", "real a,\n", "", "saxpy has 4 parameters"),
        ("device", "real a,", "double a,", "`double a` takes 4 bytes"),
        ("device", "real a,", "real a b,", "unexpected `b`"),
        ("stub", "24UL", "28UL", r"saxpy has offsets \[0, 8, 16, 28\]"),
        ("stub", "__cudaLaunchPrologue", "__renamed", "offsets None"),
        ("ptx", ".u32 saxpy_param_3", ".u64 saxpy_param_3", "`int n` takes 8 bytes"),
    ],
)
def test_outputs_that_disagree_stop_the_build(compiler_outputs, role, old, new, cause):
    with pytest.raises(GpuBuildError, match=rf"outputs for k\.cu disagree: .*{cause}"):
        kernels(compiler_outputs, role, old, new)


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
        try:
            found = kernels({**compiler_outputs, role: text[: len(text) * percent // 100]})
        except GpuBuildError as error:
            assert "disagree" in str(error)
        else:
            assert found == whole

    check()


def test_hundreds_of_kernels_are_read_quickly(compiler_outputs, quickly):
    many = {
        role: "".join(text.replace("saxpy", f"saxpy{n}") for n in range(500))
        for role, text in compiler_outputs.items()
    }
    assert len(quickly(kernels, many)) == 502
