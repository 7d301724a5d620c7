"""Makes the manifest's record of linked host code: what it loads, and where it can be loaded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import cast

from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.manylinux import platform_tag
from pants_gpu.plan.dependencies import SharedLibrary, loaded_with
from pants_gpu.plan.model import Host as PlannedHost
from pants_gpu.signatures.model import Facts
from pants_gpu_runtime._manifest import Host, Need


def tag_of(facts: Sequence[Facts], known: Mapping[str, SharedLibrary]) -> str:
    """For files that travel together. What they need of each other does not count."""
    linked = [each["linked"] for each in facts]
    versions = (
        version
        for each in linked
        for soname, needed in each["sonames"].items()
        if not (soname in known and known[soname]["bundled"])
        for version in needed
    )
    return platform_tag(max(each["machine"] for each in linked), versions)


def _module(label: str, wanted: str, facts: Sequence[Facts]) -> str:
    defined = sorted({name for each in facts for name in each["linked"]["modules"]})
    if len(defined) > 1 and wanted not in defined:
        raise GpuBuildError(
            f"{label} is imported as `{wanted}`, and defines the modules {', '.join(defined)}.\n"
            "Give each a target of its own, or name one in `python_module`."
        )
    return wanted if wanted in defined else "".join(defined)


def host_entry(
    label: str, planned: PlannedHost, known: Mapping[str, SharedLibrary], facts: Sequence[Facts]
) -> Host:
    if planned["output"] == "static":
        return cast("Host", planned)
    loaded = loaded_with([name for each in facts for name in each["linked"]["sonames"]], known)
    needs: list[Need] = [{"requirement": e["requirement"], "soname": e["soname"]} for e in loaded]
    host: Host = {"needs": needs, "file": planned["file"], "output": planned["output"]}
    host["platform_tag"] = tag_of(facts, known)
    if "extension" in planned:
        extension = planned["extension"]
        host["extension"] = {**extension, "module": _module(label, extension["module"], facts)}
    return host
