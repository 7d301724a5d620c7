"""`describe LOCK [SCOPE]` prints a lock as JSON. `tree SOURCE` puts one of its trees at ./tree."""

from __future__ import annotations

import json
import os
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src/python"))

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.download import Network
from pants_gpu.fetch.lock import host_platform, parse_lock
from pants_gpu.fetch.recipes import open_lock, tree_source, trees_with
from pants_gpu.fetch.trees import ensure_tree


def describe(path: str, scope: str = "") -> None:
    content, platform = Path(path).read_bytes(), host_platform()
    lock = open_lock(scope, content, path) if scope else parse_lock(content, path)
    names = sorted({p.component for p in lock.packages if p.platform in (platform, "any")})
    sources = {name: tree_source(lock, platform, name) for name in trees_with(names)}
    facts = {"version": lock.version, "archs": lock.archs, "is_arm": platform.endswith("aarch64")}
    print(
        json.dumps({**facts, "platform": platform, "components": names, "sources": sources}),
        flush=True,
    )


def tree(description: str) -> None:
    network = Network(os.environ.get("PANTS_GPU_CONDA_MIRROR"))
    made = ensure_tree(json.loads(description), Path(sys.prefix).parents[1] / "store", network)
    shutil.copytree(made, "tree", symlinks=True)


if __name__ == "__main__":
    try:
        describe(*sys.argv[2:]) if sys.argv[1] == "describe" else tree(sys.argv[2])
    except (GpuBuildError, OSError) as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    # The conda client's threads can crash the interpreter while it shuts down.
    os._exit(0)
