"""What every library rule does: gather sources, ask for a plan, and run it."""

load(":actions.bzl", "label_text", "run_plan", "step_path")
load(":plan/options.bzl", "check_include_dir", "check_python_module", "check_settings", "links")
load(":plan/step.bzl", "output_names", "path_hash")
load(":providers.bzl", "GpuLibraryInfo", "GpuSourcesInfo")
load(":tool.bzl", "bundle", "place_instances")
load(":toolchain.bzl", "trees")

def check(error):
    if error:
        fail(error)

def _include_dir(ctx, directory):
    check(check_include_dir(label_text(ctx.label), ctx.label.package, directory))
    parts = []
    for part in "/".join([ctx.label.workspace_root, ctx.label.package, directory]).split("/"):
        if part == "..":
            parts.pop()
        elif part not in ["", "."]:
            parts.append(part)
    return "/".join(parts)

def _sources_info(ctx, language, settings):
    deps = [dep[GpuSourcesInfo] for dep in ctx.attr.deps]
    compiled = [file for file in ctx.files.srcs if language.compiles(file.basename, settings)]
    private = [file for file in ctx.files.srcs if not language.compiles(file.basename, settings)]
    public = depset(ctx.files.hdrs, transitive = [dep.files for dep in deps])
    directories = [_include_dir(ctx, directory) for directory in ctx.attr.include_dirs]
    include_dirs = depset(directories, transitive = [dep.include_dirs for dep in deps], order = "preorder")
    cutlass = depset(transitive = [dep.cutlass for dep in deps])
    instances = {}
    if settings.get("instantiate"):
        hosts = [file for file in compiled if file.basename.endswith((".cu", ".hip", ".hip.cpp"))]
        check(not hosts and label_text(ctx.label) + " sets `instantiate` but has no C++ in its `srcs`.")
        instances = place_instances(ctx, hosts, depset(ctx.files.srcs, transitive = [public]), include_dirs)
    units = [
        struct(
            cutlass = bool(cutlass),
            file = file,
            files = depset([file] + private, transitive = [public]),
            include_dirs = include_dirs,
            instances = instances.get(step_path(file)),
        )
        for file in compiled
    ]
    part = struct(
        label = ctx.label,
        rule = language.rule,
        settings = json.encode(settings),
        tools = tuple(trees(ctx.attr.tools).items()),
        units = tuple(units),
    )
    parts = depset([part], transitive = [dep.parts for dep in deps], order = "preorder")
    return GpuSourcesInfo(cutlass = cutlass, files = public, include_dirs = include_dirs, parts = parts)

def _linked(info, language, settings):
    """The target's own part, then those that it links, in the order that Pants gives them."""
    parts = info.parts.to_list()
    others = [part for part in parts[1:] if part.rule == language.rule and links(settings, json.decode(part.settings))]
    return parts[:1] + sorted(others, key = lambda part: (part.label.package, part.label.name))

def _for_plan(source, name, unit, language):
    return {
        "cutlass": unit.cutlass,
        "include_dirs": unit.include_dirs.to_list() + [""],
        "instances": "#include \"gpu-instances.h\"\n" if unit.instances else "",
        "kind": language.kind(source),
        "name": name,
        # Bazel's strings are bytes, and the hash of one byte is its value.
        "path_hash": path_hash([hash(byte) for byte in source.elems()]),
        "source": source,
    }

def _module(ctx, plan, settings):
    if not plan["images"] or settings.get("output") == "static":
        return None
    if ctx.attr.python_module:
        return struct(name = ctx.attr.python_module, stem = ctx.attr.python_module.replace(".", "/"))
    name = "".join([c if c.isalnum() else "_" for c in ctx.label.name.elems()])
    return struct(name = ".".join([part for part in ctx.label.package.split("/") + [name] if part]), stem = name)

def _exposed(ctx, name, file):
    link = ctx.actions.declare_file(ctx.label.name + "/" + name)
    ctx.actions.symlink(output = link, target_file = file)
    return link

def build_library(ctx, language):
    """The implementation of a library rule.

    Args:
      ctx: the rule's.
      language: a struct of its `rule` name, the attributes that are its `settings`, its
        `owned_flags`, its `toolchain` type, and the functions `compiles`, `kind` and `plan`.

    Returns:
      The providers.
    """
    label = label_text(ctx.label)
    settings = {name: getattr(ctx.attr, name) for name in language.settings}
    settings.update(
        # Bazel shows a compiler's words as they are, so their line numbers must be true.
        exact_lines = True,
        lto = settings.get("lto", False),
        max_registers = settings.get("max_registers") or None,
        rdc = settings.get("rdc", False) or settings.get("lto", False),
    )
    check(check_settings(label, settings, language.owned_flags))
    check(ctx.attr.python_module and check_python_module(label, ctx.attr.python_module))
    info = _sources_info(ctx, language, settings)
    toolchain = ctx.toolchains[language.toolchain]
    tools = dict(toolchain.tools, hip = ctx.file._hip_headers)
    for tree in info.cutlass.to_list():
        check("cutlass" in tools and label + " depends on more than one `cutlass_headers`.\nMake its `deps` use the same one.")
        tools["cutlass"] = tree
    linked = _linked(info, language, settings)
    names = output_names(sorted({step_path(unit.file): True for part in linked for unit in part.units}), language.rule == "shader_library")
    units = {}
    parts = []
    for part in linked:
        tools.update(dict(part.tools))
        own = {step_path(unit.file): unit for unit in part.units if step_path(unit.file) not in units}
        units.update(own)
        parts.append({"settings": json.decode(part.settings), "units": [_for_plan(source, names[source], own[source], language) for source in sorted(own)]})
    plan = language.plan(ctx, label, parts, toolchain.lock, tools)
    check(plan.get("error"))
    files = {}
    if settings.get("output") == "static" and "host" in plan:
        files.update({"include/" + step_path(header): header for header in info.files.to_list()})
        plan["host"]["include_dirs"] = [("include/" + directory).rstrip("/") for directory in info.include_dirs.to_list() + [""]]
    file_of = run_plan(ctx, plan, units, tools)
    manifest, python = bundle(ctx, plan, file_of, tools, _module(ctx, plan, settings))
    files.update({name: file_of(reference) for name, reference in plan["extras"].items()})
    images = {image["file"]: _exposed(ctx, image["file"], file_of(image["from"])) for image in plan["images"]}
    built = GpuLibraryInfo(images = images, manifest = _exposed(ctx, "manifest.json", manifest))
    outputs = [built.manifest] + images.values() + [_exposed(ctx, name, file) for name, file in files.items()]
    return [info, built, DefaultInfo(files = depset(outputs + python), runfiles = ctx.runfiles(python))]
