"""The `cuda_library` target. Most of its fields are shared, in engine/target_types.py."""

from __future__ import annotations

from pants.engine.target import BoolField, Target

from pants_gpu.engine.programs import program_targets
from pants_gpu.engine.target_types import (
    CPP_FIELDS,
    HEADER_SUFFIXES,
    LIBRARY_FIELDS,
    ArchsField,
    LibrarySourcesField,
    globs,
)
from pants_gpu.plan.compilers.nvcc import NVCC
from pants_gpu.sources.languages import COMPILED_BY, HOST_SUFFIXES


class CudaSourcesField(LibrarySourcesField):
    family = "cuda_library"
    compiled_suffixes = COMPILED_BY["cuda_library"]
    default = globs(*compiled_suffixes, *HOST_SUFFIXES, *HEADER_SUFFIXES)
    help = (
        "Code and headers, relative to the BUILD file. Each `.cu` and `.ptx` file is compiled, "
        "as is each `.rs` file that has `#![no_std]`. Unless `output` is `kernels`, so is each "
        "`.c`, `.cc` and `.cpp` file. A listed `.a` file is linked. Any other can be included."
    )


class CudaArchsField(ArchsField):
    help = (
        "The architectures to build for, in place of `[cuda].archs`.\n\n"
        "`sm_90`, `sm_90a`, `sm_100f`, `90-real` and `9.0` give machine code. `compute_90` and "
        "`90-virtual` give PTX. `90` and `9.0+PTX` give both. `compute_80:sm_86` gives machine "
        "code from an older architecture's PTX. `all-major` and `all` are as in nvcc. `native` "
        "means the GPUs of this machine."
    )


class LtoField(BoolField):
    alias = "lto"
    default = False
    help = "Whether the device link optimises across sources and libraries. It implies `rdc`."


class CudaLibraryTarget(Target):
    alias = "cuda_library"
    core_fields = (*LIBRARY_FIELDS, *CPP_FIELDS, CudaSourcesField, CudaArchsField, LtoField)
    help = "CUDA code, compiled with no GPU and imported from Python as a module of kernels."


CUDA_PROGRAM_TARGETS = program_targets(CudaLibraryTarget, tuple(NVCC["suffixes"]))
