"""The formatter's options, and the field that makes it skip a target."""

from __future__ import annotations

from pants.engine.target import BoolField
from pants.option.option_types import SkipOption, StrOption

from pants_gpu.plan.registry import TOOLCHAINS
from pants_gpu.toolchain.choice import ToolchainSubsystem


class ClangFormatSubsystem(ToolchainSubsystem):
    options_scope = "gpu-clang-format"
    name = "clang-format for GPU sources"
    help = "The formatter for CUDA, HIP and shader sources. It reads `.clang-format`."

    skip = SkipOption("fmt", "lint")
    version = StrOption(
        default=TOOLCHAINS["gpu-clang-format"]["version"],
        help="Its release. Any other than 22.1 needs `[gpu-clang-format].lockfile`.",
    )


class SkipClangFormatField(BoolField):
    alias = "skip_clang_format"
    default = False
    help = "Whether `fmt` and `lint` leave this target's files alone."
