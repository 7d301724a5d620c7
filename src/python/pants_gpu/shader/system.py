"""An installed glslc, from the Vulkan SDK or from a distribution's packages."""

from __future__ import annotations

from collections.abc import Mapping

from pants_gpu.plan.packages.model import bare_toolkit
from pants_gpu.toolchain.discovery import Candidate, Installed, InstalledTree, Kit, version_of

_PROGRAMS = {"glslc": "glslc", "validator": "spirv-val", "disassembler": "spirv-dis"}


def _installed(found: Candidate, variables: Mapping[str, str]) -> Installed:
    files = found.files
    tree = InstalledTree(
        "glslc",
        commands={name: [files[key]] for key, name in _PROGRAMS.items() if key in files},
        read=[files[key] for key in VULKAN_KIT.optional if key in files],
    )
    return Installed(bare_toolkit(version_of(VULKAN_KIT, found), [], False), {"glslc": tree})


VULKAN_KIT = Kit(
    scope="shader",
    title="Vulkan SDK",
    variables=("VULKAN_SDK",),
    program="glslc",
    roots=(),
    required={"glslc": ("bin/glslc",), "validator": ("bin/spirv-val",)},
    optional={
        "disassembler": ("bin/spirv-dis",),
        **{
            name.replace("-", "_"): (f"lib/lib{name}.so*", f"lib/*-linux-gnu/lib{name}.so*")
            for name in ("shaderc_shared", "glslang", "SPIRV-Tools", "SPIRV-Tools-opt")
        },
    },
    describe='"$glslc" --version',
    version=r"(20\d\d)\.(\d+)",
    installed=_installed,
)
