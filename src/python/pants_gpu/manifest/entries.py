"""Makes a manifest's entry for each kernel, variable and function, and names them all."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.choices import group_families, in_choice
from pants_gpu.manifest.naming import (
    LAUNCH_KEYWORDS,
    MODULE_ATTRIBUTES,
    Entity,
    identifier,
    parameter_names,
    python_names,
    variant_names,
)
from pants_gpu.plan.model import Evidence, Image
from pants_gpu.plan.variants import list_of
from pants_gpu.signatures.model import Found, FoundFunction, FoundKernel, FoundVariable
from pants_gpu_runtime._manifest import (
    Function,
    Kernel,
    KernelParameter,
    OfUnit,
    Parameter,
    Symbol,
    Variable,
)

_F = TypeVar("_F", bound=Found)
_U = TypeVar("_U", bound=OfUnit)
_P = TypeVar("_P", Parameter, KernelParameter)

MANGLED = re.compile(r"\b_Z\w+")
# What nvcc and clang add to the private symbols of relocatable code.
MADE_UNIQUE = re.compile(r"^__nv_static_\d+__\w+?_(?=_Z)|\.(intern|static)\.\w+$")


def placed(entry: _U, made: Image | Evidence) -> _U:
    """Tells an entry which of its source's units it is of."""
    if made["variant"]:
        entry["variant"] = made["variant"]
    if made["part"]:
        entry["part"] = made["part"]
    return entry


@dataclass(frozen=True)
class _Merged(Generic[_F]):
    """One symbol of one source, with the architectures that have it."""

    # The first that has it.
    where: Evidence
    archs: dict[str, dict[str, int]] = field(default_factory=dict)
    seen: dict[str, _F] = field(default_factory=dict)
    # The same, in the later parts of its source. Any of them may be the one that names it.
    again: list[_F] = field(default_factory=list)

    @property
    def found(self) -> _F:
        """As machine code has it, if there is any."""
        return self.seen[max(self.seen, key=lambda arch: bool(self.archs[arch]))]


def merge(
    label: str,
    sightings: Iterable[tuple[Evidence, _F, dict[str, int]]],
    shape: Callable[[_F], object],
) -> list[_Merged[_F]]:
    merged: dict[tuple[str, str, str], _Merged[_F]] = {}
    for where, found, resources in sightings:
        source = where["source"]
        entry = merged.setdefault((source, where["variant"], found["symbol"]), _Merged(where))
        if where["part"] != entry.where["part"]:
            entry.again.append(found)
            continue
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


@dataclass
class _Scope:
    """The module, or one of its variants. No two things in one have the same name."""

    entries: list[Symbol] = field(default_factory=list)
    unnamed: list[tuple[Symbol, Entity]] = field(default_factory=list)
    # The toolkit's kernels, which take the names that are left.
    unasked: list[tuple[Symbol, Entity]] = field(default_factory=list)
    # The kernels that `instantiate` says nothing of, and those that it lists.
    plain: list[Kernel] = field(default_factory=list)
    listed: list[Kernel] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)

    def give_names(self, prefix: str) -> None:
        for group in (self.unnamed, self.unasked):
            names = python_names([entity for _, entity in group], self.taken)
            self.taken.update(names)
            for (entry, _), name in zip(group, names):
                entry["name"] = name
        group_families(self.plain, self.taken)
        for entry in self.entries:
            entry["name"] = prefix + entry["name"]
        for kernel in (each for each in (*self.plain, *self.listed) if "choice" in each):
            kernel["choice"] = prefix + kernel["choice"]


