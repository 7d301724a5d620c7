"""The CUDA toolkit: what its lock holds, and its parts and NVIDIA's libraries as dependencies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pants_gpu.errors import GpuBuildError
from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.dependencies import Dependency, SharedLibrary, dependency, shared_library
from pants_gpu.plan.model import Toolkit
from pants_gpu.plan.names import mount, tree_of, unique
from pants_gpu.plan.packages.gcc import GCC_PACKAGES, GNU_COMPONENTS, LIBC, UNUSED_FILES, gcc_specs
from pants_gpu.plan.packages.model import Solve, Tree, solve, toolchain, tree
from pants_gpu.plan.packages.nvidia import NVIDIA_LIBRARIES, libraries_of, library_tree
from pants_gpu.plan.settings import Settings

LIBRARY_TREES = unique(
    [
        library_tree(name, linkage)
        for name, each in NVIDIA_LIBRARIES.items()
        for linkage in ["dynamic", "static"]
        if each["tree"]
    ]
)


def _optional_parts() -> dict[str, list[str]]:
    """The packages of each component that only some builds fetch."""
    parts = {
        "nvvm": ["cuda-nvvm-impl"],
        "nvdisasm": ["cuda-nvdisasm"],
        "sanitizer": ["cuda-sanitizer-api"],
    }
    for name, each in NVIDIA_LIBRARIES.items():
        both = {"dynamic": unique(each["packages"]), "static": each["static_packages"]}
        parts.update({library_tree(name, how): some for how, some in both.items() if some})
    return parts


def _optional_trees() -> dict[str, Tree]:
    """A library's headers and stubs are one tree, and the large library itself is another."""
    trees = {name: tree(name, name + " for CUDA {}") for name in _optional_parts()}
    for each in NVIDIA_LIBRARIES.values():
        name, packages = each["tree"], each["packages"]
        if len(packages) == 2:
            trees[name] = tree(name, f"the headers of {name} for CUDA {{}}", take=packages[1:])
            trees[name + "-runtime"] = tree(name, name + " for CUDA {}", take=packages[:1])
    return trees


# The channel lacks these for some releases, and any of the same major version will do.
_BY_MAJOR_VERSION = ["nvml", "sanitizer"]


def _optional_solve(name: str, take: list[str], version: str) -> Solve:
    pin = version.split(".")[0] if name in _BY_MAJOR_VERSION else version
    # A later release fits too, but its header calls functions that this one's wheel lacks.
    exact = [f"{each}={version}" for each in take if name == "nvjitlink"]
    return solve(name, ["cuda-version=" + pin, *take, *exact], take, True)


def _solves(version: str, platform: str) -> list[Solve]:
    release = [int(part) for part in version.split(".")[:2] if part.isdigit()]
    # The newest GCC that each toolkit accepts.
    gcc = "14.3" if release >= [12, 8] else "13" if release >= [12, 4] else "12"
    pin = "cuda-version=" + version
    parts = ["nvcc-dev", "nvvm-dev", "crt-dev", "cudart", "cudart-dev", "cudart-static", "cccl"]
    cuda = [f"cuda-{tool}-tools" for tool in ["nvcc", "nvvm", "crt"]]
    cuda += [f"cuda-{part}_{platform}" for part in [*parts, "driver-dev"]]
    cuda.append("cuda-profiler-api")
    return [
        solve("compiler", [pin, *cuda, *gcc_specs(gcc, platform)], cuda + GCC_PACKAGES),
        *(_optional_solve(name, take, version) for name, take in _optional_parts().items()),
    ]


def cuda_toolkit(
    version: str,
    archs: Sequence[str],
    directories: Mapping[str, tuple[list[str], list[str]]],
    nvvm: str,
) -> Toolkit:
    """`directories` has the headers' and the libraries', for `cuda` and each of LIBRARY_TREES."""
    components = {
        name: dependency(name, trees=[name], include_dirs=both[0], link_dirs=both[1])
        for name, both in directories.items()
    }
    # From CUDA 13 on, Thrust, CUB and libcu++ are in a directory that only nvcc adds by itself.
    headers = directories["cuda"][0]
    cccl = [directory + "/cccl" for directory in headers[:1]]
    components["host"] = {**components["cuda"], "include_dirs": headers + cccl}
    components["nvvm"] = dependency("nvvm", trees=["nvvm"], link_flags=["-nvvmpath=" + nvvm])
    return {"version": version, "archs": list(archs), "components": components, "host_tree": "cuda"}


def _locked_toolkit(version: str, archs: list[str], is_arm: bool) -> Toolkit:
    target = "targets/sbsa-linux" if is_arm else "targets/x86_64-linux"
    directories = {}
    for name in ["cuda", *LIBRARY_TREES]:
        homes = [f"{mount(name)}/{target}", mount(name)]
        directories[name] = (
            [home + "/include" for home in homes],
            [home + "/lib" for home in homes],
        )
    toolkit = cuda_toolkit(version, archs, directories, ".gpu/nvvm/nvvm")
    toolkit["components"].update(GNU_COMPONENTS)
    return toolkit


