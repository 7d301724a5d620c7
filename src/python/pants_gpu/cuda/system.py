"""An installed CUDA toolkit, in the layout of NVIDIA's installer or wheels, Debian or conda."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from posixpath import commonprefix, dirname

from pants_gpu.fetch.lock import nvcc_archs
from pants_gpu.plan.packages.cuda import cuda_toolkit
from pants_gpu.plan.packages.nvidia import NVIDIA_LIBRARIES, NvidiaLibrary
from pants_gpu.toolchain.discovery import Candidate, Installed, InstalledTree, Kit, version_of

# NVIDIA's wheels keep cuDNN and NCCL beside the toolkit.
_INCLUDE = ("include", "targets/*/include", "include/*-linux-gnu", "../*/include")
_LIB = ("lib64", "lib", "lib/*-linux-gnu", "targets/*/lib", "../*/lib")
_PROGRAMS = {
    "nvlink": "nvlink",
    "fatbinary": "fatbinary",
    "ptxas": "ptxas",
    "cudafe": "cudafe++",
    "nvdisasm": "nvdisasm",
}
_LIBRARIES = {each["tree"]: each for each in NVIDIA_LIBRARIES.values() if each["packages"]}


def _under(directories: Sequence[str], name: str) -> tuple[str, ...]:
    return tuple(f"{directory}/{name}" for directory in directories)


def _signs(tree: str, library: NvidiaLibrary) -> dict[str, tuple[str, ...]]:
    """The files that show that a toolkit has a library."""
    header = {f"{tree}_h": _under(_INCLUDE, library["headers"][0])}
    if not library["wheel"]:
        return header
    stem = library["sonames"][0].partition(".")[0]
    return {
        **header,
        tree: _under(_LIB, f"{stem}.so*"),
        f"{tree}_a": _under(_LIB, f"{stem}_static.a"),
    }


def _prefixes(library: NvidiaLibrary, headers: str, libraries: str) -> list[str]:
    """How the paths of its files begin. One that comes with the driver is only a header here."""
    if not library["wheel"]:
        return [f"{headers}/{library['headers'][0]}"] if headers else []
    stem = commonprefix([soname.partition(".")[0] for soname in library["sonames"]])
    return [f"{libraries}/{stem}"] if headers and libraries else []


def _directories(headers: str, libraries: str) -> tuple[list[str], list[str]]:
    # Naming the compiler's own directory again would break its `#include_next`.
    return [d for d in [headers] if d not in ("", "/usr/include")], [d for d in [libraries] if d]


def _library_places(found: Candidate, name: str, variables: Mapping[str, str]) -> tuple[str, str]:
    tree, _, static = name.partition("-")
    if named := variables.get(_LIBRARIES[tree]["variable"], "").rstrip("/"):
        return f"{dirname(named)}/include", named
    header, library = f"{tree}_h", f"{tree}_a" if static else tree
    headers = found.files.get(header, "").removesuffix("/" + _LIBRARIES[tree]["headers"][0])
    return headers, dirname(found.files.get(library, ""))


def _installed(found: Candidate, variables: Mapping[str, str]) -> Installed:
    files, version = found.files, version_of(CUDA_KIT, found)
    headers, libraries = dirname(files["header"]), dirname(files.get("runtime", ""))
    compiler = InstalledTree(
        "the CUDA toolkit",
        commands={name: [files[name]] for name in ("nvcc", *_PROGRAMS) if name in files},
        read=[headers, *filter(None, [files.get("back_end")])],
        prefixes=[f"{libraries}/lib{n}" for n in ("cudart", "cudadevrt", "culibos") if libraries],
        has_host_compiler=True,
        trial=[': > empty.cu && TMPDIR=. "$0" -ccbin "$1" -E empty.cu -o empty.ii', files["nvcc"]],
        tried=f"The nvcc of CUDA {version} in {found.root}",
    )
    trees = dict.fromkeys(("cuda", "cuda-gcc", "nvvm", "nvdisasm"), compiler)
    directories = {"cuda": _directories(headers, libraries)}
    for tree, library in _LIBRARIES.items():
        hint = f", or set ${library['variable']}" if library["variable"] else ""
        for name in (tree, f"{tree}-static"):
            headers, libraries = _library_places(found, name, variables)
            directories[name] = _directories(headers, libraries)
            trees[name] = InstalledTree(
                name,
                read=[headers],
                prefixes=_prefixes(library, headers, libraries),
                lack=f"needs `{name}`, and {libraries or found.root} lacks its headers or library."
                f"\nInstall it there{hint}.",
            )
    archs = nvcc_archs("\n".join(found.said))
    return Installed(cuda_toolkit(version, archs, directories, files.get("back_end", "")), trees)


CUDA_KIT = Kit(
    scope="cuda",
    title="CUDA toolkit",
    variables=("CUDA_PATH", "CUDA_HOME", "CUDA_ROOT", "CUDA_TOOLKIT_ROOT_DIR"),
    program="nvcc",
    roots=("/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/usr"),
    required={"header": _under(_INCLUDE[:2], "cuda.h"), "nvcc": ("bin/nvcc",)},
    optional={
        # In conda's layout a root may be the prefix's targets/<platform>.
        **{name: _under(("bin", "../../bin"), file) for name, file in _PROGRAMS.items()},
        "back_end": ("nvvm", "lib/nvidia-cuda-toolkit"),
        "runtime": _under(_LIB, "libcudart*"),
        **{k: v for tree, each in _LIBRARIES.items() for k, v in _signs(tree, each).items()},
    },
    describe='"$nvcc" --version && "$nvcc" --help',
    version=r"release (\d+)\.(\d+)",
    installed=_installed,
    library_variables=tuple(each["variable"] for each in _LIBRARIES.values() if each["variable"]),
)