class Entries:
    """Makes a manifest's entries. Their keys are written in the order that they are given here."""

    def __init__(
        self, demangled: Mapping[str, str], stems: Mapping[str, str], instances: Mapping[str, str]
    ) -> None:
        self._demangled, self._stems, self._instances = demangled, stems, instances
        self._scopes = {"": _Scope()}
        self.statuses: list[dict[str, str]] = []

    def _readable(self, text: str) -> str:
        text = MANGLED.sub(lambda match: self._demangled[match[0]], text)
        return re.sub(r"_INTERNAL_\w+::", "", text)

    def _parameters(self, given: Sequence[_P], reserved: Sequence[str]) -> list[_P]:
        names = parameter_names([parameter["name"] for parameter in given], reserved)
        return [{**p, "name": n, "type": self._readable(p["type"])} for p, n in zip(given, names)]

    def _scope(self, entry: Symbol) -> _Scope:
        return self._scopes.setdefault(entry.get("variant", ""), _Scope())

    def _await_name(self, entry: Symbol, file: str, parameters: Sequence[Parameter]) -> None:
        types, source = tuple(parameter["type"] for parameter in parameters), entry["source"]
        at_home = posixpath.normpath(file) == source
        scope = self._scope(entry)
        scope.entries.append(entry)
        scope.unnamed.append(
            (entry, Entity(entry["demangled"], types, self._stems[source], at_home))
        )

    def kernels(self, merged: _Merged[FoundKernel]) -> list[Kernel]:
        """One for each name that `instantiate` gives it, or else one."""
        found = merged.found
        entry: Kernel = {
            "name": "",
            "symbol": found["symbol"],
            "parameters": self._parameters(found["parameters"], LAUNCH_KEYWORDS),
            "source": merged.where["source"],
            "archs": merged.archs,
            "demangled": self._readable(MADE_UNIQUE.sub("", found["symbol"])),
        }
        placed(entry, merged.where)
        offsets = {arch: [p["offset"] for p in k["parameters"]] for arch, k in merged.seen.items()}
        if len({tuple(each) for each in offsets.values()}) > 1:
            entry["offsets"] = offsets
        scope = self._scope(entry)
        instances = sorted({name for each in (found, *merged.again) for name in each["names"]})
        if not instances:
            self._await_name(entry, found["file"], entry["parameters"])
            if found["in_toolkit"]:
                scope.unasked.append(scope.unnamed.pop())
            else:
                scope.plain.append(entry)
            return [entry]
        # A list may spell one instance in two ways.
        asked = {list_of(instance) or instance: instance for instance in instances}
        entries: list[Kernel] = []
        for wanted, instance in asked.items():
            name = identifier(wanted, MODULE_ATTRIBUTES)
            scope.taken.add(name)
            entries.append({**entry, "name": name})
            if list_of(instance):
                in_choice(entries[-1], name, self._instances.get(instance, ""))
                scope.listed.append(entries[-1])
                self._await_name(entries[-1], found["file"], entry["parameters"])
            else:
                scope.entries.append(entries[-1])
        return entries

    def variable(self, merged: _Merged[FoundVariable]) -> Variable:
        found = merged.found
        entry: Variable = {
            "name": "",
            "symbol": found["symbol"],
            "type": self._readable(found["type"]),
            "space": found["space"],
            "layout": found["layout"],
            "source": merged.where["source"],
            "archs": merged.archs,
            "demangled": self._readable(MADE_UNIQUE.sub("", found["symbol"])),
        }
        placed(entry, merged.where)
        self._await_name(entry, found["file"], ())
        return entry

    def function(self, merged: _Merged[FoundFunction]) -> Function:
        found = merged.found
        entry: Function = {
            "name": "",
            "symbol": found["symbol"],
            "parameters": self._parameters(found["parameters"], ()),
            "returns": found["returns"],
            "source": merged.where["source"],
            "archs": merged.archs,
            "demangled": found["symbol"],
        }
        if found["statuses"]:
            if found["statuses"] not in self.statuses:
                self.statuses.append(found["statuses"])
            entry["statuses"] = self.statuses.index(found["statuses"])
        self._await_name(entry, found["file"], entry["parameters"])
        return entry

    def give_names(self, label: str) -> None:
        """Last, since each name depends on the others."""
        prefixes = variant_names(label, self._scopes, self._scopes[""].taken)
        self._scopes[""].taken.update(prefixes.values())
        for name, scope in self._scopes.items():
            scope.give_names(prefixes[name] + "." if name else "")
