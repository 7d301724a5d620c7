"""Joins the facts of every image into a library's manifest."""

from __future__ import annotations

import json
import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.naming import (
    LAUNCH_KEYWORDS,
    MODULE_ATTRIBUTES,
    Entity,
    identifier,
    parameter_names,
    python_names,
)
from pants_gpu.plan.model import Image, Plan
from pants_gpu.plan.names import output_names
from pants_gpu.signatures.amd import hip_facts
from pants_gpu.signatures.cuda import cuda_facts
from pants_gpu.signatures.host import host_facts
from pants_gpu.signatures.spirv import shader_facts

FORMAT = 1

Facts = dict[str, Any]

_TEXT_READERS = {"cuda": cuda_facts, "amd": hip_facts}
_BINARY_READERS = {"host": host_facts, "spirv": shader_facts}
MANGLED = re.compile(r"\b_Z\w+")
# What nvcc and clang add to the private symbols of relocatable code.
_MADE_UNIQUE = re.compile(r"^__nv_static_\d+__\w+?_(?=_Z)|\.(intern|static)\.\w+$")


def image_facts(reader: str, source: str, outputs: Mapping[str, bytes]) -> Facts:
    """`outputs` holds the `files` of one of a plan's `evidence`."""
    if reader in _BINARY_READERS:
        return _BINARY_READERS[reader](source, outputs)
    texts = {role: content.decode(errors="replace") for role, content in outputs.items()}
    return _TEXT_READERS[reader](source, texts)


def mangled_names(facts: Sequence[Facts]) -> list[str]:
    texts = []
    for image in facts:
        for entity in (*image.get("kernels", ()), *image.get("variables", ())):
            texts += [_MADE_UNIQUE.sub("", entity["symbol"]), entity.get("type", "")]
            texts += [parameter["type"] for parameter in entity.get("parameters", ())]
    return sorted(set(MANGLED.findall(" ".join(texts))))


def _merge(
    label: str, kind: str, images: Sequence[Mapping[str, Any]], facts: Sequence[Facts]
) -> list[dict[str, Any]]:
    """One entry for each symbol of each source, with the architectures that have it."""
    merged: dict[tuple[str, str], dict[str, Any]] = {}
    for image, found in zip(images, facts):
        for entity in found.get(kind, ()):
            shared = {key: value for key, value in entity.items() if key != "resources"}
            entry = merged.setdefault(
                (image["source"], entity["symbol"]),
                {**shared, "source": image["source"], "archs": {}},
            )
            if _shape(entry) != _shape(shared):
                raise GpuBuildError(
                    f"{label}: {entity['symbol']} in {image['source']} has one type for "
                    f"{next(iter(entry['archs']))} and another for {image['arch']}.\n"
                    "Declare it the same way for every architecture, or give each its own name."
                )
            entry["archs"][image["arch"]] = entity.get("resources", {})
    return [merged[key] for key in sorted(merged)]


def _shape(entity: Mapping[str, Any]) -> Any:
    return entity.get("layout") or [parameter["layout"] for parameter in entity["parameters"]]


def _name(entities: Sequence[dict[str, Any]], stems: Mapping[str, str]) -> list[dict[str, Any]]:
    chosen = [
        {**entity, "name": identifier(name, MODULE_ATTRIBUTES)}
        for entity in entities
        for name in entity.get("names", ())
    ]
    rest = [entity for entity in entities if not entity.get("names")]
    wanted = [
        Entity(
            entity["demangled"],
            tuple(parameter["type"] for parameter in entity.get("parameters", ())),
            stems[entity["source"]],
            at_home=posixpath.normpath(entity["file"]) == entity["source"],
        )
        for entity in rest
    ]
    names = python_names(wanted, {entity["name"] for entity in chosen})
    named = chosen + [{**entity, "name": name} for entity, name in zip(rest, names)]
    return [
        {"name": entity["name"], **{k: v for k, v in entity.items() if k not in ("names", "file")}}
        for entity in sorted(named, key=lambda entity: entity["name"])
    ]


def _shaders(images: Sequence[Mapping[str, Any]], facts: Sequence[Facts]) -> list[dict[str, Any]]:
    """`blur.comp` is `blur`. Beside `blur.frag`, it is `blur_comp`."""
    files = [image["file"].removesuffix(".spv") for image in images]
    short = ["metallib" if file.endswith(".metallib") else file.split(".")[0] for file in files]
    counts = Counter(short)
    wanted = [
        Entity(identifier(stem if counts[stem] == 1 else file), (), "", at_home=False)
        for stem, file in zip(short, files)
    ]
    return [
        {"name": name, "source": image["source"], "file": image["file"], **found}
        for name, image, found in zip(python_names(wanted, ()), images, facts)
    ]


def build_manifest(
    label: str,
    plan: Plan,
    images: Sequence[Image],
    facts: Sequence[Facts],
    demangled: Mapping[str, str],
) -> dict[str, Any]:
    """`facts` follows the plan's evidence. `demangled` covers their names."""

    def readable(text: str) -> str:
        text = MANGLED.sub(lambda match: demangled[match[0]], text)
        return re.sub(r"_INTERNAL_\w+::", "", text)

    parts = plan["evidence"]
    entities = _merge(label, "kernels", parts, facts) + _merge(label, "variables", parts, facts)
    for entity in entities:
        entity["demangled"] = readable(_MADE_UNIQUE.sub("", entity["symbol"]))
        if "parameters" in entity:
            given = [parameter["name"] for parameter in entity["parameters"]]
            names = parameter_names(given, () if "returns" in entity else LAUNCH_KEYWORDS)
            entity["parameters"] = [
                {**parameter, "name": name, "type": readable(parameter["type"])}
                for parameter, name in zip(entity["parameters"], names)
            ]
        else:
            entity["type"] = readable(entity["type"])
    named = _name(entities, output_names(sorted({part["source"] for part in parts})))
    host = (
        {"host": plan["host"], "functions": [e for e in named if "returns" in e]}
        if plan["host"]
        else {}
    )
    return {
        "format": FORMAT,
        "platform": plan["platform"],
        "toolkit": plan["toolkit"],
        "images": [{"source": i["source"], "arch": i["arch"], "file": i["file"]} for i in images],
        "kernels": [
            entity for entity in named if "parameters" in entity and "returns" not in entity
        ],
        "variables": [entity for entity in named if "parameters" not in entity],
        **host,
        **({"shaders": _shaders(images, facts)} if plan["platform"] == "shader" else {}),
    }


def render_manifest(manifest: Mapping[str, Any]) -> str:
    """JSON with one line for each image, kernel and variable, so that it diffs well."""

    def value(item: Any) -> str:
        if not (isinstance(item, list) and item):
            return json.dumps(item)
        return "[\n" + ",\n".join(f"    {json.dumps(entry)}" for entry in item) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{key}": {value(v)}' for key, v in manifest.items()) + "\n}\n"
