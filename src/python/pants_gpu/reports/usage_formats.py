"""A report's rows as a table, as JSON, or as one HTML page that loads nothing."""

from __future__ import annotations

import json
from collections.abc import Sequence
from html import escape

from pants_gpu.reports.usage import FORMAT, MEASURES, NAMES, Row

_TITLES = (
    *("Library", "Kernel", "Architecture"),
    *("Registers", "Spills, B", "Stack, B", "Shared, B", "Image, B"),
)
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>GPU report</title>
<style>
:root { color-scheme: light dark; font: 14px system-ui, sans-serif }
table { border-collapse: collapse }
th, td { padding: 4px 10px; text-align: left; border-bottom: 1px solid #8884 }
thead { position: sticky; top: 0; background: Canvas }
td.number { min-width: 7em; font-variant-numeric: tabular-nums }
.bar { height: 5px; background: #4878d0 }
.worse .bar { background: #d6503a }
.better .bar { background: #3a9d5d }
.removed { opacity: .55 }
</style>
<h1>GPU report</h1>
<p>Each bar is relative to the largest value in its column.</p>
"""


def _growth(row: Row, name: str) -> int:
    old = row.get("before", row)[name]
    return 0 if None in (old, row[name]) else int(row[name] - old)


def _cell(row: Row, name: str) -> str:
    if row[name] is None:
        return "-"
    return f"{row[name]} ({_growth(row, name):+})" if _growth(row, name) else str(row[name])


def _names(row: Row) -> list[str]:
    change = f" ({row['change']})" if row.get("change") in ("new", "removed") else ""
    return [row[name] + (change if name == "arch" else "") for name in NAMES]


def as_table(rows: Sequence[Row]) -> str:
    lines = [list(_TITLES), *([*_names(row), *(_cell(row, n) for n in MEASURES)] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    pads = [str.ljust] * len(NAMES) + [str.rjust] * len(MEASURES)
    return "".join(
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths)) + "\n"
        for line in lines
    )


def as_json(rows: Sequence[Row]) -> str:
    return json.dumps({"format": FORMAT, "rows": rows}, indent=2) + "\n"


def as_html(rows: Sequence[Row]) -> str:
    largest = {name: max([1, *(row[name] or 0 for row in rows)]) for name in MEASURES}
    lines = [f"<table><thead><tr>{''.join(f'<th>{title}' for title in _TITLES)}<tbody>"]
    for row in rows:
        cells = [f"<td>{escape(name)}" for name in _names(row)]
        for name in MEASURES:
            trend = " worse" if _growth(row, name) > 0 else " better" if _growth(row, name) else ""
            bar = f'<div class="bar" style="width: {(row[name] or 0) / largest[name]:.0%}"></div>'
            cells.append(f'<td class="number{trend}">{_cell(row, name)}{bar}')
        lines.append(f'<tr class="{row.get("change", "same")}">{"".join(cells)}')
    return _PAGE + "\n".join(lines) + "\n</table>\n"


FORMATS = {"table": as_table, "json": as_json, "html": as_html}
