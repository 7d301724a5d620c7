"""What the flags of a target, and of the libraries that it links, add to its host link."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from pants_gpu.plan.dependencies import Dependency
from pants_gpu.plan.model import Job, Unit
from pants_gpu.plan.names import unique
from pants_gpu.plan.packages.gcc import SYSTEM_LIBRARIES
from pants_gpu.plan.packages.nvidia import named_by_flags
from pants_gpu.plan.settings import Settings


class UserLink(TypedDict):
    words: list[str]
    openmp: bool
    # Whether they ask for the C++ runtime of the machine that runs it.
    shares_cxx: bool
    warnings: list[str]


# A link has these, or has no use for them, whether or not it is asked.
_ALWAYS_LINKED = ["amdhip64", "cudadevrt", "cudart_static", "culibos", "stdc++fs"]
# Code that is compiled with one of these cannot be linked without it.
_ALSO_LINKED = ["-fopenmp", "-pg", "-pthread", "--coverage"]


def user_link(
    job: Job, linked: Sequence[Settings], archives: Sequence[Unit], included: Sequence[Dependency]
) -> UserLink:
    """It takes all `link_flags`. Of another library's `flags`, it takes what its objects need."""
    own, is_archive = job["settings"]["routed"]["link"], job["settings"]["output"] == "static"
    words = [
        word
        for index, word in enumerate(own)
        if not word.startswith("-L")
        and (not is_archive or "-Xlinker" in own[max(index - 1, 0) : index + 1])
    ]
    routed = [word for each in linked for word in each["routed"]["link"]]
    given = [word for each in linked for word in each["link_flags"]]
    compiled = [word for each in linked for word in each["host_flags"]]
    words += unique([word for word in routed + compiled if word in _ALSO_LINKED])
    warnings = [
        f"`{word}` in `{field}` has no effect: put the archive itself in `sources`."
        for field, some in [("flags", routed), ("link_flags", given)]
        for word in unique(some)
        if word.startswith("-L") and not word.startswith("-L/")
    ]
    words += unique([word for word in routed + given if word.startswith("-L/")])
    searched = [*words, *("-L" + d for d in job["toolkit"]["components"]["host"]["link_dirs"])]
    may_be_anywhere = is_archive or any(word.startswith("-L/") for word in searched)
    had = _ALWAYS_LINKED + [each["source"].split("/")[-1][3:-2] for each in archives]
    # A requirement's are -l:lib<name>.<ending>.
    had += [flag[6:].split(".")[0] for each in included for flag in each["link_flags"]]
    had += [soname[3:].split(".")[0] for each in included for soname in each["loaded"]]

    def library(name: str) -> list[str]:
        if name == "gomp":
            return ["-fopenmp"]
        return [] if name in had or named_by_flags([name]) else ["-l" + name]

    for name in unique([name for each in linked for name in each["routed"]["libraries"]]):
        if may_be_anywhere or name in SYSTEM_LIBRARIES or library(name) != ["-l" + name]:
            words += library(name)
        else:
            warnings.append(
                f"`-l{name}` in `flags` has no effect: the toolchain has no such library."
            )
    for word in [word for word in given if word != "-lstdc++" and not word.startswith("-L")]:
        words += library(word[2:]) if word.startswith("-l") else [word]
    return {
        "words": words,
        "openmp": "-fopenmp" in words,
        "shares_cxx": "-lstdc++" in given or "-shared-libgcc" in given,
        "warnings": warnings,
    }
