"""Learns the kernels and variables of one CUDA image from what the compiler wrote.

Three outputs must agree: the front end's device file (names and types), its host stub (offsets)
and the PTX (sizes). The first two are undocumented, so any disagreement stops the build.
"""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Mapping

from pants_gpu.errors import GpuBuildError
from pants_gpu.signatures import layouts
from pants_gpu.signatures.cdecl import (
    CType,
    DeclarationError,
    Declarations,
    closing,
    split_top_level,
)
from pants_gpu.signatures.model import (
    Facts,
    FoundKernel,
    FoundVariable,
    no_facts,
)
from pants_gpu.signatures.ptx import PtxParameter, parse_ptx, parse_usage
from pants_gpu_runtime._manifest import (
    KernelParameter,
    Layout,
)

_MARKER = re.compile(r'^#(?!pragma pack)(?: \d+ "(.*)")?.*\n', re.MULTILINE)
_DEFINITION = re.compile(r"__global__ __var_used__ (?!extern)[^\n;{]*?\bvoid ([\w$]+)\(")
_VARIABLE = re.compile(r"^[^\n{};=]*__(?:device|constant)__ [^\n{};=]*(?=;| = )", re.MULTILINE)
_INSTANCE = re.compile(r"pants_gpu_instance_(\w+) = \(\(void \*\)\(?&?([\w$]+)\)")
# __cudaLaunch gained its second argument in CUDA 13.
_STUB = re.compile(
    r"__cudaLaunchPrologue\(\d+\);(.*?)__cudaLaunch\(\(\(char \*\)(.*)\)(?:, \w+)?\);"
)
_REGISTRATION = re.compile(r"__cudaRegisterEntry\(\w+, ([^;]*), ([\w$]+), [^,;]*\);")
_GENERATED_SYMBOL = re.compile(r"pants_gpu_instance_|__T\d|\$|_ZZ|_ZT[VIS]|_ZGV")


class _DeviceFile:
    def __init__(self, text: str) -> None:
        pieces: list[str] = []
        self._starts, self._files, length = [0], [""], 0
        for index, piece in enumerate(_MARKER.split(text)):
            if index % 2 == 0:
                pieces.append(piece)
                length += len(piece)
            elif piece is not None:
                self._starts.append(length)
                self._files.append(piece)
        self.text = "".join(pieces)
        self.declarations = Declarations(self.text)

    def file_at(self, position: int) -> str:
        return self._files[bisect(self._starts, position) - 1]


def _in_toolkit(file: str) -> bool:
    return file.startswith((".gpu/", "/"))


def _stub_offsets(stub: str) -> dict[str, list[int]]:
    symbols = dict(_REGISTRATION.findall(stub))
    return {
        symbols.get(kernel, ""): [int(offset) for offset in re.findall(r", (\d+)UL\)", setup)]
        for setup, kernel in _STUB.findall(stub)
    }


def _untyped(parameter: PtxParameter, index: int) -> KernelParameter:
    """PTX alone does not tell a pointer from an integer, nor an integer's sign."""
    layout: Layout
    if parameter.is_array:
        layout = layouts.opaque(parameter.size)
    elif parameter.type in ("f16", "f32", "f64"):
        layout = layouts.scalar("float" + parameter.type[1:])
    else:
        layout = {"kind": "untyped", "size": parameter.size}
    name = f"arg{index}" if re.search(r"param_\d+$", parameter.name) else parameter.name
    return _parameter(name, "." + parameter.type, layout, parameter)


def _parameter(name: str, type: str, layout: Layout, compiled: PtxParameter) -> KernelParameter:
    size, offset = compiled.size, compiled.offset
    return {"name": name, "type": type, "size": size, "offset": offset, "layout": layout}


