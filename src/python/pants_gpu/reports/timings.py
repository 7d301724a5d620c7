"""Where a build's time went: by source, by stage and by step, in each of a report's formats."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import TypedDict

from pants_gpu.reports.layout import aligned, bar, page

FORMAT = 1


class Timing(TypedDict):
    library: str
    # Empty for a link.
    source: str
    arch: str
    stage: str
    seconds: float
    # In this run of Pants. Otherwise a cache had it, with the time that it once took.
    ran: bool
    # With the ids of the steps that it waits for.
    id: str
    after: list[str]


@dataclass(frozen=True)
class _Table:
    titles: list[str]
    # The slowest first.
    rows: list[tuple[list[str], float]]


def _source(step: Timing) -> str:
    return step["source"] or step["library"]


def _slowest_first(titles: list[str], rows: list[tuple[list[str], float]]) -> _Table:
    return _Table([*titles, "Seconds"], sorted(rows, key=lambda row: (-row[1], row[0])))


def _totals(title: str, steps: Sequence[Timing], name: Callable[[Timing], str]) -> _Table:
    groups: dict[str, list[Timing]] = {}
    for step in steps:
        groups.setdefault(name(step), []).append(step)
    rows = [
        ([key, f"{sum(s['ran'] for s in some)} of {len(some)}"], sum(s["seconds"] for s in some))
        for key, some in groups.items()
    ]
    return _slowest_first([title, "Steps that ran"], rows)


def _tables(steps: Sequence[Timing]) -> list[_Table]:
    each = [
        ([_source(s), s["arch"], s["stage"], "ran" if s["ran"] else "cached"], s["seconds"])
        for s in steps
    ]
    return [
        _totals("Source", steps, _source),
        _totals("Stage", steps, lambda step: step["stage"]),
        _slowest_first(["Source", "Architecture", "Stage", "This run"], each),
    ]


def as_table(steps: Sequence[Timing]) -> str:
    return "\n".join(
        aligned(table.titles, [[*names, f"{seconds:.2f}"] for names, seconds in table.rows], 1)
        for table in _tables(steps)
    )


def as_json(steps: Sequence[Timing]) -> str:
    ordered = sorted(steps, key=lambda step: -step["seconds"])
    return json.dumps({"format": FORMAT, "steps": ordered}, indent=2) + "\n"


def as_html(steps: Sequence[Timing]) -> str:
    tables = []
    for table in _tables(steps):
        longest = max([0.001, *(seconds for _, seconds in table.rows)])
        rows = [
            "<tr>"
            + "".join(f"<td>{escape(name)}" for name in names)
            + f'<td class="number">{seconds:.2f}{bar(seconds / longest)}'
            for names, seconds in table.rows
        ]
        tables.append((table.titles, rows))
    return page("GPU build times", tables)


FORMATS = {"table": as_table, "json": as_json, "html": as_html}
