"""Gives Bazel's actions the plugin's code for sources and manifests.

It is run as `tool.py instances|bundle JOB`.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path[:0] = [str(Path(__file__).parent), ".gpu/pyelftools/site-packages"]

from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.bindings import data_directory, python_files
from pants_gpu.manifest.build import build_manifest, image_facts, mangled_names, render_manifest
from pants_gpu.plan.model import Artifact, Plan, loaded_files
from pants_gpu.plan.variants import instances_of
from pants_gpu.reports import diagnostics
from pants_gpu.sources.includes import IncludeGraph, scan
from pants_gpu.sources.instantiate import instance_lines, place_instances
from pants_gpu_runtime._manifest import Manifest


def instances(job: dict[str, Any]) -> None:
    contents = {path: Path(path).read_bytes() for path in job["files"]}
    scans = {path: scan(path, content) for path, content in contents.items()}
    graph = IncludeGraph(scans, [*job["include_dirs"], ""])
    reaches = {source: graph.reach(source).files for source in job["outputs"]}
    placed = place_instances(instances_of(job["instantiate"]), reaches, contents)
    for source, output in job["outputs"].items():
        Path(output).write_text(instance_lines(placed.get(source, {})))


def _made(artifact: Artifact) -> Path:
    return Path("made", artifact["step"] or artifact["unit"], artifact["file"])


def _demangle(plan: Plan, names: list[str]) -> dict[str, str]:
    if not names or not plan["demangler"]:
        return {}
    said = subprocess.check_output(plan["demangler"]["command"], input="\n".join(names), text=True)
    return dict(zip(names, said.splitlines()))


def _write_module(module: dict[str, str], plan: Plan, manifest: Manifest) -> None:
    home, package = Path(module["stem"]).parent, module["name"].split(".")[:-1]
    for path, content in python_files(module["name"], manifest, private_runtime=True).items():
        file = home.joinpath(*path.split("/")[len(package) :])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    data = home / data_directory(module["name"])
    shutil.copyfile("manifest.json", data / "manifest.json")
    for name, artifact in loaded_files(plan, plan["images"]).items():
        shutil.copyfile(_made(artifact), data / name)


def bundle(job: dict[str, Any]) -> None:
    plan: Plan = job["plan"]
    facts = []
    for part in plan["evidence"]:
        outputs = {role: _made(file).read_bytes() for role, file in part["files"].items()}
        facts.append(image_facts(part["reader"], part["source"], outputs, part["mentions"]))
    manifest = build_manifest(
        job["label"], plan, plan["images"], facts, _demangle(plan, mangled_names(facts))
    )
    Path("manifest.json").write_text(render_manifest(manifest))
    if job["module"]:
        _write_module(job["module"], plan, manifest)
    logs = (Path("made", step, "log").read_text(errors="replace") for step in job["logs"])
    if warnings := diagnostics.merged(diagnostics.StepLog("", "", text) for text in logs):
        print(f"{job['label']}:\n{warnings}")


if __name__ == "__main__":
    try:
        {"instances": instances, "bundle": bundle}[sys.argv[1]](
            json.loads(Path(sys.argv[2]).read_bytes())
        )
    except GpuBuildError as error:
        sys.exit(str(error))
