"""An installed CUDA toolkit, in the layout of NVIDIA's installer or wheels, Debian or conda."""

from __future__ import annotations

from collections.abc import Sequence
from posixpath import dirname
from typing import Any

from pants.engine.env_vars import EnvironmentVarsRequest
from pants.engine.fs import Digest

from pants_gpu.compat import environment_vars_subset, implicitly
from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.lock import nvcc_archs
from pants_gpu.toolchain.discovery import Candidate, Kit, version_of
from pants_gpu.toolchain.system import find_host_compiler, installed_tool, shell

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
# Each component's header and library.
_COMPONENTS = {
    "cublas": ("cublasLt.h", "cublasLt"),
    "cudnn": ("cudnn.h", "cudnn"),
    "curand": ("curand.h", "curand"),
    "nccl": ("nccl.h", "nccl"),
    "nvrtc": ("nvrtc.h", "nvrtc"),
}


def _under(directories: Sequence[str], name: str) -> tuple[str, ...]:
    return tuple(f"{directory}/{name}" for directory in directories)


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
        **{f"{name}_h": _under(_INCLUDE, header) for name, (header, _) in _COMPONENTS.items()},
        **{name: _under(_LIB, f"lib{lib}.so*") for name, (_, lib) in _COMPONENTS.items()},
        **{
            f"{name}_a": _under(_LIB, f"lib{lib}_static.a")
            for name, (_, lib) in _COMPONENTS.items()
        },
    },
    describe='"$nvcc" --version && "$nvcc" --help',
    version=r"release (\d+)\.(\d+)",
)


def _directories(headers: Sequence[str], libraries: Sequence[str]) -> dict[str, list[str]]:
    # Naming the compiler's own directory again would break its `#include_next`.
    return {"include": [d for d in headers if d != "/usr/include"], "lib": list(libraries)}


async def _libraries(directory: str, names: Sequence[str]) -> list[str]:
    script = (
        'for name; do for file in "$0"/lib"$name"*; do [ -e "$file" ] && echo "$file"; done; done'
    )
    result = await shell("List NVIDIA's libraries", script, [directory, *names])
    return result.stdout.decode().splitlines()


async def _component(label: str, found: Candidate, name: str) -> tuple[Digest, dict[str, Any]]:
    base, _, static = name.partition("-")
    header, library = found.files.get(f"{base}_h"), found.files.get(f"{base}_a" if static else base)
    headers, libraries = dirname(header or ""), dirname(library or "")
    variables = await environment_vars_subset(EnvironmentVarsRequest(["CUDNN_LIB"]), **implicitly())
    if base == "cudnn" and variables.get("CUDNN_LIB"):
        libraries = variables["CUDNN_LIB"].rstrip("/")
        headers = f"{dirname(libraries)}/include"
    files = await _libraries(libraries, [base]) if headers and libraries else []
    if not files:
        raise GpuBuildError(
            f"{label} needs `{name}`, and {libraries or found.root} lacks its headers or library.\n"
            f"Install it there{', or set $CUDNN_LIB' if base == 'cudnn' else ''}."
        )
    tool = await installed_tool(name, {}, [headers, *files])
    return tool, _directories([headers], [libraries])


async def _check_host_compiler(found: Candidate, compiler: str, tool: Digest) -> None:
    script = ': > empty.cu && TMPDIR=. "$0" -ccbin "$1" -E empty.cu -o empty.ii 2>&1'
    arguments = [found.files["nvcc"], compiler]
    result = await shell("Try nvcc with GCC", script, arguments, cached_for=tool.fingerprint)
    if result.exit_code:
        lines = result.stdout.decode(errors="replace").strip().splitlines()
        cause = next((line for line in lines if "error" in line), " ".join(lines))
        raise GpuBuildError(
            f"The nvcc of CUDA {version_of(CUDA_KIT, found)} in {found.root} does not work with "
            f"{compiler}: {cause}\nSet `[cuda].host_compiler` to a g++ that this release supports."
        )


async def system_cuda(
    label: str, found: Candidate, host_compiler: str, components: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Digest]]:
    """The toolkit and tools that plans take."""
    files = found.files
    commands, read = await find_host_compiler("cuda", host_compiler)
    commands.update({name: [files[name]] for name in ("nvcc", *_PROGRAMS) if name in files})
    headers = dirname(files["header"])
    libraries = [dirname(files["runtime"])] if "runtime" in files else []
    read += [headers, *filter(None, [files.get("back_end")])]
    for directory in libraries:
        read += await _libraries(directory, ["cudart", "cudadevrt", "culibos"])
    tools = {"cuda": await installed_tool("the CUDA toolkit", commands, read)}
    await _check_host_compiler(found, commands["g++"][0], tools["cuda"])
    directories = {"cuda": _directories([headers], libraries)}
    for name in components:
        if name in ("nvvm", "nvdisasm"):
            tools[name] = tools["cuda"]
        else:
            tools[name], directories[name] = await _component(label, found, name)
    toolkit = {
        "version": version_of(CUDA_KIT, found),
        "archs": list(nvcc_archs("\n".join(found.said))),
        "directories": directories,
        "nvvm": files.get("back_end", ""),
    }
    return toolkit, tools
