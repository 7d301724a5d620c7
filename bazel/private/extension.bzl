"""Makes a repository of each component of each lock. Bazel fetches only those that are used."""

load(":plan/packages/model.bzl", "missing_platform", "present_version")
load(":plan/pins.bzl", "check_pin")
load(":plan/registry.bzl", "HEADER_LIBRARIES", "TOOLCHAINS")

# The trees of each toolchain that every build needs.
_TOOLS = {"cuda": ["cuda"], "hip": ["clang", "gcc", "rocm"], "shader": ["glslc"]}

_ELSEWHERE = "on x86-64 Linux, as in a Docker container"

_TOOLCHAIN = """
gpu_toolchain(name = "{scope}", lock = {lock}, tools = {tools})
toolchain(name = "{scope}_toolchain", toolchain = ":{scope}", toolchain_type = "{type}")
"""

def _own_file(ctx, path):
    return ctx.path(Label("//:MODULE.bazel")).dirname.get_child(path)

def _fetcher(ctx, *arguments):
    command = [_own_file(ctx, "build-support/fetch")] + list(arguments)
    result = ctx.execute(command, timeout = 7200)
    if result.return_code:
        fail(result.stderr)
    return result.stdout

def _tree_impl(ctx):
    if ctx.attr.lack:
        fail(ctx.attr.lack)
    ctx.report_progress("Fetching " + ctx.original_name)
    _fetcher(ctx, "tree", ctx.attr.source)
    ctx.file("BUILD.bazel", "filegroup(name = 'files', srcs = ['tree'], visibility = ['//visibility:public'])")

_tree = repository_rule(implementation = _tree_impl, attrs = {"lack": attr.string(doc = "Why this machine cannot have it."), "source": attr.string()})

def _hub_impl(ctx):
    aliases = ["alias(name = {0}, actual = '@' + {0} + '//:files')".format(repr(name)) for name in ctx.attr.trees]
    ctx.file("trees/BUILD.bazel", "\n".join(["package(default_visibility = ['//visibility:public'])"] + aliases))
    ctx.file("BUILD.bazel", "load('{}', 'gpu_toolchain')\n{}".format(Label(":toolchain.bzl"), ctx.attr.toolchains))
    ctx.file("trees.bzl", "TREES = " + repr(ctx.attr.trees))

_hub = repository_rule(implementation = _hub_impl, attrs = {"toolchains": attr.string(), "trees": attr.string_list()})

def _describe(ctx, path, scope = ""):
    if ctx.os.name != "linux":
        # The fetcher runs only there. Targets with no GPU code must still build.
        platform = "osx-" + ("arm64" if ctx.os.arch == "aarch64" else "64")
        return {"archs": [], "is_arm": False, "platform": platform, "sources": {}, "version": ""}
    ctx.watch(path)
    return json.decode(_fetcher(ctx, "describe", path, scope))

def _lock(ctx, scope):
    tags = [tag for module in ctx.modules if module.is_root for tag in getattr(module.tags, scope)]
    if tags and tags[-1].lockfile:
        return _describe(ctx, ctx.path(tags[-1].lockfile), scope)
    version = present_version(TOOLCHAINS[scope], tags[-1].version) if tags else TOOLCHAINS[scope]["version"]
    path = _own_file(ctx, "src/python/pants_gpu/locks/{}-{}.toml".format(scope, version))
    if not path.exists:
        fail("No lock for {0} {1} ships with pants-gpu.\nWrite one with `pants gpu-lock`, and give it to `gpu.{0}(lockfile = ...)`.".format(scope, version))
    return _describe(ctx, path)

def _header_sources(ctx, name, library):
    """The releases whose locks ship, and what modules pin themselves."""
    sources = _describe(ctx, _own_file(ctx, "src/python/pants_gpu/locks/{}-releases.toml".format(name)))["sources"]
    for tag in [tag for module in ctx.modules for tag in getattr(module.tags, name)]:
        pin = {"commit": tag.commit, "repository": tag.repository, "sha256": tag.sha256.lower(), "url": tag.url}
        check_pin("gpu." + name, library, dict(pin, version = ""))
        sources[name + "-" + (tag.commit or pin["sha256"])] = {key: value for key, value in pin.items() if value} | library["files"]
    return sources

def _gpu_impl(ctx):
    own = _describe(ctx, _own_file(ctx, "3rdparty/locks/interpreters.toml"))["sources"]
    sources = {name: own[key] for name, key in [("pyelftools", "pyelftools"), ("python", "python3.12")] if key in own}
    lacks = {name: "GPU targets are built only on Linux.\nBuild them " + _ELSEWHERE + "." for name in ["pyelftools", "python"] if name not in sources}
    if "python" in sources:
        # Bytecode would make the tree differ between machines.
        sources["python"]["drop"] = ["*.pyc", "include/*", "share/*", "man/*", "*.a", "lib/terminfo", "lib/t[ck]*", "*/site-packages/*"]
    for name, library in HEADER_LIBRARIES.items():
        sources.update(_header_sources(ctx, name, library))
    gnu = _describe(ctx, _own_file(ctx, "src/python/pants_gpu/locks/gnu-{}.toml".format(TOOLCHAINS["gnu"]["version"])))
    sources.update({"gnu-" + name: source for name, source in gnu["sources"].items()})
    toolchains = ""
    for scope, tools in _TOOLS.items():
        lock = _lock(ctx, scope)
        sources.update({scope + "-" + name: source for name, source in lock.pop("sources").items()})
        names = {name: "{}-{}".format(scope, TOOLCHAINS[scope]["trees"][name]["component"]) for name in tools}
        lack = "A GPU target " + missing_platform(TOOLCHAINS[scope], lock["platform"], _ELSEWHERE)
        lacks.update({name: lack for name in names.values() if name not in sources})
        toolchains += _TOOLCHAIN.format(
            lock = repr(json.encode(lock)),
            scope = scope,
            tools = {name: "//trees:" + tree for name, tree in names.items()},
            type = Label("//bazel:{}_toolchain_type".format(scope)),
        )
    for name, source in sources.items():
        _tree(name = name, source = json.encode(source))
    for name, lack in lacks.items():
        _tree(name = name, lack = lack)
    _hub(name = "pants_gpu_tools", toolchains = toolchains, trees = list(sources | lacks))

def _header_tag(library):
    return tag_class(
        doc = "Fetches what a `{}_headers` with the same `commit` or `sha256` names.".format(library["name"]),
        attrs = {
            "commit": attr.string(),
            "repository": attr.string(default = library["repository"]),
            "sha256": attr.string(),
            "url": attr.string(),
        },
    )

gpu = module_extension(
    implementation = _gpu_impl,
    arch_dependent = True,
    os_dependent = True,
    tag_classes = {name: _header_tag(library) for name, library in HEADER_LIBRARIES.items()} | {
        scope: tag_class(
            doc = "A `version` whose lock ships with pants-gpu, or a `lockfile`. Only the root module's counts.",
            attrs = {"lockfile": attr.label(), "version": attr.string(default = TOOLCHAINS[scope]["version"])},
        )
        for scope in _TOOLS
    },
)
