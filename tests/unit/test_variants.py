"""The checks of `variants` and `instantiate`, and how long lists are cut into parts."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.plan.variants import instances_of
from pants_gpu.sources.instantiate import has_variables, instance_parts
from planning import library, plan, refusal, source


@pytest.mark.parametrize(
    "fields, words",
    [
        ({"variants": ["a"]}, "no dict"),
        ({"variants": {"a-b": {}}}, "letters, digits"),
        ({"variants": {"a": "a.cu"}}, "Use a dict of: source, defines"),
        ({"variants": {"a": {"optimization": "none"}}}, "Use only: source, defines."),
        ({"variants": {"a": {"defines": "N=1"}}}, "a list of strings"),
        ({"variants": {"a": {"defines": ["-DN"]}}}, "The variant `a` of src:lib has `-DN`"),
        ({"instantiate": {"f": []}}, "or to a list"),
        ({"instantiate": {"f": ["f<int>", 2]}}, "or to a list"),
        ({"instantiate": {"f": ["f<int>; int x"]}}, "or to a list"),
    ],
)
def test_what_is_malformed_is_refused_with_the_form_to_use(fields, words):
    assert words in refusal(plan, "cuda", library("a.cu", **fields), archs=["sm_90"])


def test_a_setting_that_a_variants_compiler_cannot_take_gets_a_warning():
    variants = {"v": {"defines": ["N=1"]}}
    made = plan("cuda", library(source("a.ptx", variant="v"), variants=variants), archs=["sm_90"])
    assert made["warnings"] == [
        "`defines` in the variant `v` has no effect: ptxas does not take it."
    ]


@pytest.mark.parametrize("fields, count", [({}, 2), ({"rdc": True}, 1), ({"output": "shared"}, 1)])
def test_only_what_is_not_linked_is_compiled_in_parts(fields, count):
    unit = source("a.cu", instances=["one\n", "two\n"])
    steps = plan("cuda", library(unit, **fields), archs=["sm_90"])["steps"].values()
    assert len([each for each in steps if each["stage"] == "ptx"]) == count


@given(st.integers(1, 100), st.integers(0, 2))
def test_each_instance_is_in_one_part_and_one_more_changes_only_the_last(count, named):
    def parts(count):
        given = {"f": [f"f<{n}>" for n in range(count)], **{f"g{n}": "g" for n in range(named)}}
        return instance_parts(instances_of(given), may_split=True), instances_of(given)

    before, instances = parts(count)
    assert sorted(re.findall(r"pants_gpu_instance_(\w+)", "".join(before))) == sorted(instances)
    assert len(set(parts(count + 1)[0]) - set(before)) == 1


@pytest.mark.parametrize(
    "text, expected",
    [
        ("__constant__ float table[4];", True),
        ("static __device__ int count = f(1);", True),
        ("__device__ Pair pair{1, 2};", True),
        ("__device__ __managed__ int n;", True),
        ("__host__ __device__ int f(int x);", False),
        ("__device__ T operator=(T x) { return x; }", False),
        ("__device__ constexpr int n = 4;", True),
        ("static __device__ __align__(16) int table[2];", True),
        ("__device__ int table[2] __attribute__((aligned(16)));", True),
        ("__device__ __attribute__((noinline)) int f(int x) { return x; }", False),
        ("// __device__ int n;", False),
    ],
)
def test_a_variable_on_the_gpu_is_told_from_a_function(text, expected):
    assert has_variables(text.encode()) is expected
