"""An installed toolkit becomes one digest: scripts that call it, and a hash of its files."""

from __future__ import annotations

import json
import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

from pants.engine.env_vars import EnvironmentVarsRequest
from pants.engine.fs import CreateDigest, Digest, FileContent
from pants.engine.process import FallibleProcessResult, Process, ProcessCacheScope
from pants.engine.rules import Rule, collect_rules
from pants.util.logging import LogLevel

from pants_gpu.compat import (
    create_digest,
    environment_vars_subset,
    execute_process,
    implicitly,
    rule,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.helpers import PROGRAMS
from pants_gpu.toolchain.discovery import (
    Candidate,
    Installed,
    InstalledTree,
    Kit,
    choose,
    parse_probe,
    places,
    probe_script,
)

_BASE_PATH = "/usr/bin:/bin"
_HOST_PROGRAMS = ("ar", "nm", "objcopy", "c++filt", "as", "ld")


async def shell(
    description: str, script: str, arguments: Sequence[str], *, cached_for: str | None = None
) -> FallibleProcessResult:
    """Runs in the build's environment: at each run of Pants, or once for each `cached_for`."""
    variables = await environment_vars_subset(EnvironmentVarsRequest(["PATH"]), **implicitly())
    process = Process(
        ["/bin/sh", "-c", script, *arguments],
        env={"PATH": _BASE_PATH, "LC_ALL": "C", "KEY": cached_for} if cached_for else variables,
        description=description,
        level=LogLevel.DEBUG,
        cache_scope=ProcessCacheScope.SUCCESSFUL if cached_for else ProcessCacheScope.PER_SESSION,
    )
    result: FallibleProcessResult = await execute_process(process, **implicitly())
    return result


@dataclass(frozen=True)
class InstallationRequest:
    kit: Kit
    root: str | None
    constraint: str
    host_compiler: str


@dataclass(frozen=True)
class Installation:
    json: str

    @property
    def candidate(self) -> Candidate:
        return Candidate(**json.loads(self.json))


@rule
async def find_installation(request: InstallationRequest) -> Installation:
    kit = request.kit
    variables = await environment_vars_subset(EnvironmentVarsRequest(kit.variables), **implicitly())
    words = [word for place in places(kit, request.root, variables) for word in place]
    result = await shell(f"Look for {kit.title}", probe_script(kit), ["probe", *words])
    candidates = parse_probe(result.stdout.decode(errors="replace"))
    return Installation(json.dumps(asdict(choose(kit, candidates, request.constraint))))


async def describe_installation(request: InstallationRequest) -> Installed:
    found = (await find_installation(request)).candidate
    wanted = EnvironmentVarsRequest(request.kit.library_variables)
    return request.kit.installed(found, await environment_vars_subset(wanted, **implicitly()))


async def _find_host_compiler(scope: str, name: str) -> tuple[dict[str, list[str]], list[str]]:
    """The commands that plans expect beside `g++`, and the files that they read."""
    result = await shell(
        "Look for the host compiler",
        PROGRAMS["find_host_compiler.sh"],
        [name, *_HOST_PROGRAMS, "cc1", "cc1plus"],
    )
    if result.exit_code:
        raise GpuBuildError(
            f"`[{scope}].host_compiler` is `{name}`, which is not on PATH or does not work.\n"
            "Install GCC, or set that option to the path of a g++."
        )
    text = result.stdout.decode(errors="replace")
    files = dict(re.findall(r"^(\S+)\t(/.*)$", text, re.MULTILINE))
    searched = text.partition("search starts here:")[2].partition("End of search list")[0]
    commands = {name: [files[name]] for name in ("g++", "awk", *_HOST_PROGRAMS) if name in files}
    commands["gcc"] = [files["g++"], "-x", "c"]
    return commands, [*files.values(), *re.findall(r"^ (/.*)$", searched, re.MULTILINE)]


async def _fingerprint(title: str, paths: Iterable[str]) -> str:
    """Contents are read again only when a file's size, inode or change time is new."""
    arguments = ["find", *sorted(set(paths))]
    find = 'find -L "$@" -type f'
    listing = f"{find} -printf '%p %s %i %C@\\n' | sort | sha256sum"
    stamp = await shell(f"Check {title} for changes", f"PATH={_BASE_PATH}; {listing}", arguments)
    contents = f"{find} -exec sha256sum {{}} + | sort | sha256sum"
    key = stamp.stdout.decode()
    result = await shell(f"Fingerprint {title}", contents, arguments, cached_for=key)
    if stamp.exit_code or result.exit_code:
        cause = (stamp.stderr + result.stderr).decode(errors="replace")
        raise GpuBuildError(f"Cannot fingerprint {title}, which takes GNU coreutils: {cause}")
    return result.stdout.decode()


async def _wrapped(
    title: str, commands: Mapping[str, Sequence[str]], paths: Iterable[str]
) -> Digest:
    """`commands` go in bin/. Their programs, and all that is under `paths`, are hashed."""
    programs = [command[0] for command in commands.values()]
    search = ":".join(dict.fromkeys([*map(posixpath.dirname, programs), _BASE_PATH]))
    files = [
        FileContent(
            f"bin/{name}",
            f'#!/bin/sh\nPATH={shlex.quote(search)} exec {shlex.join(command)} "$@"\n'.encode(),
            is_executable=True,
        )
        for name, command in commands.items()
    ]
    fingerprint = await _fingerprint(title, [*programs, *paths])
    return await create_digest(CreateDigest([*files, FileContent("sha256", fingerprint.encode())]))


async def _try(scope: str, tree: InstalledTree, compiler: str, tool: Digest) -> None:
    script, *arguments = tree.trial
    result = await shell(
        f"Try {tree.title} with GCC", script, [*arguments, compiler], cached_for=tool.fingerprint
    )
    if result.exit_code:
        lines = (result.stdout + result.stderr).decode(errors="replace").strip().splitlines()
        cause = next((line for line in lines if "error" in line), " ".join(lines))
        raise GpuBuildError(
            f"{tree.tried} does not work with {compiler}: {cause}\n"
            f"Set `[{scope}].host_compiler` to a g++ that this release supports."
        )


async def installed_tree(request: InstallationRequest, tree: InstalledTree) -> Digest | None:
    """None if the installation lacks it."""
    script, arguments = PROGRAMS["list_prefixed.sh"], ["list", *tree.prefixes]
    listed = await shell(f"List the files of {tree.title}", script, arguments)
    read = listed.stdout.decode().splitlines()
    if tree.lack and not read:
        return None
    host: dict[str, list[str]] = {}
    if tree.has_host_compiler:
        host, host_files = await _find_host_compiler(request.kit.scope, request.host_compiler)
        read += host_files
    tool = await _wrapped(tree.title, {**host, **tree.commands}, [*tree.read, *read])
    if tree.trial:
        await _try(request.kit.scope, tree, host["g++"][0], tool)
    return tool


def rules() -> list[Rule]:
    return [*collect_rules()]
