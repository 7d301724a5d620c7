"""Each language's rule: its attributes, and its platform in plan/."""

load(":actions.bzl", "label_text")
load(":library.bzl", "build_library")
load(":plan/compilers/glslc.bzl", "stage_in_name")
load(":plan/pins.bzl", "check_pin", "check_release")
load(":plan/platforms/amd.bzl", "vendor_archs")
load(":plan/registry.bzl", "HEADER_LIBRARIES", "PLATFORMS")
load(":providers.bzl", "GpuSourcesInfo")
load(":toolchain.bzl", "ArchsInfo")

_SETTINGS = {
    "debug_info": attr.string(default = "none"),
    "defines": attr.string_list(),
    "flags": attr.string_list(),
    "optimization": attr.string(default = "speed"),
    "output": attr.string(default = "kernels"),
    "variants": attr.string(default = "{}", doc = "As JSON, which the macro writes."),
    "warnings_as_errors": attr.bool(),
}

_CPP_SETTINGS = _SETTINGS | {
    "archs": attr.string_list(),
    "fast_math": attr.bool(),
    "instantiate": attr.string(default = "{}", doc = "As JSON, which the macro writes."),
    "instantiate_selected": attr.string_dict(doc = "Set by the macro, if `instantiate` is a `select`."),
    "libraries": attr.string_list(),
    "linkage": attr.string(default = "dynamic"),
    "max_registers": attr.int(),
    "rdc": attr.bool(),
    "std": attr.string(default = "c++17"),
}

_HIP_SETTINGS = _CPP_SETTINGS | {"platform": attr.string(default = "amd")}

def _attributes(settings, suffixes):
    headers = [".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".hlsli"]
    return settings | {
        "deps": attr.label_list(providers = [GpuSourcesInfo]),
        "hdrs": attr.label_list(allow_files = True),
        "include_dirs": attr.string_list(),
        "python_module": attr.string(),
        "srcs": attr.label_list(allow_files = suffixes and suffixes + headers or True),
        "tools": attr.string_keyed_label_dict(doc = "Set by the macro: the components that only some builds fetch."),
        "_cuda_archs": attr.label(default = "//bazel:cuda_archs"),
        "_hip_archs": attr.label(default = "//bazel:hip_archs"),
        "_hip_headers": attr.label(default = ":hip_headers", allow_single_file = True),
        "_pyelftools": attr.label(default = "@pants_gpu_tools//trees:pyelftools", allow_single_file = True),
        "_python": attr.label(default = "@pants_gpu_tools//trees:python", allow_single_file = True),
        "_tool": attr.label(default = ":tool.py", allow_single_file = True),
        "_tool_sources": attr.label(default = ":tool_sources"),
    }

def _cuda_archs(ctx):
    return ctx.attr.archs or ctx.attr._cuda_archs[ArchsInfo].archs

def _hip_archs(ctx):
    default = ctx.attr._hip_archs if ctx.attr.platform == "amd" else ctx.attr._cuda_archs
    return vendor_archs(label_text(ctx.label), ctx.attr.archs, ctx.attr.platform, True) or default[ArchsInfo].archs

def _shader_kind(name):
    """Analysis cannot read a file. glslc finds a GLSL shader's `#pragma shader_stage` itself."""
    return stage_in_name(name) or ("comp" if name.endswith(".hlsl") else "")

def _library(platform, scope, settings, archs):
    is_shader = scope == "shader"
    language = struct(
        archs = archs,
        kind = _shader_kind if is_shader else (lambda _: ""),
        platform = platform,
        scope = scope,
        settings = list(settings),
        toolchain = Label("//bazel:{}_toolchain_type".format(scope)),
    )

    # A compiler that knows its sources by their text is left out, for the same reason.
    suffixes = [suffix for each in PLATFORMS[platform]["compilers"] if not each["marker"] for suffix in each["suffixes"]]
    return rule(
        implementation = lambda ctx: build_library(ctx, language),
        attrs = _attributes(settings, [] if is_shader else suffixes + [".a"]),
        toolchains = [language.toolchain],
    )

cuda_library = _library("cuda", "cuda", _CPP_SETTINGS | {"lto": attr.bool()}, _cuda_archs)
hip_library = _library("amd", "hip", _HIP_SETTINGS, _hip_archs)
hip_nvidia_library = _library("hip-nvidia", "cuda", _HIP_SETTINGS, _hip_archs)
shader_library = _library("shader", "shader", _SETTINGS | {"target_env": attr.string(default = "vulkan1.0")}, lambda _: [])

_PIN = ["commit", "repository", "sha256", "url", "version"]

def _header_library_impl(ctx):
    label, library = label_text(ctx.label), HEADER_LIBRARIES[ctx.attr.library]
    check_pin(label, library, {name: getattr(ctx.attr, name) for name in _PIN})
    if ctx.attr.version:
        check_release(label, library, ctx.attr.version)
    if not ctx.file.tree:
        fail("{} is not fetched, since a BUILD file cannot download.\nGive the same attributes to `gpu.{}` in MODULE.bazel.".format(label, library["name"]))
    found = depset([(library["name"], ctx.file.tree)])
    return [GpuSourcesInfo(files = depset(), header_libraries = found, include_dirs = depset(), parts = depset())]

header_library = rule(
    implementation = _header_library_impl,
    attrs = {name: attr.string() for name in _PIN + ["library"]} | {"tree": attr.label(allow_single_file = True)},
)
