"""The options `[shader]`, which rules.py passes on to the engine."""

from __future__ import annotations

from pants.option.option_types import StrOption

from pants_gpu.plan.registry import TOOLCHAINS
from pants_gpu.toolchain.choice import ROOT_HELP, InstallableSubsystem


class ShaderSubsystem(InstallableSubsystem):
    options_scope = "shader"
    help = "The compiler for Vulkan shaders."

    class EnvironmentAware:
        root = StrOption(default=None, help=ROOT_HELP)

    version = StrOption(
        default=TOOLCHAINS["shader"]["version"],
        help="The release of shaderc. Any other than 2026.3 needs `[shader].lockfile`.",
    )
