"""Which layers may import what."""

import ast
from pathlib import Path

PLUGIN = Path(__file__).parents[2] / "src/python/pants_gpu"
# Present, and the same, in 2.17 and in every release from 2.30 on.
STABLE_RULES_NAMES = {"Rule", "collect_rules"}
UNSTABLE_MODULES = (
    "pants.version",
    "pants.engine.intrinsics",
    "pants.engine.internals.graph",
    "pants.engine.internals.native_engine",
    "pants.engine.internals.selectors",
)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module or "", alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, "*") for alias in node.names)


def pants_imports(directory="."):
    for path in (PLUGIN / directory).rglob("*.py"):
        for module, name in imports(path):
            if module.split(".")[0] == "pants" and path.parent.name != "compat":
                yield path.name, module, name


def test_only_compat_imports_what_differs_between_releases():
    shimmed = {name for _, name in imports(PLUGIN / "compat/modern.py")}
    shimmed -= {
        "Any",
        "Awaitable",
        "Callable",
        "ParamSpec",
        "TypeVar",
        "EnvironmentName",
        "Platform",
        *("Address", "FallibleProcessResult", "Snapshot", "TestResult"),
    }
    offenders = [
        (file, module, name)
        for file, module, name in pants_imports()
        if name in shimmed
        or name == "*"
        or f"{module}.{name}".startswith(UNSTABLE_MODULES)
        or (module == "pants.engine.rules" and name not in STABLE_RULES_NAMES)
    ]
    assert offenders == []


def test_the_pure_layers_never_import_pants():
    assert [
        found
        for layer in ("fetch", "manifest", "plan", "reports", "signatures", "sources")
        for found in pants_imports(layer)
    ] == []


def test_nothing_below_the_goals_imports_them():
    assert [
        (path.name, module)
        for layer in ("engine", "toolchain", "plan", "manifest", "signatures", "sources")
        for path in (PLUGIN / layer).rglob("*.py")
        for module, _ in imports(path)
        if module.startswith("pants_gpu.goals")
    ] == []