def _typed(
    device: _DeviceFile, declaration: str, compiled: PtxParameter, index: int
) -> KernelParameter:
    # The front end wraps the name of a parameter whose address is taken.
    name, ctype = device.declarations.parse(
        re.sub(r"\b_+val_param\(([\w$]+)\)", r"\1", declaration)
    )
    if ctype.kind in ("function", "array"):
        raise DeclarationError(f"`{declaration}` is not a parameter")
    if packed := re.fullmatch(r"__\d+_\d+_\d+_(\w+)", name):
        name = f"{packed[1]}{index}"
    elif re.fullmatch(r"(__T\d+)?", name):
        name = f"arg{index}"
    if ctype.name.endswith("long long") and compiled.size == 16:
        # The front end spells 128-bit integers this way.
        ctype = CType("builtin", ctype.name.replace("long long", "__int128"))
    layout = device.declarations.layout(ctype)
    if ctype.kind == "enum":
        layout = layouts.scalar(f"int{8 * compiled.size}")
    elif layout["size"] != compiled.size:
        if layout["kind"] in ("scalar", "pointer"):
            raise DeclarationError(f"`{declaration}` takes {compiled.size} bytes in the PTX")
        layout = layouts.opaque(compiled.size)
    spelling = ctype.spelling()
    spelling = spelling.removeprefix("const ") if ctype.inner is None else spelling
    return _parameter(name, spelling, layout, compiled)


def _typed_kernels(
    device: _DeviceFile, stub: str, compiled: Mapping[str, list[PtxParameter]]
) -> list[FoundKernel]:
    offsets = _stub_offsets(stub)
    definitions = {match[1]: match for match in _DEFINITION.finditer(device.text)}
    instances = _INSTANCE.findall(device.text)
    kernels: list[FoundKernel] = []
    for symbol, parameters in compiled.items():
        if symbol not in definitions:
            raise DeclarationError(f"{symbol} is in the PTX but not in the device file")
        opening = definitions[symbol].end() - 1
        declared = split_top_level(device.text[opening + 1 : closing(device.text, opening)])
        declared = [] if declared in ([""], ["void"]) else declared
        if len(declared) != len(parameters):
            raise DeclarationError(f"{symbol} has {len(parameters)} parameters in the PTX")
        if offsets.get(symbol) != [parameter.offset for parameter in parameters]:
            raise DeclarationError(f"{symbol} has offsets {offsets.get(symbol)} in the host stub")
        file = device.file_at(opening)
        names = sorted(name for name, instance in instances if instance == symbol)
        if names or not _in_toolkit(file):
            typed = [_typed(device, *pair, i) for i, pair in enumerate(zip(declared, parameters))]
            kernels.append(
                {
                    "symbol": symbol,
                    "file": file,
                    "names": names,
                    "parameters": typed,
                    "resources": {},
                }
            )
    for name, symbol in instances:
        if symbol not in compiled:
            raise GpuBuildError(
                f"`instantiate` names `{name}`, which is not a kernel. Name a __global__ function."
            )
    return kernels


def _typed_variables(
    device: _DeviceFile, compiled: Mapping[str, tuple[str, int]]
) -> list[FoundVariable]:
    variables: dict[str, FoundVariable] = {}
    for match in _VARIABLE.finditer(device.text):
        if _in_toolkit(device.file_at(match.start())):
            continue
        try:
            symbol, ctype = device.declarations.parse(match[0])
        except DeclarationError:
            continue
        if symbol in compiled and not _GENERATED_SYMBOL.match(symbol):
            space, size = compiled[symbol]
            layout = device.declarations.layout(ctype)
            variables[symbol] = {
                "symbol": symbol,
                "file": device.file_at(match.start()),
                "type": ctype.spelling(),
                "space": "constant" if space == "const" else "device",
                "layout": layout if layout["size"] == size else layouts.opaque(size),
            }
    return list(variables.values())


def cuda_facts(source: str, outputs: Mapping[str, str]) -> Facts:
    ptx = parse_ptx(outputs["ptx"])
    usage = parse_usage(outputs.get("usage", ""))
    variables: list[FoundVariable] = []
    if "device" in outputs:
        device = _DeviceFile(outputs["device"])
        try:
            kernels = _typed_kernels(device, outputs["stub"], ptx.kernels)
        except DeclarationError as error:
            raise GpuBuildError(
                f"The compiler's outputs for {source} disagree: {error}.\n"
                "This toolkit describes kernels in a way that pants-gpu cannot read, so launches "
                "could not be checked. Use CUDA 13.0 or 12.9, and report this."
            ) from None
        variables = _typed_variables(device, ptx.variables)
    else:
        kernels = [
            {
                "symbol": symbol,
                "file": source,
                "names": [],
                "parameters": [_untyped(p, index) for index, p in enumerate(parameters)],
                "resources": {},
            }
            for symbol, parameters in ptx.kernels.items()
        ]
    for kernel in kernels:
        kernel["resources"] = usage.get(kernel["symbol"], {})
    return {**no_facts(), "kernels": kernels, "variables": variables}
