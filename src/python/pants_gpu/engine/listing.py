"""One kernel's PTX or machine code, for each architecture."""

from __future__ import annotations

import re
from dataclasses import dataclass

from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target

from pants_gpu.compat import rule
from pants_gpu.engine.build import demangled_text, output_file, run_steps
from pants_gpu.engine.bundle import BundleRequest, bundle_of
from pants_gpu.engine.preparing import Build, plan_for, prepare
from pants_gpu.engine.steps import read_file, run_step
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.model import step
from pants_gpu.reports.listings import machine_code_of, ptx_of


@dataclass(frozen=True)
class ListingRequest:
    target: Target
    kernel: str
    is_ptx: bool


@dataclass(frozen=True)
class Listing:
    text: str


async def _ptx(target: Target, build: Build, source: str, symbol: str) -> dict[str, str]:
    texts = {}
    for each in build.plan["evidence"]:
        if each["source"] == source and (file := each["files"].get("ptx")):
            results, _ = await run_steps(target, build, [file["step"]])
            ptx = await read_file(await output_file(build, results, file))
            made_by = build.plan["steps"].get(file["step"])
            arch = made_by["arch"] if made_by else "every architecture"
            texts[arch] = ptx_of(symbol, ptx.decode(errors="replace"))
    return texts


async def _machine_code(build: Build, source: str, symbol: str) -> dict[str, str]:
    texts, tool = {}, build.plan["disassembler"]
    for image in build.plan["images"]:
        file = image["file"]
        if tool and file.endswith((".cubin", ".hsaco", ".spv")) and image["source"] in (source, ""):
            commands, inputs = [[*tool["command"], "image"]], {"image": image["artifact"]}
            spec = step(
                "", file, "reading", "disassemble", commands, [], tool["tools"], inputs=inputs
            )
            result = await run_step(build.bind(spec))
            if result.exit_code:
                raise GpuBuildError(f"Cannot disassemble {file}: {result.log}")
            texts[image["arch"]] = machine_code_of(symbol, result.log) if symbol else result.log
    return texts


@rule
async def list_kernel(request: ListingRequest) -> Listing:
    target = request.target
    manifest = (await bundle_of(BundleRequest(target))).read_manifest()
    entries = {each["name"]: (each["source"], each["symbol"]) for each in manifest["kernels"]}
    entries.update({each["name"]: (each["source"], "") for each in manifest.get("shaders", ())})
    source, symbol = entries[request.kernel]
    build = await prepare(await plan_for(target, disassembler=not request.is_ptx))
    if request.is_ptx:
        texts = await _ptx(target, build, source, symbol)
    else:
        texts = await _machine_code(build, source, symbol)
    text = "".join(
        f"// {target.address}: {request.kernel} for {arch}\n{code}\n\n"
        for arch, code in texts.items()
        if code
    )
    # PTX puts the kernel's whole name before each of its parameters.
    text = re.sub(r"\b_Z\w+_(param_\d+)\b", r"\1", text)
    return Listing(await demangled_text(build, text))


def rules() -> list[Rule]:
    return [*collect_rules()]
