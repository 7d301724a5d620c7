from __future__ import annotations

import json
import os
from pathlib import Path

from pants.base.build_root import BuildRoot
from pants.core.util_rules.distdir import DistDir
from pants.engine.console import Console
from pants.engine.fs import CreateDigest, Digest, FileContent, Workspace
from pants.engine.goal import Goal, GoalSubsystem
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Targets

from pants_gpu.compat import concurrently, create_digest, digest_to_snapshot, goal_rule, implicitly
from pants_gpu.engine.build import Build, prepare
from pants_gpu.goals.selection import PlannedRequest, planned, reached_libraries
from pants_gpu.reports import editor


class GpuExportSubsystem(GoalSubsystem):
    name = "gpu-export"
    help = (
        "Write `compile_commands.json`, a copy of the toolchains, and a `.clangd` that "
        "points editors at them."
    )


class GpuExport(Goal):
    subsystem_cls = GpuExportSubsystem
    environment_behavior = Goal.EnvironmentBehavior.LOCAL_ONLY


def _place(home: Path, name: str, tool: Digest) -> Path:
    return home / f"{name}-{tool.fingerprint[:12]}"


async def _commands(build: Build, home: Path, used: dict[Path, Digest]) -> dict[str, list[str]]:
    """For each source, and each header that one reaches. Adds the tools' places to `used`."""
    # Of a source's architectures, the newest comes last.
    steps = {
        step.spec["reads"]: step
        for step in build.steps.values()
        if step.spec["stage"] in ("preprocess", "object")
        and not (step.spec["arch"] == "the host" and "gpu-unit.hip" in step.spec.get("files", {}))
    }
    host = {}
    for mount, tool in {m: t for step in steps.values() for m, t in step.tools.items()}.items():
        used[_place(home, mount.partition("/")[2], tool)] = tool
        files = (await digest_to_snapshot(tool)).files
        host[mount] = editor.host_headers(f"{mount}/{file}" for file in files)
    commands = {}
    for source, step in steps.items():
        mounts = {m: str(_place(home, m.partition("/")[2], t)) for m, t in step.tools.items()}
        arguments = editor.clang_arguments(
            step.spec,
            build.plan.get("toolkit_headers", ()),
            [directory for mount in step.tools for directory in host[mount]],
            {**mounts, ".gpu/absent": str(home / "absent")},
        )
        for file in (await digest_to_snapshot(step.sources[source])).files:
            if file == source or file not in commands:
                commands[file] = arguments
    return commands


@goal_rule
async def export(
    targets: Targets, workspace: Workspace, dist: DistDir, root: BuildRoot, console: Console
) -> GpuExport:
    directory = dist.relpath / "gpu-export"
    home = root.pathlib_path / directory
    libraries = await reached_libraries(targets)
    plans = await concurrently(planned(PlannedRequest(t), **implicitly()) for t in libraries)
    commands: dict[str, list[str]] = {}
    used: dict[Path, Digest] = {}
    for found in plans:
        if json.loads(found.plan.json)["platform"] != "shader":
            commands.update(await _commands(await prepare(found.plan), home, used))
    if not commands:
        console.print_stderr("No CUDA or HIP source was named. Try `pants gpu-export ::`.")
        return GpuExport(exit_code=1)
    for place, tool in used.items():
        # The mark comes last, so that a copy which was interrupted is made again.
        if not (place / ".whole").exists():
            workspace.write_digest(tool, path_prefix=str(directory / place.name))
            (place / ".whole").touch()
    entries = [
        {"directory": root.path, "file": file, "arguments": [*arguments, "-c", f"./{file}"]}
        for file, arguments in sorted(commands.items())
    ]
    files = {f"{directory}/absent/{header}": "" for header in editor.ABSENT_HEADERS}
    files[f"{directory}/compile_commands.json"] = json.dumps(entries, indent=2)
    settings, path = editor.clangd_settings(str(directory), commands), root.pathlib_path / ".clangd"
    if not os.path.lexists(path) or (
        path.is_file() and editor.is_ours(path.read_text("utf-8", "replace"))
    ):
        files[".clangd"] = settings
        advice = "Wrote .clangd."
    else:
        advice = "Left your .clangd alone. Add this to it:\n---\n" + settings.partition("\n")[2]
    workspace.write_digest(
        await create_digest(CreateDigest(FileContent(p, t.encode()) for p, t in files.items()))
    )
    console.print_stderr(f"Wrote {directory}/compile_commands.json. {advice}")
    return GpuExport(exit_code=0)


def rules() -> list[Rule]:
    return [*collect_rules()]
