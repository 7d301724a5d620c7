"""The steps that turn CUDA sources into PTX, cubins and fatbins."""

CUDA_OWNED_FLAGS = {
    "--compile": "output",
    "--cubin": "",
    "--device-c": "",
    "--device-debug": "debug_info",
    "--dlink-time-opt": "",
    "--fatbin": "",
    "--preprocess": "",
    "--system-include": "include_dirs",
    "--frandom-seed": "",
    "--generate-code": "archs",
    "--generate-line-info": "debug_info",
    "--gpu-architecture": "archs",
    "--gpu-code": "archs",
    "--include-path": "include_dirs",
    "--maxrregcount": "max_registers",
    "--optimize": "optimization",
    "--options-file": "",
    "--output-file": "",
    "--ptx": "",
    "--relocatable-device-code": "",
    "--shared": "output",
    "--std": "std",
    "--use_fast_math": "fast_math",
    "--compiler-bindir": "",
    "-E": "",
    "-G": "debug_info",
    "-I*": "include_dirs",
    "-O*": "optimization",
    "-arch": "archs",
    "-c": "output",
    "-ccbin": "",
    "-code": "archs",
    "-cubin": "",
    "-dc": "",
    "-dlto": "",
    "-fatbin": "",
    "-frandom-seed": "",
    "-g": "debug_info",
    "-gencode": "archs",
    "-isystem": "include_dirs",
    "-lineinfo": "debug_info",
    "-maxrregcount": "max_registers",
    "-o": "",
    "-optf": "",
    "-ptx": "",
    "-rdc": "",
    "-shared": "output",
    "-std": "std",
    "-use_fast_math": "fast_math",
}

_SAFE = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./-_"

# GPU kernels are an unstable feature of Rust. This lets a stable compiler accept them.
_RUST_ENV = {"RUSTC_BOOTSTRAP": "1"}
_RUST_LIBRARIES = ["libcompiler_builtins.rlib", "libcore.rlib"]

# Numbers the lines of the user's files from 1000001, leaving out blank ones, and writes each one's
# true number to lines.txt. A comment edit then leaves unit.cup unchanged, and nothing recompiles.
# Text that can observe line numbers or blank lines is passed through as it is.
_RENUMBER = """
function ours(file) { return file !~ /^"(\\.gpu\\/|\\/|<)/ }
BEGIN { printf "" > "lines.txt" }
FNR == NR {
    if (/^# [0-9]+ "/) user = ours($3)
    else if (/__builtin_(LINE|COLUMN|source_location)/ || (user && /R"/)) exact = 1
    next
}
exact { print > "unit.cup"; next }
/^# [0-9]+ "/ {
    user = ours($3)
    rest = substr($0, length($2) + 4)
    state = rest
    moved = sub(/" [12]$/, "\\"", state) || sub(/" [12] 3/, "\\" 3", state)
    if (!user) print > "unit.cup"
    else if (moved || state != last) print "# " (1000001 + count) " " rest > "unit.cup"
    last = state
    line = $2
    next
}
!user { print > "unit.cup"; next }
/[^ \\t]/ { print > "unit.cup"; print line > "lines.txt"; count++ }
{ line++ }
"""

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

