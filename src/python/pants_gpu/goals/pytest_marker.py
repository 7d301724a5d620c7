"""The `requires_gpu` marker. This runs inside users' pytest, beside a file of settings."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import pytest


def pytest_configure(config: Any) -> None:
    config.addinivalue_line(
        "markers", "requires_gpu(*libraries): needs a GPU, and one that can run those libraries"
    )


def _problem(marker: Any, gpus: list[str]) -> str | None:
    if not gpus:
        return "This machine has no GPU: neither nvidia-smi nor /sys/class/kfd lists one."
    return next(filter(None, (module.library.problem() for module in marker.args)), None)


@pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
def pytest_runtest_setup(item: Any) -> None:
    for marker in item.iter_markers("requires_gpu"):
        settings = json.loads(Path(__file__).with_suffix(".json").read_bytes())
        if problem := _problem(marker, settings["gpus"]):
            if settings["fail"]:
                pytest.fail(f"{problem} `[gpu].fail_without_gpu` is set.", pytrace=False)
            pytest.skip(problem)
