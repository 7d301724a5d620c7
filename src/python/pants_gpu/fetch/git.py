"""Takes some directories of one commit, with no history and no submodules."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.download import Network, without_credentials

# A user's settings must not change the files or run a program of the repository's choosing.
_SETTINGS = [
    "core.autocrlf=false",
    "core.eol=lf",
    "core.symlinks=false",
    "core.sparseCheckout=true",
    "core.sparseCheckoutCone=false",
    "core.hooksPath=/dev/null",
    "core.attributesFile=/dev/null",
    "protocol.ext.allow=never",
]
# Git sets these for a hook. They would turn every command below on the user's own repository.
_REPOSITORY_VARIABLES = {
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
}


def checkout(
    repository: str, commit: str, tree: Path, keep: Sequence[str], network: Network
) -> None:
    if not shutil.which("git"):
        raise GpuBuildError("`commit` needs git on PATH. Install it, or use `url` and `sha256`.")

    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}

    def git(*args: str, attempts: int = 1) -> None:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        for _ in range(attempts):
            result = subprocess.run(
                ["git", *settings, *args],
                cwd=tree,
                env={**env, "GIT_TERMINAL_PROMPT": "0"},
                capture_output=True,
                text=True,
            )
            if result.returncode == 0:
                return
        raise GpuBuildError(
            without_credentials(
                f"Cannot fetch commit {commit} from {repository}:\n{result.stderr.strip()}\n"
                "Check the target's `commit` and `repository`, and the network."
            )
        )

    tree.mkdir()
    attempts = max(network.retries, 0) + 1
    git("init", "--quiet", "--template=")
    git("remote", "add", "--", "origin", repository)
    (tree / ".git/info").mkdir()
    (tree / ".git/info/sparse-checkout").write_text("".join(f"/{p}*\n" for p in keep))
    shallow = ["--depth=1", "--filter=blob:none", "--no-tags", "--no-recurse-submodules"]
    git("fetch", *shallow, "origin", commit, attempts=attempts)
    git("checkout", "--quiet", "--detach", commit, attempts=attempts)
    shutil.rmtree(tree / ".git")
