"""What more cores would give, from the times that steps took on this machine."""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Sequence

# By each step's id: its seconds, and the ids that it waits for. Those not among them are done.
Steps = Mapping[str, tuple[float, Sequence[str]]]


def makespan(steps: Steps, cores: int) -> float:
    """Steps start in the order in which they become ready, and take no longer side by side."""
    waiting = {name: set(after) & steps.keys() for name, (_, after) in steps.items()}
    running: list[tuple[float, str]] = []
    ready: list[str] = []
    now = 0.0
    while waiting or ready or running:
        ready += [name for name, after in waiting.items() if not after]
        waiting = {name: after for name, after in waiting.items() if after}
        while ready and len(running) < cores:
            name = ready.pop(0)
            heapq.heappush(running, (now + steps[name][0], name))
        now, done = heapq.heappop(running)
        for after in waiting.values():
            after.discard(done)
    return now
