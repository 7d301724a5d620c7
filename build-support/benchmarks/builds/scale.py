"""How time and the daemon's memory grow with the repository: libraries of ten small sources."""

from __future__ import annotations

import re
from contextlib import closing
from pathlib import Path
from statistics import median

from builds.builders import Pants, PantsPex
from builds.measuring import timed
from builds.workloads import HEADERS, WORKLOADS, small_kernel


def _megabytes(builder: Pants) -> int:
    """The store's files are mapped too, and are not counted."""
    status = Path(f"/proc/{builder.daemon()}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) // 1024


def _row(builder: Pants, count: int, base: int) -> str:
    builder.write({**HEADERS, "BUILD": "cuda_library(include_dirs=['.'])"})
    builder.pants("package", "src/k")
    for number in range(count):
        directory = f"lib{number // 10}"
        (builder.sources / directory).mkdir(exist_ok=True)
        builder.write(
            {
                f"{directory}/BUILD": "cuda_library(archs=['sm_90'])",
                f"{directory}/k{number}.cu": small_kernel(number, 1),
            }
        )

    def package() -> float:
        return timed(lambda: builder.pants("package", "src/k::"))[0]

    def edit(salt: int) -> float:
        builder.write({"lib0/k0.cu": small_kernel(0, salt)})
        return package()

    seconds = [timed(lambda: builder.pants("dependencies", "src/k::"))[0], package()]
    seconds += [median(package() for _ in range(3)), median(map(edit, (2, 3, 4)))]
    cells = " | ".join(f"{value:.1f}" for value in seconds)
    return f"| {count} | {cells} | {_megabytes(builder) - base} |"


def measure_scale(root: Path, counts: list[int]) -> None:
    with closing(PantsPex(root / "plain", WORKLOADS["small"], plugin=False)) as plain:
        plain.pants("list", "::")
        base = _megabytes(plain)
    print("| Sources | Inference, s | Cold, s | No-op, s | One edit, s | Added to the daemon, MB |")
    print("|---|---|---|---|---|---|")
    for count in counts:
        with closing(Pants(root / str(count), WORKLOADS["small"])) as builder:
            print(_row(builder, count, base), flush=True)
