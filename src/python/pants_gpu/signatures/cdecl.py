"""Reads the declarations in the C file that nvcc's front end lowers device code to.

That file has no templates, namespaces or macros left, so a small grammar covers it.
"""

from __future__ import annotations

import re
from bisect import bisect
from dataclasses import dataclass, replace

from pants_gpu.signatures import layouts
from pants_gpu_runtime._manifest import (
    Field,
    Layout,
)

_TOKEN = re.compile(r"[\w$]+|\.\.\.|\S")
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)|__align__\(\d+\)")
_ALIGNED = re.compile(r"(?:__aligned__|__align__)\((\d+)\)")
_TYPEDEF = re.compile(r"^typedef ([^;{}]*)(;?)", re.MULTILINE)
_TYPEDEF_NAME = re.compile(
    r"\(\s*\*+\s*(?:const )?(\w+)[\[)]|\b(\w+)\s*(?:\[\d*\]\s*)*(?:\((?!\s*\*)|\Z)"
)
_PACK = re.compile(r"^#pragma pack\((\d*)\)", re.MULTILINE)
_PACKED_OR_BITS = re.compile(r"\(packed\b|__packed__|:")
_RECORD = re.compile(r"^(struct|union) (\w+) \{([^{}]*)\}([^;{}]*);", re.MULTILINE)
_ENUM = re.compile(r"^enum (\w+) \{([^{}]*)\}", re.MULTILINE)
_PADDING = re.compile(r"__dummy|__nv_no_debug_dummy")
_IGNORED = {
    *("volatile", "__restrict__", "restrict", "static", "extern", "__var_used__"),
    *("__device__", "__constant__", "__managed__", "__grid_constant__"),
}
_ENUM_TYPES = [
    ("int32", -(2**31), 2**31),
    ("uint32", 0, 2**32),
    ("int64", -(2**63), 2**63),
    ("uint64", 0, 2**64),
]
_BASIC = {"void", "char", "short", "int", "long", "signed", "unsigned", "float", "double"}


class DeclarationError(ValueError):
    pass


@dataclass(frozen=True)
class CType:
    # builtin, record, enum, pointer, array or function
    kind: str
    name: str = ""
    inner: CType | None = None
    count: int = 0
    const: bool = False
    # Set when a typedef overrides the type's own alignment.
    align: int = 0

    def spelling(self) -> str:
        if self.inner is None:
            return f"const {self.name}" if self.const else self.name
        if self.kind == "array":
            element, bracket, rest = self.inner.spelling().partition("[")
            return f"{element}[{self.count}]{bracket}{rest}"
        return self.inner.spelling() + ("*" if self.kind == "pointer" else "(...)")


def _made_const(ctype: CType) -> CType:
    if ctype.kind == "array" and ctype.inner:
        return replace(ctype, inner=_made_const(ctype.inner))
    return replace(ctype, const=True)


def basic_name(words: list[str]) -> str:
    size = [word for word in words if word not in ("signed", "unsigned", "int")] or ["int"]
    if "unsigned" in words:
        return " ".join(["unsigned", *size])
    return "signed char" if size == ["char"] and "signed" in words else " ".join(size)


def split_top_level(text: str, brackets: str = "()") -> list[str]:
    """Splits at the commas that no bracket encloses."""
    parts, depth, start = [], 0, 0
    for index, char in enumerate(text):
        depth += (char in brackets[0::2]) - (char in brackets[1::2])
        if char == "," and depth == 0:
            parts.append(text[start:index].strip())
            start = index + 1
    return [*parts, text[start:].strip()]


def closing(text: str | list[str], opening: int) -> int:
    """The index of the `)` that matches the `(` at `opening`."""
    depth = 0
    for index in range(opening, len(text)):
        depth += (text[index] == "(") - (text[index] == ")")
        if depth == 0:
            return index
    raise DeclarationError("unbalanced parentheses")


