from __future__ import annotations

from pants.option.option_types import StrListOption, StrOption

from pants_gpu.plan.cuda_archs import DEFAULT_CUDA_ARCHS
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
        default="13.0",
        help=(
            "The CUDA release. Locks for 13.0 and 12.9 ship with the plugin; any other needs "
            "`[cuda].lockfile`."
        ),
    )
    archs = StrListOption(
        default=DEFAULT_CUDA_ARCHS,
        help="The architectures of each `cuda_library` that has no `archs` of its own.",
    )


class RustcSubsystem(ToolchainSubsystem):
    options_scope = "rustc"
    help = "The compiler for Rust sources in a `cuda_library`."

    version = StrOption(
        default="1.95", help="The Rust release. Any other than 1.95 needs `[rustc].lockfile`."
    )
