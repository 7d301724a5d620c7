"""Reads a target's `flags` by a table of its compiler's options, and hands each to its stages.

The tables are in options/. A flag takes effect, is refused, or gets a warning that says why not.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict, cast

from pants_gpu.errors import GpuBuildError

# What follows an option's name. A LIST is cut at commas, and WORDS at spaces too.
NOTHING = ""
VALUE = "value"
LIST = "list"
WORDS = "words"
# In an option's `gives`, the flag as the user wrote it.
AS_IT_IS = ["{flag}"]


class Flags(TypedDict):
    """The words for each stage."""

    # Each is -DNAME or -UNAME, with any value.
    macros: list[str]
    # Headers to read before each source.
    includes: list[str]
    # What the last of these names is the language of every source.
    language: list[str]
    # For the GPU's compiler, in every step that runs it.
    compile: list[str]
    # Those of `compile` that all code must agree on for link-time optimisation.
    math: list[str]
    # For GCC, on plain C and C++.
    host: list[str]
    # For the device link: through the compiler's driver, straight to the linker, and to a linker
    # that optimises.
    link_driver: list[str]
    device_link: list[str]
    lto_link: list[str]
    fatbin: list[str]
    # For the host's link, and the names that follow -l.
    link: list[str]
    libraries: list[str]
    # Each is what a flag `needs`, a space, and the flag.
    conditions: list[str]
    warnings: list[str]


def no_flags() -> Flags:
    return {
        "macros": [],
        "includes": [],
        "language": [],
        "compile": [],
        "math": [],
        "host": [],
        "link_driver": [],
        "device_link": [],
        "lto_link": [],
        "fatbin": [],
        "link": [],
        "libraries": [],
        "conditions": [],
        "warnings": [],
    }


class Option(TypedDict):
    # One that ends in * may have its value joined to it, as in -DA.
    names: list[str]
    takes: str
    # The words for each key of `Flags`. {} is the value, or each item of it.
    gives: dict[str, list[str]]
    # If it is not empty, it has `gives` for each value, and any other has no effect.
    by_value: dict[str, dict[str, list[str]]]
    # A key of CONDITIONS in warnings.py: what a build must have for the flag to do anything.
    needs: str
    # The field to use in its place.
    field: str
    # Why it stops the build, or why it is left out with a warning.
    refused: str
    ignored: str


def option(
    names: str,
    takes: str = NOTHING,
    gives: Mapping[str, list[str]] | None = None,
    *,
    by_value: Mapping[str, dict[str, list[str]]] | None = None,
    needs: str = "",
    field: str = "",
    refused: str = "",
    ignored: str = "",
) -> Option:
    """`names` are the spellings, with spaces between. With nothing else said, it is to compile."""
    for stage in gives or {}:
        if stage not in no_flags():
            raise GpuBuildError(f"The option {names} is for `{stage}`, which is no stage.")
    return {
        "names": names.split(" "),
        "takes": takes,
        "gives": {"compile": AS_IT_IS} if gives is None else dict(gives),
        "by_value": dict(by_value or {}),
        "needs": needs,
        "field": field,
        "refused": refused
        or (f"Use the `{field}` field instead." if field and not ignored else ""),
        "ignored": ignored,
    }


# It goes to the compiler, which refuses what it does not know either.
_UNKNOWN = option("")


class Flag(TypedDict):
    option: Option
    # One word, or an option's name and then its value.
    words: list[str]
    value: str


def find_option(word: str, options: Sequence[Option]) -> tuple[Option | None, str | None]:
    """The option, and its value if that is in the same word."""
    name, equals, value = word.partition("=")
    for each in options:
        if name in each["names"] or name + "*" in each["names"]:
            return each, value if equals else None
    joined = {
        len(known): each
        for each in options
        for known in each["names"]
        if known.endswith("*") and word.startswith(known[:-1])
    }
    return (joined[max(joined)], word[max(joined) - 1 :]) if joined else (None, None)


def split_flags(label: str, words: Sequence[str], options: Sequence[Option]) -> list[Flag]:
    flags: list[Flag] = []
    is_value = False
    for word in words:
        if is_value:
            flags[-1]["words"].append(word)
            flags[-1]["value"], is_value = word, False
            continue
        found, value = find_option(word, options)
        flags.append({"option": found or _UNKNOWN, "words": [word], "value": value or ""})
        is_value = value is None and flags[-1]["option"]["takes"] != NOTHING
    if is_value and not flags[-1]["option"]["refused"]:
        raise GpuBuildError(f"{label} has `{words[-1]}` last in `flags`.\nPut its value after it.")
    return flags


def _cut_at_commas(text: str) -> list[str]:
    """As nvcc does: not in double quotes, and not at `\\,`. Nor in brackets, where it fails."""
    items, depth, quoted = [""], 0, False
    for index in range(len(text)):
        character = text[index]
        quoted = quoted != (character == '"')
        depth += 0 if quoted else {"(": 1, ")": -1}.get(character, 0)
        if character != "," or quoted or depth > 0:
            items[-1] += character
        elif items[-1].endswith("\\"):
            items[-1] = items[-1][:-1] + ","
        else:
            items.append("")
    return [item for item in items if item]


def _items(flag: Flag) -> list[str]:
    takes = flag["option"]["takes"]
    if takes in [NOTHING, VALUE]:
        return [flag["value"]]
    items = _cut_at_commas(flag["value"])
    if takes == WORDS:
        return [word for item in items for word in item.split(" ") if word]
    # In -DSIZES=1,2 no macro can be named 2, so the comma is part of the value.
    is_one_macro = "macros" in flag["option"]["gives"] and any(item[0].isdigit() for item in items)
    return [flag["value"]] if is_one_macro else items


_SHELL_ACTS_ON = ["$", "`", ";", "&", "|", "<", ">", "(", ")", '"', "'", "\\", "*", "\n"]


def _check(label: str, flag: Flag) -> None:
    if flag["option"]["refused"]:
        raise GpuBuildError(
            f"{label} has `{flag['words'][0]}` in `flags`, but the rule owns that flag.\n"
            + flag["option"]["refused"]
        )
    # nvcc hands its arguments to a shell. What takes another way may hold anything.
    is_passed = AS_IT_IS in flag["option"]["gives"].values()
    for word in flag["words"] if is_passed else []:
        special = [character for character in _SHELL_ACTS_ON if character in word]
        if special:
            raise GpuBuildError(
                f"{label} has `{word}` in `flags`, and the compiler's shell would act on its "
                f"`{special[0]}`.\nRemove it."
            )


def route_flags(label: str, words: Sequence[str], options: Sequence[Option]) -> Flags:
    routed = cast("dict[str, list[str]]", no_flags())
    for flag in split_flags(label, words, options):
        _check(label, flag)
        found, text = flag["option"], " ".join(flag["words"])
        why = found["ignored"]
        if found["by_value"] and flag["value"] not in found["by_value"]:
            why = f"only {', '.join(found['by_value'])} can be had."
        if why:
            routed["warnings"].append(f"`{text}` in `flags` has no effect: {why}")
            continue
        for stage, forms in found["by_value"].get(flag["value"], found["gives"]).items():
            if forms == AS_IT_IS:
                routed[stage].extend(flag["words"])
            else:
                routed[stage].extend([form.format(item) for item in _items(flag) for form in forms])
        routed["conditions"].extend([f"{found['needs']} {text}"] if found["needs"] else [])
    return cast(Flags, routed)


def given_for(stage: str, words: Sequence[str], options: Sequence[Option]) -> list[str]:
    """The values that one stage gets, for a caller who checks nothing else of the flags."""
    flags = split_flags("", [*words, ""], options)
    wanted = [
        f for f in flags if stage in f["option"]["by_value"].get(f["value"], f["option"]["gives"])
    ]
    return [item for flag in wanted for item in _items(flag)]
