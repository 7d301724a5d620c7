"""The parser of the C declarations that nvcc's front end writes."""

import ctypes
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.signatures.cdecl import DeclarationError, Declarations, split_top_level

TYPEDEFS = """typedef float real;
typedef const real *view;
typedef real row[4];
typedef void (*callback)(int, int);
typedef row (*rows)[2];
typedef loop loop;
typedef float wide __attribute__((__aligned__(16)));
"""


def layout(text, declaration="struct S s"):
    declarations = Declarations(TYPEDEFS + text)
    return declarations.layout(declarations.parse(declaration)[1])


def offsets(text):
    return [(field["name"], field["offset"]) for field in layout(text)["fields"]]


@pytest.mark.parametrize(
    ("declaration", "name", "spelling"),
    [
        ("unsigned n", "n", "unsigned int"),
        ("long unsigned int long n", "n", "unsigned long long"),
        ("signed char", "", "signed char"),
        ("__nv_bool é", "é", "bool"),
        ("real const *__restrict__\r\nx", "x", "const float*"),
        ("view *x", "x", "const float**"),
        ("const row x[2]", "x", "const float[2][4]"),
        ("float (*x)[4]", "x", "float[4]*"),
        ("callback f", "f", "void(...)*"),
        ("__grid_constant__ const struct S s", "s", "const S"),
        ("rows r", "r", "float[2][4]*"),
        ("loop x", "x", "loop"),
    ],
)
def test_a_type_is_spelled_one_way(declaration, name, spelling):
    found, ctype = Declarations(TYPEDEFS).parse(declaration)
    assert (found, ctype.spelling()) == (name, spelling)


@pytest.mark.parametrize("declaration", ["", "*x", "int x y", "int (*x", "int x[n]"])
def test_what_is_not_a_declaration_is_refused(declaration):
    with pytest.raises(DeclarationError):
        Declarations("").parse(declaration)


SCALARS = {
    **{"char": ctypes.c_char, "short": ctypes.c_short, "real": ctypes.c_float},
    **{"double": ctypes.c_double, "view": ctypes.c_void_p, "row": ctypes.c_float * 4},
}
MEMBERS = st.lists(st.tuples(st.integers(0, 20), st.integers(1, 3)), min_size=1, max_size=5)


@given(st.lists(MEMBERS, min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]))
def test_nested_structs_are_laid_out_as_c_does(structs, newline):
    types, text = list(SCALARS.items()), ""
    for number, members in enumerate(structs):
        chosen = [(f"m{i}", *types[pick % len(types)], n) for i, (pick, n) in enumerate(members)]
        body = "".join(f"{newline}{spelling} {name}[{n}];" for name, spelling, _, n in chosen)
        text += f"struct S{number} {{{body}}};{newline}"
        fields = [(name, ctype * n) for name, _, ctype, n in chosen]
        types.append((f"struct S{number}", type("S", (ctypes.Structure,), {"_fields_": fields})))
    spelling, struct = types[-1]
    found = layout(text, spelling)
    assert found["size"] == ctypes.sizeof(struct)
    assert [f["offset"] for f in found["fields"]] == [getattr(struct, n).offset for n, _ in fields]


@pytest.mark.parametrize("member", ["wide f", "float f __attribute__((__aligned__(16)))"])
def test_an_aligned_member_moves_and_padding_is_not_listed(member):
    text = f"struct S {{char packed;{member};char __nv_no_debug_dummy_end_padding_0[12];}};"
    assert (offsets(text), layout(text)["size"]) == ([("packed", 0), ("f", 16)], 32)


def test_inherited_members_have_their_own_names():
    whole = "struct B {int i;int j;};\nstruct S {struct B __b_1B;int j;};"
    assert offsets(whole) == [("i", 0), ("j_", 4), ("j", 8)]
    spelled_out = (
        "struct __SO__3B_2 {int i;};\nstruct S {int __b_3B_2_i;char __b_3B_2_c_d;char e;};"
    )
    assert offsets(spelled_out) == [("i", 0), ("c_d", 4), ("e", 5)]


@pytest.mark.parametrize(
    "text",
    [
        "struct S;",
        "union S {int a;float b;};",
        "struct S {int a: 3;};",
        "struct S {char c;int i;} __attribute__((__packed__));",
        "#pragma pack(1)\nstruct S {char c;int i;};\n#pragma pack()",
        "struct S {long double x;};",
    ],
)
def test_a_layout_that_is_not_certain_is_not_guessed(text):
    assert layout(text)["kind"] == "opaque"


def test_packing_ends_where_the_file_says():
    text = "#pragma pack(1)\nstruct P {int i;};\n#pragma pack()\nstruct S {char c;int i;};"
    assert offsets(text) == [("c", 0), ("i", 4)]


def test_a_struct_may_point_to_itself():
    assert offsets("struct S {struct S *next;int value;};") == [("next", 0), ("value", 8)]


def test_commas_inside_brackets_do_not_split():
    assert split_top_level("void (*f)(int, int),\n int n") == ["void (*f)(int, int)", "int n"]


TOKENS = ["int", "const", "struct", "view", "row", "loop", "x", "*", "(", ")", "[", "]", "2", ","]


@given(st.lists(st.sampled_from(TOKENS), max_size=8).map(" ".join))
def test_any_tokens_give_a_layout_or_a_declaration_error(declaration):
    with suppress(DeclarationError):
        assert layout("", declaration)["kind"] in ("scalar", "pointer", "array", "opaque")


@pytest.mark.parametrize("piece", ["typedef a\n", "struct a {\n", "typedef a b;\n", "a[1]", " "])
def test_reading_a_file_is_linear(piece, quickly):
    assert quickly(layout, "typedef " + piece * (200_000 // len(piece)), "real")["size"] == 4
