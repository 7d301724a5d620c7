"""Joins the plans of a library and of those that it links into one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pants_gpu.core.errors import GpuBuildError
from pants_gpu.library.target_types import HOST_SUFFIXES
from pants_gpu.plan import cuda, cuda_link, host

Record = dict[str, Any]
# A library's settings and units.
Part = tuple[Record, list[Record]]


def _with_headers(settings: Record, consumer: Record, toolkit: Record) -> Record:
    headers = cuda_link.locations(cuda_link.library_components(settings), "include", toolkit)
    lto = consumer["lto"] and settings["rdc"]
    return {**settings, "headers": headers, "lto": lto, "hip": consumer["hip"]}


def _real(label: str, archs: list[Record]) -> list[Record]:
    real = [arch for arch in archs if arch["arch"].startswith("sm_")]
    if not real:
        raise GpuBuildError(
            f"{label} is device-linked, and its `archs` give only PTX, which cannot be linked.\n"
            "Add a real architecture, such as sm_90."
        )
    return real


def _host_plan(
    label: str,
    name: str,
    parts: Sequence[Part],
    archives: list[str],
    archs: list[Record],
    toolkit: Record,
) -> Record:
    consumer = parts[0][0]
    steps: Record = {}
    objects = []
    for settings, units in parts:
        for unit in units:
            if unit["source"].endswith((".ptx", ".rs")):
                raise GpuBuildError(
                    f"{label} has host code, which cannot launch the kernels of {unit['source']}.\n"
                    'Move that file to a library with `output="kernels"` and no `rdc`.'
                )
            is_plain = unit["source"].endswith(HOST_SUFFIXES) and ".hip." not in unit["source"]
            if is_plain:
                components = ["cuda", *cuda_link.library_components(settings)]
                found = cuda_link.locations(components, "include", toolkit)
                headers = cuda.system_headers({**settings, "headers": found}, unit)
                step = host.plain_object_step(
                    settings, unit, "cuda", headers["directories"], headers["tools"]
                )
            else:
                wanted = _real(label, archs) if settings["rdc"] else archs
                step = cuda.object_step(settings, unit, wanted, toolkit, host.host_flags(settings))
            key = f"{unit['name']}.object"
            steps[key] = step
            objects.append(
                {
                    **{"source": unit["source"], "from": [key, "unit.o"]},
                    **{"own": settings is consumer, "rdc": settings["rdc"] and not is_plain},
                }
            )
    if relocatable := [item for item in objects if item["rdc"]]:
        real = _real(label, archs)
        steps["device"] = cuda_link.object_link_step(consumer, relocatable, archives, real, toolkit)
        objects.append({"source": "", "from": ["device", "unit.o"], "own": False})
    link = cuda_link.host_link([settings for settings, _ in parts], archives, toolkit)
    plan = host.plan_host(consumer, name, objects, "cuda", link)
    plan = {**plan, "steps": {**steps, **plan["steps"]}, "extras": {}}
    for library in ("cudart_static", "cudadevrt"):
        if f"-l{library}" in plan["host"].get("link_flags", ()):
            plan["steps"][library] = cuda_link.runtime_archive_step(library, toolkit)
            plan["extras"][f"lib{library}.a"] = [library, "unit.a"]
    return plan


def assemble(
    label: str, name: str, parts: Sequence[Part], archs: list[Record], toolkit: Record
) -> Record:
    archives = [u["source"] for _, units in parts for u in units if u["source"].endswith(".a")]
    parts = [
        (
            _with_headers(settings, parts[0][0], toolkit),
            [u for u in units if u["source"] not in archives],
        )
        for settings, units in parts
    ]
    consumer, own_units = parts[0]
    empty = cuda.plan_cuda(consumer, [], archs, toolkit)
    if consumer["output"] != "kernels":
        if not (archives or any(units for _, units in parts)):
            return empty
        return {**empty, **_host_plan(label, name, parts, archives, archs, toolkit)}
    if not consumer["rdc"]:
        for archive in archives:
            raise GpuBuildError(f"{label} has {archive}, and links nothing.\nSet `rdc=True`.")
        return cuda.plan_cuda(consumer, own_units, archs, toolkit)
    plans = [
        cuda.plan_cuda(
            settings,
            [u for u in units if ".hip." in u["source"] or not u["source"].endswith(HOST_SUFFIXES)],
            _real(label, archs),
            toolkit,
        )
        for settings, units in parts
    ]
    relocatable = [image for plan in plans for image in plan["images"]]
    linked = cuda_link.plan_device_link(consumer, name, relocatable, archives, toolkit)
    steps = {key: step for plan in (*plans, linked) for key, step in plan["steps"].items()}
    return {**empty, **linked, "steps": steps}
