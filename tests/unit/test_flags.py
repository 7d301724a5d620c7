"""The tables of options against each compiler's own help, and where a plan puts each flag."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import output, toolchain
from pants_gpu.plan.flags import NOTHING, find_option, route_flags
from pants_gpu.plan.options.clang import CLANG_OPTIONS
from pants_gpu.plan.options.glslc import GLSLC_OPTIONS
from pants_gpu.plan.options.nvcc import NVCC_OPTIONS
from pants_gpu.plan.warnings import CONDITIONS
from planning import library, plan, refusal


def named(word, options):
    """The option that has this very name, and not only a beginning of it."""
    found, value = find_option(word, options)
    return found if value is None else None


@pytest.mark.parametrize("lock", ["cuda-12.9", "cuda-13.0"])
def test_every_option_of_nvcc_is_known_in_both_spellings(lock):
    said = output(toolchain(lock) / "bin/nvcc", "--help")
    listed = re.findall(r"^(--\S+)( [<{\[e].*?)? +\(?(-[^\s)]+)\)? *$", said, re.MULTILINE)
    assert len(listed) == len(re.findall(r"^--", said, re.MULTILINE)) > 130
    for long, value, short in listed:
        found = named(long, NVCC_OPTIONS)
        assert found and found["field"] == named(short, NVCC_OPTIONS)["field"], long
        assert found["gives"] == named(short, NVCC_OPTIONS)["gives"], long
        # The help shows no value after these two, and nvcc asks for one.
        takes_one = bool(value) or long in ("--dependency-output", "--qpp-config")
        assert (found["takes"] != NOTHING) == takes_one, long


def test_every_option_of_glslc_is_known():
    said = output(toolchain("shader-2026.3", "glslc") / "bin/glslc", "--help")
    listed = re.findall(r"^  (-[\w-]+)", said, re.MULTILINE)
    assert len(listed) > 40
    assert [word for word in listed if not find_option(word, GLSLC_OPTIONS)[0]] == []


@pytest.mark.parametrize("options", [NVCC_OPTIONS, CLANG_OPTIONS, GLSLC_OPTIONS])
def test_a_table_has_each_name_once_and_known_conditions(options):
    names = [name for each in options for name in each["names"]]
    assert len(names) == len(set(names))
    assert {each["needs"] for each in options} <= {"", *CONDITIONS}


KINDS = [
    {"output": kind, **linked}
    for kind in ("kernels", "shared", "static")
    for linked in ({}, {"rdc": True}, {"lto": True})
]


def assert_has_a_result(platform, source, archs, flags, kind):
    def planned(flags):
        return plan(platform, library(source, flags=flags, **kind), archs=archs)

    assert refusal(planned, flags) or planned(flags) != planned([]), (flags, kind)


@pytest.mark.parametrize(
    ("platform", "source", "archs", "options", "kinds"),
    [
        ("cuda", "a.cu", ["sm_90"], NVCC_OPTIONS, KINDS),
        ("amd", "a.hip", ["gfx942"], CLANG_OPTIONS, [k for k in KINDS if "lto" not in k]),
        ("shader", "a.comp", [], GLSLC_OPTIONS, [{}]),
    ],
)
def test_every_option_is_refused_or_changes_a_step_or_is_warned_of(
    platform, source, archs, options, kinds
):
    for each in options:
        value = [] if each["takes"] == NOTHING else ["x"]
        for kind in kinds:
            assert_has_a_result(
                platform, source, archs, [each["names"][0].rstrip("*"), *value], kind
            )


def stages_with(word, flags, **kind):
    steps = plan("cuda", library("a.cu", "b.cc", flags=flags, **kind), archs=["sm_90"])["steps"]
    return {name for name, step in steps.items() if word in json.dumps(step["commands"])}


@pytest.mark.parametrize(
    ("flags", "kind", "steps"),
    [
        (
            ["-Xcompiler", "-mark"],
            {"output": "shared"},
            {"a/the-host.object", "b/the-host.object", "link"},
        ),
        (["-Xlinker=-mark"], {"output": "shared"}, {"link"}),
        (["-Xnvlink", "-mark"], {"rdc": True}, {"sm_90.link"}),
        (["--nvlink-options=-mark"], {"rdc": True, "output": "static"}, {"all.link"}),
        (["-Xptxas", "-mark"], {"lto": True}, {"sm_90.link"}),
        (["-Xptxas", "-mark"], {"lto": True, "output": "shared"}, {"all.link"}),
        (["-Xfatbin", "-mark"], {}, {"a/all.fatbin"}),
    ],
)
def test_a_flag_reaches_the_stage_that_it_is_for(flags, kind, steps):
    assert stages_with("-mark", flags, **kind) >= steps


@pytest.mark.parametrize(
    ("fields", "archs", "said"),
    [
        ({"flags": ["-Xlinker", "-s"]}, "sm_90", "`-Xlinker -s` in `flags` has no effect"),
        ({"flags": ["-lfoo"], "output": "shared"}, "sm_90", "the toolchain has no such library"),
        ({"flags": ["-Xnvlink=-w"]}, "sm_90", "rdc=True"),
        ({"flags": ["-Xcompiler=-O3"]}, "sm_90", "only the preprocessor sees it"),
        ({"flags": ["-Xptxas=-O1"]}, "compute_90", "only PTX"),
        ({"max_registers": 32}, "compute_90", "`max_registers` has no effect"),
        ({"optimization": "size"}, "sm_90", "`optimization` has no effect"),
        ({"linkage": "static"}, "sm_90", "`linkage` has no effect"),
        ({"lto": True, "debug_info": "full"}, "sm_90", "`lto` has no effect"),
    ],
)
def test_a_setting_that_can_have_no_effect_gets_one_warning(fields, archs, said):
    (warning,) = plan("cuda", library("a.cu", **fields), archs=[archs])["warnings"]
    assert said in warning


def test_a_field_is_warned_of_if_no_compiler_of_the_sources_takes_it():
    fields = {"defines": ["A"], "std": "c++20"}
    assert len(plan("cuda", library("a.rs", **fields), archs=["sm_90"])["warnings"]) == 2
    assert not plan("cuda", library("a.rs", "b.cu", **fields), archs=["sm_90"])["warnings"]


@pytest.mark.parametrize(
    ("flags", "macros"),
    [
        (["-DA=1,B=1"], ["-DA=1", "-DB=1"]),
        (["-D=A=3", "-D", "B", "--define-macro=C", "-UA"], ["-DA=3", "-DB", "-DC", "-UA"]),
        (["-DA=1\\,2", '-DS="x,y"'], ["-DA=1,2", '-DS="x,y"']),
        (["-DF(a,b)=a", "-DSIZES=1,2"], ["-DF(a,b)=a", "-DSIZES=1,2"]),
        (["-Xcompiler", "-DA=3"], []),
    ],
)
def test_macros_are_read_as_nvcc_reads_them(flags, macros):
    assert route_flags("t", flags, NVCC_OPTIONS)["macros"] == macros


PIECES = ["-D", "-U", "-l", "-Xptxas", "-x", "=", ",", "A", "1", '"', "(", "\\", " ", "cu", "{}"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=4).map("".join), max_size=4))
def test_any_flags_are_refused_or_pass_on_only_whole_words(flags):
    if not refusal(route_flags, "t", flags, NVCC_OPTIONS):
        assert set(route_flags("t", flags, NVCC_OPTIONS)["compile"]) <= set(flags)
