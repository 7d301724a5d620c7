"""What every library rule does: gather sources, ask for a plan, and run it."""

load(":actions.bzl", "label_text", "run_plan", "step_path")
load(":plan/library.bzl", "compiler_for", "plan_library", "settings_for")
load(":plan/model.bzl", "hashed_text", "trees_of", "unit")
load(":plan/names.bzl", "output_names")
load(":plan/packages/model.bzl", "missing_tree")
load(":plan/registry.bzl", "HEADER_LIBRARIES", "PLATFORMS", "TOOLCHAINS", "TREE_OWNERS")
load(":plan/settings.bzl", "check_include_dir", "check_python_module", "links")
load(":plan/variants.bzl", "variants_by_source")
load(":providers.bzl", "GpuLibraryInfo", "GpuSourcesInfo")
load(":tool.bzl", "bundle", "place_instances")
load(":toolchain.bzl", "trees")

def _normal(path):
    parts = []
    for part in path.split("/"):
        if part == ".." and parts:
            parts.pop()
        elif part not in ["", "."]:
            parts.append(part)
    return "/".join(parts)

def _include_dir(ctx, directory):
    check_include_dir(label_text(ctx.label), ctx.label.package, directory)
    return _normal("/".join([ctx.label.workspace_root, ctx.label.package, directory]))

def _compiles(language, name, settings):
    """Plain C and C++ in a library of kernels is there only to be included."""
    compiler = compiler_for(PLATFORMS[language.platform], name)
    if not compiler:
        return name.endswith(".a") and language.scope != "shader"
    return compiler["name"] != "gcc" or settings["routed"]["language"][-1:] == ["cu"] or settings["output"] != "kernels"

def _sources_info(ctx, language, settings):
    deps = [dep[GpuSourcesInfo] for dep in ctx.attr.deps]
    compiled = [file for file in ctx.files.srcs if _compiles(language, file.basename, settings)]
    private = [file for file in ctx.files.srcs if not _compiles(language, file.basename, settings)]
    public = depset(ctx.files.hdrs, transitive = [dep.files for dep in deps])
    directories = [_include_dir(ctx, directory) for directory in ctx.attr.include_dirs]
    include_dirs = depset(directories, transitive = [dep.include_dirs for dep in deps], order = "preorder")
    header_libraries = depset(transitive = [dep.header_libraries for dep in deps])
    instances = {}
    if settings["instantiate"]:
        hosts = [file for file in compiled if file.basename.endswith((".cu", ".hip", ".hip.cpp"))]
        if not hosts:
            fail(label_text(ctx.label) + " sets `instantiate` but has no C++ in its `srcs`.")
        instances = place_instances(ctx, hosts, depset(ctx.files.srcs, transitive = [public]), include_dirs, settings["instantiate"])
    home = "/".join([part for part in [ctx.label.workspace_root, ctx.label.package] if part])
    given = {name: each["source"] and _normal(home + "/" + each["source"]) for name, each in settings["variants"].items()}
    variants = variants_by_source(label_text(ctx.label), given, [step_path(file) for file in compiled if file.extension != "a"])
    units = [
        struct(
            file = file,
            files = depset([file] + private, transitive = [public]),
            header_libraries = header_libraries,
            include_dirs = include_dirs,
            instances = instances.get(step_path(file)),
            variant = variant,
        )
        for file in compiled
        for variant in variants.get(step_path(file), [""])
    ]
    part = struct(
        archs = tuple(language.archs(ctx) if getattr(ctx.attr, "archs", None) else []),
        label = ctx.label,
        platform = language.platform,
        rule = PLATFORMS[language.platform]["alias"],
        settings = json.encode(settings),
        tools = tuple(trees(ctx.attr.tools).items()),
        units = tuple(units),
    )
    parts = depset([part], transitive = [dep.parts for dep in deps], order = "preorder")
    return GpuSourcesInfo(files = public, header_libraries = header_libraries, include_dirs = include_dirs, parts = parts)

def _linked(info, language, settings):
    """The target's own part, then those that it links, in the order that Pants gives them."""
    parts = info.parts.to_list()
    others = [part for part in parts[1:] if part.rule == PLATFORMS[language.platform]["alias"] and links(settings, json.decode(part.settings))]
    return parts[:1] + sorted(others, key = lambda part: (part.label.package, part.label.name))

def _for_plan(source, id, repeat, found, language, settings):
    return unit(
        id,
        source,
        # Bazel's strings are bytes, and the hash of one byte is its value.
        [hash(byte) for byte in hashed_text(source, found.variant).elems()],
        dependencies = [HEADER_LIBRARIES[name]["dependency"] for name, _ in sorted(found.header_libraries.to_list(), key = lambda pair: pair[0])],
        include_dirs = found.include_dirs.to_list() + [""],
        includes = settings["routed"]["includes"],
        instances = ["#include \"gpu-instances.h\"\n"] if found.instances else [],
        kind = language.kind(source),
        repeat = repeat,
        shadows = bool(found.include_dirs),
        variant = found.variant,
    )

