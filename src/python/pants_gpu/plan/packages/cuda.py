"""The CUDA toolkit: what its lock holds, and its parts and NVIDIA's libraries as dependencies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pants_gpu.errors import GpuBuildError
from pants_gpu.helpers import PROGRAMS
from pants_gpu.plan.model import Dependency, Need, Toolkit, dependency
from pants_gpu.plan.names import mount, unique
from pants_gpu.plan.packages.gcc import GCC_PACKAGES, UNUSED_FILES, gcc_specs
from pants_gpu.plan.packages.model import Solve, solve, toolchain, tree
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
    """The packages of each tree that only some builds fetch."""
    parts = {"nvvm": ["cuda-nvvm-impl"], "nvdisasm": ["cuda-nvdisasm"], "gomp": ["libgomp"]}
    for name, each in NVIDIA_LIBRARIES.items():
        both = {"dynamic": each["packages"], "static": each["static_packages"]}
        parts.update({library_tree(name, how): some for how, some in both.items() if some})
    return parts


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
        *(solve(name, [pin, *take], take, True) for name, take in _optional_parts().items()),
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
    components["host"] = components["cuda"]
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
    # The compiler's tree has OpenMP's runtime only as an archive that no shared library can take.
    toolkit["components"]["openmp"] = dependency(
        "openmp", trees=["gomp"], link_dirs=[".gpu/gomp/lib"], link_flags=["-l:libgomp.so.1.0.0"]
    )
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
        **{name: tree(name, name + " for CUDA {}") for name in _optional_parts()},
    },
    _locked_toolkit,
)


def nvidia_library(label: str, name: str, linkage: str, toolkit: Toolkit) -> Dependency:
    if name not in NVIDIA_LIBRARIES:
        raise GpuBuildError(
            f"{label} has `{name}` in `libraries`.\nUse any of: {', '.join(NVIDIA_LIBRARIES)}."
        )
    library, home = NVIDIA_LIBRARIES[name], library_tree(name, linkage)
    found = toolkit["components"][home] if home else dependency(name)
    if linkage == "static":
        archives = library["archives"]
        if archives is None:
            raise GpuBuildError(
                f"{label} asks for a static {name}, which pants-gpu cannot link.\n"
                'Set `linkage="dynamic"`.'
            )
        return {**found, "name": name, "link_flags": ["-l" + each for each in archives]}
    major, wheel = toolkit["version"].split(".")[0], library["wheel"]
    # From CUDA 13 on, the toolkit's own wheels have no suffix.
    wheel = wheel.format(major) if "{}" in wheel or int(major) >= 13 else f"{wheel}-cu{major}"
    sonames = [pattern.format(major, previous=int(major) - 1) for pattern in library["sonames"]]
    needs: list[Need] = [{"requirement": wheel, "soname": soname} for soname in sonames]
    flags = ["-l:" + soname for soname in sonames]
    return {**found, "name": name, "link_flags": flags, "needs": needs}


def cuda_runtime(linked: Sequence[Settings], toolkit: Toolkit) -> list[Dependency]:
    """What a host link takes after its libraries, given the settings of all that it links."""
    directories = toolkit["components"]["cuda"]["link_dirs"]
    archives = ["cudadevrt"] if any(each["rdc"] for each in linked) else []
    if not any("cudart" in libraries_of(each) and each["linkage"] == "dynamic" for each in linked):
        archives.append("cudart_static")
    has_driver = any("driver" in libraries_of(each) for each in linked)
    return [
        dependency(
            "runtime",
            trees=["cuda"],
            link_dirs=directories,
            link_flags=["-l" + name for name in archives],
            ships=archives,
        ),
        dependency(
            "driver",
            trees=["cuda"],
            link_dirs=[directory + "/stubs" for directory in directories],
            link_flags=["-lcuda"] if has_driver else [],
            needs=[{"requirement": "", "soname": "libcuda.so.1"}] if has_driver else [],
        ),
        dependency("libc", link_flags=["-lpthread", "-ldl", "-lrt"]),
    ]
