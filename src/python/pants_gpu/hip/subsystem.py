"""The options `[hip]`, which rules.py passes on to the engine."""

from __future__ import annotations

from pants.option.option_types import StrListOption, StrOption

from pants_gpu.plan.registry import PLATFORMS, TOOLCHAINS
from pants_gpu.toolchain.choice import HOST_COMPILER_HELP, ROOT_HELP, InstallableSubsystem


class HipSubsystem(InstallableSubsystem):
    options_scope = "hip"
    help = "The HIP toolchain, and the GPUs to build for."

    class EnvironmentAware:
        root = StrOption(default=None, help=ROOT_HELP)
        host_compiler = StrOption(default="g++", help=HOST_COMPILER_HELP)

    version = StrOption(
        default=TOOLCHAINS["hip"]["version"],
        help="The release of HIP's headers. Only 6.2 can be locked, and 6.4 is taken to mean that.",
    )
    platform = StrOption(
        default=None,
        help=(
            "`amd` or `nvidia`, for each `hip_library` that has no `platform` of its own. The "
            "default is `$HIP_PLATFORM`, or else `amd`."
        ),
    )
    archs = StrListOption(
        default=PLATFORMS["amd"]["default_archs"],
        help="The AMD architectures of each `hip_library` whose `archs` name none.",
    )
