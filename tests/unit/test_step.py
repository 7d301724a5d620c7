"""The shell line of a step, and the names of outputs."""

import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pants_gpu.plan.names import output_names
from pants_gpu.plan.shell import STEP_ENV, script


def run(*commands, outputs=()):
    line = script(list(commands), list(outputs))
    return subprocess.run(["/bin/sh", "-c", line], env=STEP_ENV, capture_output=True)


@given(st.lists(st.text("a '\"\\$`*?~#;&|<>(){}!\n\té-="), min_size=1))
@example(["", "$(echo x)", "$PWD", "it's", "*"])
def test_the_shell_passes_every_word_on_unchanged(words):
    assert run(["printf", "%s\\0", *words]).stdout.decode().split("\0")[:-1] == words


def test_a_step_stops_at_its_first_failure():
    result = run(["echo", "one"], ["/bin/sh", "-c", "exit 3"], ["echo", "two"])
    assert (result.returncode, result.stdout) == (3, b"one\n")


def test_a_step_cannot_find_the_hosts_programs():
    assert run(["ls"]).returncode == 127


@pytest.mark.parametrize(
    "names",
    [
        {},
        {"src/a.cu": "a", "src/b.sm90.cu": "b"},
        {"src/x/k.cu": "x-k", "src/y/k.cu": "y-k", "src/z.cu": "z"},
        {"a/x/k.cu": "a-x-k", "b/x/k.cu": "b-x-k"},
        {"k.cu": "k.cu", "k.ptx": "k.ptx"},
    ],
)
def test_outputs_take_as_much_of_the_path_as_they_need_to_differ(names):
    assert output_names(list(names)) == names


PATHS = st.builds(
    lambda directories, file: "/".join([*directories, file]),
    st.lists(st.sampled_from(["a", "b", "a-b"]), max_size=3),
    st.sampled_from(["k.cu", "k.ptx", "k.x.cu", "a-k.cu", "b-k.cu", ".cu"]),
)


@given(st.lists(PATHS, unique=True, max_size=20))
@example(["a/b/k.cu", "a-b/k.cu", "a/b-k.cu", "a-b-k.cu"])
def test_outputs_never_collide_whatever_the_order(sources):
    names = output_names(sources)
    assert len(set(names.values())) == len(sources)
    assert all(name and "/" not in name for name in names.values())
    assert names == output_names(sources[::-1])


def test_a_step_that_makes_no_output_fails_and_so_is_not_cached():
    result = run([":"], outputs=["no-such.cubin"])
    assert (result.returncode, result.stderr) == (1, b"error: no no-such.cubin was made\n")
