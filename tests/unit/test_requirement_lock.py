import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.lock import Package
from pants_gpu.fetch.requirement_lock import (
    Locked,
    Spec,
    parse_requirement_lock,
    render_requirement_lock,
)
from pants_gpu.plan.pins import check_requirement
from planning import refusal

TEXT = st.text("abc =<>*,.!é/_-", min_size=1, max_size=8)
WORDS = st.lists(TEXT.filter(lambda text: "," not in text), max_size=3).map(tuple)
FMT = Package("linux-64", "conda", "fmt", "11.2.0", "h0_0", "linux-64", "conda", 9, "a" * 64)
RELEASED = f"""\
format = 1

[[requirement]]
conda = "fmt=11"
platform = "linux-64"
nearest = ["fmt"]
packages = ["fmt"]
headers = ["fmt/"]

[[requirement]]
wheel = "numpy"
platform = "linux-64"
file = "numpy-2.2.0-cp312-cp312-manylinux_2_17_x86_64.whl"
sha256 = "{"b" * 64}"
headers = ["numpy/"]

[[package]]
platform = "linux-64"
name = "fmt"
version = "11.2.0"
build = "h0_0"
subdir = "linux-64"
extension = "conda"
size = 9
sha256 = "{"a" * 64}"
"""


@given(TEXT, WORDS, WORDS)
def test_what_is_written_is_read_back(spec, directories, headers):
    locked = [
        Locked(Spec("conda", spec, directories), "linux-64", headers, ("fmt",), (FMT,)),
        Locked(
            Spec("wheel", spec, directories), "linux-64", headers, file="a.whl", sha256="b" * 64
        ),
    ]
    assert parse_requirement_lock(render_requirement_lock(locked).encode(), "lock") == locked


def test_format_1_opens_however_it_is_saved():
    conda, wheel = parse_requirement_lock(
        RELEASED.replace("\n", "\r\n").encode("utf-8-sig"), "lock"
    )
    assert (conda.packages, conda.headers, wheel.sha256) == ((FMT,), ("fmt/",), "b" * 64)
    assert "Upgrade" in refusal(parse_requirement_lock, b"format = 2", "lock")


@given(st.integers(0, len(RELEASED)), st.integers(0, 30), st.text('[]"=x1\n', max_size=3))
def test_a_damaged_lock_is_read_or_refused_clearly(start, length, inserted):
    damaged = RELEASED[:start] + inserted + RELEASED[start + length :]
    try:
        sources = [each.source() for each in parse_requirement_lock(damaged.encode(), "lock")]
    except GpuBuildError as error:
        assert "The lock lock" in str(error)
    else:
        assert all("packages" in each or "wheel" in each for each in sources)


@pytest.mark.parametrize(
    ("pin", "message"),
    [
        ({}, "exactly one"),
        ({"conda": "a", "wheel": "a"}, "exactly one"),
        ({"repository": "r"}, "together"),
        ({"repository": "r", "commit": "main"}, "40-digit"),
        ({"url": "u"}, "needs `sha256`"),
        ({"conda": "other::a"}, "names a channel"),
    ],
)
def test_a_requirement_that_pins_nothing_is_refused(pin, message):
    empty = dict.fromkeys(["conda", "wheel", "repository", "commit", "url", "sha256"], "")
    assert message in refusal(check_requirement, "t", {**empty, **pin}, [], [])
