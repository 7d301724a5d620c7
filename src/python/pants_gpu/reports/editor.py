"""What `gpu-export` adds to each compiler's own arguments for clangd, and its .clangd file."""

from __future__ import annotations

import hashlib
import json
import posixpath
import re
from collections.abc import Iterable, Sequence

# clang's CUDA prelude includes these. cuRAND is not part of the compiler, and 13 has no textures.
ABSENT_HEADERS = ("curand_mtgp32_kernel.h", "texture_fetch_functions.h")

_CXX_HEADERS = re.compile(
    r"(.*/include/c\+\+)/vector|(.*/include/c\+\+/[^/]+)/bits/c\+\+config\.h|"
    r"(.*/sysroot/usr/include)/stdio\.h"
)
_STAMP = "# Written by `pants gpu-export`, which leaves it alone once it is edited. "


def host_headers(paths: Iterable[str]) -> list[str]:
    """The directories of the C++ and C libraries among a toolchain's files, in search order."""
    found = [match for match in map(_CXX_HEADERS.fullmatch, paths) if match]
    return [match[group] for group in (1, 2, 3) for match in found if match[group]]


def clang_arguments(
    own: Sequence[str], system_headers: Sequence[str], home: str
) -> tuple[str, ...]:
    """A compiler's `own` arguments, with the toolchain's C and C++ libraries and ABSENT_HEADERS."""
    searched = [word for d in (f"{home}/absent", *system_headers) for word in ("-idirafter", d)]
    return ("clang", *own, *(["-nostdlibinc"] if system_headers else []), *searched)


def clangd_settings(database: str, files: Iterable[str]) -> str:
    """Only for the directories of those files, so that other C++ keeps its own database."""
    directories = sorted({posixpath.join(posixpath.dirname(file), "") for file in files})
    escaped = (re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", directory) for directory in directories)
    patterns = json.dumps([f"{directory}[^/]*" for directory in escaped], ensure_ascii=False)
    body = (
        f"If:\n  PathMatch: {patterns}\n"
        f"CompileFlags:\n  CompilationDatabase: {json.dumps(database, ensure_ascii=False)}\n"
    )
    return _stamped(body)


def _stamped(body: str) -> str:
    return f"{_STAMP}{hashlib.sha256(body.encode()).hexdigest()[:12]}\n{body}"


def is_ours(settings: str) -> bool:
    return settings == _stamped(settings.partition("\n")[2])