_WRAPPERS = {"ptxas": PROGRAMS["ptxas.sh"], "nvlink": PROGRAMS["nvlink.sh"]}

CUDA = toolchain(
    "cuda",
    "CUDA",
    "13.0",
    _solves,
    {
        "cuda": tree(
            "compiler", "CUDA {}", {"drop": UNUSED_FILES, "scripts": {"targets/*/bin": _WRAPPERS}}
        ),
        "cuda-gcc": tree("compiler", "GCC for CUDA {}", {"drop": UNUSED_FILES}, GCC_PACKAGES),
        **_optional_trees(),
    },
    _locked_toolkit,
)


# NVIDIA's libraries load these, which a machine that has only glibc lacks.
_OF_GCC = ["cuda/libgcc_s.so.1", "cuda/libstdc++.so.6"]


def _shared(name: str, toolkit: Toolkit) -> list[SharedLibrary]:
    library, major = NVIDIA_LIBRARIES[name], toolkit["version"].split(".")[0]
    home, wheel = library["tree"] or "cuda", library["wheel"]
    directories = toolkit["components"][home]["link_dirs"]
    is_locked = any(tree_of(directory) for directory in directories)
    # From CUDA 13 on, the toolkit's own wheels have no suffix.
    wheel = (
        wheel.format(major)
        if not wheel or "{}" in wheel or int(major) >= 13
        else f"{wheel}-cu{major}"
    )
    runtime = (
        home + "-runtime" if len(NVIDIA_LIBRARIES.get(home, library)["packages"]) == 2 else home
    )

    def spelled(patterns: Sequence[str]) -> list[str]:
        return [pattern.format(major, previous=int(major) - 1) for pattern in patterns]

    def stub(soname: str) -> str:
        if not is_locked or library["stubs"] is None:
            return ""
        return f"{directories[0]}/{library['stubs']}{soname.split('.')[0]}.so"

    return [
        shared_library(
            soname,
            requirement=wheel,
            tree=runtime if is_locked and wheel else "",
            loads=[other for other in spelled(library["loads"]) if other != soname],
            opens=spelled(library["opens"]) + _OF_GCC if is_locked and library["tree"] else [],
            stub=stub(soname),
            # An installed toolkit has the library itself, unless that comes with the driver.
            symbols=library["symbols"] if not stub(soname) and (is_locked or not wheel) else "",
        )
        for soname in spelled(library["sonames"])
    ]


def nvidia_library(label: str, name: str, linkage: str, toolkit: Toolkit) -> Dependency:
    if name not in NVIDIA_LIBRARIES:
        raise GpuBuildError(
            f"{label} has `{name}` in `libraries`.\nUse any of: {', '.join(NVIDIA_LIBRARIES)}."
        )
    library, home = NVIDIA_LIBRARIES[name], library_tree(name, linkage)
    found = toolkit["components"][home] if home else dependency(name)
    if linkage == "static" and library["wheel"]:
        archives = library["archives"]
        if archives is None:
            raise GpuBuildError(
                f"{label} asks for a static {name}, which pants-gpu cannot link.\n"
                'Set `linkage="dynamic"`.'
            )
        flags = ["-l" + each for each in archives]
        directories = found["link_dirs"][:1] + toolkit["components"]["cuda"]["link_dirs"][:1]
        paths = [f"{d}/lib{each}.a" for d in directories if tree_of(d) for each in archives]
        return {**found, "name": name, "link_flags": flags, "archives": paths}
    shared = _shared(name, toolkit)
    flags = ["-l:" + each["soname"] for each in shared]
    return {**found, "name": name, "link_flags": flags, "shared": shared}


def included_library(toolkit: Toolkit, name: str) -> Dependency:
    return {**nvidia_library("", name, "dynamic", toolkit), "as_needed": True}


def cuda_runtime(linked: Sequence[Settings], toolkit: Toolkit) -> list[Dependency]:
    """What a host link takes after its libraries, given the settings of all that it links."""
    archives = ["cudadevrt"] if any(each["rdc"] for each in linked) else []
    if not any("cudart" in libraries_of(each) and each["linkage"] == "dynamic" for each in linked):
        archives.append("cudart_static")
    runtime = dependency(
        "runtime",
        trees=["cuda"],
        link_dirs=toolkit["components"]["cuda"]["link_dirs"],
        link_flags=["-l" + name for name in archives],
        ships=archives,
        # Any of them may be loaded by another, or by a requirement.
        shared=[each for name in NVIDIA_LIBRARIES for each in _shared(name, toolkit)],
    )
    return [runtime, LIBC]
