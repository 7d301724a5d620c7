"""The store's layout. Whatever has its final name is whole and verified."""

from __future__ import annotations

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Raise this when unpacking changes what a tree holds, so that older trees are not reused.
_TREE_LAYOUT = 2


def tree_name(source: dict[str, Any]) -> str:
    """Names a tree by what pins its content. Where it comes from is not part of that."""
    if "packages" in source:
        pins = sorted(package["sha256"] for package in source["packages"])
    else:
        pins = [source.get("sha256") or source["commit"]]
    recipe = [
        *map(source.get, ("keep", "drop", "scripts")),
        *filter(None, [source.get("contents"), source.get("move")]),
    ]
    identity = json.dumps([_TREE_LAYOUT, pins, *recipe])
    return hashlib.sha256(identity.encode()).hexdigest()[:24]


@contextmanager
def creating(final: Path, is_whole: Callable[[Path], bool] = Path.exists) -> Iterator[Path | None]:
    """Yields where to build `final`, or None if it is there. Other processes wait their turn."""
    final.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{final}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if final.exists() and is_whole(final):
            yield None
            return
        scratch = Path(f"{final}.partial")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch / final.name
            (scratch / final.name).rename(final)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
