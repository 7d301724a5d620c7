"""Reading and writing locks."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pants_gpu
from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.lock import Lock, Package, parse_lock, render_lock

NVCC = Package("linux-64", "compiler", "nvcc", "13.0", "h0_1", "linux-64", "conda", 7, "a" * 64)
LOCK = Lock("my.lock", "13.0", ("sm_90",), (NVCC,))
TEXT = render_lock(LOCK)
WORDS = st.text("aZ09_.+!-", max_size=6).map("v{}".format)
PACKAGES = st.builds(
    Package, *[WORDS] * 7, st.integers(1, 2**40), st.binary(min_size=32, max_size=32).map(bytes.hex)
)


@given(st.lists(PACKAGES, min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_a_lock_reads_back_after_any_editor(packages, newline, bom):
    text = "# café\n" + render_lock(replace(LOCK, packages=tuple(packages)))
    content = text.replace("\n", newline).encode("utf-8-sig" if bom else "utf-8")
    assert parse_lock(content, "my.lock") == replace(LOCK, packages=tuple(sorted(packages)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 1", "format = 2", "Upgrade pants-gpu"),
        ("format = 1", "", "no 'format'"),
        ("format = 1", "<<<<<<< HEAD", "gpu-lock"),
        ('"nvcc"', '"../nvcc"', "not a valid name"),
        ("size = 7", "size = 0", "not a valid size"),
        ("size = 7", "size = true", "not a valid size"),
        ("size = 7", "", "size"),
        ("a" * 64, "a" * 63, "not a valid sha256"),
        ('"' + "a" * 64 + '"', "1" * 64, "not a valid sha256"),
        ('["sm_90"]', '"sm_90"', "not a list of architectures"),
        ('["sm_90"]', "[90]", "not a list of architectures"),
    ],
)
def test_a_damaged_lock_is_named_with_its_fault(old, new, cause):
    with pytest.raises(GpuBuildError, match=rf"(?s)my\.lock.*{cause}"):
        parse_lock(TEXT.replace(old, new).encode(), "my.lock")


@given(st.integers(0, len(TEXT)), st.integers(0, 20), st.text('[]{}"=.,#\\\n 1a', max_size=4))
def test_any_edit_gives_a_message_or_safe_file_names(start, length, text):
    with suppress(GpuBuildError):
        lock = parse_lock((TEXT[:start] + text + TEXT[start + length :]).encode(), "my.lock")
        assert not any(set("/\\ \n") & set(package.file_name) for package in lock.packages)


def test_a_large_lock_is_read_quickly(quickly):
    content = render_lock(replace(LOCK, packages=(NVCC,) * 500)).encode()
    assert len(quickly(parse_lock, content, "my.lock").packages) == 500


def test_a_platform_gets_its_own_packages_and_the_common_ones():
    common, arm = replace(NVCC, platform="any"), replace(NVCC, platform="linux-aarch64")
    lock = replace(LOCK, packages=(NVCC, common, arm, replace(NVCC, component="blas")))
    assert lock.select("linux-64", "compiler") == (NVCC, common)
    with pytest.raises(GpuBuildError, match=r"(?s)has it for: linux-64.*--platforms=osx-arm64"):
        lock.select("osx-arm64", "blas")


@pytest.mark.parametrize("version", ["12.9", "13.0"])
def test_the_shipped_locks_build_the_default_architectures_and_name_no_place(version):
    content = (Path(pants_gpu.__file__).parent / f"locks/cuda-{version}.toml").read_bytes()
    lock = parse_lock(content, "shipped")
    assert {"sm_80", "sm_90"} <= set(lock.archs) and lock.select("linux-64", "compiler")
    assert b"://" not in content
