"""What each kernel uses on each architecture: the rows of a report, and budgets for them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pants_gpu.errors import GpuBuildError
from pants_gpu_runtime._images import LINKED, unit_of
from pants_gpu_runtime._manifest import (
    Manifest,
)

FORMAT = 1
NAMES = ("library", "kernel", "arch")
BUDGETS = ("registers", "spill_bytes", "stack_bytes", "shared_bytes")
MEASURES = (*BUDGETS, "image_bytes")

Row = dict[str, Any]


def _measures(used: Mapping[str, int]) -> dict[str, int | None]:
    """PTX uses nothing until a driver compiles it."""
    spills = used.get("spill_store_bytes", 0) + 4 * used.get("spilled_registers", 0)
    known = {**used, "spill_bytes": spills} if used else {}
    return {name: known.get(name) for name in BUDGETS}


def usage_rows(label: str, manifest: Manifest, sizes: Mapping[str, int]) -> list[Row]:
    """`sizes` are by file name. A shader or a host library has only a size."""
    files = {(unit_of(image), image["arch"]): image["file"] for image in manifest["images"]}
    entries = [
        (kernel["name"], arch, used, files.get((unit_of(kernel), arch)) or files[LINKED, arch])
        for kernel in manifest["kernels"]
        for arch, used in kernel["archs"].items()
    ]
    archs = {file: arch for (_, arch), file in files.items()}
    entries += [(s["name"], archs[s["file"]], {}, s["file"]) for s in manifest.get("shaders", ())]
    entries += [(file, arch, {}, file) for file, arch in archs.items() if arch == "host"]
    return [
        {**dict(zip(NAMES, (label, name, arch))), **_measures(used), "image_bytes": sizes[file]}
        for name, arch, used, file in entries
    ]


def over_budget(label: str, rows: Sequence[Row], budgets: Mapping[str, int]) -> list[str]:
    measured = [row for row in rows if row["registers"] is not None]
    if budgets and rows and not measured:
        return [
            f"{label} has `budgets`, and nothing to measure. They need a real architecture in "
            '`archs`, and `output="kernels"`.'
        ]
    return [
        f"{label}: {row['kernel']} on {row['arch']} has {name} = {row[name]}, over its budget of "
        f"{limit}."
        for row in measured
        for name, limit in budgets.items()
        if row[name] > limit
    ]


def parse_report(content: bytes, origin: str) -> list[Row]:
    try:
        report = json.loads(content)
        if report["format"] != FORMAT:
            raise ValueError(f"it has format {report['format']}, and this release reads {FORMAT}")
        return [
            {
                **{name: str(row[name]) for name in NAMES},
                **{name: None if row[name] is None else int(row[name]) for name in MEASURES},
            }
            for row in report["rows"]
            if row.get("change") != "removed"
        ]
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise GpuBuildError(
            f"{origin} is not a saved report ({error}).\n"
            "Save one with `pants gpu-report --format=json --output-file=...`."
        ) from None


def compared(rows: Sequence[Row], saved: Sequence[Row]) -> list[Row]:
    """Gives each row its `change`, and if that is `changed`, what it was `before`."""
    before = {tuple(row[name] for name in NAMES): row for row in saved}
    result = []
    for row in rows:
        old = before.pop(tuple(row[name] for name in NAMES), None)
        if old is None or old == row:
            result.append({**row, "change": "same" if old else "new"})
        else:
            result.append({**row, "change": "changed", "before": {n: old[n] for n in MEASURES}})
    return [*result, *({**row, "change": "removed"} for row in before.values())]
