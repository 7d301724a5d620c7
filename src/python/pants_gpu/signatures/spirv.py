"""Reads a SPIR-V module's entry points and bindings."""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from pants_gpu.errors import GpuBuildError
from pants_gpu.signatures.model import (
    Facts,
    no_facts,
)
from pants_gpu_runtime._manifest import (
    Binding,
    EntryPoint,
)

_MAGIC = b"\x03\x02\x23\x07"
_NAME, _ENTRY_POINT, _MODE, _MODE_ID, _VARIABLE, _DECORATE = 5, 15, 16, 331, 59, 71
_IMAGE, _SAMPLER, _SAMPLED_IMAGE, _ARRAY, _RUNTIME_ARRAY, _STRUCT, _POINTER = (
    25,
    26,
    27,
    28,
    29,
    30,
    32,
)
_ACCELERATION_STRUCTURE = 5341
_TYPES = {*range(_IMAGE, _STRUCT + 1), _POINTER, _ACCELERATION_STRUCTURE}
# Plain and specialisation constants, scalar and composite.
_CONSTANTS = {43, 44, 50, 51}
_LOCAL_SIZE, _LOCAL_SIZE_ID = 17, 38
_BUFFER_BLOCK, _BUILT_IN, _BINDING, _DESCRIPTOR_SET = 3, 11, 33, 34
_WORKGROUP_SIZE, _STORAGE_BUFFER = 25, 12
# The kind of an image that is written, and of one that is sampled, for two special dimensions.
_BUFFER, _SUBPASS_DATA = 5, 6
_IMAGE_KINDS = {
    _BUFFER: ("storage_texel_buffer", "uniform_texel_buffer"),
    _SUBPASS_DATA: ("input_attachment", "input_attachment"),
}
_STAGES = {
    **dict(enumerate(["vert", "tesc", "tese", "geom", "frag", "comp"])),
    **dict(enumerate(["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"], 5313)),
    **{5267: "task", 5268: "mesh", 5364: "task", 5365: "mesh"},
}


def _instructions(module: bytes) -> Iterator[tuple[int, Sequence[int]]]:
    if module[:4] != _MAGIC or len(module) % 4:
        raise ValueError("it has no SPIR-V header")
    words = struct.unpack(f"<{len(module) // 4}I", module)
    position = 5
    while position < len(words):
        count = words[position] >> 16
        if not 0 < count <= len(words) - position:
            raise ValueError("an instruction has the wrong length")
        yield words[position] & 0xFFFF, words[position + 1 : position + count]
        position += count


def _text(words: Sequence[int]) -> str:
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode(errors="replace")


class _Module:
    def __init__(self, module: bytes) -> None:
        self.names: dict[int, str] = {}
        self.decorations: dict[tuple[int, int], Sequence[int]] = {}
        self.types: dict[int, tuple[int, Sequence[int]]] = {}
        self.constants: dict[int, Sequence[int]] = {}
        self.modes: dict[tuple[int, int], Sequence[int]] = {}
        self.entry_points: list[Sequence[int]] = []
        self.variables: list[Sequence[int]] = []
        for opcode, operands in _instructions(module):
            if opcode == _NAME:
                self.names[operands[0]] = _text(operands[1:])
            elif opcode == _DECORATE:
                self.decorations[operands[0], operands[1]] = operands[2:]
            elif opcode in _TYPES:
                self.types[operands[0]] = opcode, operands[1:]
            elif opcode in _CONSTANTS:
                self.constants[operands[1]] = operands[2:]
            elif opcode in (_MODE, _MODE_ID):
                self.modes[operands[0], operands[1]] = operands[2:]
            elif opcode == _ENTRY_POINT:
                self.entry_points.append(operands)
            elif opcode == _VARIABLE:
                self.variables.append(operands)

    def workgroup_size(self, function: int) -> list[int] | None:
        """A size that specialisation can change is given with its default."""
        ids = self.modes.get((function, _LOCAL_SIZE_ID))
        for (target, decoration), values in self.decorations.items():
            if decoration == _BUILT_IN and values[0] == _WORKGROUP_SIZE:
                ids = self.constants.get(target, ids)
        if ids:
            return [self.constants[constant][0] for constant in ids]
        return list(self.modes.get((function, _LOCAL_SIZE), ())) or None

    def binding(self, pointer: int, variable: int, storage: int) -> Binding:
        target = self.types[pointer][1][1]
        if self.types[target][0] in (_ARRAY, _RUNTIME_ARRAY):
            target = self.types[target][1][0]
        opcode, operands = self.types[target]
        if opcode == _STRUCT:
            is_storage = storage == _STORAGE_BUFFER or (target, _BUFFER_BLOCK) in self.decorations
            kind = "storage_buffer" if is_storage else "uniform_buffer"
        elif opcode == _IMAGE:
            stored, sampled = _IMAGE_KINDS.get(operands[1], ("storage_image", "sampled_image"))
            kind = stored if operands[5] == 2 else sampled
        elif opcode == _SAMPLED_IMAGE and self.types.get(operands[0], (0, [0, 0]))[1][1] == _BUFFER:
            kind = "uniform_texel_buffer"
        else:
            kinds = {_SAMPLER: "sampler", _SAMPLED_IMAGE: "combined_image_sampler"}
            kind = kinds.get(opcode, "acceleration_structure")
        return {
            # A block with no instance name goes by the name of its type.
            "name": self.names.get(variable) or self.names.get(target, ""),
            "set": self.decorations.get((variable, _DESCRIPTOR_SET), [0])[0],
            "binding": self.decorations[variable, _BINDING][0],
            "kind": kind,
        }


def _refuse_shared_numbers(source: str, bindings: Sequence[Binding]) -> None:
    """HLSL numbers its b, t, s and u registers apart, and Vulkan has one number for all of them."""
    for _, same in groupby(bindings, lambda binding: (binding["set"], binding["binding"])):
        group = list(same)
        # Vulkan reads this pair as a combined image sampler.
        if len(group) > 1 and sorted(b["kind"] for b in group) != ["sampled_image", "sampler"]:
            raise GpuBuildError(
                f"{source} puts {' and '.join(each['name'] for each in group)} at binding "
                f"{group[0]['binding']} of set {group[0]['set']}.\nGive their registers different "
                "numbers, use `[[vk::binding(N)]]`, or move a class with a flag such as "
                "`-fuav-binding-base N`."
            )


def shader_facts(
    source: str, outputs: Mapping[str, bytes], mentions: Collection[str] = ()
) -> Facts:
    if "spirv" not in outputs:
        return no_facts()
    try:
        module = _Module(outputs["spirv"])
        entry_points: list[EntryPoint] = [
            {
                "name": _text(name),
                "stage": _STAGES[model],
                "workgroup_size": module.workgroup_size(function),
            }
            for model, function, *name in module.entry_points
        ]
        bindings = [
            module.binding(pointer, variable, storage)
            for pointer, variable, storage, *_ in module.variables
            if (variable, _BINDING) in module.decorations
        ]
    except (ValueError, LookupError) as error:
        raise GpuBuildError(f"The SPIR-V of {source} cannot be read: {error!r}.") from None
    bindings.sort(key=lambda binding: (binding["set"], binding["binding"]))
    if source.endswith(".hlsl"):
        _refuse_shared_numbers(source, bindings)
    return {**no_facts(), "interface": {"entry_points": entry_points, "bindings": bindings}}
