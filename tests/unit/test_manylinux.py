"""Platform tags, beside auditwheel's own table."""

import json
from importlib.resources import files

import pytest

from pants_gpu.manifest.manylinux import FAMILIES, PLATFORMS, platform_tag

POLICIES = json.loads((files("auditwheel.policy") / "manylinux-policy.json").read_bytes())


def allowed(machine):
    """The versions that each platform has, from the oldest platform on."""
    return {
        f"{policy['name']}_{machine}": {
            f"{family}_{version}"
            for family in ("GLIBC", *FAMILIES)
            for version in policy["symbol_versions"][machine].get(family, ())
        }
        for policy in sorted(POLICIES, key=lambda policy: -policy["priority"])
        if machine in policy["symbol_versions"]
    }


def test_each_version_gets_auditwheels_tag():
    policies = allowed("x86_64")
    assert list(policies) == [f"manylinux_2_{glibc}_x86_64" for glibc in PLATFORMS]
    for version in set().union(*policies.values()):
        oldest = next(tag for tag, versions in policies.items() if version in versions)
        assert platform_tag("x86_64", [version]) == oldest, version


def test_a_tag_for_arm_never_promises_more_than_auditwheels():
    policies = allowed("aarch64")
    for version in set().union(*policies.values()):
        tag = platform_tag("aarch64", [version])
        assert tag == "linux_aarch64" or version in policies[tag], version


@pytest.mark.parametrize(
    ("versions", "tag"),
    [
        (["GLIBC_2.14", "GLIBCXX_3.4.26", "libcudart.so.13"], "manylinux_2_31_x86_64"),
        (["GLIBC_PRIVATE"], "linux_x86_64"),
        (["GLIBCXX_3.4.99"], "linux_x86_64"),
    ],
)
def test_the_newest_need_decides(versions, tag):
    assert platform_tag("x86_64", versions) == tag
