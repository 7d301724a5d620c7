"""Every option of nvcc. A test holds this to `nvcc --help` of each locked release."""

from __future__ import annotations

from pants_gpu.plan.flags import AS_IT_IS, LIST, NOTHING, VALUE, WORDS, Option, option


def _each(takes: str, spellings: list[str], refused: str = "", ignored: str = "") -> list[Option]:
    """Those that nvcc spells with one dash or two are listed once, with no dash."""
    both = [names if names.startswith("-") else f"--{names} -{names}" for names in spellings]
    return [option(names, takes, refused=refused, ignored=ignored) for names in both]


_FIELDS = [
    option("--compile -c", field="output"),
    option("--shared -shared", field="output"),
    option("--lib -lib", field="output"),
    option("--device-c -dc", field="rdc"),
    option("--device-w -dw", field="rdc"),
    option("--device-link -dlink", field="rdc"),
    option("--relocatable-device-code -rdc", VALUE, field="rdc"),
    option("--dlink-time-opt -dlto", field="lto"),
    option("-g", field="debug_info"),
    option("--device-debug -G", field="debug_info"),
    option("--generate-line-info -lineinfo", field="debug_info"),
    option("--gpu-architecture -arch", VALUE, field="archs"),
    option("--gpu-code -code", VALUE, field="archs"),
    option("--generate-code -gencode", VALUE, field="archs"),
    option("--include-path -I*", VALUE, field="include_dirs"),
    option("--system-include -isystem", VALUE, field="include_dirs"),
    option("--maxrregcount -maxrregcount", VALUE, field="max_registers"),
    option("--optimize -O*", VALUE, field="optimization"),
    option("--std -std", VALUE, field="std"),
    option("--use_fast_math -use_fast_math", field="fast_math"),
    option("--debug", field="debug_info", ignored="set `debug_info` instead."),
    option("--lto -lto", field="lto", ignored="set `lto` instead."),
]

_REFUSED = [
    *_each(
        NOTHING,
        [
            *("cuda", "cubin", "fatbin", "ptx", "optix-ir", "ltoir", "link", "run", "dryrun"),
            *("--preprocess -E", "--generate-dependencies -M", "--clean-targets -clean"),
            *("--generate-nonsystem-dependencies -MM", "fdevice-syntax-only", "--help -h"),
            *("--version -V", "--list-gpu-code -code-ls", "--list-gpu-arch -arch-ls"),
        ],
        refused="Remove it: it would make something other than the library.",
    ),
    *_each(
        VALUE,
        ["--output-file -o", "--compiler-bindir -ccbin", "frandom-seed"],
        refused="Remove it.",
    ),
    option("--options-file -optf", VALUE, refused="Remove it, and list those options in `flags`."),
]

_IGNORED = [
    *_each(
        NOTHING,
        [
            *("--generate-dependencies-with-compile -MD", "--generate-dependency-targets -MP"),
            *("--generate-nonsystem-dependencies-with-compile -MMD", "keep", "save-temps"),
            "--objdir-as-tempdir -objtemp",
        ],
        ignored="a build keeps no files but the library's.",
    ),
    *_each(
        VALUE,
        [
            *("--dependency-output -MF", "--dependency-target-name -MT", "keep-dir", "time"),
            *("--output-directory -odir", "fdevice-time-trace"),
        ],
        ignored="a build keeps no files but the library's.",
    ),
    *_each(
        NOTHING,
        ["use-local-env", "force-cl-env-setup", "--no-align-double"],
        ignored="it is for another operating system.",
    ),
    *_each(
        VALUE,
        [
            *("--input-drive-prefix -idp", "--dependency-drive-prefix -ddp"),
            *("--drive-prefix -dp", "qpp-config"),
        ],
        ignored="it is for another operating system.",
    ),
    *_each(
        NOTHING,
        [
            *("--no-device-link -nodlink", "--augment-host-linker-script -aug-hls", "gen-opt-lto"),
            *("--relocatable-link --host-relocatable-link -r", "--dont-use-profile -noprof"),
            *("jobserver", "--verbose -v"),
        ],
        ignored="the rule decides which programs run, and how they link.",
    ),
    *_each(
        VALUE,
        [
            *("--host-linker-script -hls", "--archiver-binary -arbin", "run-args"),
            "--archive-options -Xarchive",
        ],
        ignored="the rule decides which programs run, and how they link.",
    ),
    option("--threads -t*", VALUE, ignored="architectures compile side by side already."),
    option("--resource-usage -res-usage", ignored="`pants gpu-report` prints that."),
]