def _preprocess_step(settings, unit, virtual):
    # type: (dict, dict, str) -> dict
    # The user's paths and macros reach GCC in files: nvcc would pass them through a shell.
    words = ["-D" + define for define in settings["defines"]]
    words += [flag for flag in settings["flags"] if _is_macro(flag)]
    words += [word for directory in unit["include_dirs"] for word in ["-I", directory or "."]]
    tools = {".gpu/cuda": "cuda"}
    if unit["cutlass"]:
        words += ["-isystem", ".gpu/cutlass/include", "-isystem", ".gpu/cutlass/tools/util/include"]
        tools[".gpu/cutlass"] = "cutlass"
    main = "#include \"{}\"\n".format(unit["source"])
    if settings.get("hip"):
        words += ["-isystem", ".gpu/hip/nvidia"]
        tools[".gpu/hip"] = "hip"
        main = "#include <hip/hip_runtime.h>\n" + main
    for name, expression in sorted(unit["instantiate"].items()):
        main += "#line 1 \"instantiate[{}]\"\n".format(name)
        main += "extern \"C\" __device__ void* const pants_gpu_instance_{} = (void*)&{};\n".format(name, expression)
    renumber = settings["debug_info"] == "none"
    command = _front_end(settings, unit) + [
        # With -arch, -E leaves out the macros of sm_90a and its like.
        "-gencode=arch={},code={}".format(virtual, virtual),
        # GCC would resolve the toolchain's symlink, and record where it leads.
        "-Xcompiler=-no-canonical-prefixes,-fno-canonical-system-headers,@gpu-unit.rsp",
        "-E",
        "gpu-unit.cu",
        "-o",
        "exact.cup" if renumber else "unit.cup",
    ]
    return {
        "commands": [command] + ([[".gpu/cuda/bin/gawk", _RENUMBER, "exact.cup", "exact.cup"]] if renumber else []),
        "files": {"gpu-unit.cu": main, "gpu-unit.rsp": _response_file(words)},
        "outputs": ["unit.cup"] + (["lines.txt"] if renumber else []),
        "reads": unit["source"],
        "stage": "preprocess",
        "tools": tools,
    }

def _ptx_step(settings, unit, virtual, toolkit, preprocessed):
    # type: (dict, dict, str, dict, str) -> dict
    command = _front_end(settings, unit) + _naming(unit, toolkit) + [
        # The front end's own record of each kernel's parameters. The PTX is the same without it.
        "-Xcicc=--gen_device_file_name=unit.gpu,--stub_file_name=unit.stub,--gen_c_file_name=unit.c",
        "-arch=" + virtual,
        "--ptx",
        "unit.cup",
        "-o",
        "unit.ptx",
    ]
    return {
        "commands": [command],
        "inputs": {"unit.cup": [preprocessed, "unit.cup"]},
        "line_table": preprocessed if settings["debug_info"] == "none" else "",
        "outputs": ["unit.ptx", "unit.gpu", "unit.stub"],
        "stage": "ptx",
        "tools": {".gpu/cuda": "cuda"},
    }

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

def _unit_images(steps, settings, unit, archs, toolkit):
    # type: (dict, dict, dict, list[dict[str, str]], dict) -> list[dict]
    images = []
    for wanted in archs:
        arch, virtual = wanted["arch"], wanted["virtual"]
        facts = {}
        if unit["source"].endswith(".ptx"):
            ptx = ["", unit["source"]]
            if arch.startswith("compute_"):
                # The file is shipped as it is, so it must assemble for what it is shipped as.
                facts["checked"] = [_add(steps, unit, "sm_" + arch[8:], _cubin_step(settings, "sm_" + arch[8:], ptx)), "log"]
        elif unit["source"].endswith(".rs"):
            steps["rust-core"] = _rust_core_step()
            ptx = [_add(steps, unit, virtual, _rust_step(settings, unit, virtual)), "unit.ptx"]
        else:
            preprocessed = _add(steps, unit, virtual, _preprocess_step(settings, unit, virtual))
            compiled = _add(steps, unit, virtual, _ptx_step(settings, unit, virtual, toolkit, preprocessed))
            ptx = [compiled, "unit.ptx"]
            facts = {"device": [compiled, "unit.gpu"], "stub": [compiled, "unit.stub"]}
        facts["ptx"] = ptx
        made = ptx
        if arch.startswith("sm_"):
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
        needs, whether it uses `cutlass`, and the templates to `instantiate` in it.
      archs: the `images` of `resolve_archs`.
      toolkit: has the CUDA `version`.

    Returns:
      The plan.
    """
    steps = {}  # type: dict
    images = []
    extras = {}
    for unit in units:
        unit_images = _unit_images(steps, settings, unit, archs, toolkit)
        images += unit_images
        extras[unit["name"] + ".fatbin"] = [_add(steps, unit, "all", _fatbin_step(unit_images)), "unit.fatbin"]
    return {
        "demangler": {"command": [".gpu/cuda/bin/c++filt", "--no-recurse-limit"], "tools": {".gpu/cuda": "cuda"}},
        "extras": extras,
        "images": images,
        "platform": "cuda",
        "steps": steps,
        "toolkit": toolkit["version"],
    }
