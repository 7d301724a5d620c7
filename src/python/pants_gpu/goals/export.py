"""`gpu-export`: writes the files for editors, from what engine/editing.py finds."""

from __future__ import annotations

import json
import os

from pants.base.build_root import BuildRoot
from pants.core.util_rules.distdir import DistDir
from pants.engine.console import Console
from pants.engine.fs import CreateDigest, FileContent, Workspace
from pants.engine.goal import Goal, GoalSubsystem
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Targets

from pants_gpu.compat import concurrently, create_digest, goal_rule, implicitly
from pants_gpu.engine.editing import EditingRequest, prepare_editing
from pants_gpu.goals.selection import reached_libraries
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


@goal_rule
async def export(
    targets: Targets, workspace: Workspace, dist: DistDir, root: BuildRoot, console: Console
) -> GpuExport:
    directory = dist.relpath / "gpu-export"
    home = root.pathlib_path / directory
    libraries = await reached_libraries(targets)
    found = await concurrently(
        prepare_editing(EditingRequest(target, str(home)), **implicitly()) for target in libraries
    )
    commands = {file: words for each in found for file, words in each.arguments.items()}
    used = {home / name: tree for each in found for name, tree in each.trees.items()}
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
