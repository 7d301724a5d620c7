"""Reads, for `tailor`, the names of the extensions that a setup.py builds. It is not run."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping


def _text(node: ast.expr, constants: Mapping[str, str]) -> str:
    """Its value, with a `?` for each part that only running it would give."""
    if isinstance(node, ast.Constant):
        return str(node.value)
    if isinstance(node, ast.Name):
        return constants.get(node.id, "?")
    if isinstance(node, ast.FormattedValue):
        return _text(node.value, constants)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _text(node.left, constants) + _text(node.right, constants)
    parts = node.values if isinstance(node, ast.JoinedStr) else None
    return "?" if parts is None else "".join(_text(part, constants) for part in parts)


def extension_names(content: bytes) -> list[str]:
    """Each is dotted. If one cannot be told, there are none."""
    try:
        module = ast.parse(content)
    except (SyntaxError, ValueError, RecursionError):
        return []
    constants: dict[str, str] = {}
    for statement in (each for each in module.body if isinstance(each, ast.Assign)):
        for name in (each.id for each in statement.targets if isinstance(each, ast.Name)):
            constants[name] = _text(statement.value, constants)
    names = []
    for call in (node for node in ast.walk(module) if isinstance(node, ast.Call)):
        given = [*call.args, *(each.value for each in call.keywords if each.arg == "name")]
        if given and re.fullmatch(r"(?i)[\w.]*extension", ast.unparse(call.func)):
            names.append(_text(given[0], constants))
    is_known = all(part.isidentifier() for name in names for part in name.split("."))
    return sorted(set(names)) if is_known else []
