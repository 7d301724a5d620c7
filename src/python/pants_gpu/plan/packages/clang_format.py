"""clang-format, which `fmt` and `lint` run. It compiles nothing, and is locked like a compiler."""

from __future__ import annotations

from pants_gpu.plan.packages.model import solve, toolchain, tree

CLANG_FORMAT = toolchain(
    "gpu-clang-format",
    "clang-format",
    "22.1",
    lambda version, platform: [solve("clang-format", ["clang-format=" + version])],
    {
        "clang-format": tree(
            "clang-format",
            "clang-format {}",
            {"keep": ["bin/clang-format*", "lib/*.so*", "lib/*.dylib"]},
        )
    },
    runs_on_macos=True,
)
