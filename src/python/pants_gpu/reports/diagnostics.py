"""Turns the logs of many steps into one report, in the repository's paths and lines."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

_FIRST_RENUMBERED_LINE = 1_000_001

_NOISE = re.compile(
    r"""\s*$ | (ptxas|nvlink)\ info | \s+\d+\ bytes\ stack\ frame | Remark:\ The\ warnings\ can
    | \d+\ (catastrophic\ )?(error|warning)s?\ (detected|generated|and) | [cC]ompilation\ terminated
    | warning:\ \d+\ warnings?\ emitted | error:\ aborting\ due\ to | For\ more\ information
    | .*,\ needed\ by\ \S*/stubs/\S*,\ not\ found
    | ptxas\ fatal\s*:\ Ptx\ assembly\ aborted | (In\ file\ included|\s+)\ from\ .*[:,]$""",
    re.VERBOSE,
)
_LOCATION = re.compile(r"^(?P<path>[^\s(:][^(:]*)(?P<line>\(\d+\):|:\d+:)")
_RENUMBERED = re.compile(r"(?:(?<=\()|(?<=line )|(?<=\S:))1\d{6}\b")
_PTX_LINE = re.compile(r"^ptxas (?:\.\./)?unit\.ptx, line (\d+); *", re.MULTILINE)
_KILLED = re.compile(
    r"died due to signal 9|Killed signal terminated|^Killed|: Killed", re.MULTILINE
)
_TOO_NEW = re.compile(
    r"requires (SPIR-V|Vulkan)|current targeted SPIR-V version|not allowed by Vulkan"
)
_MISSING_HEADER = re.compile(
    r"fatal error: (?:(.+): No such file|'(.+)' file not found)|for header name: (.+)"
)
_UNDEFINED = re.compile(
    r"[Uu]ndefined reference to [`'](.+?)'(?: in '.*)?$|undefined (?:\w+ )?symbol: (.+)"
    r"|Unresolved extern function '(.+)'",
    re.MULTILINE,
)


@dataclass(frozen=True)
class StepLog:
    source: str
    arch: str
    text: str
    exit_code: int = 0


def true_lines(log: str, line_table: Sequence[str]) -> str:
    """Undoes the renumbering that helpers/renumber.awk applies to preprocessed text."""

    def restore(match: re.Match[str]) -> str:
        index = int(match[0]) - _FIRST_RENUMBERED_LINE
        return line_table[index] if 0 <= index < len(line_table) else match[0]

    return _RENUMBERED.sub(restore, log)


def names_ptx_line(log: str) -> bool:
    return bool(_PTX_LINE.search(log))


def locate_in_ptx_file(log: str, source: str) -> str:
    return _PTX_LINE.sub(lambda match: f"{source}({match[1]}): ", log)


def locate_in_sources(log: str, ptx: str) -> str:
    """Replaces lines of generated PTX, which has line information, with those of its sources."""
    files = dict(re.findall(r'^\s*\.file\s+(\d+)\s+"(?:/proc/self/cwd/)?(.*?)"', ptx, re.MULTILINE))
    lines = ptx.split("\n")

    def locate(match: re.Match[str]) -> str:
        # Code inlined from the toolkit is blamed on the nearest line of the user's own.
        for line in reversed(lines[: int(match[1])]):
            if line.lstrip().startswith(".loc"):
                for file, number in re.findall(r"(?:\.loc|inlined_at)\s+(\d+) (\d+)", line):
                    if not files.get(file, "/").startswith((".gpu/", "/")):
                        return f"{files[file]}({number}): "
        return match[0]

    return _PTX_LINE.sub(locate, log)


def link_in_sources(log: str, sources: Mapping[str, str]) -> str:
    """A linker's words with no path of the sandbox. `sources` are what its inputs are made from."""
    log = "\n".join(line for line in log.splitlines() if not _NOISE.match(line))
    log = re.sub(
        r"^collect2: .*\n?|^(?:\S*[/-])?ld: |/proc/self/cwd/(?:\./)?", "", log, flags=re.MULTILINE
    )
    log = re.sub(r"\S*\.gpu/\S*/(?=[^/\s]+\.(?:o|a|so)\b)", "", log)
    log = re.sub(r"\S*(?:\.cudafe1\.(?:cpp|stub\.c)|\bunit\.cup):(?=\(|\d)", "", log)
    # One link has many tables of lines, and does not say whose each number is.
    log = re.sub(r"(?<=\S):1\d{6}\b", "", log)
    inputs = r"(?:kernels\.a\()?(?<![\w./-])(k?\d+\.\w+)\b(?:\)(?=:))?"
    return re.sub(inputs, lambda match: sources.get(match[1]) or match[0], log)


def missing_headers(report: str) -> list[str]:
    return list(dict.fromkeys("".join(groups) for groups in _MISSING_HEADER.findall(report)))


def undefined_symbols(report: str) -> list[str]:
    return list(dict.fromkeys("".join(groups) for groups in _UNDEFINED.findall(report)))


def _messages(log: str) -> list[str]:
    """Splits a log so that each message keeps its excerpt and its notes."""
    messages: list[str] = []
    for line in log.splitlines():
        if _NOISE.match(line):
            continue
        line = _LOCATION.sub(lambda m: posixpath.normpath(m["path"]) + m["line"], line)
        if messages and (line[0].isspace() or not re.search("error|warning|fatal", line, re.I)):
            messages[-1] += "\n" + line
        else:
            messages.append(line)
    return messages


def has_messages(log: str) -> bool:
    return any(not _NOISE.match(line) for line in log.splitlines())


def merged(logs: Iterable[StepLog]) -> str:
    """Each distinct message once, however many sources and architectures gave it."""
    return "\n".join(dict.fromkeys(message for log in logs for message in _messages(log.text)))


def _first(names: Sequence[str]) -> str:
    """A source may have thousands of variants."""
    return ", ".join(names[:16]) + (f" and {len(names) - 16} more" if len(names) > 16 else "")


def failure_report(label: str, logs: Sequence[StepLog]) -> str:
    archs: dict[str, dict[str, None]] = {}
    for log in logs:
        archs.setdefault(log.source, {})[log.arch] = None
    lines = [
        f"{label} failed to {f'compile {source}' if source else 'link'} for {_first(list(names))}."
        for source, names in archs.items()
    ]
    text = merged(logs)
    lines += ["", text] if text else []
    if re.search(
        r"nvlink.*Undefined reference|Unresolved extern|lld: error: undefined hidden", text
    ):
        lines.append(
            "\nFor device code to cross sources, each of their targets must set `rdc=True`."
        )
    if _TOO_NEW.search(text):
        lines.append("\nThat feature is newer than the target's `target_env`. Raise it.")
    if any(log.exit_code in (-9, 137) or _KILLED.search(log.text) for log in logs):
        lines.append(
            "\nThe compiler was killed (SIGKILL), which usually means that memory ran out. "
            "Set `[gpu].max_heavy_compiles`, lower `[GLOBAL].process_execution_local_parallelism`, "
            "or add memory."
        )
    return "\n".join(lines)
