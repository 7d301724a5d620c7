"""Spells and lays out the C++ types in a compiler's debug information, LLVM's or DWARF."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping

from pants_gpu.signatures import layouts
from pants_gpu_runtime._manifest import (
    Field,
    Layout,
)

Node = Mapping[str, str]

_NODE = re.compile(r"^(!\d+) = (?:distinct )?!(\w*)[({](.*)[)}]$", re.MULTILINE)
_FIELD = re.compile(r'\b(\w+): (?:"([^"]*)"|([^,]*))')
_ALIASES = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type")
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_VECTOR = re.compile(r"HIP_vector_type<([a-z ]+), ([1-4])U?>")


def _unescaped(text: str) -> str:
    raw = re.sub(rb"\\([0-9A-F]{2})", lambda match: bytes([int(match[1], 16)]), text.encode())
    return raw.decode(errors="replace")


def _class_name(name: str, namespace: str | None) -> str:
    """As `known_class` takes it: mangled, if it is in a namespace."""
    if namespace is None:
        return name.replace("hip_bfloat16", "__hip_bfloat16", 1)
    instances = {"complex<float>": "7complexIfE", "complex<double>": "7complexIdE"}
    return f"_ZN{len(namespace)}{namespace}{instances.get(name, f'{len(name)}{name}')}E"


class DebugTypes(ABC):
    """A graph of types. A node's fields have the names that LLVM gives them."""

    @abstractmethod
    def node(self, name: str | None) -> Node:
        """Its fields. What stands for void has none."""

    @abstractmethod
    def items(self, name: str | None) -> list[str]:
        """The nodes in a list, such as a node's `elements`."""

    def _canonical(self, name: str | None) -> tuple[Node, bool]:
        node, const = self.node(name), False
        while node.get("tag") in _ALIASES:
            const |= node["tag"] == "DW_TAG_const_type"
            node = self.node(node.get("baseType"))
        return node, const

    def _counts(self, array: Node) -> list[int]:
        ranges = self.items(array.get("elements"))
        return [max(int(self.node(item).get("count", 0)), 0) for item in ranges]

    def spelling(self, name: str | None, *, outermost: bool = True) -> str:
        node, const = self._canonical(name)
        if node.get("tag") in _POINTERS:
            return self.spelling(node.get("baseType"), outermost=False) + "*"
        if node.get("tag") == "DW_TAG_array_type":
            counts = "".join(f"[{count}]" for count in self._counts(node))
            return self.spelling(node.get("baseType"), outermost=outermost) + counts
        text = node.get("name", "(anonymous)" if node else "void")
        return f"const {text}" if const and not outermost else text

    def enumerators(self, name: str | None) -> dict[str, str]:
        """An enum's names, by their numbers. Of two names for one number, the first."""
        node, _ = self._canonical(name)
        found: dict[str, str] = {}
        if node.get("tag") == "DW_TAG_enumeration_type":
            for each in map(self.node, self.items(node.get("elements"))):
                found.setdefault(each["value"], each["name"])
        return found

    def layout(self, name: str | None, *, follow_pointers: int = 2) -> Layout:
        node, _ = self._canonical(name)
        tag, base = node.get("tag"), node.get("baseType")
        if tag in _POINTERS:
            to: Layout = layouts.opaque()
            if follow_pointers:
                to = self.layout(base, follow_pointers=follow_pointers - 1)
            return layouts.pointer(to, self._canonical(base)[1])
        if tag == "DW_TAG_array_type":
            layout = self.layout(base, follow_pointers=follow_pointers)
            for count in reversed(self._counts(node)):
                layout = layouts.array(layout, count)
        elif tag == "DW_TAG_enumeration_type":
            layout = self.layout(base)
        elif tag in ("DW_TAG_structure_type", "DW_TAG_class_type"):
            layout = self._record(node, follow_pointers)
        else:
            layout = (
                layouts.builtin(node.get("name", "")) if "encoding" in node else layouts.opaque()
            )
        size = int(node.get("size", 0)) // 8
        return layout if layout["size"] == size else layouts.opaque(size or None)

    def _record(self, node: Node, follow_pointers: int) -> Layout:
        name, size = node.get("name", ""), int(node.get("size", 0)) // 8
        if vector := _VECTOR.fullmatch(name):
            members = [(axis, layouts.builtin(vector[1])) for axis in "xyzw"[: int(vector[2])]]
            return layouts.struct(members, size if size & (size - 1) == 0 else 1)
        if known := layouts.known_class(_class_name(name, node.get("namespace"))):
            return known
        if "declaration" in node or "DIFlagFwdDecl" in node.get("flags", ""):
            return layouts.opaque()
        fields: list[Field] = []
        for member in map(self.node, self.items(node.get("elements"))):
            inherited = member.get("tag") == "DW_TAG_inheritance"
            if not inherited and member.get("tag") != "DW_TAG_member":
                continue
            layout = self.layout(member.get("baseType"), follow_pointers=follow_pointers)
            if (
                layout["kind"] == "opaque"
                or layout["kind"] == "untyped"
                or "DIFlagBitField" in member.get("flags", "")
            ):
                return layouts.opaque()
            offset = int(member.get("offset", 0)) // 8
            if inherited:
                theirs = layout["fields"] if layout["kind"] == "struct" else []
                fields += [{**f, "offset": f["offset"] + offset} for f in theirs]
            else:
                fields.append({"name": member.get("name", ""), "offset": offset, "layout": layout})
        aligns = [f["layout"]["align"] for f in fields]
        packed = any(f["offset"] % a or size % a for f, a in zip(fields, aligns))
        align = 1 if packed else max([1, int(node.get("align", 0)) // 8, *aligns])
        return {"kind": "struct", "fields": fields, "size": size, "align": align}


class LlvmTypes(DebugTypes):
    """From the debug metadata in LLVM's textual IR."""

    def __init__(self, ir: str) -> None:
        self._nodes = {name: (kind, body) for name, kind, body in _NODE.findall(ir)}

    def node(self, name: str | None) -> Node:
        body = self._nodes.get(name or "", ("", ""))[1]
        return {key: _unescaped(quoted) or bare for key, quoted, bare in _FIELD.findall(body)}

    def items(self, name: str | None) -> list[str]:
        body = self._nodes.get(name or "", ("", ""))[1]
        return body.split(", ") if body else []

    def of_kind(self, kind: str) -> list[Node]:
        return [self.node(name) for name, (found, _) in self._nodes.items() if found == kind]
