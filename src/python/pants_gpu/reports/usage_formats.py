"""A report's rows as a table, as JSON, or as HTML."""

from __future__ import annotations

import json
from collections.abc import Sequence
from html import escape

from pants_gpu.reports.layout import aligned, bar, page
from pants_gpu.reports.usage import FORMAT, MEASURES, NAMES, Row

_TITLES = (
    *("Library", "Kernel", "Architecture"),
    *("Registers", "Spills, B", "Stack, B", "Shared, B", "Image, B"),
)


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
    lines = [[*_names(row), *(_cell(row, name) for name in MEASURES)] for row in rows]
    return aligned(_TITLES, lines, len(MEASURES))


def as_json(rows: Sequence[Row]) -> str:
    return json.dumps({"format": FORMAT, "rows": rows}, indent=2) + "\n"


def as_html(rows: Sequence[Row]) -> str:
    largest = {name: max([1, *(row[name] or 0 for row in rows)]) for name in MEASURES}
    lines = []
    for row in rows:
        cells = [f"<td>{escape(name)}" for name in _names(row)]
        for name in MEASURES:
            trend = " worse" if _growth(row, name) > 0 else " better" if _growth(row, name) else ""
            share = (row[name] or 0) / largest[name]
            cells.append(f'<td class="number{trend}">{_cell(row, name)}{bar(share)}')
        lines.append(f'<tr class="{row.get("change", "same")}">{"".join(cells)}')
    return page("GPU report", [(_TITLES, lines)])


FORMATS = {"table": as_table, "json": as_json, "html": as_html}
