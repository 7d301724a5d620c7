"""The options by which a backend chooses its toolchain."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

from pants.engine.environment import EnvironmentName
from pants.engine.unions import UnionMembership, union
from pants.option.option_types import StrOption
from pants.option.subsystem import Subsystem

from pants_gpu.compat import implicitly, rule
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.registry import TOOLCHAINS
from pants_gpu.toolchain.discovery import Kit
from pants_gpu.toolchain.locks import LockRequest
from pants_gpu.toolchain.system import InstallationRequest


@dataclass(frozen=True)
class ToolchainChoice:
    lock: LockRequest
    is_default: bool
    # If it is set, the lock is not used.
    installation: InstallationRequest | None = None


@union(in_scope_types=[EnvironmentName])
@dataclass(frozen=True)
class LockableToolchain:
    """A backend joins this union to say which toolchain its options ask for."""

    scope: ClassVar[str]


@rule(polymorphic=True)
async def chosen_toolchain(
    toolchain: LockableToolchain, environment: EnvironmentName
) -> ToolchainChoice:
    raise NotImplementedError


async def choice_of(scope: str, members: UnionMembership) -> ToolchainChoice:
    """A toolchain that has no options has its default lock."""
    for member in members.get(LockableToolchain):
        if member.scope == scope:
            return await chosen_toolchain(**implicitly({member(): LockableToolchain}))
    return ToolchainChoice(LockRequest(scope, TOOLCHAINS[scope]["version"]), is_default=True)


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

    def choice(self, kit: Kit, root: str | None, host_compiler: str = "") -> ToolchainChoice:
        if self.toolchain not in ("locked", "system"):
            raise GpuBuildError(
                f"`[{kit.scope}].toolchain` is `{self.toolchain}`. Use `locked` or `system`."
            )
        locked = self.locked()
        version = "" if locked.is_default else locked.lock.version
        wanted = InstallationRequest(kit, root, version, host_compiler)
        return replace(locked, installation=wanted) if self.toolchain == "system" else locked


ROOT_HELP = 'With `toolchain = "system"`, the one directory to look for the installation in.'
HOST_COMPILER_HELP = 'With `toolchain = "system"`, the name or path of the g++ to use.'
