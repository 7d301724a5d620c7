"""The `hip_library` target. Most of its fields are shared, in engine/target_types.py."""

from __future__ import annotations

from pants.engine.target import StringField, Target

from pants_gpu.engine.programs import program_targets
from pants_gpu.engine.target_types import (
    CPP_FIELDS,
    HEADER_SUFFIXES,
    LIBRARY_FIELDS,
    ArchsField,
    LibrarySourcesField,
    globs,
)
from pants_gpu.sources.languages import CAN_COMPILE, COMPILED_BY, HOST_SUFFIXES


class HipSourcesField(LibrarySourcesField):
    family = "hip_library"
    compiled_suffixes = CAN_COMPILE["hip_library"]
    default = globs(*COMPILED_BY["hip_library"], *HOST_SUFFIXES, *HEADER_SUFFIXES)
    help = (
        "Code and headers, relative to the BUILD file. Each `.hip` and `.hip.cpp` file is "
        "compiled, as is each `.cu` file that is listed here and that no other includes. Unless "
        "`output` is `kernels`, so is each `.c`, `.cc` and `.cpp` file. Any other can be included."
    )


class HipArchsField(ArchsField):
    help = (
        "The architectures to build for, such as `gfx942`, `gfx90a:xnack+` or `sm_90`. Each "
        "platform takes its own from the list. If there are none, it takes `[hip].archs` or "
        "`[cuda].archs`."
    )


class HipPlatformField(StringField):
    alias = "platform"
    help = "`amd` or `nvidia`, in place of `[hip].platform`."


class HipLibraryTarget(Target):
    alias = "hip_library"
    core_fields = (*LIBRARY_FIELDS, *CPP_FIELDS, HipSourcesField, HipArchsField, HipPlatformField)
    help = "HIP code, compiled for AMD or NVIDIA GPUs and imported as a module of kernels."


HIP_PROGRAM_TARGETS = program_targets(HipLibraryTarget, COMPILED_BY["hip_library"])
