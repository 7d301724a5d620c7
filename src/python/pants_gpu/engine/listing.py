"""One kernel's PTX or machine code, for each architecture."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.engine.unions import UnionMembership

from pants_gpu.compat import rule
from pants_gpu.engine.build import (
    Build,
    demangled_text,
    output_file,
    prepare,
    read_file,
    run_steps,
)
from pants_gpu.engine.bundle import BundleRequest, bundle_of
from pants_gpu.engine.planning import plan_for
from pants_gpu.engine.steps import link_steps, run_step
from pants_gpu.errors import GpuBuildError
from pants_gpu.reports.listings import machine_code_of, ptx_of


@dataclass(frozen=True)
class ListingRequest:
    target: Target
    kernel: str
    is_ptx: bool


@dataclass(frozen=True)
class Listing:
    text: str


async def _disassemble(build: Build, file: list[str]) -> str:
    tool = build.plan["disassembler"]
    spec = {
        **{"source": file[0], "arch": "reading", "stage": "disassemble", "outputs": []},
        "commands": [[*tool["command"], "image"]],
        "inputs": {"image": file},
        "tools": tool["tools"],
    }
    specs = {name: build.steps[name].spec for name in build.needed_for([file[0]])}
    step = link_steps({**specs, "": spec}, build.sources, build.tools, build.placement)[""]
    result = await run_step(step)
    if result.exit_code:
        raise GpuBuildError(f"Cannot disassemble {file[0]}: {result.log}")
    return result.log


@rule
async def list_kernel(request: ListingRequest, members: UnionMembership) -> Listing:
    target = request.target
    manifest = json.loads((await bundle_of(BundleRequest(target))).manifest)
    entries = [*manifest["kernels"], *manifest.get("shaders", ())]
    kernel = next(entry for entry in entries if entry["name"] == request.kernel)
    build = await prepare(await plan_for(target, members, disassembler=not request.is_ptx))
    texts = {}
    for image in build.plan.get("parts" if request.is_ptx else "images", build.plan["images"]):
        if image["source"] not in (kernel["source"], ""):
            continue
        if request.is_ptx and (file := image["facts"].get("ptx")):
            results, _ = await run_steps(target, members, build, file[:1])
            ptx = await read_file(await output_file(build, results, file))
            arch = build.steps[file[0]].spec["arch"] if file[0] else "every architecture"
            texts[arch] = ptx_of(kernel["symbol"], ptx.decode(errors="replace"))
        elif not request.is_ptx and image["file"].endswith((".cubin", ".hsaco", ".spv")):
            code = await _disassemble(build, image["from"])
            texts[image["arch"]] = (
                machine_code_of(kernel["symbol"], code) if "symbol" in kernel else code
            )
    text = "".join(
        f"// {target.address}: {request.kernel} for {arch}\n{code}\n\n"
        for arch, code in texts.items()
        if code
    )
    # PTX puts the kernel's whole name before each of its parameters.
    text = re.sub(r"\b_Z\w+_(param_\d+)\b", r"\1", text)
    return Listing(await demangled_text(build, text) if "demangler" in build.plan else text)


def rules() -> list[Rule]:
    return [*collect_rules()]
