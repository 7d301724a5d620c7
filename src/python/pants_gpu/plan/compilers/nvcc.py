"""nvcc, for CUDA C++, and for HIP on NVIDIA's GPUs.

Each program that nvcc would run is a step, cached by itself. nvcc_text.py has the preprocessor's,
nvcc_device.py and ptxas.py the GPU's, and nvcc_host.py the host's.
"""

from __future__ import annotations

from pants_gpu.plan.compilers.common import dependencies_of, editor_flags
from pants_gpu.plan.compilers.nvcc_device import to_ptx
from pants_gpu.plan.compilers.nvcc_host import compile_with_host
from pants_gpu.plan.compilers.ptxas import images_from_ptx
from pants_gpu.plan.dependencies import Dependency
from pants_gpu.plan.model import Job, Unit, Work, compiler
from pants_gpu.plan.options.nvcc import NVCC_OPTIONS


def _compile(job: Job, unit: Unit) -> Work:
    return compile_with_host(job, unit) if job["for_host"] else images_from_ptx(job, unit, to_ptx)


def _editor(job: Job, unit: Unit) -> tuple[list[str], list[Dependency]]:
    toolkit, dependencies = job["toolkit"]["components"]["cuda"], dependencies_of(job, unit)
    # The locked toolkit is not laid out as clang expects, so it is told each part.
    words = ["-xcuda", "-nocudainc", "-nocudalib", "-Xclang", "-target-sdk-version=12.0"]
    words += ["-include", "__clang_cuda_runtime_wrapper.h"]
    for directory in toolkit["include_dirs"]:
        words += ["-isystem", directory, "-isystem", directory + "/cccl"]
    words += ["--cuda-host-only", "--no-cuda-version-check"]
    words += ["-std=" + job["settings"]["std"], *editor_flags(job, unit, dependencies)]
    return words, [toolkit, *dependencies]


NVCC = compiler(
    "nvcc",
    [".cu"],
    _compile,
    takes=["defines", "fast_math", "max_registers", "optimization", "std"],
    options=NVCC_OPTIONS,
    is_c_family=True,
    editor=_editor,
)
