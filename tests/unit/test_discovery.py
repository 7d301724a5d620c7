"""The search for an installed toolkit."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.errors import GpuBuildError
from pants_gpu.toolchain.discovery import Kit, choose, parse_probe, places, probe_script

KIT = Kit(
    *("kit", "toolkit", ("FIRST", "SECOND"), "kitcc", ()),
    required={"header": ("include/k.h", "targets/*/include/k.h"), "compiler": ("bin/kitcc",)},
    optional={"library": ("lib64/libk.so*", "lib/*-linux-gnu/libk.so*")},
    describe='"$compiler"',
    version=r"release (\d+)\.(\d+)",
    installed=None,
)


def install(root, version, *files):
    for name in ("bin/kitcc", *files):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"#!/bin/sh\necho release {version}")
        (root / name).chmod(0o755)
    return str(root)


def find(variables, constraint="", root=None):
    words = [word for place in places(KIT, root, variables) for word in place]
    text = subprocess.check_output(["/bin/sh", "-c", probe_script(KIT), "probe", *words], text=True)
    return choose(KIT, parse_probe(text), constraint)


def test_a_root_is_text_whatever_its_name_and_layout(tmp_path):
    files = ("targets/x/include/k.h", "lib/x86_64-linux-gnu/libk.so.1")
    root = install(tmp_path / "é $(touch x) '*", "12.4", *files)
    found = find({"SECOND": root}).files
    assert [found["header"], found["library"]] == [f"{root}/{name}" for name in files]


@pytest.mark.parametrize(
    ("constraint", "origin"), [("", "$FIRST"), ("12", "$FIRST"), (">12.4", "$SECOND")]
)
def test_the_first_root_that_meets_the_constraint_wins(tmp_path, constraint, origin):
    versions = {"FIRST": "12.4", "SECOND": "13.0"}
    roots = {name: install(tmp_path / name, v, "include/k.h") for name, v in versions.items()}
    assert find(roots, constraint).origin == origin


def test_a_constraint_that_is_not_one_is_refused(tmp_path):
    with pytest.raises(GpuBuildError, match=r"`\[kit\].version` is `new`"):
        find({}, "new", install(tmp_path, "1.0", "include/k.h"))


@given(st.lists(st.text(st.characters(exclude_characters="\n"))))
def test_nothing_that_a_compiler_says_becomes_a_fact(lines):
    (found,) = parse_probe("root\tPATH\t/a\n" + "".join(f"said\t{line}\n" for line in lines))
    assert (found.said, found.files, found.works) == (lines, {}, False)
