"""The options by which a backend chooses its toolchain."""

from __future__ import annotations

from dataclasses import dataclass, replace

from pants.option.option_types import StrOption
from pants.option.subsystem import Subsystem

from pants_gpu.errors import GpuBuildError
from pants_gpu.toolchain.discovery import Kit
from pants_gpu.toolchain.locks import LockRequest
from pants_gpu.toolchain.system import InstallationRequest


@dataclass(frozen=True)
class ToolchainChoice:
    lock: LockRequest
    is_default: bool
    # If it is set, the lock is not used.
    installation: InstallationRequest | None = None


class ToolchainSubsystem(Subsystem):
    """The options of any backend that has a locked toolchain."""

    lockfile = StrOption(
        default=None,
        help=(
            "The path, from the build root, of a lock to use in place of the one that ships with "
            "the plugin. The `gpu-lock` goal writes it."
        ),
    )

    def locked(self) -> ToolchainChoice:
        lock = LockRequest(str(self.options_scope), self.options.version, self.lockfile)
        return ToolchainChoice(lock, self.options.is_default("version"))


class InstallableSubsystem(ToolchainSubsystem):
    """The options of a backend that can also use what is installed."""

    toolchain = StrOption(
        default="locked",
        help=(
            "`locked` fetches the pinned toolchain. `system` uses an installed one, of any "
            "release unless `version` is set. Neither falls back to the other."
        ),
    )

    def choice(self, kit: Kit, root: str | None) -> ToolchainChoice:
        if self.toolchain not in ("locked", "system"):
            raise GpuBuildError(
                f"`[{kit.scope}].toolchain` is `{self.toolchain}`. Use `locked` or `system`."
            )
        locked = self.locked()
        wanted = InstallationRequest(kit, root, "" if locked.is_default else locked.lock.version)
        return replace(locked, installation=wanted) if self.toolchain == "system" else locked


ROOT_HELP = 'With `toolchain = "system"`, the one directory to look for the installation in.'
HOST_COMPILER_HELP = 'With `toolchain = "system"`, the name or path of the g++ to use.'
