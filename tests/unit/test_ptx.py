"""The parser of PTX and of ptxas's log."""

import ctypes
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.errors import GpuBuildError
from pants_gpu.signatures.ptx import parse_ptx, parse_usage

TYPES = {
    ".u8 {}": ctypes.c_uint8,
    ".s16 {}": ctypes.c_int16,
    ".f32 {}": ctypes.c_float,
    ".u64 .ptr .global .align 1 {}": ctypes.c_uint64,
    ".u64.ptr.align 16 {}": ctypes.c_uint64,
    ".align 4 .b8 {}[12]": ctypes.c_int32 * 3,
    ".b16 {}[2][3]": ctypes.c_int16 * 6,
}


@given(st.lists(st.sampled_from(list(TYPES))), st.sampled_from(["", " ", "\r\n\t", " /* é, ) */ "]))
def test_parameters_lie_where_c_would_put_them(types, gap):
    fields = [(f"p{index}", TYPES[text]) for index, text in enumerate(types)]
    struct = type("S", (ctypes.Structure,), {"_fields_": fields})
    declared = ",".join(f"{gap}.param{gap}{t.format(f'p{i}')}{gap}" for i, t in enumerate(types))
    parameters = parse_ptx(f"\ufeff.visible .entry k{gap}({declared}){gap}{{ ret; }}").kernels["k"]
    assert [(p.name, p.offset, p.size) for p in parameters] == [
        (name, getattr(struct, name).offset, getattr(struct, name).size) for name, _ in fields
    ]


def test_only_kernels_with_a_body_are_listed():
    text = """.file 1 "odd/*dir/k.cu"
        // .entry commented() {}
        .extern .entry declared(.param .u32 a);
        .func helper(.param .u32 a) { ret; }
        .entry bare { ret; }
        .entry tuned() .maxntid 128, 1, 1 .pragma "nounroll"; { ret; }"""
    assert parse_ptx(text).kernels == {"bare": [], "tuned": []}


def test_a_parameter_that_cannot_be_read_is_not_skipped():
    with pytest.raises(GpuBuildError, match=r"kernel k has .*`\.param \.texref t`"):
        parse_ptx(".entry k(.param .texref t, .param .u32 n) {}")


def test_variables_have_their_space_and_size():
    text = (
        ".const .align 4 .b8 weights[16];\n"
        ".visible .global .attribute(.managed) .align 8 .u64 count = 1;\n"
        ".extern .shared .align 16 .b8 tile[];\n"
    )
    assert parse_ptx(text).variables == {"weights": ("const", 16), "count": ("global", 8)}


@given(st.lists(st.tuples(st.integers(1, 255), st.integers(0, 49152), st.integers(0, 999))))
def test_each_kernel_gets_its_own_resources(kernels):
    log = "".join(
        f"ptxas info    : Compiling entry function 'k{index}' for 'sm_90'\r\n"
        f"    {stack} bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\r\n"
        f"ptxas info    : Used {registers} registers{f', {shared} bytes smem' if shared else ''}\n"
        for index, (registers, shared, stack) in enumerate(kernels)
    )
    found = parse_usage(log).values()
    assert [(u["registers"], u["shared_bytes"], u["stack_bytes"]) for u in found] == kernels


@pytest.mark.parametrize("start", ["", ".entry a", ".entry a(.param .u8"])
@pytest.mark.parametrize("piece", ["a", " ", "1", ".entry a ", ".entry a(", "/* ", "1.param .u"])
def test_parsing_is_linear(start, piece, quickly):
    text = start + piece * (100_000 // len(piece)) + "){"

    def parse():
        parse_usage("Compiling entry function 'a'" + text)
        with suppress(GpuBuildError):
            parse_ptx(text)

    quickly(parse)
