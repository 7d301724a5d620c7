"""The steps that turn host objects, from any compiler, into a shared library or an archive.

`gcc` names a tool whose bin/ has g++, gcc, ar, nm, readelf and awk. An object is a dict of its
`source` and where it comes `from`.
"""

# Reads nm's list, then readelf's dump. Writes the exported C functions, and the types that they
# reach, as the metadata that core/debug_types.py reads. A whole dump can be a hundred megabytes.
_FUNCTIONS = """
function visit(die,    children, count, i, list) {
    if (die == "" || die in seen) return
    seen[die]
    count = split(kids[die], children, " ")
    for (i = 1; i <= count; i++) list = list (i > 1 ? ", " : "") id(children[i])
    print id(die) " = !" tags[die] "(tag: DW_TAG_" tags[die] fields[die] (die in types ? ", baseType: " id(types[die]) : "") ", elements: " id(die) "0)" > "unit.types"
    print id(die) "0 = !{" list "}" > "unit.types"
    if (die in types) visit(types[die])
    for (i = 1; i <= count; i++) visit(children[i])
}
function hex(text,    i, sum) {
    for (i = 1; i <= length(text); i++) sum = sum * 16 + index("123456789abcdef", substr(text, i, 1))
    return sum
}
function number(    text) { text = value(); return text ~ /^0x/ ? hex(substr(text, 3)) : text + 0 }
function id(die) { return "!" hex(die) "1" }
function value(    text) {
    text = $0
    sub(/^[^:]*: */, "", text)
    sub(/^\\([a-z_0-9]+\\) /, "", text)
    sub(/^\\((indirect|indexed|offset)[^)]*\\): */, "", text)
    return text
}
function reference(    text) { text = value(); gsub(/^<0x|>.*/, "", text); return text }
BEGIN {
    printf "" > "unit.types"
    while (((tools "/nm --defined-only --extern-only unit.o") | getline) > 0) if ($2 == "T" && $3 !~ /^_/) exported[$3]
    while (((tools "/readelf --debug-dump=info unit.o") | getline) > 0) {
        if ($0 ~ /^ *<[0-9]+><[0-9a-f]+>: Abbrev Number: [0-9]+ \\(DW_TAG_/) {
            split($1, part, /[<>]+/)
            die = open[part[2]] = part[3]
            tag = tags[die] = substr($5, 9, length($5) - 9)
            if (tag == "subprogram") functions[++total] = die
            if (tags[open[part[2] - 1]] == "namespace") fields[die] = ", namespace: \\"" names[open[part[2] - 1]] "\\""
            if (tag ~ /^(member|inheritance|formal_parameter|unspecified_parameters|subrange_type)$/) kids[open[part[2] - 1]] = kids[open[part[2] - 1]] " " die
        } else if ($2 ~ /^DW_AT_name/) {
            names[die] = value()
            gsub(/["\\\\]/, "", names[die])
            fields[die] = fields[die] ", name: \\"" names[die] "\\""
        } else if ($2 ~ /^DW_AT_type/) types[die] = reference()
        else if ($2 ~ /^DW_AT_specification/) specifies[die] = reference()
        else if ($2 ~ /^DW_AT_declaration/) { declared[die]; fields[die] = fields[die] ", declaration: true" }
        else if ($2 ~ /^DW_AT_linkage_name/) mangled[die]
        else if ($2 ~ /^DW_AT_encoding/) fields[die] = fields[die] ", encoding: true"
        else if ($2 ~ /^DW_AT_bit_size/) fields[die] = fields[die] ", flags: DIFlagBitField"
        else if ($2 ~ /^DW_AT_byte_size/) fields[die] = fields[die] ", size: " 8 * number()
        else if ($2 ~ /^DW_AT_alignment/) fields[die] = fields[die] ", align: " 8 * number()
        else if ($2 ~ /^DW_AT_data_member_location/) fields[die] = fields[die] ", offset: " 8 * number()
        else if ($2 ~ /^DW_AT_upper_bound/) fields[die] = fields[die] ", count: " 1 + number()
        else if ($2 ~ /^DW_AT_count/) fields[die] = fields[die] ", count: " number()
    }
    for (n = 1; n <= total; n++) {
        die = functions[n]
        named = die in specifies ? specifies[die] : die
        if (die in declared || named in mangled || !(names[named] in exported)) continue
        fields[die] = ", name: \\"" names[named] "\\""
        if (named in types) types[die] = types[named]
        visit(die)
    }
}
"""

def is_plain(source):
    # type: (str) -> bool
    """Whether a source is for the host compiler alone."""
    return source.endswith((".c", ".cc", ".cpp")) and not source.endswith(".hip.cpp")

def host_flags(settings):
    # type: (dict) -> list[str]
    """What every host compile needs. Signatures are read from -g; the link strips it."""
    level = {"none": "-O0", "size": "-Os", "speed": "-O2"}[settings["optimization"]]
    flags = ["-fPIC", "-g", "-gno-record-gcc-switches", level, "-no-canonical-prefixes"]
    return flags + (["-Werror"] if settings["warnings_as_errors"] else [])

