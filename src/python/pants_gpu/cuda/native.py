"""Resolves the `native` architecture, so that only explicit names reach a cache key."""

from __future__ import annotations

import re

from pants.engine.env_vars import EnvironmentVarsRequest
from pants.engine.process import Process, ProcessCacheScope
from pants.util.logging import LogLevel

from pants_gpu.compat import environment_vars_subset, execute_process_in, implicitly, this_machine
from pants_gpu.errors import GpuBuildError


async def without_native(label: str, archs: list[str]) -> list[str]:
    if "native" not in archs:
        return archs
    process = Process(
        ["/bin/sh", "-c", "nvidia-smi --query-gpu=compute_cap --format=csv,noheader"],
        env=await environment_vars_subset(EnvironmentVarsRequest(["PATH"]), **implicitly()),
        description="Ask for this machine's GPUs",
        level=LogLevel.DEBUG,
        cache_scope=ProcessCacheScope.PER_RESTART_SUCCESSFUL,
    )
    result = await execute_process_in(process, this_machine())
    found = re.findall(r"^\d+\.\d$", result.stdout.decode(errors="replace"), re.MULTILINE)
    if result.exit_code or not found:
        raise GpuBuildError(
            f"{label} asks for `native`, and nvidia-smi finds no GPU on this machine.\n"
            "Name the architectures in `archs`, such as sm_90."
        )
    return [arch for arch in archs if arch != "native"] + found
