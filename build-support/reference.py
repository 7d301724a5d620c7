"""Rewrites docs/reference.md from the help that Pants prints."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[1]
_INTRODUCTION = """\
# Reference

Generated from the text of `pants help`. Every target also takes Pants's `name`, `tags` and
`description`, and every library `dependencies` and [`environment`](ci.md#remote-execution).
"""
_COMMON = ("tags", "description", "dependencies", "environment")


def options(scope: dict[str, Any]) -> dict[str, Any]:
    return {option["config_key"]: option for option in (*scope["basic"], *scope["advanced"])}


def _section(title: str, summary: str, rows: list[tuple[str, Any, str]]) -> str:
    lines = [f"\n### {title}\n\n{summary}\n"]
    lines += ["\n| Name | Default | Meaning |\n|---|---|---|\n"] if rows else []
    for name, default, meaning in sorted(rows):
        if not meaning:
            raise ValueError(f"{name} of {title} has no help.")
        shown = "" if default in (None, "None") else f"`{default}`"
        lines.append(f"| `{name}` | {shown} | {' '.join(meaning.split())} |\n")
    return "".join(lines)


def _ours(items: dict[str, Any]) -> list[tuple[str, Any]]:
    return sorted(item for item in items.items() if item[1]["provider"].startswith("pants_gpu"))


def render(described: dict[str, Any]) -> str:
    """`described` is the output of `pants help-all`."""
    targets = {
        alias: [
            (f["alias"], f["default"], f["description"])
            for f in info["fields"]
            if f["alias"] not in _COMMON
        ]
        for alias, info in _ours(described["name_to_target_type_info"])
    }
    cuda, hip, shader = (set(targets[f"{name}_library"]) for name in ("cuda", "hip", "shader"))
    text = _INTRODUCTION + "\n## Targets\n"
    text += _section("Every library", "These fields are shared.", list(cuda & hip & shader))
    text += _section("CUDA and HIP", "So are these.", list(cuda & hip - shader))
    shown = cuda & hip
    for alias, rows in targets.items():
        language, _, kind = alias.partition("_")
        # A program has its library's fields, and a generator its program's.
        like = {"binaries": "binary", "tests": "test", "binary": "library", "test": "binary"}.get(
            kind
        )
        theirs = set(targets[f"{language}_{like}"]) if like else set()
        summary = described["name_to_target_type_info"][alias]["description"]
        if like:
            lacks = sorted(f"`{name}`" for name in {r[0] for r in theirs} - {r[0] for r in rows})
            summary += f" It has the fields of `{language}_{like}`"
            summary += f", but not {', '.join(lacks)}." if lacks else "."
        text += _section(f"`{alias}`", summary, [row for row in rows if row not in shown | theirs])
    for heading, are_goals in {"Options": False, "Goals": True}.items():
        text += f"\n## {heading}\n"
        for scope, info in _ours(described["scope_to_help_info"]):
            if info["is_goal"] == are_goals:
                rows = [(name, o["default"], o["help"]) for name, o in options(info).items()]
                text += _section(
                    f"`{scope}`" if are_goals else f"`[{scope}]`", info["description"], rows
                )
    return text


if __name__ == "__main__":
    command = ["./pants", "--no-pantsd", "--backend-packages=pants_gpu.clang_format", "help-all"]
    said = subprocess.check_output(command, cwd=CHECKOUT)
    (CHECKOUT / "docs/reference.md").write_text(render(json.loads(said)))
