"""The checks of a target's settings and flags."""

import pytest

from pants_gpu.plan.library import settings_for
from pants_gpu.plan.registry import PLATFORMS
from planning import refusal


def check(**fields):
    return refusal(settings_for, PLATFORMS["cuda"], "src:k", fields)


@pytest.mark.parametrize(
    ("flag", "fix"),
    [
        ("-arch=sm_80", "`archs`"),
        ("-gencode", "`archs`"),
        ("-O3", "`optimization`"),
        ("-Iinclude", "`include_dirs`"),
        ("-G", "`debug_info`"),
        ("--std=c++20", "`std`"),
        ("--use_fast_math", "`fast_math`"),
        ("-ccbin=g++", "Remove it"),
    ],
)
def test_an_owned_flag_points_to_its_field(flag, fix):
    problem, advice = check(flags=["-Xptxas=-v", flag]).split("\n")
    assert problem == f"src:k has `{flag}` in `flags`, but the rule owns that flag."
    assert fix in advice


@pytest.mark.parametrize(
    "flags", [["--extended-lambda"], ["-Xptxas", "-O2"], ["--ptxas-options", "-O2"], ["-DA=$(b)"]]
)
def test_other_flags_and_other_programs_flags_are_allowed(flags):
    assert check(flags=flags) == ""


@pytest.mark.parametrize("character", "$`;&|<>()\"'\\*\n")
def test_a_flag_that_nvccs_shell_would_act_on_is_refused(character):
    assert f"would act on its `{character}`" in check(flags=["-Xptxas", f"a{character}"])


def test_a_define_may_hold_any_text():
    assert check(defines=["A", "_b=", "F(x, y)=x;y", 'S="$é `x`"']) == ""


@pytest.mark.parametrize(
    ("field", "value", "fix"),
    [
        *(("defines", [bad], "NAME=value") for bad in ("", "-DA", "1A", "A B", "=1", "A=1\nB")),
        ("debug_info", "line", "none, lines, full"),
        ("optimization", "3", "none, size, speed"),
        ("std", "17", "c++17"),
        ("max_registers", 15, "16 to 255"),
        ("max_registers", 256, "16 to 255"),
        ("instantiate", {"f<int>": "f_int"}, "Map a Python name"),
        ("instantiate", {"f": " "}, "Map a Python name"),
        ("instantiate", {"f": "f<int>; int x"}, "Map a Python name"),
    ],
)
def test_a_bad_value_names_the_target_the_field_and_the_fix(field, value, fix):
    error = check(**{field: value})
    assert error.startswith("src:k ") and f"`{field}`" in error and fix in error
