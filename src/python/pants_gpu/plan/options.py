"""Checks the settings that every language shares, and the user's own flags."""

_CHOICES = {
    "debug_info": ["none", "lines", "full"],
    "linkage": ["dynamic", "static"],
    "optimization": ["none", "size", "speed"],
    "output": ["kernels", "shared", "static"],
    "std": ["c++11", "c++14", "c++17", "c++20"],
}

_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

def _is_identifier(text):
    # type: (str) -> bool
    return text != "" and text[0] in _LETTERS and text.strip(_LETTERS + "0123456789") == ""

def _flag_error(flag, owned):
    # type: (str, dict[str, str]) -> str
    for pattern, field in owned.items():
        if flag.split("=")[0].split(" ")[0] == pattern or (pattern.endswith("*") and flag.startswith(pattern[:-1])):
            return "has `{}` in `flags`, but the rule owns that flag.\n{}".format(
                flag,
                "Use the `{}` field instead.".format(field) if field else "Remove it.",
            )

    # nvcc hands its arguments to a shell. Macros take another way, so they may hold anything.
    special = [c for c in ["$", "`", ";", "&", "|", "<", ">", "(", ")", "\"", "'", "\\", "*", "\n"] if c in flag]
    if special and not flag.startswith("-D"):
        return "has `{}` in `flags`, and the compiler's shell would act on its `{}`.\nRemove it.".format(flag, special[0])
    return ""

def _error(settings, owned):
    # type: (dict, dict[str, str]) -> str
    for field, choices in _CHOICES.items():
        if settings.get(field, choices[0]) not in choices:
            return "has `{}` set to `{}`.\nUse one of: {}.".format(field, settings[field], ", ".join(choices))
    for define in settings["defines"]:
        if not _is_identifier(define.split("=")[0].split("(")[0]) or "\n" in define:
            return "has `{}` in `defines`.\nWrite NAME or NAME=value, on one line and without -D.".format(define)
    for name, expression in settings.get("instantiate", {}).items():
        if not _is_identifier(name) or not expression.strip() or [c for c in [";", "\n", "#"] if c in expression]:
            message = "has `{}`: `{}` in `instantiate`.\nMap a Python name to a C++ one, such as `scale_f32`: `scale<float>`."
            return message.format(name, expression)
    if settings.get("max_registers") not in [None] + list(range(16, 256)):
        return "has `max_registers` set to {}.\nUse a number from 16 to 255.".format(settings["max_registers"])
    previous = ""
    for flag in settings["flags"]:
        # The word after -Xptxas and its like is for another program.
        error = _flag_error(flag, {} if (previous.startswith("-X") and "=" not in previous) or previous.endswith("-options") else owned)
        if error:
            return error
        previous = flag
    return ""

def check_settings(label, settings, owned):
    # type: (str, dict, dict[str, str]) -> str
    """Finds the first thing wrong with a target's settings.

    Args:
      label: the target, for messages.
      settings: its fields by name.
      owned: flags that `flags` may not hold (a final * is any ending), and the field to use.

    Returns:
      The message, or an empty string.
    """
    error = _error(settings, owned)
    return label + " " + error if error else ""

def check_python_module(label, name):
    # type: (str, str) -> str
    """Finds a `python_module` that could not be imported.

    Args:
      label: the target, for messages.
      name: the field's value.

    Returns:
      The message, or an empty string.
    """
    for part in name.split("."):
        if not _is_identifier("".join([part[i] if part[i] <= "~" else "_" for i in range(len(part))])):
            return "{} has `python_module` set to `{}`. Use a dotted name, such as `my_package.kernels`.".format(label, name)
    return ""

def check_include_dir(label, package, directory):
    # type: (str, str, str) -> str
    """Finds an include directory that is outside the repository.

    Args:
      label: the target, for messages.
      package: the directory of its BUILD file.
      directory: an entry of `include_dirs`.

    Returns:
      The message, or an empty string.
    """
    depth = -1 if directory.startswith("/") else 0
    for part in (package + "/" + directory).split("/"):
        if depth >= 0 and part not in ["", "."]:
            depth += -1 if part == ".." else 1
    message = "{} has `{}` in `include_dirs`, which is outside the repository. Use a path relative to the BUILD file."
    return message.format(label, directory) if depth < 0 else ""

def links(consumer, dependency):
    # type: (dict, dict) -> bool
    """Host code links what has host or relocatable code. Relocatable code links only its like."""
    if consumer.get("output", "kernels") != "kernels":
        return dependency["rdc"] or dependency["output"] != "kernels"
    return consumer["rdc"] and dependency["rdc"]
