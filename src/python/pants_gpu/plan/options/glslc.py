"""Every option of glslc, and those of Metal's that a field sets. A test reads `glslc --help`."""

from __future__ import annotations

from pants_gpu.plan.flags import VALUE, option

_OTHER = "Remove it: it would make something other than the library."
_NO_FILES = "a build keeps no files but the library's."

GLSLC_OPTIONS = [
    option("--target-env", VALUE, field="target_env"),
    option("-I*", VALUE, field="include_dirs"),
    option("-O*", field="optimization"),
    option("-Werror", field="warnings_as_errors"),
    option("-g", field="debug_info"),
    option("-mmacosx-version-min", VALUE, field="macos_version_min"),
    option("-fshader-stage", VALUE, refused="Remove it, and put the stage in the file's name."),
    option("-o -x", VALUE, refused="Remove it."),
    option("-c -E -S -M -MM -h --help --version --show-limits", refused=_OTHER),
    option("-mfmt", VALUE, by_value={"bin": {}}),
    option("-flimit-file", VALUE, refused="Remove it, and give the limits to `-flimit=`."),
    option("-MD", ignored=_NO_FILES),
    option("-MF -MT", VALUE, ignored=_NO_FILES),
    option("-D*", VALUE, {"macros": ["-D{}"]}),
    option("-w -std --target-spv -flimit -finvert-y -fnan-clamp -fpreserve-bindings"),
    option("-fauto-bind-uniforms -fauto-map-locations -fauto-combined-image-sampler"),
    option("-fimage-binding-base -fsampler-binding-base -fssbo-binding-base -fubo-binding-base"),
    option("-fcbuffer-binding-base -ftexture-binding-base -fuav-binding-base"),
    option(
        "-fentry-point -fhlsl-16bit-types -fhlsl_functionality1 -fhlsl-functionality1"
        " -fhlsl-iomap -fhlsl-offsets -fresource-set-binding"
    ),
]
