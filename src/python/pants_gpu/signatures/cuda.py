"""Learns the kernels and variables of one CUDA image from what the compiler wrote.

The PTX says which kernels there are, and a cubin where their parameters go. Names and types come
from the front end's device file, which is undocumented. So a type is kept only if its size is the
image's, and what cannot be read is described by its size alone.
"""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.variants import list_of
from pants_gpu.signatures import layouts
from pants_gpu.signatures.cdecl import (
    CType,
    DeclarationError,
    Declarations,
    closing,
    split_top_level,
)
from pants_gpu.signatures.cubin import cubin_functions, kernel_symbols
from pants_gpu.signatures.model import (
    Facts,
    FoundKernel,
    FoundVariable,
    found_kernel,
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
_STUB = re.compile(r"\bvoid __device_stub_([\w$]+)\(")
_ESCAPE = re.compile(r"_u([0-9a-f]{4})")
_GENERATED_SYMBOL = re.compile(r"(v\d+_)?pants_gpu_instance_|__T\d|\$|_ZZ|_ZT[VIS]|_ZGV")


class _DeviceFile:
    def __init__(self, text: str, mentions: Collection[str]) -> None:
        def unescaped(match: re.Match[str]) -> str:
            """`länge` is written l_u00e4nge, and `in_u8192` is a name of its own."""
            character = chr(int(match[1], 16))
            return (
                character if character in mentions or "\xc0" <= character < "\u0530" else match[0]
            )

        text = _ESCAPE.sub(unescaped, text)
        self.doubts_long_long = "int128" in mentions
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
    """An installed toolkit has an absolute path, but so may a `#line`."""
    return file.startswith(".gpu/") or (file.startswith("/") and "/include/" in file)


def _parameter_list(text: str, opening: int) -> list[str]:
    declared = split_top_level(text[opening + 1 : closing(text, opening)])
    return [] if declared in ([""], ["void"]) else declared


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


def _with_int128(ctype: CType) -> CType:
    if ctype.inner:
        return replace(ctype, inner=_with_int128(ctype.inner))
    return replace(ctype, name=ctype.name.replace("long long", "__int128"))


def _layout(device: _DeviceFile, ctype: CType, for_host: str, size: int) -> Layout:
    """`for_host` is how the host's stub declares it, which does tell __int128 apart."""
    types = device.declarations
    layout = types.layout(ctype)
    is_narrow = layout["kind"] in ("scalar", "struct") and layout["size"] == size
    if device.doubts_long_long and "long long" not in for_host:
        is_narrow = is_narrow and not (layout["kind"] == "struct" and layout["align"] > 8)
        types.doubts_long_long = not is_narrow
        layout, types.doubts_long_long = types.layout(ctype), False
    return layout if layout["size"] == size else layouts.opaque(size)


def _typed(
    device: _DeviceFile, declaration: str, for_host: str, compiled: PtxParameter, index: int
) -> KernelParameter:
    try:
        # The front end wraps the name of a parameter whose address is taken.
        name, ctype = device.declarations.parse(
            re.sub(r"\b_+val_param\(([\w$]+)\)", r"\1", declaration)
        )
    except DeclarationError:
        return _untyped(compiled, index)
    if packed := re.fullmatch(r"__\d+_\d+_\d+_(\w+)", name):
        name = f"{packed[1]}{index}"
    elif re.fullmatch(r"(__T\d+)?", name):
        name = f"arg{index}"
    if "int128" in for_host or (ctype.kind == "builtin" and compiled.size == 16):
        ctype = _with_int128(ctype)
    spelling = ctype.spelling()
    spelling = spelling.removeprefix("const ") if ctype.inner is None else spelling
    return _parameter(name, spelling, _layout(device, ctype, for_host, compiled.size), compiled)


def _bare_kernel(symbol: str, file: str, compiled: list[PtxParameter]) -> FoundKernel:
    parameters = [_untyped(parameter, index) for index, parameter in enumerate(compiled)]
    return found_kernel(symbol, file, parameters)


def _typed_kernels(
    source: str, device: _DeviceFile, stub: str, compiled: Mapping[str, list[PtxParameter]]
) -> list[FoundKernel]:
    definitions = {match[1]: match.end() - 1 for match in _DEFINITION.finditer(device.text)}
    stubs = {match[1]: match.end() - 1 for match in _STUB.finditer(stub)}
    instances: dict[str, list[str]] = {}
    for name, symbol in _INSTANCE.findall(device.text):
        instances.setdefault(symbol, []).append(name)
    kernels = []
    for symbol, parameters in compiled.items():
        kernel = _bare_kernel(symbol, source, parameters)
        with suppress(DeclarationError, KeyError):
            declared = _parameter_list(device.text, definitions[symbol])
            for_host = _parameter_list(stub, stubs[symbol]) if symbol in stubs else []
            kernel["file"] = device.file_at(definitions[symbol])
            if len(declared) == len(parameters):
                each = zip(declared, [*for_host, *[""] * len(declared)], parameters)
                kernel["parameters"] = [_typed(device, *one, i) for i, one in enumerate(each)]
        kernel["names"] = sorted(instances.get(symbol, ()))
        kernel["in_toolkit"] = _in_toolkit(kernel["file"]) and not kernel["names"]
        kernels.append(kernel)
    return kernels


def _check_instances(device: _DeviceFile, kernels: Collection[str]) -> None:
    for name, symbol in _INSTANCE.findall(device.text):
        if symbol not in kernels:
            raise GpuBuildError(
                f"`instantiate` names `{list_of(name) or name}`, which is not a kernel. "
                "Name a __global__ function."
            )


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
            ctype = _with_int128(ctype) if 2 * (layout["size"] or 0) == size else ctype
            variables[symbol] = {
                "symbol": symbol,
                "file": device.file_at(match.start()),
                "type": ctype.spelling(),
                "space": "constant" if space == "const" else "device",
                "layout": layout if layout["size"] == size else layouts.opaque(size),
            }
    return list(variables.values())


def _as_assembled(
    kernels: Mapping[str, list[PtxParameter]], cubin: bytes
) -> dict[str, list[PtxParameter]]:
    """Those that the cubin holds. An alignment above 16 counts from the start of a bank there."""
    places = cubin_functions(cubin)
    return {
        symbol: [replace(p, offset=at, size=size) for p, (at, size) in zip(given, places[symbol])]
        if len(given) == len(places[symbol])
        else given
        for symbol, given in kernels.items()
        if symbol in places
    }


def cuda_facts(source: str, outputs: Mapping[str, bytes], mentions: Collection[str] = ()) -> Facts:
    texts = {
        role: data.decode(errors="replace") for role, data in outputs.items() if role != "cubin"
    }
    ptx, usage = parse_ptx(texts["ptx"]), parse_usage(texts.get("usage", ""))
    compiled = _as_assembled(ptx.kernels, outputs["cubin"]) if "cubin" in outputs else ptx.kernels
    variables: list[FoundVariable] = []
    if "device" in texts:
        device = _DeviceFile(texts["device"], mentions)
        _check_instances(device, ptx.kernels)
        kernels = _typed_kernels(source, device, texts["stub"], compiled)
        variables = _typed_variables(device, ptx.variables)
    else:
        kernels = [_bare_kernel(symbol, source, given) for symbol, given in compiled.items()]
    for kernel in kernels:
        kernel["resources"] = usage.get(kernel["symbol"], {})
    return {**no_facts(), "kernels": kernels, "variables": variables}


def archive_facts(
    source: str, outputs: Mapping[str, bytes], mentions: Collection[str] = ()
) -> Facts:
    """The kernels that a linked cubin has from a ready-made archive, known by their sizes alone."""
    if "cubin" not in outputs:
        return no_facts()
    places, usage = (
        cubin_functions(outputs["cubin"]),
        parse_usage(outputs["usage"].decode(errors="replace")),
    )
    kernels = []
    for symbol in kernel_symbols(outputs["cubin"]):
        # Its host half registers each by name.
        if symbol.encode() + b"\0" in outputs["archive"]:
            given = [
                PtxParameter("param_0", f"b{8 * size}", size, at, size not in (1, 2, 4, 8))
                for at, size in places.get(symbol, ())
            ]
            kernels.append(_bare_kernel(symbol, source, given))
            kernels[-1]["resources"] = usage.get(symbol, {})
    return {**no_facts(), "kernels": kernels}
