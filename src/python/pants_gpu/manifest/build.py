"""Joins the facts of every image into a library's manifest."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.entries import MADE_UNIQUE, MANGLED, Entries, merge, placed
from pants_gpu.manifest.host import host_entry
from pants_gpu.manifest.naming import (
    Entity,
    identifier,
    python_names,
    variant_names,
)
from pants_gpu.plan.model import Evidence, Image, Plan
from pants_gpu.plan.names import output_names
from pants_gpu.signatures.amd import hip_facts
from pants_gpu.signatures.cuda import archive_facts, cuda_facts
from pants_gpu.signatures.host import host_facts, linked_facts
from pants_gpu.signatures.model import (
    Facts,
    FoundFunction,
    FoundKernel,
)
from pants_gpu.signatures.spirv import shader_facts
from pants_gpu_runtime._manifest import (
    Function,
    Kernel,
    Layout,
    Manifest,
    Shader,
    Variable,
)
from pants_gpu_runtime._manifest import Image as ImageEntry

FORMAT = 1

_S = TypeVar("_S", Kernel, Variable, Function)

_READERS = {
    "archive": archive_facts,
    "cuda": cuda_facts,
    "amd": hip_facts,
    "host": host_facts,
    "linked": linked_facts,
    "spirv": shader_facts,
}


def image_facts(
    reader: str, source: str, outputs: Mapping[str, bytes], mentions: Sequence[str] = ()
) -> Facts:
    """The arguments are those of one of a plan's `evidence`, with its `files` read."""
    return _READERS[reader](source, outputs, mentions)


def mangled_names(facts: Sequence[Facts]) -> list[str]:
    texts = []
    for each in facts:
        texts += [MADE_UNIQUE.sub("", found["symbol"]) for found in each["kernels"]]
        texts += [MADE_UNIQUE.sub("", found["symbol"]) for found in each["variables"]]
        texts += [variable["type"] for variable in each["variables"]]
        texts += [
            parameter["type"] for found in each["kernels"] for parameter in found["parameters"]
        ]
    return sorted(set(MANGLED.findall(" ".join(texts))))


def _by_name(entries: list[_S]) -> list[_S]:
    return sorted(entries, key=lambda entry: entry["name"])


def _layouts(found: FoundKernel | FoundFunction) -> list[Layout]:
    return [parameter["layout"] for parameter in found["parameters"]]


def _shaders(label: str, images: Sequence[Image], facts: Sequence[Facts]) -> list[Shader]:
    """`blur.comp` is `blur`. Beside `blur.frag`, it is `blur_comp`."""
    files = [image["file"].removesuffix(".spv") for image in images]
    short = ["metallib" if file.endswith(".metallib") else file.split(".")[0] for file in files]
    counts, variants = Counter(short), variant_names(label, (each["variant"] for each in images))
    wanted = [
        Entity(identifier(stem if counts[stem] == 1 else file), (), "", at_home=False)
        for image, stem, file in zip(images, short, files)
        if not image["variant"]
    ]
    others = iter(python_names(wanted, set(variants.values())))
    names = [variants.get(image["variant"]) or next(others) for image in images]
    return [
        {"name": name, "source": image["source"], "file": image["file"], **found["interface"]}
        for name, image, found in zip(names, images, facts)
    ]


def _refuse_shared_kernels(label: str, sighted: Iterable[tuple[Evidence, FoundKernel]]) -> None:
    """A link keeps one instance of a template, and says nothing of the rest."""
    variants: dict[str, str] = {}
    for where, found in sighted:
        if where["variant"] and not found["in_toolkit"]:
            first = variants.setdefault(found["symbol"], where["variant"])
            if first != where["variant"]:
                raise GpuBuildError(
                    f"{label} links its variants `{first}` and `{where['variant']}`, and both have "
                    f"the kernel {found['symbol']}.\nMake their macros part of its name or its "
                    "template's arguments, or do without `rdc`."
                )


def build_manifest(
    label: str,
    plan: Plan,
    images: Sequence[Image],
    facts: Sequence[Facts],
    demangled: Mapping[str, str],
) -> Manifest:
    """`facts` follows the plan's evidence, and `demangled` covers the names in them."""
    seen = list(zip(plan["evidence"], facts))
    sighted = [(w, k, k["resources"]) for w, f in seen for k in f["kernels"]]
    # An archive also names the kernels that it only launches.
    compiled = {k["symbol"] for w, k, _ in sighted if w["reader"] != "archive"}
    sighted = [s for s in sighted if s[0]["reader"] != "archive" or s[1]["symbol"] not in compiled]
    if plan["device_linked"]:
        _refuse_shared_kernels(label, [(where, found) for where, found, _ in sighted])
    kernels = merge(label, sighted, _layouts)
    functions = merge(label, ((w, each, {}) for w, f in seen for each in f["functions"]), _layouts)
    variables = merge(
        label, ((w, each, {}) for w, f in seen for each in f["variables"]), lambda v: v["layout"]
    )
    for where, variable in ((w, each) for w, f in seen if w["part"] for each in f["variables"]):
        raise GpuBuildError(
            f"{label} compiles a long list of `instantiate` in parts, and each would have its own "
            f"{variable['symbol']}.\nDeclare it as plainly as `__device__ int name;`, with no "
            f"macro or parenthesis, and {where['source']} is compiled whole."
        )
    make = Entries(
        demangled, output_names(sorted({w["source"] for w, _ in seen} - {""})), plan["instances"]
    )
    own_kernels = [entry for merged in kernels for entry in make.kernels(merged)]
    own_functions = [make.function(merged) for merged in functions]
    own_variables = [make.variable(merged) for merged in variables]
    make.give_names(label)
    manifest: Manifest = {
        "format": FORMAT,
        "platform": plan["platform"],
        "toolkit": plan["toolkit"],
        "images": [
            placed(ImageEntry(source=i["source"], arch=i["arch"], file=i["file"]), i)
            for i in images
        ],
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
        manifest["shaders"] = _shaders(label, images, facts)
    return manifest


def render_manifest(manifest: Manifest) -> str:
    """JSON with one line for each image, kernel and variable, so that it diffs well."""

    def value(item: object) -> str:
        if not (isinstance(item, list) and item):
            return json.dumps(item)
        return "[\n" + ",\n".join(f"    {json.dumps(entry)}" for entry in item) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{key}": {value(v)}' for key, v in manifest.items()) + "\n}\n"
