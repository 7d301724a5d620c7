"""The `shader_library` target, and the fields that only shaders have."""

from __future__ import annotations

from pants.engine.target import StringField, Target

from pants_gpu.engine.target_types import (
    HEADER_SUFFIXES,
    LIBRARY_FIELDS,
    LibrarySourcesField,
    OutputField,
    globs,
)
from pants_gpu.sources.languages import COMPILED_BY


class ShaderSourcesField(LibrarySourcesField):
    family = "shader_library"
    compiled_suffixes = COMPILED_BY["shader_library"]
    default = globs(*compiled_suffixes, *HEADER_SUFFIXES, ".hlsli")
    # A program often has `x.vert` beside `x.frag`.
    outputs_keep_suffix = True
    embeds = True
    help = (
        "Shaders and headers, relative to the BUILD file. A GLSL or HLSL shader's stage comes "
        "from its name (`x.comp`, `x.frag.hlsl`) or from `#pragma shader_stage`. A `.glsl` or "
        "`.hlsl` file with no stage is a header, if it has no `main` or another includes it."
    )


class ShaderOutputField(OutputField):
    help = (
        "`kernels` is a Python module. `static` is an archive of the SPIR-V, which C or C++ links "
        "by including `<name>.h`."
    )


class TargetEnvField(StringField):
    alias = "target_env"
    default = "vulkan1.0"
    help = "The oldest Vulkan to run on, from `vulkan1.0` to `vulkan1.4`."


class MetalStdField(StringField):
    alias = "metal_std"
    help = "The version of the Metal language, such as `metal3.1`. The default is the compiler's."


class MacosVersionMinField(StringField):
    alias = "macos_version_min"
    help = "The oldest macOS to run on, such as `14.0`. The default is the compiler's."


class ShaderLibraryTarget(Target):
    alias = "shader_library"
    core_fields = (
        *LIBRARY_FIELDS,
        ShaderSourcesField,
        ShaderOutputField,
        TargetEnvField,
        MetalStdField,
        MacosVersionMinField,
    )
    help = "GLSL and HLSL compiled to SPIR-V, and Metal to a library, imported as a module."
