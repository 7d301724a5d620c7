"""Rewrites this repository's locks: `build-support/dev python build-support/relock.py NAME...`.

A name is `interpreters`, `tools`, `python`, `headers`, `hip-names`, a header library such as
`cutlass`, or a toolchain and version such as `cuda-13.0`.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from provision import PINS, REPOSITORY, conda_tree

sys.path.insert(0, str(REPOSITORY / "src/python"))

from hip_names import write_names
from pants_gpu.fetch.download import Network
from pants_gpu.fetch.lock import Lock, Package, render_lock
from pants_gpu.fetch.locking import make_lock
from pants_gpu.fetch.recipes import SHIPPED
from pants_gpu.fetch.solve import solve_component
from pants_gpu.plan.registry import HEADER_LIBRARIES, TOOLCHAINS
from pants_gpu.sources.includes import scan
from pants_gpu.sources.system_headers import LIST, WHOLE_DIRECTORIES

STORE = Path(sys.prefix).parents[1] / "store"
BOTH = ["linux-64", "linux-aarch64"]
OWN_LOCKS = {
    "interpreters": (BOTH, {f"python{v}": [f"python={v}"] for v in ("3.9", "3.12", "3.13")}),
    "tools": (
        BOTH[:1],
        {
            "bazel": ["bazel=9", "openjdk=21"],
            "bubblewrap": ["bubblewrap"],
            "buildifier": ["buildifier=8"],
            "cargo": ["rust=1.95", "pkg-config"],
            "clangd": ["clang-tools=22", "clang-22"],
            "cmake": ["cmake", "ninja", "sccache"],
            "lavapipe": ["mesa-lavapipe", "libvulkan-loader"],
            "strace": ["strace"],
        },
    ),
}
# Rust's package asks for a GCC, which the tests have already.
TAKEN = {"cargo": ["rust", "rust-std-*", "pkg-config", "libgcc", "libzlib"]}
# Pure Python, which Bazel's actions import.
PYELFTOOLS = "pyelftools==0.32"
# The oldest Python that each list of requirements must install on.
PYTHONS = {
    "bootstrap": "3.9",
    "pants": "3.9",
    "pex": "3.9",
    "dev": "3.12",
    "servers": "3.13",
    "fetch": "3.12",
    "torch": "3.12",
}


def solved(platform: str, component: str, specs: list[str], take: str = "*") -> list[Package]:
    return solve_component(
        platform, component, specs, TAKEN.get(component, [take]), STORE, Network()
    )


def list_system_headers() -> None:
    names, of_cuda, included = set(), set(), {"cuda_runtime.h"}
    search = re.compile(r".*/include/(?:c\+\+/(?:[^/]*-linux-gnu/)?|cccl/)?(.*)")
    for lock in sorted(SHIPPED.glob("cuda-*.toml")):
        tree = conda_tree(STORE, "compiler", lock)
        for path in filter(Path.is_file, tree.rglob("*")):
            if found := search.fullmatch(f"/{path.relative_to(tree)}"):
                names.add(found[1])
                of_cuda |= {found[1]} if found[0].startswith("/targets/") else set()
                includes = scan(found[1], path.read_bytes()).includes
                included |= {
                    include.name
                    for include in includes
                    if not (include.quoted and (path.parent / include.name).exists())
                }
    kept = sorted(name for name in names if not name.startswith(WHOLE_DIRECTORIES))
    LIST.write_text(
        "".join(f"{name}{'*' * (name in of_cuda)}{'+' * (name in included)}\n" for name in kept)
    )


def list_hip_names() -> None:
    hip, cuda = (SHIPPED / f"{s}-{TOOLCHAINS[s]['version']}.toml" for s in ("hip", "cuda"))
    trees = [conda_tree(STORE, name, cuda) for name in ("cuda", "nvrtc")]
    nvidia = [directory for tree in trees for directory in tree.glob("targets/*/include")]
    amd = conda_tree(STORE, "rocm", hip) / "include/hip"
    write_names(SHIPPED.parent / "hip/include/hip", amd, nvidia)


def relock(name: str) -> None:
    if name == "python":
        for requirements, python in PYTHONS.items():
            command = [Path(sys.executable).with_name("uv"), "pip", "compile", "--quiet"]
            flags = ["--generate-hashes", "--no-header", "--no-annotate", "--system-certs"]
            # BuildStream asks for this, which has no wheel, and only its programs are used.
            flags.append("--no-emit-package=pluginbase")
            # PyTorch needs this only for `torch.compile`.
            flags.append("--no-emit-package=triton")
            files = [f"{requirements}.in", "-o", f"{requirements}.txt"]
            subprocess.run(
                [*command, *flags, f"--python-version={python}", *files],  # type: ignore[list-item]
                cwd=PINS / "python",
                check=True,
            )
    elif name == "headers":
        list_system_headers()
    elif name == "hip-names":
        list_hip_names()
    elif name in OWN_LOCKS:
        platforms, tools = OWN_LOCKS[name]
        packages = [
            package
            for tool, specs in tools.items()
            for platform in platforms
            for package in solved(platform, tool, specs)
        ]
        if name == "interpreters":
            pure = solved(BOTH[0], "pyelftools", [PYELFTOOLS], "pyelftools")
            packages += [replace(package, platform="any") for package in pure]
        (PINS / f"locks/{name}.toml").write_text(render_lock(Lock(name, name, (), tuple(packages))))
    elif name in HEADER_LIBRARIES:
        # Only headers are kept, so one platform's package serves all.
        packages = [
            replace(package, platform="any")
            for release in HEADER_LIBRARIES[name]["releases"]
            for package in solved(BOTH[0], f"{name}-{release}", [f"{name}=={release}"], name)
        ]
        lock = Lock(name, "releases", (), tuple(packages))
        (SHIPPED / f"{name}-releases.toml").write_text(render_lock(lock))
    else:
        toolchain, _, version = name.rpartition("-")
        lock = make_lock(toolchain, version, BOTH, STORE, Network())
        (SHIPPED / f"{name}.toml").write_text(render_lock(lock))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        relock(argument)
    os._exit(0)