_COMPILE = [
    *_each(
        NOTHING,
        [
            *("allow-unsupported-compiler", "expt-relaxed-constexpr", "extended-lambda", "m64"),
            *("expt-extended-lambda", "--no-host-device-initializer-list -nohdinitlist"),
            *("--no-host-device-move-forward -nohdmoveforward", "extra-device-vectorization"),
            *("forward-unknown-to-host-compiler", "forward-unknown-to-host-linker", "restrict"),
            *("forward-unknown-opts", "keep-device-functions", "--source-in-ptx -src-in-ptx"),
            *("Wreorder", "Wdefault-stream-launch", "Wmissing-launch-bounds"),
            *("Wext-lambda-captures-this", "Wno-deprecated-gpu-targets"),
            *("--extensible-whole-program -ewp", "--compile-as-tools-patch -astoolspatch"),
            *("--display-error-number -err-no", "--no-display-error-number -no-err-no"),
            "--relocatable-ptx -reloc-ptx",
        ],
    ),
    *_each(
        VALUE,
        [
            *("--libdevice-directory -ldir", "--target-directory -target-dir", "--machine -m"),
            *("--optimization-info -opt-info", "--Ofast-compile -Ofc", "dopt", "sanitize"),
            *("ftemplate-backtrace-limit", "static-global-template-stub", "diag-error"),
            *("device-entity-has-hidden-visibility", "diag-suppress", "diag-warn"),
            *("--brief-diagnostics -brief-diag", "--jump-table-density -jtd"),
            *("device-stack-protector", "--cicc-options -Xcicc", "--cudafe-options -Xcudafe"),
        ],
    ),
]

_ALSO_LINKING = {"compile": AS_IT_IS, "link_driver": AS_IT_IS}


def _also(names: str, takes: str, more: dict[str, list[str]], needs: str = "") -> Option:
    return option(names, takes, {"compile": AS_IT_IS, **more}, needs=needs)


_ROUTED = [
    option("--define-macro -D*", LIST, {"macros": ["-D{}"]}),
    option("--undefine-macro -U*", LIST, {"macros": ["-U{}"]}),
    option("--pre-include -include", LIST, {"includes": ["{}"]}),
    option("--x -x", VALUE, by_value={name: {"language": ["{}"]} for name in ["cu", "c++", "c"]}),
    *(
        _also(f"--{name} -{name}", VALUE, {"math": AS_IT_IS})
        for name in ["ftz", "prec-div", "prec-sqrt", "fmad"]
    ),
    _also(
        "--compiler-options -Xcompiler", WORDS, {"host": ["{}"], "link": ["{}"]}, "host-compiler"
    ),
    _also("--no-exceptions -noeh", NOTHING, {"host": ["-fno-exceptions"]}),
    _also("--ftemplate-depth -ftemplate-depth", VALUE, {"host": ["-ftemplate-depth={}"]}),
    _also("--profile -pg", NOTHING, {"host": ["-pg"], "link": ["-pg"]}, "host"),
    _also(
        "--Wno-deprecated-declarations -Wno-deprecated-declarations",
        NOTHING,
        {"host": ["-Wno-deprecated-declarations"]},
    ),
    option(
        "--default-stream -default-stream",
        VALUE,
        by_value={
            "legacy": {"compile": AS_IT_IS},
            "null": {"compile": AS_IT_IS},
            "per-thread": {"compile": AS_IT_IS, "host": ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"]},
        },
    ),
    option(
        "--disable-warnings -w", NOTHING, {**_ALSO_LINKING, "host": ["-w"], "device_link": ["-w"]}
    ),
    option("--Werror -Werror", VALUE, _ALSO_LINKING),
    _also("--entries -e", VALUE, {}, "machine-code"),
    option(
        "--ptxas-options -Xptxas",
        WORDS,
        {**_ALSO_LINKING, "lto_link": ["-Xptxas", "{}"]},
        needs="machine-code",
    ),
    *(
        option(f"--{name} -{name}", VALUE, {**_ALSO_LINKING, "lto_link": ["-" + name, "{}"]})
        for name in ["split-compile", "split-compile-extended"]
    ),
    option(
        "--nvlink-options -Xnvlink",
        WORDS,
        {"link_driver": AS_IT_IS, "device_link": ["{}"]},
        needs="device-link",
    ),
    option("--fatbin-options -Xfatbin", WORDS, {**_ALSO_LINKING, "fatbin": ["{}"]}, needs="fatbin"),
    option(
        "--no-compress -no-compress",
        NOTHING,
        {**_ALSO_LINKING, "fatbin": ["-compress=false"]},
        needs="fatbin",
    ),
    option(
        "--compress-mode -compress-mode",
        VALUE,
        {**_ALSO_LINKING, "fatbin": ["--compress-mode={}"]},
        needs="fatbin",
    ),
    option("--linker-options -Xlinker", WORDS, {"link": ["-Xlinker", "{}"]}, needs="host"),
    option("--library -l*", LIST, {"libraries": ["{}"]}, needs="host"),
    option("--library-path -L*", LIST, {"link": ["-L{}"]}, needs="host"),
    option(
        "--cudart -cudart",
        VALUE,
        by_value={"shared": {"libraries": ["cudart"]}, "static": {}},
        needs="host",
    ),
    option("--cudadevrt -cudadevrt", VALUE, by_value={"static": {}}, needs="device-link"),
]

NVCC_OPTIONS = _FIELDS + _REFUSED + _IGNORED + _COMPILE + _ROUTED
