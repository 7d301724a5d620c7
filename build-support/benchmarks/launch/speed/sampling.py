"""Takes interleaved samples and prints them."""

import os
import random
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping

ROOT = os.path.dirname(os.path.dirname(__file__))


def compare(
    title: str, unit: str, rounds: int, cases: Mapping[str, Callable[[], float]]
) -> dict[str, float]:
    """Runs every case once in each round, in a new order, and gives the medians in seconds."""
    samples: dict[str, list[float]] = {name: [] for name in cases}
    order = random.Random(0)
    for _ in range(rounds):
        for name in order.sample(list(cases), len(cases)):
            samples[name].append(cases[name]())
    print(f"\n{title}, {rounds} rounds")
    scale = {"ms": 1e3, "us": 1e6}[unit]
    medians = {name: statistics.median(values) for name, values in samples.items()}
    for name, values in samples.items():
        spread = f"({min(values) * scale:.2f} to {max(values) * scale:.2f})"
        print(f"  {name:44}{medians[name] * scale:9.2f} {unit} {spread}", flush=True)
    return medians


def in_new_process(*arguments: str, root: str = ROOT, **environment: str) -> float:
    """Runs Python, which prints a time."""
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    path = os.pathsep.join([root, *filter(None, [os.environ.get("PYTHONPATH")])])
    variables = {**inherited, "PYTHONPATH": path, **environment}
    return float(subprocess.check_output([sys.executable, *arguments], env=variables))
