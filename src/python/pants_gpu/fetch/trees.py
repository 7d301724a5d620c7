"""Builds a tree in the store from conda packages, a plain archive or a commit."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import Any

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.contents import write_contents
from pants_gpu.fetch.download import Network, download_archive, download_package
from pants_gpu.fetch.git import checkout
from pants_gpu.fetch.lock import Package
from pants_gpu.fetch.store import creating, tree_name
from pants_gpu.fetch.unpack import leave_enclosing_directory, unpack_archive, unpack_packages
from pants_gpu.fetch.wheels import download_wheel


def _from_packages(
    source: dict[str, Any], tree: Path, store: Path, network: Network
) -> dict[str, list[str]]:
    packages = [Package(**entry) for entry in source["packages"]]
    archives = {p.file_name: download_package(p, store, network) for p in packages}
    paths = unpack_packages(archives, tree, source.get("keep", ["*"]), source.get("drop", []))
    for pattern, scripts in source.get("scripts", {}).items():
        for directory, name in itertools.product(tree.glob(pattern), scripts):
            (directory / name).write_text(scripts[name])
            (directory / name).chmod(0o755)
    for pattern, place in source.get("move", {}).items():
        for directory in list(tree.glob(pattern)):
            os.renames(directory, tree / place)
    return {package.name: paths[package.file_name] for package in packages}


def ensure_tree(source: dict[str, Any], store: Path, network: Network) -> Path:
    """`source` has `packages`; or `sha256` and a `url` or a `wheel`; or `repository` and `commit`.

    `keep` and `drop` are patterns over paths in the tree; `expect` is a file that must be there. A
    requirement's has `contents`, for `write_contents`.
    """
    path = store / "trees" / tree_name(source)
    with creating(path) as tree:
        if tree:
            keep, paths = source.get("keep", ["*"]), {}
            if "packages" in source:
                paths = _from_packages(source, tree, store, network)
            elif "wheel" in source:
                archive = download_wheel(source["wheel"], source["sha256"], store, network)
                unpack_archive(archive, source["wheel"], tree, keep)
            elif "url" in source:
                archive = download_archive(source["url"], source["sha256"], store, network)
                unpack_archive(archive, "The archive at `url`", tree, keep)
                if keep == ["*"]:
                    leave_enclosing_directory(
                        tree, source["contents"]["include_dirs"], source["contents"]["headers"]
                    )
            else:
                checkout(source["repository"], source["commit"], tree, keep, network)
            if not (tree / source.get("expect", ".")).exists():
                raise GpuBuildError(
                    f"What was fetched has no {source['expect']}. Check its source."
                )
            if "contents" in source:
                write_contents(tree, source["contents"], paths)
    return path
