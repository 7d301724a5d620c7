"""The generator of Bazel's copy of plan/. tests/integration/test_bazel.py runs what it writes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import starlark


def test_the_checked_in_files_are_fresh():
    files = [path for path in starlark.OUTPUT.rglob("*") if not path.is_dir()]
    checked_in = {str(path.relative_to(starlark.OUTPUT)): path.read_text("utf-8") for path in files}
    assert checked_in == starlark.generated(), (
        "Run `build-support/dev python build-support/starlark.py`."
    )


def code(python):
    return starlark.translate("plan/a.py", python).split("\n\n", 1)[1].strip()


@pytest.mark.parametrize(
    ("python", "written"),
    [
        ("from pants_gpu.plan.packages.a import B, c", "load(':plan/packages/a.bzl', 'B', 'c')"),
        ("from typing import TypedDict\nclass A(TypedDict):\n    b: int", "A = dict"),
        ('def f(a: int) -> None:\n    """Doc."""\n    raise E(a)', "def f(a):\n    fail(a)"),
        ("a: int = b is not None", "a = b != None"),
        ("any(b for b in a)", "any([b for b in a])"),
    ],
)
def test_python_is_respelled(python, written):
    assert code(python) == written


@pytest.mark.parametrize(
    "python",
    [
        "import os",
        "from os import path",
        "while a: pass",
        "{a}",
        "a < b < c",
        "f'{a!r}'",
        "(a := 1)",
    ],
)
def test_what_starlark_lacks_is_refused_with_its_line(python):
    with pytest.raises(ValueError, match=r"plan/a\.py:2: Starlark has no"):
        code("\n" + python)


def joined(parts, brackets, comma=", "):
    return st.lists(st.sampled_from(parts)).map(
        lambda some: brackets.replace("_", comma.join(some))
    )


@given(
    joined(["1", "a", "*a", "*(2, 3)", "[*a]", "*(x for x in a)"], "[_]")
    | joined(["'k': 1", "**d", "'j': a", "**{'k': 2}"], "{_}")
    | joined(["{a}", "{{", "}}", "x", "{d['k']}", "é", " "], 'f"_"', "")
)
def test_unpacking_and_f_strings_keep_their_values(expression):
    names, written = {"a": [4, 5], "d": {"k": 0, "l": 6}}, code(f"v = {expression}")[4:]
    assert "*" not in written and not written.startswith(("f'", 'f"'))
    assert repr(eval(written, names)) == repr(eval(expression, names))
