"""Names the oldest manylinux platform that has each versioned symbol which a binary needs."""

from __future__ import annotations

from collections.abc import Iterable

# By the minor version of a platform's glibc: the newest GLIBCXX, CXXABI, GCC and LIBATOMIC that it
# has on x86-64. ARM's are the same or newer. test_manylinux.py compares them with auditwheel's.
PLATFORMS = {
    5: ("3.4.8", "1.3.1", "4.2.0", "0"),
    12: ("3.4.13", "1.3.3", "4.3.0", "0"),
    17: ("3.4.19", "1.3.7", "4.8.0", "0"),
    24: ("3.4.22", "1.3.10", "4.8.0", "1.2"),
    26: ("3.4.22", "1.3.10", "4.8.0", "1.2"),
    27: ("3.4.24", "1.3.11", "7.0.0", "1.2"),
    28: ("3.4.24", "1.3.11", "7.0.0", "1.2"),
    31: ("3.4.28", "1.3.12", "7.0.0", "1.2"),
    34: ("3.4.29", "1.3.13", "7.0.0", "1.2"),
    **dict.fromkeys(range(35, 39), ("3.4.30", "1.3.13", "12.0.0", "1.2")),
    **dict.fromkeys(range(39, 42), ("3.4.33", "1.3.15", "14.0.0", "1.2")),
}
FAMILIES = ("GLIBCXX", "CXXABI", "GCC", "LIBATOMIC")
# The first platform with each version that has no number.
_NAMED = {"CXXABI_TM_1": 17, "CXXABI_FLOAT128": 24, "GLIBC_ABI_DT_RELR": 36}
_FIRST = {"x86_64": 5, "aarch64": 17}


def _numbers(text: str) -> list[int]:
    return [int(part) for part in text.split(".")]


def _has(glibc: int, version: str) -> bool:
    family, _, number = version.partition("_")
    newest = {"GLIBC": f"2.{glibc}", **dict(zip(FAMILIES, PLATFORMS[glibc]))}.get(family)
    if newest is None:
        return True
    if not number[:1].isdigit():
        return version in _NAMED and glibc >= _NAMED[version]
    return _numbers(number) <= _numbers(newest)


def platform_tag(machine: str, versions: Iterable[str]) -> str:
    """`versions` are as in GLIBC_2.17. One that no platform has leaves plain `linux`."""
    needed = set(versions)
    for glibc in PLATFORMS:
        if glibc >= _FIRST.get(machine, 99) and all(_has(glibc, each) for each in needed):
            return f"manylinux_2_{glibc}_{machine}"
    return f"linux_{machine}"
