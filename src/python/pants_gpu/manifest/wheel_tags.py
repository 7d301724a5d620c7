"""Tags a wheel by its host code. setuptools runs a copy of this file, and does not ship it.

Pants generates each library's files by itself, so only here are all of one wheel's seen together.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from setuptools import Distribution

_Base: Any = Distribution().get_command_class("bdist_wheel")  # type: ignore[no-untyped-call]


def _glibc(tag: str) -> int:
    """Plain `linux` promises the least."""
    return int(re.findall(r"manylinux_2_(\d+)|$", tag)[0] or 1000)


def _python_tags(extensions: list[dict[str, Any]], pure: str) -> tuple[str, str]:
    oldest = max((e["oldest_python"] for e in extensions if "abi3" in e["files"]), default="")
    named = [set(e["files"]) for e in extensions if not {"abi3", "any"} & set(e["files"])]
    if not named:
        return ("cp" + oldest.replace(".", ""), "abi3") if oldest else (pure, "none")
    common = sorted(version for version in set.intersection(*named) if version >= oldest)
    if not common:
        raise SystemExit(
            f"No one Python can import all of {', '.join(e['module'] for e in extensions)}.\n"
            "Give them the same `python_versions`, or put them in wheels of their own."
        )
    tags = ".".join("cp" + version.replace(".", "") for version in common)
    return tags, tags


class TaggedWheel(_Base):  # type: ignore[misc]
    def finalize_options(self) -> None:
        distribution = self.distribution
        distribution.packages = [name for name in distribution.packages or () if name != __name__]
        distribution.has_ext_modules = lambda: True
        super().finalize_options()

    def get_tag(self) -> tuple[str, str, str]:
        manifests = (
            json.loads(path.read_bytes()) for path in Path().glob("**/_*_gpu/manifest.json")
        )
        hosts = [manifest["host"] for manifest in manifests if "host" in manifest]
        platform = max((host["platform_tag"] for host in hosts), key=_glibc)
        extensions = [host["extension"] for host in hosts if "extension" in host]
        given = super().get_tag()[2] if self.plat_name_supplied else platform
        return *_python_tags(extensions, self.python_tag), given
