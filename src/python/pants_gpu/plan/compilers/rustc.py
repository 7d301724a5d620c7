"""rustc, for kernels in a `#![no_std]` Rust crate. Its PTX goes on to ptxas.py."""

from __future__ import annotations

from pants_gpu.plan.compilers.common import unit_step
from pants_gpu.plan.compilers.ptxas import images_from_ptx
from pants_gpu.plan.model import Artifact, Job, Step, Unit, compiler, output, step
from pants_gpu.plan.names import mounts
from pants_gpu.plan.packages.model import Solve, solve, toolchain, tree


def _solves(version: str, platform: str) -> list[Solve]:
    take = ["rust", "rust-src", "libgcc", "libzlib"]
    return [solve("rustc", [f"rust={version}", f"rust-src={version}"], take)]


RUST = toolchain(
    "rustc",
    "Rust",
    "1.95",
    _solves,
    {
        "rustc": tree(
            "rustc",
            "Rust {}",
            {
                "keep": ["bin/rustc", "lib/*.so*", "lib/rustlib/src/rust/library/*"],
                "drop": ["lib/rustlib/*-linux-gnu/*", "*/library/vendor/*", "*/library/std/*"],
            },
        )
    },
)

_TOOLS = mounts(["rustc"])
# GPU kernels are an unstable feature of Rust. This lets a stable compiler accept them.
_ENV = {"RUSTC_BOOTSTRAP": "1"}
_LIBRARIES = ["libcompiler_builtins.rlib", "libcore.rlib"]


def _rustc(crate_type: str, source: str) -> list[str]:
    command = [".gpu/rustc/bin/rustc", "--target=nvptx64-nvidia-cuda", "--crate-type=" + crate_type]
    # Panic messages would otherwise hold the sandbox's path.
    command += ["-Zremap-cwd-prefix=.", "-Cpanic=abort", "-Ccodegen-units=1"]
    return [*command, "-L.", "./" + source]


def _core_step() -> Step:
    """The channel has no standard library for this target, so `core` is built from its source."""
    flags = ["-Copt-level=3", "--edition=2024", "--cap-lints=allow"]
    core = _rustc("rlib", ".gpu/rustc/lib/rustlib/src/rust/library/core/src/lib.rs")
    # rustc insists on this crate, and PTX needs nothing from it.
    builtins = "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n"
    return step(
        "rust-core",
        "Rust's core library",
        "nvptx64",
        "rlib",
        [[*core, *flags, "--crate-name=core"], _rustc("rlib", "compiler_builtins.rs") + flags],
        _LIBRARIES,
        _TOOLS,
        files={"compiler_builtins.rs": builtins},
        env=_ENV,
    )


def _to_ptx(job: Job, unit: Unit, virtual: str) -> tuple[list[Step], dict[str, Artifact]]:
    settings, core = job["settings"], _core_step()
    level = {"none": "1", "size": "s", "speed": "3"}[settings["optimization"]]
    command = [*_rustc("staticlib", unit["source"]), "--edition=2021", "--crate-name=kernels"]
    command += ["-Ctarget-cpu=" + virtual.replace("compute_", "sm_"), "-Copt-level=" + level]
    command += ["-Dwarnings"] if settings["warnings_as_errors"] else []
    # Only a real link brings in what the kernels call from `core`.
    command += ["-Clto=fat", "--emit=asm=unit.ptx,link=unit.a"]
    inputs, outputs = {name: output(core, name) for name in _LIBRARIES}, ["unit.ptx"]
    made = unit_step(
        job, unit, virtual, "ptx", [command], outputs, _TOOLS, reads=True, inputs=inputs, env=_ENV
    )
    return [core, made], {"ptx": output(made, "unit.ptx")}


RUSTC = compiler(
    "rustc",
    [".rs"],
    lambda job, unit: images_from_ptx(job, unit, _to_ptx),
    takes=["max_registers", "optimization"],
    # Any other Rust file is a module of such a crate, or is for the host.
    marker=r"#!\[\s*no_std\s*\]",
)
