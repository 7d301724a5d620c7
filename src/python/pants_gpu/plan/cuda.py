"""The steps that turn CUDA sources into PTX, cubins and fatbins."""

_SAFE = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./-_"

# GCC would resolve the toolchain's symlink, and record where it leads.
_READ = ["-Xcompiler=-no-canonical-prefixes,-fno-canonical-system-headers,@gpu-unit.rsp", "gpu-unit.cu"]

# GPU kernels are an unstable feature of Rust. This lets a stable compiler accept them.
_RUST_ENV = {"RUSTC_BOOTSTRAP": "1"}
_RUST_LIBRARIES = ["libcompiler_builtins.rlib", "libcore.rlib"]

# Numbers the lines of the user's files from 1000001, leaving out blank ones, and writes each one's
# true number to lines.txt. A comment edit then leaves unit.cup unchanged, and nothing recompiles.
# Text that can observe line numbers or blank lines is passed through as it is.
# A record runs from one # to the next, since going line by line through CUTLASS takes half a second.
_RENUMBER = """
function flush(    lines, total, i) {
    if (index(own, "R\\"")) exact = 1
    total = split(own, lines, "\\n")
    for (i = 1; i < total; i++) {
        if (lines[i] !~ /[^ \\t]/) continue
        print lines[i] > "unit.cup"
        print line + i - 1 > "lines.txt"
        count++
    }
    own = ""
}
BEGIN { RS = "#"; printf "" > "lines.txt" }
index($0, "__builtin_") && /__builtin_(LINE|COLUMN|source_location)/ { exact = 1 }
{ is_marker = fresh && $1 ~ /^[0-9]+$/ && $2 ~ /^"/; fresh = NR == 1 || substr($0, length($0)) == "\\n" }
is_marker {
    if (user) flush()
    user = $2 !~ /^"(\\.gpu\\/|\\/|<)/
    if (!user) last = ""
}
!user { if (NR > 1) printf "#%s", $0 > "unit.cup"; next }
!is_marker { own = own "#" $0; next }
{
    end = index($0, "\\n")
    state = rest = substr($0, length($1) + 3, end - length($1) - 3)
    moved = sub(/" [12]$/, "\\"", state) || sub(/" [12] 3/, "\\" 3", state)
    if (moved || state != last) print "# " (1000001 + count) " " rest > "unit.cup"
    last = state
    line = $1
    own = substr($0, end + 1)
}
END {
    flush()
    if (!exact) exit
    close("unit.cup")
    close("lines.txt")
    printf "" > "lines.txt"
    RS = "\\n"
    while ((getline < FILENAME) > 0) print > "unit.cup"
}
"""

# Splits what `-E -dD` prints into its text and its macros. Each macro keeps its file and line, and
# whether that is a system header, so that warnings are those of a plain compile.
_SPLIT_PRELUDE = """
/^# [0-9]+ "/ {
    given = $3 ~ /^"</
    line = $2
    match($0, /".*"/)
    file = substr($0, RSTART, RLENGTH) ($0 ~ /" ([12] )?3( 4)?$/ ? " 3 4" : "")
    print > "prelude.cup"
    next
}
/^#(define|undef) / {
    if (!given) print "# " line " " file "\\n" $0 > "prelude.h"
    $0 = ""
}
{ print > "prelude.cup"; line++ }
"""

# The toolchain has no `cat`. Reading whole files as records is several times faster than lines.
_JOIN = """BEGIN { RS = "\\001" } { printf "%s%s", (FNR > 1 ? RS : ""), $0 > "unit.cup" }"""

# Those whose runtime headers leave the preprocessor no state but macros: no `#pragma once`,
# `push_macro` or `__COUNTER__`.
_SPLITTABLE_TOOLKITS = ["12.9", "13.0"]

def _plain(path):
    # type: (str) -> str
    """A path with nothing in it that a shell or a comma-separated list would act on."""
    kept = "".join([path[i] if path[i] in _SAFE else " " for i in range(len(path))])
    return "_".join([part for part in kept.split(" ") if part])

def _response_file(words):
    # type: (list[str]) -> str
    return "".join(["\"" + word.replace("\\", "\\\\").replace("\"", "\\\"") + "\"\n" for word in words])

