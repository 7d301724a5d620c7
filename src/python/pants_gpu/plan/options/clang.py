"""The options of clang that are not simply for each of its compiles.

clang has thousands. It warns of any that a compile does not use, and that warning is shown.
"""

from __future__ import annotations

from pants_gpu.plan.flags import AS_IT_IS, NOTHING, VALUE, WORDS, option

_OTHER = "Remove it: it would make something other than the library."
_NO_FILES = "a build keeps no files but the library's."

# For both vendors. To a plan, `cu` is the language of a platform's first compiler.
HIP_LANGUAGE = option(
    "-x --x",
    VALUE,
    by_value={"hip": {"language": ["cu"]}, **{n: {"language": ["{}"]} for n in ["cu", "c++", "c"]}},
)

CLANG_OPTIONS = [
    HIP_LANGUAGE,
    option("--offload-arch", VALUE, field="archs"),
    option("-mcpu", VALUE, field="archs"),
    option("-I*", VALUE, field="include_dirs"),
    option("-isystem", VALUE, field="include_dirs"),
    option("-O*", field="optimization"),
    option("-c -shared", field="output"),
    option("-ffast-math", field="fast_math"),
    option("-fgpu-rdc", field="rdc"),
    option("-g", field="debug_info"),
    option("-std", VALUE, field="std"),
    option("--rocm-path -cuid -o --output", VALUE, refused="Remove it."),
    option("-E -S -M -MM -fsyntax-only -### --help --version -emit-llvm", refused=_OTHER),
    option("--offload-device-only --offload-host-only --cuda-host-only", refused=_OTHER),
    option(
        "--cuda-gpu-arch --amdgpu-target --no-offload-arch --no-cuda-gpu-arch",
        VALUE,
        field="archs",
        ignored="set `archs` instead.",
    ),
    option("--optimize", field="optimization", ignored="set `optimization` instead."),
    option("-fno-gpu-rdc -fcuda-rdc", field="rdc", ignored="set `rdc` instead."),
    option("-MD -MMD -MP -save-temps --save-temps -ftime-trace", ignored=_NO_FILES),
    option("-MF -MT -MQ", VALUE, ignored=_NO_FILES),
    option("-D* --define-macro", VALUE, {"macros": ["-D{}"]}),
    option("-U* --undefine-macro", VALUE, {"macros": ["-U{}"]}),
    option("-include --include", VALUE, {"includes": ["{}"]}),
    option("-Xclang -mllvm -Xarch_device -Xpreprocessor --std", VALUE),
    option("-Xarch_host", VALUE, {"compile": AS_IT_IS, "host": ["{}"]}, needs="host"),
    option("-pthread", NOTHING, {"compile": AS_IT_IS, "host": AS_IT_IS, "link": AS_IT_IS}),
    option(
        "-w -Wall -Wextra -fno-exceptions -fno-rtti -fno-strict-aliasing -funsigned-char -fwrapv"
        " -fvisibility -fvisibility-inlines-hidden",
        NOTHING,
        {"compile": AS_IT_IS, "host": AS_IT_IS},
    ),
    option("-Xoffload-linker", VALUE, {"device_link": ["{}"]}, needs="device-link"),
    option("-Xlinker", VALUE, {"link": ["-Xlinker", "{}"]}, needs="host"),
    option("-Wl,*", WORDS, {"link": ["-Xlinker", "{}"]}, needs="host"),
    option("-l*", VALUE, {"libraries": ["{}"]}, needs="host"),
    option("-L*", VALUE, {"link": ["-L{}"]}, needs="host"),
]
