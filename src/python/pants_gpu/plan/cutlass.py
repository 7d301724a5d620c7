"""Checks a `cutlass_headers` target."""

CUTLASS_REPOSITORY = "https://github.com/NVIDIA/cutlass.git"

def _is_hash(text, length):
    # type: (str, int) -> bool
    return len(text) == length and text.strip("0123456789abcdef") == ""

def _problem(pin):
    # type: (dict) -> str
    if len([name for name in ["version", "commit", "url"] if pin[name]]) != 1:
        return "must set exactly one of `version`, `commit` and `url`."
    if pin["commit"] and not _is_hash(pin["commit"], 40):
        return "has `commit` set to `{}`. Branches, tags and short hashes can move, so they are not reproducible. Use the commit's 40-digit hash.".format(pin["commit"])
    if pin["url"] and not _is_hash((pin["sha256"] or "").lower(), 64):
        return "sets `url`, so it needs `sha256`: the 64 digits that `sha256sum` prints."
    if pin["sha256"] and not pin["url"]:
        return "sets `sha256` without `url`. Remove it."
    if not pin["commit"] and pin["repository"] != CUTLASS_REPOSITORY:
        return "sets `repository` without `commit`. Remove it."
    return ""

def check_cutlass(label, pin):
    # type: (str, dict) -> str
    """The first thing wrong with a target's fields, or an empty string."""
    problem = _problem(pin)
    return problem and label + " " + problem

def unknown_cutlass(label, version, releases):
    # type: (str, str, list[str]) -> str
    """The message for a `version` that has no lock."""
    message = "{} asks for CUTLASS {}, and the plugin has locks only for {}.\nFor another release, set `commit` to its hash, or `url` and `sha256` to its archive."
    return message.format(label, version, ", ".join(releases))
