from __future__ import annotations

from pants.option.option_types import IntOption, StrOption
from pants.option.subsystem import Subsystem


class GpuSubsystem(Subsystem):
    options_scope = "gpu"
    help = "Options that the CUDA, HIP and shader backends share."

    conda_mirror = StrOption(
        default=None,
        help=(
            "The URL of a mirror of the conda-forge channel: the directory that holds `linux-64` "
            "and `noarch`. It may be a `file://` URL. Hashes are checked whatever the source, and "
            "changing this rebuilds nothing."
        ),
    )
    download_retries = IntOption(default=3, help="How many more times to try a failed download.")


class ToolchainSubsystem(Subsystem):
    """The options of any backend that has a locked toolchain."""

    lockfile = StrOption(
        default=None,
        help=(
            "The path, from the build root, of a lock to use in place of the one that ships with "
            "the plugin. The `gpu-lock` goal writes it."
        ),
    )
