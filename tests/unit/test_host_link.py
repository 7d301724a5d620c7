import pytest

from pants_gpu.plan.dependencies import loaded_with, shared_library
from planning import library, plan, refusal


def host_plan(*libraries):
    return plan("cuda", *libraries, archs=["sm_90"])


def link_command(*libraries):
    return host_plan(*libraries)["steps"]["link"]["commands"][-1]


def test_link_flags_reach_whatever_links_the_library():
    own = library(
        "a.cc", output="static", link_flags=["-lz", "-Wl,--wrap=f"], host_flags=["-fopenmp"]
    )
    assert link_command(library("m.cc", is_program=True), own)[-3:] == [
        "-fopenmp",
        "-lz",
        "-Wl,--wrap=f",
    ]


def test_host_flags_reach_every_compile_as_text():
    flags = ["-O1", "-DWORDS=a, $b"]
    steps = host_plan(library("a.cc", "b.cu", output="shared", host_flags=flags))["steps"]
    said = {s["source"]: str([s["commands"], s["files"]]) for s in steps.values() if s["reads"]}
    assert all("-DWORDS=a, $b" in text and "-O2" not in text for text in said.values())
    assert len(said) == 2


@pytest.mark.parametrize(
    ("field", "word", "remedy"),
    [
        ("host_flags", "-Iinc", "include_dirs"),
        ("host_flags", "-lm", "link_flags"),
        ("host_flags", "-march=native", "x86-64-v3"),
        ("link_flags", "-shared", "Remove it"),
        ("public_defines", "-DA", "without -D"),
    ],
)
def test_a_flag_in_the_wrong_place_is_refused(field, word, remedy):
    assert remedy in refusal(host_plan, library("a.cc", output="shared", **{field: [word]}))


def test_host_flags_with_no_host_code_get_a_warning():
    (warning,) = host_plan(library("a.cu", host_flags=["-O1"]))["warnings"]
    assert warning.startswith("`host_flags` has no effect")


def test_each_library_is_loaded_after_all_that_it_loads():
    loads = {"a": ["b", "c", "libc"], "b": ["c"], "c": [], "unused": []}
    known = {name: shared_library(name, loads=names) for name, names in loads.items()}
    assert [each["soname"] for each in loaded_with(["c", "a", "libm"], known)] == ["c", "b", "a"]
