"""One function for a template's instantiations or for overloads, and a variant's namespace."""

import ctypes

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import calling
import stand_in
from pants_gpu.signatures import layouts
from pants_gpu_runtime._choice import subscript_of
from stand_in import machine

ONCE = {"grid": 1, "block": 1}
INT, LONG, FLOAT, DOUBLE, BOOL = map(
    layouts.scalar, ["int32", "int64", "float32", "float64", "bool"]
)


def to(layout):
    return layouts.pointer(layout, const=False)


def array(dtype):
    return stand_in.ndarray(numpy.zeros(4, dtype))


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    stand_in.install(monkeypatch)


def choice(way="plain", **members):
    """`f`, of kernels that each note their name in `ran`. A member is its subscript, then layouts."""
    ran, entries = [], []
    for name, (subscript, parameters) in members.items():
        entry = calling.entry(name, lambda *_, name=name: ran.append(name), **parameters)
        entries.append({**entry, "choice": "f", "subscripts": [subscript] if subscript else []})
    return calling.kernels(way, *entries).f, ran


def scale(way="plain"):
    return choice(
        way,
        f32=("float", {"x": to(FLOAT), "by": FLOAT}),
        f64=("double", {"x": to(DOUBLE), "by": DOUBLE}),
        i32=("int", {"x": to(INT), "by": INT}),
    )


@pytest.mark.parametrize("way", calling.WAYS)
def test_an_array_picks_the_instantiation_on_every_call(way):
    f, ran = scale(way)
    for _ in range(4):
        f(array("f4"), 2, **ONCE)
        f(by=2.5, x=array("f8"), **ONCE)
        f(array("i4"), 2, **ONCE)
    assert ran == ["f32", "f64", "i32"] * 4
    assert machine.log[-2]["arguments"][1] == numpy.float64(2.5).tobytes()
    with pytest.raises(TypeError, match="needs an integer"):
        f(array("i4"), 2.5, **ONCE)


def test_where_a_pointer_has_no_type_the_other_arguments_pick_and_nothing_is_remembered():
    f, ran = scale()
    for value in (numpy.float32(1), numpy.float64(1), 1):
        f(None, value, **ONCE)
    assert ran == ["f32", "f64", "i32"]
    with pytest.raises(TypeError, match=r"2 kernels take \(ctypes.c_void_p, float\).*by subscript"):
        f(ctypes.c_void_p(), 1.5, **ONCE)


def test_no_match_lists_the_choices():
    f, ran = scale()
    with pytest.raises(TypeError) as error:
        f(array("f2"), 1, **ONCE)
    assert str(error.value).splitlines() == [
        "lib.f: no kernel takes (an array of float16, int). The choices:",
        *(f"  {name}: {name}" for name in ("f32", "f64", "i32")),
    ]
    with pytest.raises(LookupError, match=r"(?s)no kernel has the arguments <half>.*f64"):
        f["half"]
    assert ran == []


def test_a_subscript_tells_apart_what_the_types_cannot():
    f, ran = choice(
        one=("unsigned int,1,true", {"x": to(INT)}), four=("unsigned int,4,false", {"x": to(INT)})
    )
    with pytest.raises(TypeError, match=r"(?s)2 kernels take.*one.*four"):
        f(array("i4"), **ONCE)
    f["unsigned int", 4, False](array("i4"), **ONCE)
    f["unsigned  int, 1u, true"](array("i4"), **ONCE)
    assert ran == ["four", "one"]


@pytest.mark.parametrize("way", calling.WAYS)
def test_overloads_are_picked_by_number_and_kind_as_in_cxx(way):
    f, ran = choice(
        way,
        nothing=("", {}),
        flag=("", {"on": BOOL}),
        whole=("", {"n": INT}),
        real=("", {"a": FLOAT}),
        many=("", {"x": to(FLOAT)}),
        pair=("", {"x": to(FLOAT), "n": INT}),
        wide=("", {"x": to(FLOAT), "n": LONG}),
    )
    x = array("f4")
    calls = [(), (True,), (1,), (1.5,), (numpy.float32(1),), (x,), (x, numpy.int64(1))]
    for arguments in calls * 3:
        f(*arguments, **ONCE)
    assert ran == ["nothing", "flag", "whole", "real", "real", "many", "wide"] * 3
    f(a=1, **ONCE)
    assert ran[-1] == "real"
    with pytest.raises(TypeError, match="2 kernels take"):
        f(x, 1, **ONCE)
    with pytest.raises(TypeError, match="no kernel takes"):
        f(x, 1, 1, **ONCE)
    with pytest.raises(OverflowError, match="cannot hold"):
        f(2**40, **ONCE)


def test_a_pointer_that_takes_any_array_leaves_the_pick_to_the_other_arguments():
    anything = to(layouts.opaque(None))
    f, ran = choice(typed=("", {"x": to(FLOAT), "n": INT}), any=("", {"x": anything, "n": FLOAT}))
    for n in (2.5, 2, 2.5):
        f(array("f4"), n, **ONCE)
    assert ran == ["any", "typed", "any"]


LAYOUTS = st.sampled_from(
    [INT, LONG, FLOAT, DOUBLE, BOOL, to(FLOAT), to(INT), to(layouts.opaque(None))]
)
VALUES = st.sampled_from(
    [
        None,
        True,
        1,
        1.5,
        numpy.int64(1),
        numpy.float32(1),
        array("f4"),
        array("i4"),
        array("f8"),
        "a",
    ]
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(LAYOUTS, min_size=1, max_size=2), min_size=2, max_size=4),
    st.lists(st.lists(VALUES, min_size=1, max_size=2), min_size=4, max_size=12),
)
def test_earlier_calls_never_change_which_kernel_runs(signatures, calls):
    def made():
        return choice(**{f"k{i}": ("", dict(zip("ab", s))) for i, s in enumerate(signatures)})

    def outcome(f, ran, arguments):
        try:
            f(*arguments, **ONCE)
        except TypeError:
            return None
        return ran[-1]

    used = made()
    assert [outcome(*used, each) for each in calls] == [outcome(*made(), each) for each in calls]


@given(
    st.lists(st.sampled_from(["unsigned int", "a::b<c, 2>", "-4", "const T*", "true"]), max_size=4)
)
def test_spaces_in_a_subscript_do_not_count(arguments):
    text = subscript_of(",".join(arguments))
    assert subscript_of(" ,  ".join(arguments).replace("<", " < ")) == text == subscript_of(text)


def test_a_variant_is_a_namespace_that_loads_only_its_own_image():
    entries = [{**calling.entry(f"{v}.k"), "variant": v} for v in ("a", "b")]
    images = [
        {"source": "k.cu", "arch": "sm_90", "file": f, "variant": v}
        for v, f in [("a", "missing"), ("b", "sm_90")]
    ]
    ops = calling.kernels("plain", *entries, images=images)
    assert ops.__getattr__("__all__") == ["a", "b"]
    assert "k" in dir(ops.b)
    ops.b.k(**ONCE)
    assert machine.images == [b"sm_90"]
    with pytest.raises(AttributeError, match=r"'lib\.b' has no attribute 'a'"):
        _ = ops.b.a
