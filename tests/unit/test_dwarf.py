"""Host functions, read from the objects that the locked GCC makes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import output, toolchain
from pants_gpu.signatures.host import host_facts


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    directory, compiler = tmp_path_factory.mktemp("dwarf"), toolchain() / "bin/g++"

    def read(code, *flags):
        (directory / "a.cc").write_text(code, "utf-8")
        output(compiler, "-g", "-O2", "-c", *flags, "a.cc", cwd=directory)
        found = host_facts("a.cc", {"object": (directory / "a.o").read_bytes()})["functions"]
        return {function["symbol"]: function for function in found}

    return read


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_only_exported_c_functions_with_fixed_parameters_are_listed(functions, version):
    found = functions(
        """
        extern "C" int declared(int);
        static int hidden(int a) { return a; }
        int mangled(int a) { return a; }
        namespace inner { extern "C" double nested(float größe) { return declared(größe); } }
        extern "C" void variadic(int, ...) {}
        extern "C" const char* plain(unsigned long n, short) { return hidden(n) ? "" : 0; }
        """,
        version,
    )
    assert {
        name: ([(p["name"], p["type"]) for p in each["parameters"]], each["returns"]["type"])
        for name, each in found.items()
    } == {
        "nested": ([("größe", "float")], "double"),
        "plain": ([("n", "unsigned long"), ("arg1", "short")], "const char*"),
    }


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_a_struct_has_its_bases_fields_and_not_its_static_ones(functions, version):
    code = """
        struct Base { char tag; };
        struct Box : Base { static int count; double side; };
        extern "C" double area(Box box) { return box.side; }
        """
    layout = functions(code, version)["area"]["parameters"][0]["layout"]
    assert [(f["name"], f["offset"]) for f in layout["fields"]] == [("tag", 0), ("side", 8)]
    assert (layout["size"], layout["align"]) == (16, 8)


def test_an_object_with_no_c_function_has_none(functions):
    assert functions("int mangled() { return 1; }") == {}


TYPES = ["int", "unsigned long", "long long", "unsigned short", "double", "const float*", "bool"]


@settings(max_examples=15, deadline=None)
@given(st.lists(st.sampled_from(TYPES), max_size=8))
def test_parameters_keep_their_order_and_spelling(functions, types):
    declared = [(f"p{index}", name) for index, name in enumerate(types)]
    code = f'extern "C" void f({", ".join(f"{t} {name}" for name, t in declared)}) {{}}'
    assert [(p["name"], p["type"]) for p in functions(code)["f"]["parameters"]] == declared