class Declarations:
    """The types of one file. Typedefs are resolved, so that every type is canonical."""

    def __init__(self, text: str) -> None:
        self._enums = dict(_ENUM.findall(text))
        # The front end spells __int128 as `long long`. If this is set, that type is not described.
        self.doubts_long_long = False
        self._typedefs: dict[str, str] = {}
        for body, ended in _TYPEDEF.findall(text):
            bare = _ATTRIBUTE.sub("", body)
            name = _TYPEDEF_NAME.search(bare)
            if name and ended:
                self._typedefs[name[1] or name[2]] = body
        self._records = {match[2]: match for match in _RECORD.finditer(text)}
        packs = list(_PACK.finditer(text))
        starts = [pack.start() for pack in packs]
        self._packed = {
            name
            for name, record in self._records.items()
            if (before := bisect(starts, record.start())) and packs[before - 1][1]
        }

    def parse(self, declaration: str) -> tuple[str, CType]:
        """The declared name, which may be empty, and its type."""
        tokens = [t for t in _TOKEN.findall(_ATTRIBUTE.sub("", declaration)) if t not in _IGNORED]
        base: CType | None = None
        words: list[str] = []
        const = False
        while tokens:
            token = tokens[0]
            if token == "const":
                const = True
            elif token in _BASIC and base is None:
                words.append(token)
            elif base or words or not token.isidentifier():
                break
            elif token in ("struct", "union", "enum") and len(tokens) > 1:
                base = CType("enum" if token == "enum" else "record", tokens.pop(1))
            else:
                base = self._named(token)
            tokens.pop(0)
        if not base and not words:
            raise DeclarationError(f"no type in `{declaration}`")
        base = base or CType("builtin", basic_name(words))
        return self._declarator(tokens, _made_const(base) if const else base)

    def _named(self, name: str) -> CType:
        if name in ("__nv_bool", "_Bool"):
            return CType("builtin", "bool")
        if name not in self._typedefs:
            return CType("builtin", name)
        # Taken out while it is read, so that a typedef cannot refer to itself.
        body = self._typedefs.pop(name)
        try:
            ctype, aligned = self.parse(body)[1], _ALIGNED.search(body)
            return replace(ctype, align=int(aligned[1])) if aligned else ctype
        finally:
            self._typedefs[name] = body

    def _declarator(self, tokens: list[str], ctype: CType) -> tuple[str, CType]:
        while tokens[:1] in (["*"], ["const"]):
            ctype = CType("pointer", inner=ctype) if tokens.pop(0) == "*" else _made_const(ctype)
        name, nested = "", None
        if tokens[:2] == ["(", "*"]:
            end = closing(tokens, 0)
            nested, tokens = tokens[1:end], tokens[end + 1 :]
        elif tokens and re.match(r"[^\W\d]|\$", tokens[0]):
            name, tokens = tokens[0], tokens[1:]
        if tokens[:1] == ["("]:
            ctype = CType("function", inner=ctype)
        elif re.fullmatch(r"(\[[0-9]*\])*", suffix := "".join(tokens)):
            for count in reversed(re.findall(r"\[([0-9]*)\]", suffix)):
                ctype = CType("array", inner=ctype, count=int(count or 0))
        else:
            raise DeclarationError(f"unexpected `{suffix}`")
        return (name, ctype) if nested is None else self._declarator(nested, ctype)

    def layout(self, ctype: CType, *, follow_pointers: int = 2) -> Layout:
        if ctype.kind == "pointer" and ctype.inner:
            element = ctype.inner
            while element.kind == "array" and element.inner:
                element = element.inner
            to: Layout = layouts.opaque()
            if follow_pointers:
                to = self.layout(ctype.inner, follow_pointers=follow_pointers - 1)
            return layouts.pointer(to, element.const)
        if ctype.kind == "array" and ctype.inner:
            element_layout = self.layout(ctype.inner, follow_pointers=follow_pointers)
            return layouts.array(element_layout, ctype.count)
        if ctype.kind == "enum":
            return self._enum(ctype.name)
        if self.doubts_long_long and ctype.name.endswith("long long"):
            return layouts.opaque()
        if ctype.kind == "record":
            return layouts.known_class(ctype.name) or self._record(ctype.name, follow_pointers)
        return layouts.builtin(ctype.name)

    def _enum(self, name: str) -> Layout:
        """One with no type of its own has the first that holds all of its values."""
        given = re.findall(r"= \(*(-?\d+)", self._enums.get(name, ""))
        values = [0, *map(int, given)]
        for dtype, low, high in _ENUM_TYPES:
            if low <= min(values) and max(values) < high:
                return layouts.scalar(dtype)
        return layouts.opaque()

    def _record(self, name: str, follow_pointers: int) -> Layout:
        record = self._records.get(name)
        if not record or record[1] == "union" or name in self._packed:
            return layouts.opaque()
        if _PACKED_OR_BITS.search(record[3] + record[4]):
            return layouts.opaque()
        members: list[tuple[str | None, Layout]] = []
        for declaration in filter(str.strip, record[3].split(";")):
            try:
                member, ctype = self.parse(declaration)
            except DeclarationError:
                return layouts.opaque()
            layout = self.layout(ctype, follow_pointers=follow_pointers)
            if ctype.align:
                layout = layouts.aligned(layout, ctype.align)
            if aligned := _ALIGNED.search(declaration):
                layout = layouts.aligned(layout, int(aligned[1]))
            members.append((None if _PADDING.match(member) else member, layout))
        aligned = _ALIGNED.search(record[4])
        return self._without_bases(layouts.struct(members, int(aligned[1]) if aligned else 1))

    def _inherited_name(self, member: str) -> str | None:
        """A base whose padding is reused is spelled out, each member as `__b_<base>_<name>`."""
        for cut in re.finditer("_", member) if member.startswith("__b_") else ():
            if f"__SO__{member[4 : cut.start()]}" in self._records:
                rest = member[cut.end() :]
                return self._inherited_name(rest) or rest
        return None

    def _without_bases(self, layout: Layout) -> Layout:
        """Lists a base class's members as the struct's own."""
        if layout["kind"] != "struct":
            return layout
        fields: list[Field] = []
        for field in layout["fields"]:
            name = self._inherited_name(field["name"]) or field["name"]
            if name.startswith("__b_") and field["layout"]["kind"] == "struct":
                inherited = field["layout"]["fields"]
                fields += [{**f, "offset": f["offset"] + field["offset"]} for f in inherited]
            else:
                fields.append({**field, "name": name})
        # As in C++, a name means the derived class's member. The one it hides gains a `_`.
        used: set[str] = set()
        for field in reversed(fields):
            while field["name"] in used:
                field["name"] += "_"
            used.add(field["name"])
        return {**layout, "fields": fields}
