"""Says why two builds of one library may differ."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from pants_gpu.sources.includes import strip_comments

_CLOCK = re.compile(r"\b__(?:DATE|TIME|TIMESTAMP)__\b")


def likely_causes(
    outputs: Iterable[bytes], inputs: Mapping[str, bytes], directories: Iterable[str]
) -> list[str]:
    """`outputs` are those that differ, and `directories` are where the builds ran."""
    causes = []
    for path, content in sorted(inputs.items()):
        in_code = set(_CLOCK.findall(strip_comments(content)))
        for number, line in enumerate(content.decode(errors="replace").split("\n"), 1):
            for macro in sorted(in_code.intersection(_CLOCK.findall(line.partition("//")[0]))):
                causes.append(f"{path}:{number} uses {macro}, which reads the clock.")
    if any(directory.encode() in output for output in outputs for directory in directories):
        causes.append("The outputs hold the build directory's path. Check the target's `flags`.")
    return causes or [
        "None was found in the sources. Check `flags`, and whether the toolchain is an installed "
        "one or a CUDA before 12.9."
    ]
