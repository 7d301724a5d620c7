"""Runs `pants_gpu.fetch` on this machine, whatever environment the build is for."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from pants.backend.python.subsystems.repos import PythonRepos
from pants.engine.env_vars import CompleteEnvironmentVars
from pants.engine.internals.session import SessionValues
from pants.engine.process import Process, ProcessCacheScope
from pants.engine.rules import Rule, collect_rules
from pants.option.global_options import GlobalOptions
from pants.util.frozendict import FrozenDict
from pants.util.logging import LogLevel

from pants_gpu.compat import execute_process_in, rule, this_machine
from pants_gpu.errors import GpuBuildError
from pants_gpu.toolchain.subsystem import GpuSubsystem

STORE = ".gpu-store"
STORE_CACHE = {"pants_gpu": STORE}

# What HTTP clients and git need in order to find proxies, certificates and credentials.
_PASSED_ON = {
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy", "home", "path", "netrc"),
    *("ssl_cert_file", "ssl_cert_dir", "requests_ca_bundle", "curl_ca_bundle", "rattler_auth_file"),
    *("git_ssl_cainfo", "git_ssh_command", "git_askpass", "ssh_auth_sock", "xdg_config_home"),
}


@dataclass(frozen=True)
class FetcherEnvironment:
    variables: FrozenDict[str, str]


@rule
async def fetcher_environment(session: SessionValues, options: GlobalOptions) -> FetcherEnvironment:
    variables = {
        name: value
        for name, value in session[CompleteEnvironmentVars].items()
        if name.lower() in _PASSED_ON
    }
    if options.ca_certs_path:
        for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO"):
            variables[name] = os.path.abspath(options.ca_certs_path)
    # Plugins and their requirements are on this process's path, not on the interpreter's own.
    paths = [str(Path(__file__).parents[2]), *filter(os.path.isabs, sys.path)]
    return FetcherEnvironment(FrozenDict({**variables, "PYTHONPATH": os.pathsep.join(paths)}))


@dataclass(frozen=True)
class FetchJob:
    json: str
    description: str
    # Whether the daemon may give the same answer again. A channel's may change.
    is_kept: bool = True
    level: LogLevel = LogLevel.INFO


@dataclass(frozen=True)
class FetchOutput:
    stdout: str
    stderr: str


@rule
async def run_fetch_job(
    job: FetchJob, environment: FetcherEnvironment, gpu: GpuSubsystem, repos: PythonRepos
) -> FetchOutput:
    settings = {"store": STORE, "mirror": gpu.conda_mirror, "retries": gpu.download_retries}
    wheels = {"indexes": repos.indexes, "find_links": repos.find_links}
    process = Process(
        [sys.executable, "-m", "pants_gpu.fetch"],
        env={
            **environment.variables,
            "PANTS_GPU_JOB": json.dumps({**json.loads(job.json), **settings, "wheels": wheels}),
        },
        append_only_caches=STORE_CACHE,
        description=job.description,
        level=job.level,
        # Its result is in the store, which no cache can vouch for.
        cache_scope=ProcessCacheScope.PER_RESTART_SUCCESSFUL
        if job.is_kept
        else ProcessCacheScope.PER_SESSION,
    )
    result = await execute_process_in(process, this_machine())
    stderr = result.stderr.decode(errors="replace").strip()
    if result.exit_code:
        raise GpuBuildError(f"{job.description} failed.\n{stderr}")
    return FetchOutput(result.stdout.decode(), stderr)


def rules() -> list[Rule]:
    return [*collect_rules()]