def _nvcc(settings, mount):
    # type: (dict, str) -> list[str]
    """nvcc with the settings that every stage must agree on."""
    command = [mount + "/bin/nvcc", "-ccbin", mount + "/bin/g++", "-std=" + settings["std"]]
    command += {"full": ["-G"], "lines": ["-lineinfo"], "none": []}[settings["debug_info"]]
    if settings["optimization"] == "none" and settings["debug_info"] != "full":
        command += ["-Xcicc=-O0", "-Xptxas=-O0"]
    if settings.get("rdc"):
        command.append("-rdc=true")
    if settings["fast_math"]:
        command.append("--use_fast_math")
    if settings["max_registers"]:
        command.append("-maxrregcount={}".format(settings["max_registers"]))
    if settings["warnings_as_errors"]:
        command.append("-Werror=all-warnings")
    return command + [flag for flag in settings["flags"] if not _is_macro(flag)]

def _is_macro(flag):
    # type: (str) -> bool
    return flag[:2] in ["-D", "-U"] and len(flag) > 2

def _front_end(settings, unit):
    # type: (dict, dict) -> list[str]
    # CUTLASS calls constexpr host functions from device code.
    return _nvcc(settings, ".gpu/cuda") + (["--expt-relaxed-constexpr"] if unit["cutlass"] else [])

def _naming(unit, toolkit):
    # type: (dict, dict) -> list[str]
    """Private symbols are otherwise named after the absolute path and the process id."""
    name = _plain(unit["source"])
    if name != unit["source"]:
        name = unit["path_hash"] + "/" + name
    flags = ["-Xcudafe=--orig_src_path_name={},--orig_src_file_name={}".format(name, name)]
    seeded = [int(part) for part in toolkit["version"].split(".")[:2]] >= [12, 9]
    return flags + (["--frandom-seed=" + name] if seeded else [])

def system_headers(settings, unit):
    # type: (dict, dict) -> dict
    """Where a source finds the headers of NVIDIA's libraries, CUTLASS and HIP.

    Args:
      settings: has the `headers` of its libraries, and whether the source is `hip`.
      unit: the source.

    Returns:
      The `directories`, and the `tools` that hold them.
    """
    headers = settings.get("headers", {"directories": [], "tools": {}})
    directories, tools = list(headers["directories"]), dict(headers["tools"])
    if unit["cutlass"]:
        directories += [".gpu/cutlass/include", ".gpu/cutlass/tools/util/include"]
        tools[".gpu/cutlass"] = "cutlass"
    if settings.get("hip"):
        directories.append(".gpu/hip/nvidia")
        tools[".gpu/hip"] = "hip"
    return {"directories": directories, "tools": tools}

def _macros(settings):
    # type: (dict) -> list[str]
    return ["-D" + define for define in settings["defines"]] + [flag for flag in settings["flags"] if _is_macro(flag)]

def _reading(settings, unit):
    # type: (dict, dict) -> dict
    """What any step has that reads a source. Its command takes _READ."""

    # The user's paths and macros reach GCC in files: nvcc would pass them through a shell.
    headers = system_headers(settings, unit)
    words = _macros(settings)
    words += [word for directory in unit["include_dirs"] for word in ["-I", directory or "."]]
    words += [word for directory in headers["directories"] for word in ["-isystem", directory]]
    main = "#include <hip/hip_runtime.h>\n" if settings.get("hip") else ""
    main += "#include \"{}\"\n{}".format(unit["source"], unit["instances"])
    return {
        "files": {"gpu-unit.cu": main, "gpu-unit.rsp": _response_file(words)},
        "reads": unit["source"],
        "tools": dict(headers["tools"], **{".gpu/cuda": "cuda"}),
    }

