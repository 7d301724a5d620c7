"""Learns the kernels and variables of one AMD code object.

Names and types come from clang's debug metadata. Sizes, offsets and resources come from the code
object's own notes, as `llvm-readelf` prints them.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.variants import list_of
from pants_gpu.signatures import layouts
from pants_gpu.signatures.debug_types import LlvmTypes
from pants_gpu.signatures.model import (
    Facts,
    FoundKernel,
    FoundVariable,
    found_kernel,
    no_facts,
)
from pants_gpu_runtime._manifest import (
    KernelParameter,
)

_KERNEL = re.compile(r"^define [^@\n]*\bamdgpu_kernel void @([\w$.]+)\(.* !dbg (!\d+) \{$", re.M)
_VARIABLE = re.compile(r"^@(\w+) = [a-z_ ]*addrspace\(([14])\) .*, !dbg (!\d+)", re.MULTILINE)
_INSTANCE = re.compile(r"^@(?:v\d+_)?pants_gpu_instance_(\w+) = [^@\n]*@([\w$.]+)", re.MULTILINE)
_RESOURCES = {
    "registers": "vgpr_count",
    "scalar_registers": "sgpr_count",
    "shared_bytes": "group_segment_fixed_size",
    "stack_bytes": "private_segment_fixed_size",
    "spilled_registers": "vgpr_spill_count",
}


def parse_notes(notes: str) -> dict[str, tuple[dict[str, str], list[dict[str, str]]]]:
    """Each kernel's properties and arguments, by symbol."""
    kernels: list[tuple[dict[str, str], list[dict[str, str]]]] = []
    for indent, dash, key, value in re.findall(r"^( +)(- )?\.(\w+): *(.*)$", notes, re.MULTILINE):
        of_argument = len(indent + dash) > 4
        if dash and not of_argument:
            kernels.append(({}, []))
        elif dash and kernels:
            kernels[-1][1].append({})
        if kernels and (kernels[-1][1] or not of_argument):
            (kernels[-1][1][-1] if of_argument else kernels[-1][0])[key] = value.strip("'")
    return {kernel[0]["name"]: kernel for kernel in kernels if "name" in kernel[0]}


def _file(types: LlvmTypes, entity: Mapping[str, str]) -> str:
    return types.node(entity.get("file")).get("filename", "").removeprefix("./")


def _parameters(
    types: LlvmTypes,
    scope: str,
    names: Mapping[tuple[str, int], str],
    arguments: list[dict[str, str]],
) -> list[KernelParameter]:
    declared = types.items(types.node(types.node(scope).get("type")).get("types"))[1:]
    given = [a for a in arguments if not a["value_kind"].startswith("hidden_")]
    parameters: list[KernelParameter] = []
    for index, argument in enumerate(given):
        # What does not fit the code object is described by its size alone.
        ctype = declared[index] if len(declared) == len(given) else None
        layout, size = types.layout(ctype), int(argument["size"])
        parameters.append(
            {
                "name": names.get((scope, index + 1)) or f"arg{index}",
                "type": types.spelling(ctype) if ctype else "bytes",
                "size": size,
                "offset": int(argument["offset"]),
                "layout": layout if layout["size"] == size else layouts.opaque(size),
            }
        )
    return parameters


def hip_facts(source: str, outputs: Mapping[str, bytes], mentions: Collection[str] = ()) -> Facts:
    """Relocatable code has no notes until it is linked. Then they are its `usage`."""
    texts = {role: data.decode(errors="replace") for role, data in outputs.items()}
    ir, notes = texts["ir"], texts.get("notes") or texts.get("usage")
    types = LlvmTypes(ir)
    scopes, instances = dict(_KERNEL.findall(ir)), _INSTANCE.findall(ir)
    kernels: list[FoundKernel] = []
    if notes is None:
        return {**no_facts(), "kernels": [found_kernel(symbol, source, []) for symbol in scopes]}
    names = {
        (local["scope"], int(local["arg"])): local.get("name", "")
        for local in types.of_kind("DILocalVariable")
        if "arg" in local
    }
    for symbol, (properties, arguments) in parse_notes(notes).items():
        if "usage" in outputs and symbol not in scopes:
            continue
        scope = scopes.get(symbol, "")
        parameters = _parameters(types, scope, names, arguments)
        kernels.append(
            {
                "symbol": symbol,
                "file": _file(types, types.node(scope)),
                "in_toolkit": False,
                "names": sorted(name for name, instance in instances if instance == symbol),
                "parameters": parameters,
                "resources": {
                    ours: int(properties.get(key, 0)) for ours, key in _RESOURCES.items()
                },
            }
        )
    for name in (name for name, symbol in instances if symbol not in scopes):
        raise GpuBuildError(
            f"`instantiate` names `{list_of(name) or name}`, which is not a kernel. "
            "Name a __global__ function."
        )
    variables: list[FoundVariable] = []
    exported = set(re.findall(r" OBJECT +\w+ +\w+ +\d+ (\w+)$", notes, re.MULTILINE))
    for symbol, space, expression in _VARIABLE.findall(ir):
        variable = types.node(types.node(expression).get("var"))
        file = _file(types, variable)
        if symbol in exported and not file.startswith((".gpu/", "instantiate[")):
            variables.append(
                {
                    "symbol": symbol,
                    "file": file,
                    "type": types.spelling(variable.get("type")),
                    "space": "constant" if space == "4" else "device",
                    "layout": types.layout(variable.get("type")),
                }
            )
    return {**no_facts(), "kernels": kernels, "variables": variables}
