"""An installed ROCm, in the layout of AMD's packages or of Debian's."""

from __future__ import annotations

import re
from collections.abc import Mapping
from posixpath import dirname

from pants_gpu.plan.packages.rocm import rocm_toolkit
from pants_gpu.toolchain.discovery import Candidate, Installed, InstalledTree, Kit, version_of

_LLVM = ("lib/llvm/bin", "llvm/bin", "lib/llvm-*/bin", "bin")
_REQUIRED = ("clang", "lld", "llvm-readelf", "llvm-cxxfilt", "clang-offload-bundler")
_OPTIONAL = ("llvm-objdump",)
_BITCODE = ("amdgcn", "lib/amdgcn", "lib/*-linux-gnu/amdgcn", "lib/llvm*/lib/clang/*/amdgcn")


def _places(programs: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    return {name.replace("-", "_"): tuple(f"{d}/{name}" for d in _LLVM) for name in programs}


def _installed(found: Candidate, variables: Mapping[str, str]) -> Installed:
    files, version = found.files, version_of(ROCM_KIT, found)
    headers, runtime = dirname(dirname(files["header"])), files.get("runtime", "")
    paths = {name: files.get(name.replace("-", "_")) for name in (*_REQUIRED, *_OPTIONAL)}
    compiler = InstalledTree(
        "ROCm",
        commands={name: [path] for name, path in paths.items() if path},
        read=[f"{headers}/hip", files["bitcode"], f"{dirname(files['clang'])}/../lib/clang"],
        # ROCm's headers include those of the host's C++ library, even in device code.
        has_host_compiler=True,
    )
    toolkit = rocm_toolkit(
        version,
        ["gfx" + code for code in re.findall(r"isa_version_(\w+)\.bc", str(found.said))],
        clang_flags=[
            *(f"--rocm-path={files['.']}", f"--rocm-device-lib-path={files['bitcode']}"),
            *("-idirafter", headers),
        ],
        host_include_dirs=[] if headers == "/usr/include" else [headers],
        link_dirs=[dirname(runtime)] if runtime else [],
        libraries=["amdhip64", *(["hiprtc"] if "compiler_library" in files else [])],
    )
    library = InstalledTree(
        "HIP's runtime",
        prefixes=[
            files[key] for key in ("runtime", "compiler_library") if runtime and key in files
        ],
        lack=f"has host code, and {found.root} has no libamdhip64.so.",
    )
    trees = {**dict.fromkeys(("clang", "rocm", "gcc"), compiler), "amdhip": library}
    return Installed(toolkit, trees)


ROCM_KIT = Kit(
    scope="hip",
    title="ROCm",
    variables=("ROCM_PATH",),
    program="hipcc",
    roots=("/opt/rocm",),
    required={
        "header": ("include/hip/hip_version.h",),
        "bitcode": tuple(f"{directory}/bitcode" for directory in _BITCODE),
        **_places(_REQUIRED),
    },
    optional={
        "runtime": ("lib/libamdhip64.so", "lib/*-linux-gnu/libamdhip64.so"),
        "compiler_library": ("lib/libhiprtc.so", "lib/*-linux-gnu/libhiprtc.so"),
        **_places(_OPTIONAL),
    },
    describe='"$clang" --version && cat "$header" && ls "$bitcode"',
    version=r"HIP_VERSION_MAJOR (\d+).*?HIP_VERSION_MINOR (\d+)",
    installed=_installed,
)