def object_step(settings, unit, archs, toolkit, host_flags):
    # type: (dict, dict, list[dict[str, str]], dict, list[str]) -> dict
    """Compiles a source's host code, and its device code for every architecture, in one step.

    They cannot be cached apart. Each pass sees the whole list, as __CUDA_ARCH_LIST__, and CUB and
    Thrust put it in the names by which the host registers their kernels.

    Args:
      settings: the fields of the source's own target.
      unit: the source.
      archs: the `images` of `resolve_archs`.
      toolkit: has the CUDA `version`.
      host_flags: for GCC.

    Returns:
      The step, whose output is unit.o.
    """
    command = _front_end(settings, unit) + _naming(unit, toolkit) + ["-Xcompiler=" + ",".join(host_flags)]
    codes = [[a["virtual"], a["virtual"].replace("compute_", "lto_") if settings["lto"] else a["arch"]] for a in archs]
    command += list({"-gencode=arch={},code={}".format(virtual, code): True for virtual, code in codes})

    # Without this, the object holds the names of temporary files, and so the process id.
    command += ["--objdir-as-tempdir", "-c"] + _READ + ["-o", "unit.o"]
    return dict(
        _reading(settings, unit),
        arch = ", ".join([arch["arch"] for arch in archs]),
        commands = [command],
        outputs = ["unit.o"],
        source = unit["source"],
        stage = "object",
    )

def _preprocess(settings, unit, virtual):
    # type: (dict, dict, str) -> list[str]
    """With -arch, -E leaves out the macros of sm_90a and its like."""
    return _front_end(settings, unit) + ["-gencode=arch={},code={}".format(virtual, virtual), "-E"] + _READ

def _prelude(steps, preludes, settings, unit, virtual, toolkit):
    # type: (dict, dict, dict, dict, str, dict) -> str
    """The step that preprocesses the runtime's headers for all sources, or "" if each must."""
    reaches_gcc = [flag for flag in settings["flags"] if not _is_macro(flag) and ("include" in flag or "compiler" in flag)]
    if reaches_gcc or settings["debug_info"] != "none" or toolkit["version"] not in _SPLITTABLE_TOOLKITS:
        return ""
    key = preludes.setdefault((virtual, unit["cutlass"]), "{}/{}.prelude".format(unit["name"], virtual))
    steps.setdefault(key, {
        "arch": virtual,
        "commands": [
            _preprocess(settings, unit, virtual) + ["-Xcompiler=-dD", "-o", "both.cup"],
            [".gpu/cuda/bin/awk", _SPLIT_PRELUDE, "both.cup"],
        ],
        "files": {"gpu-unit.cu": "", "gpu-unit.rsp": _response_file(_macros(settings))},
        "outputs": ["prelude.cup", "prelude.h"],
        "source": "CUDA's headers",
        "stage": "prelude",
        "tools": {".gpu/cuda": "cuda"},
    })
    return key

def _renumbers(settings):
    # type: (dict) -> bool
    return settings["debug_info"] == "none" and not settings.get("exact_lines")

def _preprocess_step(settings, unit, virtual, prelude):
    # type: (dict, dict, str, str) -> dict
    renumber = _renumbers(settings)
    command = _preprocess(settings, unit, virtual) + (["-Xcompiler=-imacros,.gpu-prelude.h"] if prelude else [])
    command += ["-o", "exact.cup" if renumber else "unit.cup"]
    return dict(
        _reading(settings, unit),
        commands = [command] + ([[".gpu/cuda/bin/awk", _RENUMBER, "exact.cup"]] if renumber else []),
        inputs = {".gpu-prelude.h": [prelude, "prelude.h"]} if prelude else {},
        outputs = ["unit.cup"] + (["lines.txt"] if renumber else []),
        stage = "preprocess",
    )

def _compiling(settings, unit, toolkit, text, arguments):
    # type: (dict, dict, dict, list[str], list[str]) -> dict
    """What any step has that compiles `text`: a prelude step, if any, and a preprocess step."""
    prelude, preprocessed = text
    inputs = {"own.cup": [preprocessed, "unit.cup"], "prelude.cup": [prelude, "prelude.cup"]}
    join = [[".gpu/cuda/bin/awk", _JOIN, "prelude.cup", "own.cup"]] if prelude else []
    return {
        "commands": join + [_front_end(settings, unit) + _naming(unit, toolkit) + ["unit.cup"] + arguments],
        "inputs": inputs if prelude else {"unit.cup": inputs["own.cup"]},
        "line_table": preprocessed if _renumbers(settings) else "",
        "tools": {".gpu/cuda": "cuda"},
    }

