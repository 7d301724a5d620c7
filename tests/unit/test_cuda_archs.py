"""The spellings of CUDA architectures."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.plan.platforms.cuda_archs import resolve_archs
from planning import refusal

CODES = ["75", "80", "86", "90", "90a", "100", "100a", "100f", "103", "120", "121"]
TOOLKIT = {"version": "13.0", "archs": [f"sm_{c}" for c in CODES]}
SPELLINGS = {
    "sm_90": "sm_90",
    "sm_90a": "sm_90a",
    "sm_100f": "sm_100f",
    "compute_90": "compute_90",
    "90": "compute_90 sm_90",
    "90a": "compute_90a sm_90a",
    "90-real": "sm_90",
    "90-virtual": "compute_90",
    "9.0": "sm_90",
    "9.0a": "sm_90a",
    "12.0+PTX": "compute_120 sm_120",
    "10.0;8.0 9.0+PTX": "sm_80 compute_90 sm_90 sm_100",
    "compute_80:sm_80,compute_80": "compute_80 sm_80",
    "all-major": "sm_75 sm_80 sm_90 sm_100 compute_120 sm_120",
    "all": "sm_75 sm_80 sm_86 sm_90 sm_100 sm_103 compute_120 sm_120 sm_121",
}


def resolve(*spellings, **toolkit):
    request = {"label": "src:k", "archs": list(spellings), "version_setting": "version={}"}
    return resolve_archs({**request, "toolkit": {**TOOLKIT, **toolkit}})


@pytest.mark.parametrize(("spelling", "meaning"), SPELLINGS.items())
def test_a_spelling_means_what_it_does_in_its_own_tool(spelling, meaning):
    assert resolve(spelling) == [
        {"arch": name, "virtual": name.replace("sm_", "compute_")} for name in meaning.split()
    ]


@pytest.mark.parametrize("pair", ["compute_80:sm_86", "compute_100f:sm_103"])
def test_a_cubin_can_be_made_from_older_ptx(pair):
    virtual, arch = pair.split(":")
    assert resolve(pair) == [{"arch": arch, "virtual": virtual}]


@given(st.lists(st.sampled_from(list(SPELLINGS)), min_size=1), st.data())
def test_order_and_repeats_change_nothing(spellings, data):
    assert resolve(*data.draw(st.permutations(spellings * 2))) == resolve(*spellings)


@pytest.mark.parametrize(
    "spelling",
    [
        *("sm90", "SM_90", "sm_", "sm_9", "sm_090", "sm_90af", "9.00", "9.", "90+PTX", "9.0-real"),
        *("gfx90a", "native", "sm_80:sm_86", "compute_80:", "compute_80:compute_86"),
        "sm_\u0669\u0660",
    ],
)
def test_an_unknown_spelling_names_the_target_and_shows_valid_ones(spelling):
    error = refusal(resolve, "sm_80", spelling)
    assert error.startswith(f"src:k asks for `{spelling}`, which is not a CUDA architecture")
    assert "9.0+PTX" in error


@pytest.mark.parametrize(
    ("spelling", "version", "fix"),
    [
        ("7.0", "13.0", "Remove sm_70 from `archs`, or set version=12.9."),
        ("compute_70:sm_80", "13.0", "Remove compute_70 from `archs`, or set version=12.9."),
        ("sm_110a", "12.9", "Remove sm_110a from `archs`, or set version=13.0."),
        ("sm_70a", "13.0", "Remove sm_70a from `archs`."),
        ("sm_999", "13.0", "Remove sm_999 from `archs`."),
    ],
)
def test_another_toolkit_is_suggested_only_if_it_would_help(spelling, version, fix):
    problem, advice = refusal(resolve, spelling, version=version).split("\n")
    assert f"CUDA {version} cannot build. It builds sm_75, sm_80" in problem
    assert advice == fix


@pytest.mark.parametrize("pair", ["compute_90:sm_80", "compute_90a:sm_100", "compute_100f:sm_120"])
def test_an_impossible_pair_is_refused(pair):
    assert f"{pair.split(':')[1]} cannot be made from" in refusal(resolve, pair)


def test_one_cubin_cannot_have_two_origins():
    assert "sm_86 from both compute_86 and compute_80" in refusal(resolve, "8.6 compute_80:sm_86")


@pytest.mark.parametrize("spellings", [[], [""], [" ; "]])
def test_no_architecture_is_an_error(spellings):
    assert "src:k has empty `archs`" in refusal(resolve, *spellings)


PIECES = ["sm_", "compute_", "90", "9", "0", ".", "a", "f", ":", ",", "+PTX", "-real", "_", ";"]


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_any_text_gives_a_message_or_buildable_images(text):
    assert refusal(resolve, text) or {i["arch"].split("_")[1] for i in resolve(text)} <= set(CODES)
