"""Joins the facts of every image into a library's manifest."""

from __future__ import annotations

import json
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.host import host_entry
from pants_gpu.manifest.naming import (
    LAUNCH_KEYWORDS,
    MODULE_ATTRIBUTES,
    Entity,
    identifier,
    parameter_names,
    python_names,
)
from pants_gpu.plan.model import Evidence, Image, Plan
from pants_gpu.plan.names import output_names
from pants_gpu.signatures.amd import hip_facts
from pants_gpu.signatures.cuda import archive_facts, cuda_facts
from pants_gpu.signatures.host import host_facts, linked_facts
from pants_gpu.signatures.model import (
    Facts,
    Found,
    FoundFunction,
    FoundKernel,
    FoundVariable,
)
from pants_gpu.signatures.spirv import shader_facts
from pants_gpu_runtime._manifest import (
    Function,
    Kernel,
    KernelParameter,
    Layout,
    Manifest,
    Parameter,
    Shader,
    Symbol,
    Variable,
)

FORMAT = 1

_F = TypeVar("_F", bound=Found)
_P = TypeVar("_P", Parameter, KernelParameter)
_S = TypeVar("_S", Kernel, Variable, Function)

_READERS = {
    "archive": archive_facts,
    "cuda": cuda_facts,
    "amd": hip_facts,
    "host": host_facts,
    "linked": linked_facts,
    "spirv": shader_facts,
}
MANGLED = re.compile(r"\b_Z\w+")
# What nvcc and clang add to the private symbols of relocatable code.
_MADE_UNIQUE = re.compile(r"^__nv_static_\d+__\w+?_(?=_Z)|\.(intern|static)\.\w+$")


def image_facts(
    reader: str, source: str, outputs: Mapping[str, bytes], mentions: Sequence[str] = ()
) -> Facts:
    """The arguments are those of one of a plan's `evidence`, with its `files` read."""
    return _READERS[reader](source, outputs, mentions)


def mangled_names(facts: Sequence[Facts]) -> list[str]:
    texts = []
    for each in facts:
        texts += [_MADE_UNIQUE.sub("", found["symbol"]) for found in each["kernels"]]
        texts += [_MADE_UNIQUE.sub("", found["symbol"]) for found in each["variables"]]
        texts += [variable["type"] for variable in each["variables"]]
        texts += [
            parameter["type"] for found in each["kernels"] for parameter in found["parameters"]
        ]
    return sorted(set(MANGLED.findall(" ".join(texts))))


@dataclass(frozen=True)
class _Merged(Generic[_F]):
    """One symbol of one source, with the architectures that have it."""

    source: str
    archs: dict[str, dict[str, int]]
    seen: dict[str, _F]

    @property
    def found(self) -> _F:
        """As machine code has it, if there is any."""
        return self.seen[max(self.seen, key=lambda arch: bool(self.archs[arch]))]


def _merge(
    label: str,
    sightings: Iterable[tuple[Evidence, _F, dict[str, int]]],
    shape: Callable[[_F], object],
) -> list[_Merged[_F]]:
    merged: dict[tuple[str, str], _Merged[_F]] = {}
    for where, found, resources in sightings:
        source = where["source"]
        entry = merged.setdefault((source, found["symbol"]), _Merged(source, {}, {}))
        if entry.seen and shape(entry.found) != shape(found):
            if found.get("in_toolkit"):
                continue
            raise GpuBuildError(
                f"{label}: {found['symbol']} in {source} has one type for "
                f"{next(iter(entry.archs))} and another for {where['arch']}.\n"
                "Declare it the same way for every architecture, or give each its own name."
            )
        entry.archs[where["arch"]] = resources
        entry.seen[where["arch"]] = found
    return [merged[key] for key in sorted(merged)]