def _lto_step(settings, unit, virtual, toolkit, text):
    # type: (dict, dict, str, dict, list[str]) -> dict
    """The optimiser's own form of a source. Its PTX is made too, and that step gives the warnings."""
    arguments = ["-gencode=arch={},code=lto_{}".format(virtual, virtual[8:]), "-w", "--fatbin", "-o", "unit.fatbin"]
    return dict(_compiling(settings, unit, toolkit, text, arguments), outputs = ["unit.fatbin"], stage = "lto")

def _ptx_step(settings, unit, virtual, toolkit, text):
    # type: (dict, dict, str, dict, list[str]) -> dict
    """Also keeps the front end's own record of each kernel's parameters, which changes no PTX."""
    records = "-Xcicc=--gen_device_file_name=unit.gpu,--stub_file_name=unit.stub,--gen_c_file_name=unit.c"

    # The stub would otherwise name a temporary file, and so the process id.
    records += ",--include_file_name=unit.fatbin.c"
    arguments = [records, "-arch=" + virtual, "--ptx", "-o", "unit.ptx"]
    return dict(_compiling(settings, unit, toolkit, text, arguments), outputs = ["unit.ptx", "unit.gpu", "unit.stub"], stage = "ptx")

def _rustc(crate_type, source):
    # type: (str, str) -> list[str]
    command = [".gpu/rustc/bin/rustc", "--target=nvptx64-nvidia-cuda", "--crate-type=" + crate_type]

    # Panic messages would otherwise hold the sandbox's path.
    return command + ["-Zremap-cwd-prefix=.", "-Cpanic=abort", "-Ccodegen-units=1", "-L.", "./" + source]

def _rust_core_step():
    # type: () -> dict
    """The channel has no standard library for this target, so `core` is built from its source."""
    flags = ["-Copt-level=3", "--edition=2024", "--cap-lints=allow"]
    core = _rustc("rlib", ".gpu/rustc/lib/rustlib/src/rust/library/core/src/lib.rs")
    return {
        "arch": "nvptx64",
        "commands": [core + flags + ["--crate-name=core"], _rustc("rlib", "compiler_builtins.rs") + flags],
        "env": _RUST_ENV,
        # rustc insists on this crate, and PTX needs nothing from it.
        "files": {"compiler_builtins.rs": "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n"},
        "outputs": _RUST_LIBRARIES,
        "source": "Rust's core library",
        "stage": "rlib",
        "tools": {".gpu/rustc": "rustc"},
    }

def _rust_step(settings, unit, virtual):
    # type: (dict, dict, str) -> dict
    command = _rustc("staticlib", unit["source"]) + ["--edition=2021", "--crate-name=kernels"]
    command += ["-Ctarget-cpu=sm_" + virtual[8:], "-Copt-level=" + {"none": "1", "size": "s", "speed": "3"}[settings["optimization"]]]
    command += ["-Dwarnings"] if settings["warnings_as_errors"] else []

    # Only a real link brings in what the kernels call from `core`.
    command += ["-Clto=fat", "--emit=asm=unit.ptx,link=unit.a"]
    return {
        "commands": [command],
        "env": _RUST_ENV,
        "inputs": {name: ["rust-core", name] for name in _RUST_LIBRARIES},
        "outputs": ["unit.ptx"],
        "reads": unit["source"],
        "stage": "ptx",
        "tools": {".gpu/rustc": "rustc"},
    }

def _cubin_step(settings, arch, ptx):
    # type: (dict, str, list[str]) -> dict
    # With debug information ptxas records the mtime of each source that it can find. Under this
    # other name it finds not even the toolkit's headers.
    mount = ".gpu/assembler"
    return {
        "commands": [_nvcc(settings, mount) + ["-Xptxas=-v", "-arch=" + arch, "--cubin", "unit.ptx", "-o", "unit.cubin"]],
        "inputs": {"unit.ptx": ptx},
        "outputs": ["unit.cubin"],
        "stage": "cubin",
        "tools": {mount: "cuda"},
    }

