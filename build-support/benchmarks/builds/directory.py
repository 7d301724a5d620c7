"""A workload from a copy of anyone's sources. Nothing is written to their directory."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from builds.workloads import HEADER_SUFFIXES, Target, Workload

_SOURCES = (".cu", ".cc", ".cpp")
_KERNEL = re.compile(r"__global__[^;{]*\{")


def _targets(sources: dict[str, str]) -> list[Target]:
    """Each directory is a program if it has a `main`, and otherwise a static library."""
    directories: dict[str, list[str]] = {}
    for path in sources:
        directories.setdefault(posixpath.dirname(path), []).append(path)
    mains = {path for path, text in sources.items() if re.search(r"\bint\s+main\s*\(", text)}
    return [
        Target(f"t{number}", "program" if mains & set(paths) else "static", paths)
        for number, paths in enumerate(directories.values())
    ]


def _salted(path: str, text: str, salt: int) -> str:
    """The name reaches every stage of the host's code, and of the GPU's."""
    space = "__device__" if path.endswith(".cu") else ""
    return f"{text}\nstatic {space} int salt{salt} __attribute__((used));\n"


def from_directory(
    root: Path, globs: Sequence[str], include_dirs: Sequence[str], flags: Sequence[str], edited: str
) -> Workload:
    def read(patterns: Sequence[str], suffixes: tuple[str, ...]) -> dict[str, str]:
        paths = sorted({path for pattern in patterns for path in root.glob(pattern)})
        return {
            str(path.relative_to(root)): path.read_text(errors="replace")
            for path in paths
            if path.suffix in suffixes
        }

    sources, headers = read(globs, _SOURCES), read(["**/*"], HEADER_SUFFIXES)
    with_kernels = [path for path, text in sources.items() if _KERNEL.search(text)]
    if not headers or not with_kernels:
        sys.exit(f"{root} needs a header, and a source that defines a kernel.")
    edited = edited or max(with_kernels, key=lambda path: len(sources[path]))
    if edited not in with_kernels:
        sys.exit(f"--edit takes a source that defines a kernel: {', '.join(with_kernels)}")

    def includers(header: str) -> int:
        named = re.compile(rf'include\s*["<]([^">]*/)?{re.escape(posixpath.basename(header))}[">]')
        return sum(bool(named.search(text)) for text in sources.values())

    def edit(salt: int) -> dict[str, str]:
        text = _KERNEL.sub(rf"\g<0> if (blockIdx.x == {salt}) return;", sources[edited], count=1)
        return {edited: _salted(edited, text, salt)}

    return Workload(
        _targets(sources),
        lambda salt: {**headers, **{p: _salted(p, text, salt) for p, text in sources.items()}},
        edit,
        max(headers, key=includers),
        flags=flags,
        include_dirs=include_dirs,
    )