def _plan(ctx, language, info, linked, lock):
    """The plan, and what is known of each of its units."""
    sources = sorted({step_path(each.file): True for part in linked for each in part.units})
    names = output_names(sources, language.platform == "shader")
    units = {}
    libraries = []
    ways = {}
    for part in linked:
        settings = json.decode(part.settings)
        macros = [settings["defines"], settings["routed"]["macros"], settings["routed"]["includes"]]
        planned = []
        for found in sorted(part.units, key = lambda each: (step_path(each.file), each.variant)):
            source = step_path(found.file)
            name, way = found.variant or names[source], [source, macros, settings["variants"].get(found.variant)]

            # A source that two libraries compile alike is linked once.
            known = ways.setdefault(name, [])
            if way not in known:
                id = name + ("~{}".format(len(known)) if known else "")
                units[id] = found
                planned.append(_for_plan(source, id, len(known), found, language, settings))
                known.append(way)
        libraries.append({"archs": list(part.archs) if part.platform == language.platform else [], "settings": settings, "units": planned})
    plan = plan_library({
        "archs": language.archs(ctx),
        "extension": None,
        "host_only": False,
        "include_dirs": [("include/" + directory).rstrip("/") for directory in info.include_dirs.to_list() + [""]],
        "label": label_text(ctx.label),
        "libraries": libraries,
        "linked": [],
        "name": ctx.label.name,
        "platform": language.platform,
        "public_defines": [],
        "toolkit": TOOLCHAINS[language.scope]["toolkit"](lock["version"], lock["archs"], lock["is_arm"]),
        "version_setting": "`gpu." + language.scope + "(version = \"{}\")`",
    })
    return plan, units

def _tools(ctx, toolchain, info, linked, plan):
    """The directory of each tree."""
    label = label_text(ctx.label)
    tools = dict(toolchain.tools, hip = ctx.file._hip_headers)
    for name, tree in info.header_libraries.to_list():
        if name in tools:
            fail("{} depends on more than one `{}_headers`.\nMake its `deps` use the same one.".format(label, name))
        tools[name] = tree
    for part in linked:
        tools.update(dict(part.tools))
    for tree in trees_of(plan):
        if tree not in tools:
            fail(label + " " + missing_tree(TOOLCHAINS[TREE_OWNERS[tree]], tree))
    return tools

def _module(ctx, plan, settings):
    if not plan["images"] or settings["output"] == "static":
        return None
    if ctx.attr.python_module:
        return struct(name = ctx.attr.python_module, stem = ctx.attr.python_module.replace(".", "/"))
    name = "".join([c if c.isalnum() else "_" for c in ctx.label.name.elems()])
    return struct(name = ".".join([part for part in ctx.label.package.split("/") + [name] if part]), stem = name)

def _written(ctx, name, text):
    file = ctx.actions.declare_file("_{}_steps/texts/{}".format(ctx.label.name, name))
    ctx.actions.write(file, text)
    return file

def _exposed(ctx, name, file):
    link = ctx.actions.declare_file(ctx.label.name + "/" + name)
    ctx.actions.symlink(output = link, target_file = file)
    return link

def build_library(ctx, language):
    """The implementation of a library rule.

    Args:
      ctx: the rule's.
      language: a struct of its `platform` in plan/, the `scope` and `toolchain` type of its
        toolchain, the attributes that are its `settings`, and the functions `archs` and `kind`.

    Returns:
      The providers.
    """
    label = label_text(ctx.label)
    fields = {name: getattr(ctx.attr, name) for name in language.settings}
    fields.update(exact_lines = True, max_registers = fields.get("max_registers") or None)
    fields.update({name: json.decode(fields[name]) for name in ["instantiate", "variants"] if name in fields})
    fields["instantiate"] = fields.get("instantiate_selected") or fields.get("instantiate")
    settings = settings_for(PLATFORMS[language.platform], label, fields)
    if ctx.attr.python_module:
        check_python_module(label, ctx.attr.python_module)
    if [file for file in ctx.files.srcs if file.extension == "metal"]:
        fail(label + " has Metal sources, which only Pants builds.")
    info = _sources_info(ctx, language, settings)
    toolchain = ctx.toolchains[language.toolchain]
    linked = _linked(info, language, settings)
    plan, units = _plan(ctx, language, info, linked, toolchain.lock)
    for warning in plan["warnings"]:
        print("{}: {}".format(label, warning))  # buildifier: disable=print
    tools = _tools(ctx, toolchain, info, linked, plan)
    files = {}
    if settings["output"] == "static" and plan["host"]:
        files.update({"include/" + step_path(header): header for header in info.files.to_list()})
    if PLATFORMS[language.platform]["embeds"]:
        files.update({name: _written(ctx, name, text) for name, text in plan["export"]["texts"].items()})
    file_of = run_plan(ctx, plan, units, tools)
    manifest, python = bundle(ctx, plan, file_of, tools, _module(ctx, plan, settings))
    files.update({name: file_of(artifact) for name, artifact in plan["extras"].items()})
    if plan["caller"]:
        files[plan["caller"]["file"]] = file_of(plan["caller"])
    images = {image["file"]: _exposed(ctx, image["file"], file_of(image["artifact"])) for image in plan["images"]}
    built = GpuLibraryInfo(images = images, manifest = _exposed(ctx, "manifest.json", manifest))
    outputs = [built.manifest] + images.values() + [_exposed(ctx, name, file) for name, file in files.items()]
    return [info, built, DefaultInfo(files = depset(outputs + python), runfiles = ctx.runfiles(python))]
