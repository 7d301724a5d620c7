"""Builds a tree in the store from conda packages, a plain archive or a commit."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.download import Network, download_archive, download_package
from pants_gpu.fetch.git import checkout
from pants_gpu.fetch.lock import Package
from pants_gpu.fetch.store import creating, tree_name
from pants_gpu.fetch.unpack import unpack_archive, unpack_packages


def _extract_header(tree: Path, header: Path) -> None:
    """Replaces hipRTC's built-ins library with the text of the header that it carries."""
    (library,) = tree.glob("lib/*")
    data, end = library.read_bytes(), b"#pragma clang diagnostic pop"
    header.parent.mkdir()
    text = data[data.index(b"#pragma clang diagnostic push") : data.rindex(end)] + end
    # A launch makes its grid on the host, which hipRTC never compiles for.
    header.write_bytes(text.replace(b"__attribute__((device)) dim3(uint32_t", b"dim3(uint32_t"))
    library.unlink()
    library.parent.rmdir()


def ensure_tree(source: dict[str, Any], store: Path, network: Network) -> Path:
    """`source` has `packages`, or `url` and `sha256`, or `repository` and `commit`.

    `keep` and `drop` are patterns over paths in the tree; `expect` is a file that must be there.
    """
    path = store / "trees" / tree_name(source)
    with creating(path) as tree:
        if tree:
            keep = source.get("keep", ["*"])
            if "packages" in source:
                packages = [Package(**entry) for entry in source["packages"]]
                archives = {p.file_name: download_package(p, store, network) for p in packages}
                unpack_packages(archives, tree, keep, source.get("drop", []))
                for pattern, scripts in source.get("scripts", {}).items():
                    for directory, name in itertools.product(tree.glob(pattern), scripts):
                        (directory / name).write_text(scripts[name])
                        (directory / name).chmod(0o755)
                if "embedded_header" in source:
                    _extract_header(tree, tree / source["embedded_header"])
            elif "url" in source:
                archive = download_archive(source["url"], source["sha256"], store, network)
                unpack_archive(archive, "The archive at `url`", tree, keep)
            else:
                checkout(source["repository"], source["commit"], tree, keep, network)
            if not (tree / source.get("expect", ".")).exists():
                raise GpuBuildError(
                    f"What was fetched has no {source['expect']}. Check its source."
                )
    return path
