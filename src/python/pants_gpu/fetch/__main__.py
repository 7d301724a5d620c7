"""`python -m pants_gpu.fetch`: does the one job that $PANTS_GPU_JOB describes in JSON."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.download import Network, download_package, load_rattler
from pants_gpu.fetch.lock import Package, render_lock
from pants_gpu.fetch.locking import make_lock
from pants_gpu.fetch.requirement_locking import lock_requirements
from pants_gpu.fetch.trees import ensure_tree


def run(job: dict[str, Any]) -> None:
    store = Path(job["store"]).resolve()
    network = Network(job["mirror"], job["retries"], **job.get("wheels", {}))
    if "tree" not in job or "packages" in job["tree"]:
        load_rattler()
    if "package" in job:
        download_package(Package(**job["package"]), store, network)
    elif "tree" in job:
        print(ensure_tree(job["tree"], store, network))
    elif "requirements" in job:
        print(lock_requirements(**job["requirements"], store=store, network=network), end="")
    else:
        print(render_lock(make_lock(**job["lock"], store=store, network=network)), end="")


if __name__ == "__main__":
    status = 1
    try:
        run(json.loads(os.environ["PANTS_GPU_JOB"]))
        status = 0
    except ModuleNotFoundError as error:
        print(
            f"{error}. "
            'Add "py-rattler==0.25.*", "pyelftools" and "requests" to `[GLOBAL].plugins`.',
            file=sys.stderr,
        )
    except (GpuBuildError, OSError) as error:
        print(error, file=sys.stderr)
    sys.stdout.flush()
    # rattler's threads can crash the interpreter while it shuts down.
    os._exit(status)
