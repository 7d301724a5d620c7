"""Writes bazel/private/plan/ from plan/: `build-support/dev python build-support/starlark.py`.

plan/ is Python in the subset that Starlark shares. This drops what is only for mypy and readers,
and respells the rest: imports become `load`, `raise` becomes `fail`, f-strings `format`.
"""

from __future__ import annotations

import ast
import runpy
import shutil
from functools import reduce
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
PLUGIN = REPOSITORY / "src/python/pants_gpu"
OUTPUT = REPOSITORY / "bazel/private/plan"

_FOR_PYTHON_ALONE = ("__future__", "collections.abc", "typing", "pants_gpu.errors")
_NOT_STARLARK = (
    *(ast.Import, ast.While, ast.Try, ast.With, ast.Set, ast.SetComp, ast.NamedExpr, ast.Assert),
    *(ast.Global, ast.Nonlocal, ast.Yield, ast.YieldFrom, ast.Await, ast.Delete),
)


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function), list(arguments), [])


def _joined(parts: list[ast.expr], operator: ast.operator) -> ast.expr:
    return reduce(lambda left, right: ast.BinOp(left, operator, right), parts)


class _ToStarlark(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self.name = name

    def refuse(self, node: ast.AST, what: str) -> ValueError:
        return ValueError(f"{self.name}:{getattr(node, 'lineno', 0)}: Starlark has no {what}.")

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, _NOT_STARLARK):
            raise self.refuse(node, type(node).__name__)
        return super().generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        module = node.module or ""
        if module in _FOR_PYTHON_ALONE:
            return None
        if not module.startswith(("pants_gpu.plan.", "pants_gpu.helpers")):
            raise self.refuse(node, f"module {module}")
        path = module.removeprefix("pants_gpu.").removeprefix("plan.").replace(".", "/")
        words = [f":plan/{path}.bzl", *(alias.name for alias in node.names)]
        return ast.Expr(_call("load", *map(ast.Constant, words)))

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        """A TypedDict's name stays, since other files load it."""
        if any(isinstance(statement, ast.FunctionDef) for statement in node.body):
            raise self.refuse(node, "methods")
        return ast.Assign([ast.Name(node.name)], ast.Name("dict"), lineno=node.lineno)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        value = node.value and self.visit(node.value)
        return value and ast.Assign([node.target], value, lineno=node.lineno)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if not isinstance(node.exc, ast.Call):
            raise self.refuse(node, "exceptions")
        return ast.Expr(_call("fail", *map(self.visit, node.exc.args)))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "cast":
            node.func, node.args = ast.Name("dict"), node.args[1:]
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) > 1:
            raise self.refuse(node, "chained comparisons")
        same: dict[type, ast.cmpop] = {ast.Is: ast.Eq(), ast.IsNot: ast.NotEq()}
        node.ops = [same.get(type(node.ops[0]), node.ops[0])]
        return self.generic_visit(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        return self.generic_visit(ast.ListComp(node.elt, node.generators))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        text, values = "", []
        for part in node.values:
            if isinstance(part, ast.Constant):
                text += str(part.value).replace("{", "{{").replace("}", "}}")
            elif isinstance(part, ast.FormattedValue):
                if part.format_spec or part.conversion != -1:
                    raise self.refuse(node, "format specifiers")
                text += "{}"
                values.append(self.visit(part.value))
        return ast.Call(ast.Attribute(ast.Constant(text), "format"), values, [])

    def visit_List(self, node: ast.List) -> ast.AST:
        self.generic_visit(node)
        parts: list[ast.expr] = []
        for item in node.elts:
            if isinstance(item, ast.Starred):
                parts.append(_call("list", item.value))
            elif parts and isinstance(parts[-1], ast.List):
                parts[-1].elts.append(item)
            else:
                parts.append(ast.List([item]))
        return _joined(parts or [node], ast.Add())

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        self.generic_visit(node)
        parts: list[ast.expr] = []
        for key, value in zip(node.keys, node.values):
            if key is None:
                parts.append(_call("dict", value))
            elif parts and isinstance(parts[-1], ast.Dict):
                parts[-1].keys.append(key)
                parts[-1].values.append(value)
            else:
                parts.append(ast.Dict([key], [value]))
        return _joined(parts or [node], ast.BitOr())


def translate(name: str, python: str) -> str:
    """`name` is the file's path in the plugin."""
    code = ast.unparse(_ToStarlark(name).visit(ast.parse(python, name)))
    return f'"""Written by build-support/starlark.py from {name}. Edit that."""\n\n{code}\n'


def generated() -> dict[str, str]:
    """Each file's text, by its path in OUTPUT."""
    programs = runpy.run_path(str(PLUGIN / "helpers/__init__.py"))["PROGRAMS"]
    files = {"helpers.bzl": translate("helpers/", f"PROGRAMS = {programs!r}")}
    for path in sorted((PLUGIN / "plan").rglob("[a-z]*.py")):
        name = path.relative_to(PLUGIN / "plan")
        files[str(name.with_suffix(".bzl"))] = translate(f"plan/{name}", path.read_text("utf-8"))
    return files


if __name__ == "__main__":
    texts = generated()
    shutil.rmtree(OUTPUT, ignore_errors=True)
    for file, text in texts.items():
        (OUTPUT / file).parent.mkdir(parents=True, exist_ok=True)
        (OUTPUT / file).write_text(text, "utf-8")