def plain_object_step(settings, unit, gcc, include_dirs, tools):
    # type: (dict, dict, str, list[str], dict[str, str]) -> dict
    """Compiles a .c, .cc or .cpp source.

    Args:
      settings: the fields of the source's own target.
      unit: the source.
      gcc: the host compiler's tool.
      include_dirs: of the toolkit and its libraries.
      tools: that those directories are in, by mount.

    Returns:
      The step, whose output is unit.o.
    """
    is_c = unit["source"].endswith(".c")
    command = [".gpu/{}/bin/{}".format(gcc, "gcc" if is_c else "g++")] + host_flags(settings)
    command += [] if is_c else ["-std=" + settings["std"]]
    command += ["-fno-canonical-system-headers", "-frandom-seed=" + unit["path_hash"]]
    command += ["-D" + define for define in settings["defines"]]
    command += [flag for flag in settings["flags"] if flag[:2] in ["-D", "-U"] and len(flag) > 2]
    command += [word for directory in unit["include_dirs"] for word in ["-I", directory or "."]]
    command += [word for directory in include_dirs for word in ["-isystem", directory]]
    return {
        "arch": "the host",
        "commands": [command + ["-c", ("./" if unit["source"][0] in "-@" else "") + unit["source"], "-o", "unit.o"]],
        "outputs": ["unit.o"],
        "reads": unit["source"],
        "source": unit["source"],
        "stage": "object",
        "tools": dict(tools, **{".gpu/" + gcc: gcc}),
    }

def _last_step(stage, commands, inputs, output, tools):
    # type: (str, list[list[str]], dict, str, dict[str, str]) -> dict
    return {"arch": "the host", "commands": commands, "inputs": inputs, "outputs": [output], "source": "", "stage": stage, "tools": tools}

def plan_host(settings, name, objects, gcc, link):
    # type: (dict, str, list[dict], str, dict) -> dict
    """Plans the last steps of `output="shared"` or `"static"`.

    Args:
      settings: the target's fields.
      name: the target's name.
      objects: all that is linked. Those with `own` set give the Python functions.
      gcc: the host compiler's tool.
      link: `flags` that name libraries, the `directories` and `tools` (by mount) that hold them,
        ready-made `archives` by their source paths, and what the library `needs` at run time,
        each a `soname` and the `requirement` that supplies it.

    Returns:
      The plan's `steps` to add, and its `images`, `parts` and `host` record.
    """
    tools = ".gpu/{}/bin".format(gcc)
    mounts = {".gpu/" + gcc: gcc}
    inputs = {"{}.o".format(index): item["from"] for index, item in enumerate(objects)}
    archives = {"{}.a".format(index): ["", source] for index, source in enumerate(link["archives"])}
    steps = {}
    parts = []
    if settings["output"] == "static":
        merge = ["create unit.a"] + ["addmod " + file for file in inputs] + ["addlib " + file for file in archives] + ["save", "end", ""]

        # -D leaves out times and owners.
        steps["link"] = _last_step("archive", [["/bin/sh", "-c", tools + "/ar -D -M < unit.mri"]], dict(inputs, **archives), "unit.a", mounts)
        steps["link"]["files"] = {"unit.mri": "\n".join(merge)}
        file, host = "lib{}.a".format(name), {"link_flags": ["-l" + name] + link["flags"] + ["-lstdc++", "-lm"]}
    else:
        command = [tools + "/g++", "-no-canonical-prefixes", "-shared", "-o", "unit.so"] + list(inputs) + list(archives)
        command += [prefix + directory for directory in link["directories"] for prefix in ["-L", "-Wl,-rpath-link="]]

        # With its own private C++ runtime, the library needs only glibc 2.28.
        command += link["flags"] + ["-static-libstdc++", "-static-libgcc", "-Wl,--exclude-libs=ALL"]
        command += ["-Wl,-z,defs", "-Wl,--allow-shlib-undefined"]
        command += ["-Wl,--strip-all"] if settings["debug_info"] == "none" else []
        steps["link"] = _last_step("link", [command], dict(inputs, **archives), "unit.so", dict(mounts, **link["tools"]))
        file, host = "lib{}.so".format(name), {"needs": link["needs"]}
        for item in [item for item in objects if item["own"]]:
            key = item["from"][0] + ".functions"
            steps[key] = _last_step("functions", [[tools + "/awk", "-v", "tools=" + tools, _FUNCTIONS]], {"unit.o": item["from"]}, "unit.types", mounts)
            steps[key]["source"] = item["source"]
            parts.append({"arch": "host", "facts": {"functions": [key, "unit.types"]}, "source": item["source"]})
    return {
        "host": dict(host, file = file, output = settings["output"]),
        "images": [{"arch": "host", "facts": {}, "file": file, "from": ["link", steps["link"]["outputs"][0]], "source": ""}],
        "parts": parts,
        "steps": steps,
    }
