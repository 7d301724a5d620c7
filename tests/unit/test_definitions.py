import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.sources.definitions import defined_functions

DEFINITIONS = [
    "int {}(int a, void (*f)(int)) {{ }}",
    "auto C::{}() const noexcept\r\n{{}}",
    "C::{}(int x) : a(x), b(1) {{}}",
]
OTHERS = [
    *("int {}(int);", "x = y ? {}(1) : z;", "// int {}() {{}}", 'puts("int {}() {{}}");'),
    *("if ({}(1)) {{ }}", "#if defined({})\n{{}}"),
]


@given(st.lists(st.sampled_from(DEFINITIONS + OTHERS), max_size=8))
def test_only_definitions_count(forms):
    text = "\n".join(form.format(f"f{index}") for index, form in enumerate(forms))
    wanted = {f"f{index}" for index, form in enumerate(forms) if form in DEFINITIONS}
    assert defined_functions(text.encode()) == wanted


@pytest.mark.parametrize("piece", ["f(", "f(a) ", "f() : a(", "a", " ", '"', "f((x), "])
def test_a_huge_file_is_read_quickly(piece, quickly):
    assert "main" in quickly(
        defined_functions, ("int main() {}\n" + piece * (100_000 // len(piece))).encode()
    )