def _fatbin_step(images):
    # type: (list[dict]) -> dict
    command = [".gpu/cuda/bin/fatbinary", "-64", "--create=unit.fatbin"]
    for image in images:
        kind, code = image["arch"].split("_")
        command.append("--image3=kind={},sm={},file={}".format("elf" if kind == "sm" else "ptx", code, image["arch"]))
    return {
        "commands": [command],
        "inputs": {image["arch"]: image["from"] for image in images},
        "outputs": ["unit.fatbin"],
        "stage": "fatbin",
        "tools": {".gpu/cuda": "cuda"},
    }

def _add(steps, unit, arch, step):
    # type: (dict, dict, str, dict) -> str
    key = "{}/{}.{}".format(unit["name"], arch, step["stage"])
    steps[key] = dict(step, arch = arch, source = unit["source"])
    return key

def _unit_images(steps, preludes, settings, unit, archs, toolkit):
    # type: (dict, dict, dict, dict, list[dict[str, str]], dict) -> list[dict]
    images = []
    for wanted in archs:
        arch, virtual = wanted["arch"], wanted["virtual"]
        facts = {}
        text = []  # type: list[str]
        if unit["source"].endswith(".ptx"):
            ptx = ["", unit["source"]]
            if arch.startswith("compute_"):
                # The file is shipped as it is, so it must assemble for what it is shipped as.
                facts["checked"] = [_add(steps, unit, "sm_" + arch[8:], _cubin_step(settings, "sm_" + arch[8:], ptx)), "log"]
        elif unit["source"].endswith(".rs"):
            steps["rust-core"] = _rust_core_step()
            ptx = [_add(steps, unit, virtual, _rust_step(settings, unit, virtual)), "unit.ptx"]
        else:
            prelude = _prelude(steps, preludes, settings, unit, virtual, toolkit)
            text = [prelude, _add(steps, unit, virtual, _preprocess_step(settings, unit, virtual, prelude))]
            compiled = _add(steps, unit, virtual, _ptx_step(settings, unit, virtual, toolkit, text))
            ptx = [compiled, "unit.ptx"]
            facts = {"device": [compiled, "unit.gpu"], "stub": [compiled, "unit.stub"]}
        facts["ptx"] = ptx
        made = ptx
        if settings.get("lto") and text:
            made = [_add(steps, unit, virtual, _lto_step(settings, unit, virtual, toolkit, text)), "unit.fatbin"]
        elif arch.startswith("sm_"):
            made = [_add(steps, unit, arch, _cubin_step(settings, arch, ptx)), "unit.cubin"]
            facts["usage"] = [made[0], "log"]
        images.append({
            "arch": arch,
            "facts": facts,
            "file": "{}.{}.{}".format(unit["name"], arch, made[1].split(".")[-1]),
            "from": made,
            "source": unit["source"],
        })
    return images

def plan_cuda(settings, units, archs, toolkit):
    # type: (dict, list[dict], list[dict[str, str]], dict) -> dict
    """Plans a library's device code.

    Args:
      settings: the target's fields, already checked.
      units: each a `source` and its `path_hash`, its output `name`, the `include_dirs` that it
        needs, whether it uses `cutlass`, and the C++ of the template `instances` in it.
      archs: the `images` of `resolve_archs`.
      toolkit: has the CUDA `version`.

    Returns:
      The plan.
    """
    steps = {}  # type: dict
    preludes = {}  # type: dict
    images = []
    extras = {}
    for unit in units:
        unit_images = _unit_images(steps, preludes, settings, unit, archs, toolkit)
        images += unit_images
        extras[unit["name"] + ".fatbin"] = [_add(steps, unit, "all", _fatbin_step(unit_images)), "unit.fatbin"]
    return {
        "demangler": {"command": [".gpu/cuda/bin/c++filt", "--no-recurse-limit"], "tools": {".gpu/cuda": "cuda"}},
        "disassembler": {"command": [".gpu/nvdisasm/bin/nvdisasm", "--print-code"], "tools": {".gpu/nvdisasm": "nvdisasm"}},
        "extras": extras,
        "images": images,
        "platform": "cuda",
        "steps": steps,
        "toolkit": toolkit["version"],
    }
