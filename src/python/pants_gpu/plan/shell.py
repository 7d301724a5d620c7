"""How Pants and Bazel both run a step: by /bin/sh, with these variables and no others."""

from __future__ import annotations

from collections.abc import Sequence

STEP_ENV = {
    "LC_ALL": "C",
    # Tools are called by path. An unset PATH would mean the host's default one.
    "PATH": ".gpu/cuda/bin",
    # Debug information records the working directory, and compilers trust $PWD for its name.
    "PWD": "/proc/self/cwd",
    "TMPDIR": ".",
}

# On a full disk, ptxas and fatbinary cut their output short and report success.
_HAS_ROOM = "{ printf %9000s '' >.gpu-room || { echo error: the disk is full >&2; false; }; }"


def quote(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"


def script(commands: Sequence[list[str]], outputs: Sequence[str]) -> str:
    """One line that takes each word literally, and fails on a failure or a missing output."""
    lines = [" ".join(quote(word) for word in command) for command in commands]
    for name in [quote(output) for output in outputs]:
        lines.append(f"{{ [ -f {name} ] || {{ echo error: no {name} was made >&2; false; }}; }}")
    return " && ".join(lines + ([_HAS_ROOM] if outputs else []))
