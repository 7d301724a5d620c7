"""Turns the architecture spellings of nvcc, CMake, PyTorch and rules_cuda into one form."""

from __future__ import annotations

from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.model import Arch
from pants_gpu.plan.platforms.model import Request

_SPELLINGS = (
    "sm_90, sm_90a, compute_90, 90, 90-real, 90-virtual, 9.0, 9.0+PTX, compute_80:sm_86, all-major"
)

# What only one of the toolkits that ship with the plugin builds.
_ONLY_IN = {
    "12.9": ["50", "52", "53", "60", "61", "62", "70", "72", "101", "101a", "101f"],
    "13.0": ["88", "110", "110a", "110f"],
}


def _digits(name: str) -> str:
    return name.split("_")[-1].rstrip("af")


def _order(name: str) -> tuple[int, str]:
    return (int(_digits(name)), name)


def _is_code(code: str) -> bool:
    digits = code[:-1] if code[-1:] in ["a", "f"] else code
    return len(digits) in [2, 3] and digits.strip("0123456789") == "" and digits[0] != "0"


def _pairs(spelling: str, supported: list[str]) -> list[tuple[str, str]]:
    """The (virtual architecture, image) pairs that a spelling means: none if it means nothing."""
    if spelling in ["all", "all-major"]:
        plain = sorted([name for name in supported if name[-1] not in "af"], key=_order)
        majors = [name for name in plain if name.endswith("0") or name == plain[0]]
        newest = "compute_" + majors[-1][3:]
        chosen = plain if spelling == "all" else majors
        return [("compute_" + name[3:], name) for name in chosen] + [(newest, newest)]
    if ":" in spelling:
        virtual, _, rest = spelling.partition(":")
        images = rest.split(",")
        valid = virtual.startswith("compute_") and _is_code(virtual[8:])
        for image in images:
            valid = valid and (
                image == virtual or (image.startswith("sm_") and _is_code(image[3:]))
            )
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


def _can_assemble(virtual: str, image: str) -> bool:
    low, high = int(_digits(virtual)), int(_digits(image))
    if virtual.endswith("a"):
        return virtual.split("_")[1] == image.split("_")[1]
    if virtual.endswith("f"):
        return low <= high and low // 10 == high // 10
    return low <= high


def _check_supported(request: Request, name: str) -> None:
    toolkit, code = request["toolkit"], name.split("_")[1]
    if "sm_" + code in toolkit["archs"]:
        return
    fix = f"Remove {name} from `archs`"
    for version, codes in _ONLY_IN.items():
        if code in codes and version != toolkit["version"]:
            fix += ", or set " + request["version_setting"].format(version)
    raise GpuBuildError(
        f"{request['label']} asks for {name}, which CUDA {toolkit['version']} cannot build. "
        f"It builds {', '.join(toolkit['archs'])}.\n{fix}."
    )


def resolve_archs(request: Request) -> list[Arch]:
    """Expands, checks and orders them. Each `arch` begins with sm_ or compute_."""
    label = request["label"]
    sources: dict[str, str] = {}
    words = [word for text in request["archs"] for word in text.replace(";", " ").split(" ")]
    for spelling in [word for word in words if word]:
        pairs = _pairs(spelling, request["toolkit"]["archs"])
        if not pairs:
            raise GpuBuildError(
                f"{label} asks for `{spelling}`, which is not a CUDA architecture.\n"
                f"In `archs`, write one like: {_SPELLINGS}."
            )
        for virtual, image in pairs:
            _check_supported(request, image)
            _check_supported(request, virtual)
            if not _can_assemble(virtual, image):
                raise GpuBuildError(
                    f"{label} asks for `{spelling}`, but {image} cannot be made from {virtual}.\n"
                    f"In `archs`, write {image} alone."
                )
            if sources.setdefault(image, virtual) != virtual:
                raise GpuBuildError(
                    f"{label} asks for {image} from both {sources[image]} and {virtual}.\n"
                    "Keep one of them in `archs`."
                )
    if not sources:
        raise GpuBuildError(f"{label} has empty `archs`.\nName one, such as sm_90.")
    return [{"arch": name, "virtual": sources[name]} for name in sorted(sources, key=_order)]
