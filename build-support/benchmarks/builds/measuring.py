"""Runs commands, and times them."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[3]


def run(*command: str | Path, **options: Any) -> str:
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    if result.returncode:
        sys.exit(f"{command[0]} failed:\n{result.stdout}")
    return str(result.stdout)


@cache
def tool(component: str, lock: str = "") -> Path:
    locks = [CHECKOUT / f"src/python/pants_gpu/locks/{lock}.toml"] if lock else []
    return Path(run(sys.executable, CHECKOUT / "build-support/tool.py", component, *locks).strip())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(port: int, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    sys.exit("The server did not start.")


def _busy_seconds() -> float:
    """Of the whole machine, since a daemon's work is not that of any child of ours."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def timed(action: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    wall, cpu = time.perf_counter(), _busy_seconds()
    action()
    return time.perf_counter() - wall, _busy_seconds() - cpu