class _Entries:
    """Makes a manifest's entries. Their keys are written in the order that they are given here."""

    def __init__(self, demangled: Mapping[str, str], stems: Mapping[str, str]) -> None:
        self._demangled, self._stems = demangled, stems
        self._unnamed: list[tuple[Symbol, Entity]] = []
        self._unasked: list[tuple[Symbol, Entity]] = []
        self._taken: set[str] = set()
        self.statuses: list[dict[str, str]] = []

    def _readable(self, text: str) -> str:
        text = MANGLED.sub(lambda match: self._demangled[match[0]], text)
        return re.sub(r"_INTERNAL_\w+::", "", text)

    def _parameters(self, given: Sequence[_P], reserved: Sequence[str]) -> list[_P]:
        names = parameter_names([parameter["name"] for parameter in given], reserved)
        return [{**p, "name": n, "type": self._readable(p["type"])} for p, n in zip(given, names)]

    def _await_name(self, entry: Symbol, file: str, parameters: Sequence[Parameter]) -> None:
        types, source = tuple(parameter["type"] for parameter in parameters), entry["source"]
        at_home = posixpath.normpath(file) == source
        self._unnamed.append(
            (entry, Entity(entry["demangled"], types, self._stems[source], at_home))
        )

    def kernels(self, merged: _Merged[FoundKernel]) -> list[Kernel]:
        """One for each name that `instantiate` gives it, or else one."""
        found = merged.found
        entry: Kernel = {
            "name": "",
            "symbol": found["symbol"],
            "parameters": self._parameters(found["parameters"], LAUNCH_KEYWORDS),
            "source": merged.source,
            "archs": merged.archs,
            "demangled": self._readable(_MADE_UNIQUE.sub("", found["symbol"])),
        }
        offsets = {arch: [p["offset"] for p in k["parameters"]] for arch, k in merged.seen.items()}
        if len({tuple(each) for each in offsets.values()}) > 1:
            entry["offsets"] = offsets
        if not found["names"]:
            self._await_name(entry, found["file"], entry["parameters"])
            if found["in_toolkit"]:
                self._unasked.append(self._unnamed.pop())
            return [entry]
        names = [identifier(name, MODULE_ATTRIBUTES) for name in found["names"]]
        self._taken.update(names)
        return [{**entry, "name": name} for name in names]

    def variable(self, merged: _Merged[FoundVariable]) -> Variable:
        found = merged.found
        entry: Variable = {
            "name": "",
            "symbol": found["symbol"],
            "type": self._readable(found["type"]),
            "space": found["space"],
            "layout": found["layout"],
            "source": merged.source,
            "archs": merged.archs,
            "demangled": self._readable(_MADE_UNIQUE.sub("", found["symbol"])),
        }
        self._await_name(entry, found["file"], ())
        return entry

    def function(self, merged: _Merged[FoundFunction]) -> Function:
        found = merged.found
        entry: Function = {
            "name": "",
            "symbol": found["symbol"],
            "parameters": self._parameters(found["parameters"], ()),
            "returns": found["returns"],
            "source": merged.source,
            "archs": merged.archs,
            "demangled": found["symbol"],
        }
        if found["statuses"]:
            if found["statuses"] not in self.statuses:
                self.statuses.append(found["statuses"])
            entry["statuses"] = self.statuses.index(found["statuses"])
        self._await_name(entry, found["file"], entry["parameters"])
        return entry

    def give_names(self) -> None:
        """Last, since each name depends on the others. The toolkit's kernels take what is left."""
        for group in (self._unnamed, self._unasked):
            names = python_names([entity for _, entity in group], self._taken)
            self._taken.update(names)
            for (entry, _), name in zip(group, names):
                entry["name"] = name


def _by_name(entries: list[_S]) -> list[_S]:
    return sorted(entries, key=lambda entry: entry["name"])


def _layouts(found: FoundKernel | FoundFunction) -> list[Layout]:
    return [parameter["layout"] for parameter in found["parameters"]]


def _shaders(images: Sequence[Image], facts: Sequence[Facts]) -> list[Shader]:
    """`blur.comp` is `blur`. Beside `blur.frag`, it is `blur_comp`."""
    files = [image["file"].removesuffix(".spv") for image in images]
    short = ["metallib" if file.endswith(".metallib") else file.split(".")[0] for file in files]
    counts = Counter(short)
    wanted = [
        Entity(identifier(stem if counts[stem] == 1 else file), (), "", at_home=False)
        for stem, file in zip(short, files)
    ]
    return [
        {"name": name, "source": image["source"], "file": image["file"], **found["interface"]}
        for name, image, found in zip(python_names(wanted, ()), images, facts)
    ]


def build_manifest(
    label: str,
    plan: Plan,
    images: Sequence[Image],
    facts: Sequence[Facts],
    demangled: Mapping[str, str],
) -> Manifest:
    """`facts` follows the plan's evidence, and `demangled` covers the names in them."""
    seen = list(zip(plan["evidence"], facts))
    make = _Entries(demangled, output_names(sorted({where["source"] for where, _ in seen} - {""})))
    sighted = [(w, k, k["resources"]) for w, f in seen for k in f["kernels"]]
    # An archive also names the kernels that it only launches.
    compiled = {k["symbol"] for w, k, _ in sighted if w["reader"] != "archive"}
    sighted = [s for s in sighted if s[0]["reader"] != "archive" or s[1]["symbol"] not in compiled]
    kernels = _merge(label, sighted, _layouts)
    functions = _merge(label, ((w, each, {}) for w, f in seen for each in f["functions"]), _layouts)
    variables = _merge(
        label, ((w, each, {}) for w, f in seen for each in f["variables"]), lambda v: v["layout"]
    )
    own_kernels = [entry for merged in kernels for entry in make.kernels(merged)]
    own_functions = [make.function(merged) for merged in functions]
    own_variables = [make.variable(merged) for merged in variables]
    make.give_names()
    manifest: Manifest = {
        "format": FORMAT,
        "platform": plan["platform"],
        "toolkit": plan["toolkit"],
        "images": [{"source": i["source"], "arch": i["arch"], "file": i["file"]} for i in images],
        "kernels": _by_name(own_kernels),
        "variables": _by_name(own_variables),
    }
    if plan["caller"] and images:
        manifest["caller"] = plan["caller"]["file"]
    if make.statuses:
        manifest["statuses"] = make.statuses
    if plan["host"]:
        manifest["host"] = host_entry(label, plan["host"], plan["shared"], facts)
        manifest["functions"] = _by_name(own_functions)
    if plan["platform"] == "shader":
        manifest["shaders"] = _shaders(images, facts)
    return manifest


def render_manifest(manifest: Manifest) -> str:
    """JSON with one line for each image, kernel and variable, so that it diffs well."""

    def value(item: object) -> str:
        if not (isinstance(item, list) and item):
            return json.dumps(item)
        return "[\n" + ",\n".join(f"    {json.dumps(entry)}" for entry in item) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{key}": {value(v)}' for key, v in manifest.items()) + "\n}\n"
