"""Reading SPIR-V and AMD's outputs, and telling a source's language."""

import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.errors import GpuBuildError
from pants_gpu.signatures.amd import hip_facts, parse_notes
from pants_gpu.signatures.debug_types import LlvmTypes
from pants_gpu.signatures.spirv import shader_facts
from pants_gpu.sources.languages import source_kind
from planning import library, plan, refusal

NAMES = st.from_regex(r"[a-z_][a-z0-9_]{0,12}", fullmatch=True)
HEADER = [0x07230203, 0x10000, 0, 100, 0]


def spirv(*instructions):
    words = list(HEADER)
    for opcode, *operands in instructions:
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return {"spirv": struct.pack(f"<{len(words)}I", *words)}


def text(name):
    data = name.encode() + b"\0" * (4 - len(name.encode()) % 4)
    return struct.unpack(f"<{len(data) // 4}I", data)


@given(
    st.text(min_size=1).filter(lambda s: "\0" not in s),
    st.lists(st.integers(1, 1024), min_size=5, max_size=5),
)
def test_spirv_names_and_numbers_come_back(name, numbers):
    *size, group, slot = numbers
    module = spirv(
        *((15, 5, 1, *text(name), 4), (16, 1, 17, *size), (5, 4, *text(name))),
        *((71, 4, 34, group), (71, 4, 33, slot), (30, 2), (32, 3, 12, 2), (59, 3, 4, 12)),
    )
    assert shader_facts("a.comp", module)["interface"] == {
        "entry_points": [{"name": name, "stage": "comp", "workgroup_size": size}],
        "bindings": [{"name": name, "set": group, "binding": slot, "kind": "storage_buffer"}],
    }


@given(
    st.lists(
        st.tuples(
            st.sampled_from([5, 15, 16, 32, 44, 59, 71]), st.lists(st.integers(0, 40), max_size=5)
        )
    )
)
def test_damaged_spirv_is_an_error_and_never_a_crash(instructions):
    module = spirv(*((opcode, *operands) for opcode, operands in instructions))
    with suppress(GpuBuildError):
        assert set(shader_facts("a.comp", module)["interface"]) == {"entry_points", "bindings"}
    with pytest.raises(GpuBuildError, match=r"a\.comp"):
        shader_facts("a.comp", {"spirv": module["spirv"] + b"\0"})


def notes(kernels):
    lines = ["amdhsa.kernels:"]
    for name, sizes in kernels.items():
        lines += ["  - .agpr_count:     0", "    .args:"]
        for index, size in enumerate(sizes):
            lines += [f"      - .offset: {8 * index}", f"        .size: {size}"]
            lines += ["        .value_kind: by_value"]
        lines += [f"    .name: {name}"]
    return "\n".join(lines)


@given(st.dictionaries(NAMES, st.lists(st.integers(1, 8), max_size=4), max_size=4))
def test_notes_keep_each_argument_with_its_kernel(kernels):
    parsed = parse_notes(notes(kernels))
    assert {name: [int(a["size"]) for a in found[1]] for name, found in parsed.items()} == kernels


@given(st.lists(st.sampled_from(["typedef", "const_type", "volatile_type"]), max_size=6), NAMES)
def test_any_chain_of_aliases_gives_the_canonical_type(chain, name):
    lines = ['!0 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)']
    for index, tag in enumerate([*chain, "pointer_type"]):
        lines += [
            f'!{index + 1} = !DIDerivedType(tag: DW_TAG_{tag}, name: "{name}, x: 1", baseType: !{index})'
        ]
    types, top = LlvmTypes("\n".join(lines)), f"!{len(chain) + 1}"
    const = "const_type" in chain
    assert types.spelling(top) == ("const float*" if const else "float*")
    assert (types.layout(top)["const"], types.layout(top)["to"]["dtype"]) == (const, "float32")


def test_a_code_object_that_contradicts_the_debug_types_is_described_by_size():
    ir = """\
define protected amdgpu_kernel void @k(i32 %0) #0 !dbg !1 {
!1 = distinct !DISubprogram(name: "k", type: !2)
!2 = !DISubroutineType(types: !3)
!3 = !{null, !4}
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
"""
    for sizes, kinds in (([4], ["scalar"]), ([8], ["opaque"]), ([4, 4], ["opaque"] * 2)):
        outputs = {"ir": ir.encode(), "notes": notes({"k": sizes}).encode()}
        (kernel,) = hip_facts("a.hip", outputs)["kernels"]
        layouts = [(p["layout"]["kind"], p["layout"]["size"]) for p in kernel["parameters"]]
        assert layouts == list(zip(kinds, sizes))


@pytest.mark.parametrize(
    "path, content, kind",
    [
        ("a.frag", "", "frag"),
        ("a.vert.hlsl", "", "vert"),
        ("comp.glsl", "float f();", None),
        ("a.glsl", "// void main()", None),
        ("a.glsl", "void main() {}", "unknown"),
        ("a.glsl", "#pragma shader_stage( tesseval )", "tese"),
        ("a.hlsl", "[ numthreads(1, 1, 1)]", "comp"),
        ("lib.rs", "pub fn host() {}", None),
        ("lib.rs", "#![no_std]", ""),
    ],
)
def test_a_file_is_compiled_only_if_it_stands_alone(path, content, kind):
    assert source_kind(path, content.encode()) == kind


def test_amd_features_have_one_order():
    spellings = ["gfx90a:xnack+:sramecc-", "gfx90a:sramecc-:xnack+"]
    assert plan("amd", library("a.hip"), archs=spellings)["archs"] == [spellings[1]]
    assert "once" in refusal(plan, "amd", library("a.hip"), archs=["gfx90a:xnack+:xnack-"])
