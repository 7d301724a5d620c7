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
from pants_gpu.toolchain.discovery import Candidate, Kit, choose, parse_probe, places, probe_script

_BASE_PATH = "/usr/bin:/bin"
_HOST_PROGRAMS = ("ar", "nm", "readelf", "c++filt", "as", "ld", "cc1", "cc1plus")
_FIND_HOST_COMPILER = """\
compiler=$(command -v "$0") || exit
printf 'g++\\t%s\\nawk\\t%s\\n' "$compiler" "$(command -v awk)"
for name; do printf '%s\\t%s\\n' "$name" "$(command -v "$("$compiler" -print-prog-name="$name")")"; done
for name in libstdc++.a libgcc.a libc.so.6; do printf '%s\\t%s\\n' $name "$("$compiler" -print-file-name=$name)"; done
LC_ALL=C "$compiler" -x c++ -E -v /dev/null 2>&1
"""  # noqa: E501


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


async def find_host_compiler(scope: str, name: str) -> tuple[dict[str, list[str]], list[str]]:
    """The commands that plans expect beside `g++`, and the files that they read."""
    result = await shell("Look for the host compiler", _FIND_HOST_COMPILER, [name, *_HOST_PROGRAMS])
    if result.exit_code:
        raise GpuBuildError(
            f"`[{scope}].host_compiler` is `{name}`, which is not on PATH or does not work.\n"
            "Install GCC, or set that option to the path of a g++."
        )
    text = result.stdout.decode(errors="replace")
    files = dict(re.findall(r"^(\S+)\t(/.*)$", text, re.MULTILINE))
    searched = text.partition("search starts here:")[2].partition("End of search list")[0]
    commands = {
        name: [files[name]] for name in ("g++", "awk", *_HOST_PROGRAMS[:6]) if name in files
    }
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


async def installed_tool(
    title: str, commands: Mapping[str, Sequence[str]], paths: Iterable[str] = ()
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


def rules() -> list[Rule]:
    return [*collect_rules()]
