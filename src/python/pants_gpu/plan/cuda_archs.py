"""Turns the architecture spellings of nvcc, CMake, PyTorch and rules_cuda into one form."""

DEFAULT_CUDA_ARCHS = ["sm_80", "sm_90", "compute_90"]

_SPELLINGS = "sm_90, sm_90a, compute_90, 90, 90-real, 90-virtual, 9.0, 9.0+PTX, compute_80:sm_86, all-major"

# What only one of the toolkits that ship with the plugin builds.
_ONLY_IN = {
    "12.9": ["50", "52", "53", "60", "61", "62", "70", "72", "101", "101a", "101f"],
    "13.0": ["88", "110", "110a", "110f"],
}

def _digits(name):
    # type: (str) -> str
    return name.split("_")[-1].rstrip("af")

def _order(name):
    # type: (str) -> tuple[int, str]
    return (int(_digits(name)), name)

def _is_code(code):
    # type: (str) -> bool
    digits = code[:-1] if code[-1:] in ["a", "f"] else code
    return len(digits) in [2, 3] and digits.strip("0123456789") == "" and digits[0] != "0"

def _pairs(spelling, supported):
    # type: (str, list[str]) -> list[tuple[str, str]]
    """The (virtual architecture, image) pairs that a spelling means: none if it means nothing."""
    if spelling in ["all", "all-major"]:
        plain = sorted([name for name in supported if name[-1] not in "af"], key = _order)
        majors = [name for name in plain if name.endswith("0") or name == plain[0]]
        newest = "compute_" + majors[-1][3:]
        chosen = plain if spelling == "all" else majors
        return [("compute_" + name[3:], name) for name in chosen] + [(newest, newest)]
    if ":" in spelling:
        virtual, _, rest = spelling.partition(":")
        images = rest.split(",")
        valid = virtual.startswith("compute_") and _is_code(virtual[8:])
        for image in images:
            valid = valid and (image == virtual or (image.startswith("sm_") and _is_code(image[3:])))
        return [(virtual, image) for image in images] if valid else []
    if spelling.startswith("sm_"):
        code, kinds = spelling[3:], ["sm_"]
    elif spelling.startswith("compute_"):
        code, kinds = spelling[8:], ["compute_"]
    elif "." in spelling:
        major, _, minor = spelling.removesuffix("+PTX").partition(".")
        code = major + minor if len(minor.rstrip("af")) == 1 else ""
        kinds = ["sm_", "compute_"] if spelling.endswith("+PTX") else ["sm_"]
    elif spelling.endswith("-real"):
        code, kinds = spelling[:-5], ["sm_"]
    elif spelling.endswith("-virtual"):
        code, kinds = spelling[:-8], ["compute_"]
    else:
        code, kinds = spelling, ["sm_", "compute_"]
    return [("compute_" + code, kind + code) for kind in kinds] if _is_code(code) else []

def _can_assemble(virtual, image):
    # type: (str, str) -> bool
    low, high = int(_digits(virtual)), int(_digits(image))
    if virtual.endswith("a"):
        return virtual.split("_")[1] == image.split("_")[1]
    if virtual.endswith("f"):
        return low <= high and low // 10 == high // 10
    return low <= high

def _unsupported(label, name, toolkit):
    # type: (str, str, dict) -> str
    fix = "Remove {} from `archs`".format(name)
    for version, codes in _ONLY_IN.items():
        if name.split("_")[1] in codes and version != toolkit["version"]:
            fix += ", or set " + toolkit["version_setting"].format(version)
    return "{} asks for {}, which CUDA {} cannot build. It builds {}.\n{}.".format(
        label,
        name,
        toolkit["version"],
        ", ".join(toolkit["archs"]),
        fix,
    )

def resolve_archs(label, spellings, toolkit):
    # type: (str, list[str], dict) -> dict
    """Expands, checks and orders architectures.

    Args:
      label: the target, for messages.
      spellings: as the user wrote them.
      toolkit: its `version`, the `archs` that it builds, and the `version_setting` that picks it.

    Returns:
      `error`, and `images`: each an `arch` (sm_ or compute_) and the `virtual` one it is made from.
    """
    sources = {}  # type: dict[str, str]
    for spelling in [s for text in spellings for s in text.replace(";", " ").split(" ") if s]:
        pairs = _pairs(spelling, toolkit["archs"])
        if not pairs:
            message = "{} asks for `{}`, which is not a CUDA architecture.\nIn `archs`, write one like: {}."
            return {"error": message.format(label, spelling, _SPELLINGS)}
        for virtual, image in pairs:
            for name in [image, virtual]:
                if "sm_" + name.split("_")[1] not in toolkit["archs"]:
                    return {"error": _unsupported(label, name, toolkit)}
            if not _can_assemble(virtual, image):
                message = "{} asks for `{}`, but {} cannot be made from {}.\nIn `archs`, write {} alone."
                return {"error": message.format(label, spelling, image, virtual, image)}
            if sources.setdefault(image, virtual) != virtual:
                message = "{} asks for {} from both {} and {}.\nKeep one of them in `archs`."
                return {"error": message.format(label, image, sources[image], virtual)}
    if not sources:
        return {"error": "{} has empty `archs`.\nName one, such as sm_90.".format(label)}
    return {
        "error": "",
        "images": [{"arch": name, "virtual": sources[name]} for name in sorted(sources, key = _order)],
    }
