"""How a plan names things: the place of a tree, the stem of an output, the hash of a path."""

from __future__ import annotations

from collections.abc import Sequence

_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
_DIGITS = "0123456789"


def is_identifier(text: str) -> bool:
    return text != "" and text[0] in _LETTERS and text.strip(_LETTERS + _DIGITS) == ""


def plain(text: str, also: str) -> str:
    """Letters, digits and `also`, with one `_` for each run of others: Starlark's are bytes."""
    safe = _LETTERS + _DIGITS + also
    kept = "".join(text[i] if text[i] in safe else " " for i in range(len(text)))
    return "_".join(part for part in kept.split(" ") if part)


def c_name(text: str) -> str:
    name = plain(text, "")
    return name if is_identifier(name) else "_" + name


def unique(words: Sequence[str]) -> list[str]:
    return list({word: True for word in words})


def mount(tree: str) -> str:
    """Where a step sees a tree."""
    return ".gpu/" + tree


def mounts(trees: Sequence[str]) -> dict[str, str]:
    return {mount(tree): tree for tree in trees}


def tree_of(path: str) -> str:
    """The tree that a path in a step's directory is in, or an empty string."""
    return path.split("/")[1] if path.startswith(".gpu/") else ""


def path_hash(path_bytes: Sequence[int]) -> str:
    """FNV-1a, in decimal, since Starlark has no hashlib."""
    value = 0xCBF29CE484222325
    for byte in path_bytes:
        value = (value ^ byte) * 0x100000001B3 % (1 << 64)
    return str(value)


def output_names(sources: Sequence[str], keep_suffix: bool = False) -> dict[str, str]:
    """Each source's stem: its file name, with as many directories as it takes to differ."""
    names: dict[str, str] = {}
    pending = list(sources)
    for depth in range(1, max([1, *(source.count("/") + 3 for source in sources)])):
        groups: dict[str, list[str]] = {}
        for source in pending:
            parts = source.split("/")
            stem = parts[-1].split(".")[0] or parts[-1]
            last = parts[-1] if keep_suffix or depth > len(parts) else stem
            name = "-".join([*parts[:-1][max(len(parts) - depth, 0) :], last])
            groups.setdefault(name, []).append(source)
        taken = {name: True for name in names.values()}
        pending = []
        for name, group in groups.items():
            if len(group) == 1 and name not in taken:
                names[group[0]] = name
            else:
                pending += group
    for index, source in enumerate(sorted(pending)):
        names[source] = f"{source.replace('/', '-')}-{index}"
    return names
