"""The include scan."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.errors import GpuBuildError
from pants_gpu.sources.includes import Include, IncludeGraph, scan

# Each hides an include, or looks as if it might hide what follows it.
DECOYS = [
    '// #include "no.h"',
    '/* a\n#include "no.h"\n*/',
    '// goes on \\\n#include "no.h"',
    'auto s = R"x(\n)"\n#include "no.h"\n)x";',
    'auto s = "/*";',
    'auto s = "\\"/*";',
    "char c = '\"'; /* \n#include <no.h> */",
    "int n = 1'000; /* '\n#include <no.h> */",
    "#error it's over",
    'int a; #include "no.h"',
    "// café",
]
FORMS = ['#include "{}"', "#include<{}>", ' \t# include /* c */ "{}" // c', '#inc\\\nlude "{}"']


def names(content):
    return [include.name for include in scan("k.cu", content).includes]


def reach(files, *search_dirs):
    scans = {path: scan(path, text.encode()) for path, text in files.items()}
    return IncludeGraph(scans, search_dirs).reach(next(iter(files)))


@pytest.mark.parametrize("decoy", DECOYS)
def test_comments_and_strings_neither_add_nor_hide_an_include(decoy):
    assert names(f'{decoy}\n#include "yes.h"\n/* */'.encode()) == ["yes.h"]


@given(
    st.lists(st.tuples(st.sampled_from(FORMS), st.sampled_from(DECOYS)), max_size=8),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_includes_are_found_whatever_the_editor_saved(parts, newline, encoding):
    wanted = [f"é {index}.h" for index in range(len(parts))]
    text = "\n".join(f"{form.format(name)}\n{decoy}" for name, (form, decoy) in zip(wanted, parts))
    assert names(text.replace("\n", newline).encode(encoding)) == wanted


@given(st.binary())
def test_no_later_bytes_can_hide_an_include(junk):
    assert names(b"// caf\xe9\n#include <a.h>\n" + junk)[0] == "a.h"


def test_a_doubled_slash_in_a_name_is_not_a_comment():
    assert names(b'#include <a//b.h>\n#include "c//d.h"') == ["a//b.h", "c//d.h"]


def test_utf16_gets_a_message():
    with pytest.raises(GpuBuildError, match=r"k\.cu is saved as UTF-16"):
        scan("k.cu", "int a;".encode("utf-16"))


@pytest.mark.parametrize(
    "piece", ["/* ", '"\\', 'R"(', "\\ ", " ", "\n", "1'", "a.", "__has_include(<", "include <"]
)
def test_scanning_is_linear(piece, quickly):
    text = "#include <a.h>\n#define A " + piece * (100_000 // len(piece))
    assert quickly(names, text.encode()) == ["a.h"]


def test_every_branch_and_has_include_counts():
    found = scan("k.cu", b'#if 0\n#include "a.h"\n#elif __has_include(<b.h>)\n#endif')
    assert found.includes == (Include("a.h", True), Include("b.h", False, every_match=True))


def test_a_source_reaches_through_sources_parents_and_cycles_and_no_further():
    files = {
        "s/k.cu": '#include "sub/o.cu"\n#include "missing.h"',
        "s/sub/o.cu": '#include "../x.inl"',
        "s/x.inl": '#include "k.cu"',
        "s/unused.h": "",
    }
    assert reach(files).files == ("s/k.cu", "s/sub/o.cu", "s/x.inl")


@pytest.mark.parametrize(
    ("line", "headers", "directories"),
    [
        ('#include "h.h"', ["s/h.h"], ()),
        ("#include <h.h>", ["a/h.h"], ("a",)),
        ("#include_next <h.h>", ["a/h.h", "b/h.h"], ("a", "b")),
    ],
)
def test_the_search_follows_the_compilers_order(line, headers, directories):
    found = reach({"s/k.cu": line, "s/h.h": "", "a/h.h": "", "b/h.h": ""}, "idle", "a", "b")
    assert (set(found.files), found.include_dirs) == ({"s/k.cu", *headers}, directories)


def test_an_include_named_by_a_macro_takes_everything():
    text = '#define H "impl/x.cuh"\n#define PI 3.14\n#include H'
    found = reach({"k.cu": text, "other.h": ""}, "inc")
    assert (found.files, found.include_dirs) == (("k.cu", "other.h"), ("inc",))
    assert not found.outside
    assert scan("k.cu", text.encode()).macro_paths == ("impl/x.cuh",)


@pytest.mark.parametrize(
    ("files", "needed"),
    [
        ({"k.cu": '#include "a.h"', "a.h": "#include <cute/tensor.hpp>"}, True),
        ({"k.cu": "", "a.h": "#include <cute/tensor.hpp>"}, False),
        ({"k.cu": "#include <cutlass/a.h>", "vendor/cutlass/a.h": ""}, False),
    ],
)
def test_cutlass_is_needed_when_a_source_may_reach_it_and_has_no_copy(files, needed):
    assert reach(files, "vendor").outside == ({"cute/tensor.hpp"} if needed else set())


def test_a_chain_of_headers_is_followed_to_the_limit(quickly):
    def chain(length):
        return {f"{n}.h": f'#include "{n + 1}.h"' for n in range(length)}

    assert len(quickly(reach, chain(201)).files) == 201
    with pytest.raises(GpuBuildError, match=r"0\.h reaches 201\.h through more than 200 nested"):
        quickly(reach, chain(30_000))
