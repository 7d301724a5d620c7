"""The options `[cuda]` and `[rustc]`, which rules.py passes on to the engine."""

from __future__ import annotations

from pants.option.option_types import StrListOption, StrOption

from pants_gpu.plan.registry import PLATFORMS, TOOLCHAINS
from pants_gpu.toolchain.choice import (
    HOST_COMPILER_HELP,
    ROOT_HELP,
    InstallableSubsystem,
    ToolchainSubsystem,
)


class CudaSubsystem(InstallableSubsystem):
    options_scope = "cuda"
    help = "The CUDA toolchain, and the architectures to build for."

    class EnvironmentAware:
        root = StrOption(default=None, help=ROOT_HELP)
        host_compiler = StrOption(default="g++", help=HOST_COMPILER_HELP)

    version = StrOption(
        default=TOOLCHAINS["cuda"]["version"],
        help=(
            "The CUDA release. Locks for 13.0 and 12.9 ship with the plugin; any other needs "
            "`[cuda].lockfile`."
        ),
    )
    archs = StrListOption(
        default=PLATFORMS["cuda"]["default_archs"],
        help="The architectures of each CUDA target that has no `archs` of its own.",
    )


class RustcSubsystem(ToolchainSubsystem):
    options_scope = "rustc"
    help = "The compiler for Rust sources in a `cuda_library`."

    version = StrOption(
        default=TOOLCHAINS["rustc"]["version"],
        help="The Rust release. Any but the default needs `[rustc].lockfile`.",
    )
