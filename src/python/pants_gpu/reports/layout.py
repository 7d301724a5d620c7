"""Tables as text, and as one HTML page that loads nothing."""

from __future__ import annotations

from collections.abc import Sequence

_STYLE = """\
<style>
:root { color-scheme: light dark; font: 14px system-ui, sans-serif }
table { border-collapse: collapse; margin-bottom: 2em }
th, td { padding: 4px 10px; text-align: left; border-bottom: 1px solid #8884 }
thead { position: sticky; top: 0; background: Canvas }
td.number { min-width: 7em; font-variant-numeric: tabular-nums }
.bar { height: 5px; background: #4878d0 }
.worse .bar { background: #d6503a }
.better .bar { background: #3a9d5d }
.removed { opacity: .55 }
</style>"""


def aligned(titles: Sequence[str], rows: Sequence[Sequence[str]], numbers: int) -> str:
    """So many of the last columns hold `numbers`."""
    lines = [titles, *rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    pads = [str.ljust] * (len(titles) - numbers) + [str.rjust] * numbers
    return "".join(
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths)) + "\n"
        for line in lines
    )


def bar(share: float) -> str:
    return f'<div class="bar" style="width: {share:.0%}"></div>'


def page(title: str, tables: Sequence[tuple[Sequence[str], Sequence[str]]]) -> str:
    """Each table is its titles and its rows. All of it is HTML already."""
    lines = ["<!doctype html>", '<html lang="en">', '<meta charset="utf-8">']
    lines += [f"<title>{title}</title>", _STYLE, f"<h1>{title}</h1>"]
    lines.append("<p>Each bar is relative to the largest value in its column.</p>")
    for titles, rows in tables:
        lines.append(f"<table><thead><tr>{''.join(f'<th>{each}' for each in titles)}<tbody>")
        lines += [*rows, "</table>"]
    return "\n".join(lines) + "\n"
