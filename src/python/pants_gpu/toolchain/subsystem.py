from __future__ import annotations

from pants.option.option_types import IntOption, StrOption
from pants.option.subsystem import Subsystem

from pants_gpu.core.discovery import Kit
from pants_gpu.core.errors import GpuBuildError
from pants_gpu.toolchain.system import InstallationRequest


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
    max_heavy_compiles = IntOption(
        default=0,
        help=(
            "How many heavy compiles may run at once on this machine, or 0 for no limit. A source "
            "is heavy if it includes CUTLASS or its target sets `heavy`. Changing this rebuilds "
            "nothing. It needs `flock`."
        ),
    )


class ToolchainSubsystem(Subsystem):
    """The options of any backend that has a locked toolchain."""

    lockfile = StrOption(
        default=None,
        help=(
            "The path, from the build root, of a lock to use in place of the one that ships with "
            "the plugin. The `gpu-lock` goal writes it."
        ),
    )


class InstallableSubsystem(ToolchainSubsystem):
    """The options of a backend that can also use what is installed."""

    toolchain = StrOption(
        default="locked",
        help=(
            "`locked` fetches the pinned toolchain. `system` uses an installed one, of any "
            "release unless `version` is set. Neither falls back to the other."
        ),
    )

    def installation(self, kit: Kit, root: str | None) -> InstallationRequest | None:
        if self.toolchain not in ("locked", "system"):
            raise GpuBuildError(
                f"`[{kit.scope}].toolchain` is `{self.toolchain}`. Use `locked` or `system`."
            )
        constraint = "" if self.options.is_default("version") else self.options.version
        return InstallationRequest(kit, root, constraint) if self.toolchain == "system" else None


ROOT_HELP = 'With `toolchain = "system"`, the one directory to look for the installation in.'
HOST_COMPILER_HELP = 'With `toolchain = "system"`, the name or path of the g++ to use.'
