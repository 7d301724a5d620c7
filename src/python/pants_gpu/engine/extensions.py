"""What an extension takes from Pants's Python backend: the interpreters, and the resolves."""

from __future__ import annotations

import re
from dataclasses import dataclass
from glob import escape

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from pants.backend.python.subsystems.setup import PythonSetup
from pants.backend.python.target_types import PythonRequirementsField
from pants.backend.python.util_rules.interpreter_constraints import InterpreterConstraints
from pants.engine.fs import PathGlobs
from pants.engine.platform import Platform
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import AllTargets, Target
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import get_digest_contents, implicitly, path_globs_to_digest, rule
from pants_gpu.engine.target_types import PythonModuleField
from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.naming import identifier
from pants_gpu.plan.model import Import, Plan
from pants_gpu.plan.platforms.model import Extension
from pants_gpu_runtime._extension import accepts

_EVERY_PYTHON = ["2.7", *(f"3.{minor}" for minor in range(30))]
# In a lock of Pex's, in one of uv's, and in a requirements file.
_LOCKED = (
    r'"project_name": "{0}",(?s:.*?)"version": "([^"]+)"'
    r'|^name = "{0}"\r?\nversion = "([^"]+)"'
    r"|^{0}==([^\s;\\]+)"
)


def module_stem(target: Target) -> str:
    """The last part of the name that a library is imported by."""
    address, given = target.address, target[PythonModuleField].value
    name = "_".join([address.target_name, *(v for _, v in sorted(address.parameters.items()))])
    return given.rpartition(".")[2] if given else identifier(name)


@dataclass(frozen=True)
class InterpretersRequest:
    """As a rule of its own, it keeps the other targets' plans from depending on `[python]`."""


@dataclass(frozen=True)
class Interpreters:
    constraints: tuple[str, ...]
    versions: tuple[str, ...]
    machine: str


@rule
async def find_interpreters(
    request: InterpretersRequest, python: PythonSetup, platform: Platform
) -> Interpreters:
    constraints = tuple(python.options.interpreter_constraints)
    versions = (
        InterpreterConstraints(constraints).partition_into_major_minor_versions(_EVERY_PYTHON)
        if constraints
        else ()
    )
    return Interpreters(
        constraints, tuple(versions), "aarch64" if platform == Platform.linux_arm64 else "x86_64"
    )


async def extension_for(target: Target) -> Extension:
    found = await find_interpreters(InterpretersRequest(), **implicitly())
    return {
        "module": module_stem(target),
        "machine": found.machine,
        "constraints": " or ".join(found.constraints),
        "allowed_pythons": list(found.versions),
    }


@dataclass(frozen=True)
class ResolvedRequest:
    distribution: str


@dataclass(frozen=True)
class Resolved:
    # The versions that each resolve allows, or without resolves each target, by where that is said.
    specifiers: FrozenDict[str, str]


@rule
async def find_resolved(
    request: ResolvedRequest, python: PythonSetup, targets: AllTargets
) -> Resolved:
    found = {}
    locks = PathGlobs([escape(path) for path in python.resolves.values() if python.enable_resolves])
    pattern = re.compile(_LOCKED.format(re.escape(request.distribution)), re.MULTILINE)
    for lock in await get_digest_contents(await path_globs_to_digest(locks)):
        if match := pattern.search(lock.content.decode(errors="replace")):
            found[lock.path] = "==" + "".join(match.groups(""))
    for target in () if found else (t for t in targets if t.has_field(PythonRequirementsField)):
        for each in (Requirement(str(each)) for each in target[PythonRequirementsField].value):
            if each.name.lower() == request.distribution:
                found[str(target.address)] = str(each.specifier)
    return Resolved(FrozenDict(found))


def _fits(wanted: Import, specifier: str) -> bool:
    pinned = re.fullmatch(r"==([^,*]+)", specifier)
    if wanted["oldest"]:
        return not pinned or accepts(wanted, pinned[1])
    return SpecifierSet(specifier).contains(wanted["version"], prereleases=True)


async def check_resolves(label: str, plan: Plan) -> None:
    """A library is in no resolve, so one that has its release is enough."""
    host = plan["host"]
    for wanted in host["extension"]["imports"] if host and "extension" in host else ():
        name = wanted["name"]
        found = (await find_resolved(ResolvedRequest(name), **implicitly())).specifiers
        if found and not any(_fits(wanted, specifier) for specifier in found.values()):
            theirs = ", ".join(f"{where} has {name}{which}" for where, which in found.items())
            raise GpuBuildError(
                f"{label} is compiled against {wanted['title']} {wanted['version']}, and "
                f"{theirs}.\nGive its `native_requirement` and the Python requirement the same "
                "version, then run `pants gpu-lock` or `pants generate-lockfiles`."
            )


def rules() -> list[Rule]:
    return [*collect_rules()]
