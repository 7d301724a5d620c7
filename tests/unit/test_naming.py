"""Python names for C++ ones."""

import keyword

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pants_gpu.manifest.naming import (
    LAUNCH_KEYWORDS,
    Entity,
    identifier,
    parameter_names,
    python_names,
)


def entity(demangled, *types, source="k", at_home=True):
    return Entity(demangled, types, source, at_home)


def usable(names):
    valid = all(name.isidentifier() and not keyword.iskeyword(name) for name in names)
    return valid and len(set(names)) == len(names)


@pytest.mark.parametrize(
    "wanted",
    [
        {"fill": entity("geo::fill(int)", "int"), "k": entity("(anonymous namespace)::k()")},
        {"scale_float_4": entity("void scale<float, 4>(Box<float>)", "Box<float>")},
        {"a_f": entity("a::f()"), "b_f": entity("b::f()"), "f": entity("f()")},
        {"f_int": entity("f(int)", "int"), "f_float_ptr": entity("f(float*)", "float*")},
        {"f_a": entity("f", source="a"), "f_b": entity("f", source="b")},
        {"f": entity("f", source="a"), "f_b": entity("f", source="b", at_home=False)},
        {"lambda_": entity("lambda"), "library_": entity("library"), "_bind_": entity("_bind")},
        {"__dir___": entity("__dir__")},
    ],
)
def test_a_kernel_gets_the_shortest_name_that_tells_it_apart(wanted):
    assert python_names(list(wanted.values()), ()) == list(wanted)


NAMES = st.sampled_from(["f", "f_", "f_1", "f_int", "a_f", "a::f", "f<int>", "if", "if_", "é"])


@given(
    st.lists(st.builds(entity, NAMES, st.sampled_from(["int", "int*"]), source=NAMES), max_size=8),
    st.sets(st.sampled_from(["f", "f_", "f_1", "if_"])),
)
@example([entity("f")], {"f", "f_"})
def test_every_kernel_gets_a_usable_name_of_its_own(entities, taken):
    assert usable([*python_names(entities, taken), *taken])


@given(st.text("if_1 é$*<:\u0663\n"))
def test_any_text_becomes_a_short_identifier(text):
    assert usable([identifier(text)]) and len(identifier(text * 100)) < 84


def test_long_names_that_differ_late_stay_different():
    assert identifier("a" * 200 + "x") != identifier("a" * 200 + "y")


def test_parameters_make_way_for_keywords_and_keep_their_names_otherwise():
    given_names = ["in", "in_", "block", "__x", "n"]
    assert parameter_names(given_names) == ["in__", "in_", "block_", "_x", "n"]


@given(st.lists(st.sampled_from(["in", "in_", "grid", "grid_", "__a", "_a", "a$", "a", "", "é"])))
def test_any_parameters_fit_in_one_signature(names):
    assert usable([*parameter_names(names), *LAUNCH_KEYWORDS])
