"""Turns a step's command into one that clangd understands, and writes its settings."""

from __future__ import annotations

import hashlib
import json
import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# clang's CUDA prelude includes these. cuRAND is not part of the compiler, and 13 has no textures.
ABSENT_HEADERS = ("curand_mtgp32_kernel.h", "texture_fetch_functions.h")

_KEPT = re.compile(r"-[DU].|-std=|-isystem.|--rocm-path=|--hip-version=|-no(gpu|std)\w*inc")
_TAKES_A_PATH = ("-I", "-isystem", "-idirafter", "-include")
_CXX_HEADERS = re.compile(
    r"(.*/include/c\+\+)/vector|(.*/include/c\+\+/[^/]+)/bits/c\+\+config\.h|"
    r"(.*/sysroot/usr/include)/stdio\.h"
)
_STAMP = "# Written by `pants gpu-export`, which leaves it alone once it is edited. "


def host_headers(paths: Iterable[str]) -> list[str]:
    """The directories of the C++ and C libraries among a toolchain's files, in search order."""
    found = [match for match in map(_CXX_HEADERS.fullmatch, paths) if match]
    return [match[group] for group in (1, 2, 3) for match in found if match[group]]


def _language(step: Mapping[str, Any], toolkit_headers: Sequence[str]) -> list[str]:
    arch = step["arch"].split(", ")[-1]
    if "gpu-unit.hip" in step.get("files", {}):
        return ["-xhip", "--offload-device-only", f"--offload-arch={arch}", "-nogpulib"]
    if "gpu-unit.cu" not in step.get("files", {}):
        return ["-xc" if step["source"].endswith(".c") else "-xc++"]
    # The locked toolkit is not laid out as clang expects, so it is told each part.
    words = ["-xcuda", "-nocudainc", "-nocudalib", "-Xclang", "-target-sdk-version=12.0"]
    words += ["-include", "__clang_cuda_runtime_wrapper.h", "-idirafter", ".gpu/absent"]
    for directory in toolkit_headers:
        words += ["-isystem", directory, "-isystem", f"{directory}/cccl"]
    if "#include <hip/" in step["files"]["gpu-unit.cu"]:
        words += ["-include", "hip/hip_runtime.h"]
    return [*words, "--cuda-host-only", "--no-cuda-version-check"]


def clang_arguments(
    step: Mapping[str, Any],
    toolkit_headers: Sequence[str],
    system_headers: Sequence[str],
    mounts: Mapping[str, str],
) -> list[str]:
    """`mounts` gives the lasting place of each `.gpu/<name>`."""
    given = [*step["commands"][-1 if step["stage"] == "object" else 0]]
    given += shlex.split(step.get("files", {}).get("gpu-unit.rsp", ""))
    words = _language(step, toolkit_headers)
    for previous, word in zip(["", *given], given):
        if word in _TAKES_A_PATH or previous in _TAKES_A_PATH or _KEPT.match(word):
            words.append(word)
    words += ["-nostdlibinc"] if system_headers else []
    for directory in system_headers:
        words += ["-idirafter", directory]
    mount = re.compile(r"^(-isystem|--rocm-path=|)(\.gpu/[^/]+)")
    return ["clang", *(mount.sub(lambda m: m[1] + mounts.get(m[2], m[2]), word) for word in words)]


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
