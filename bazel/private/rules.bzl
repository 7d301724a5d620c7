"""Each language's rule: its attributes, and how it asks plan/ for a plan."""

load(":actions.bzl", "label_text")
load(":library.bzl", "build_library", "check")
load(":plan/cuda.bzl", "object_step", "plan_cuda", "system_headers")
load(":plan/cuda_archs.bzl", "resolve_archs")
load(":plan/cuda_flags.bzl", "CUDA_OWNED_FLAGS")
load(":plan/cuda_library.bzl", "plan_cuda_library")
load(":plan/cuda_link.bzl", "check_libraries", "host_link", "library_components", "locations", "locked_cuda_toolkit", "missing_component", "object_link_step", "plan_device_link", "runtime_archive_step")
load(":plan/cutlass.bzl", "CUTLASS_REPOSITORY", "check_cutlass", "unknown_cutlass")
load(":plan/hip.bzl", "HIP_OWNED_FLAGS", "hip_host_step", "locked_hip_toolkit", "notes_step", "plan_hip", "resolve_amd_archs", "vendor_archs")
load(":plan/hip_library.bzl", "plan_hip_library")
load(":plan/host.bzl", "host_flags", "is_plain", "plain_object_step", "plan_host")
load(":plan/shader.bzl", "SHADER_OWNED_FLAGS", "check_shaders", "plan_shaders", "stage_in_name")
load(":providers.bzl", "GpuSourcesInfo")
load(":toolchain.bzl", "ArchsInfo")

_USING = {
    "hip_host_step": hip_host_step,
    "host_flags": host_flags,
    "host_link": host_link,
    "is_plain": is_plain,
    "library_components": library_components,
    "locations": locations,
    "notes_step": notes_step,
    "object_link_step": object_link_step,
    "object_step": object_step,
    "plain_object_step": plain_object_step,
    "plan_cuda": plan_cuda,
    "plan_device_link": plan_device_link,
    "plan_hip": plan_hip,
    "plan_host": plan_host,
    "runtime_archive_step": runtime_archive_step,
    "system_headers": system_headers,
}

_SETTINGS = {
    "debug_info": attr.string(default = "none"),
    "defines": attr.string_list(),
    "flags": attr.string_list(),
    "optimization": attr.string(default = "speed"),
    "warnings_as_errors": attr.bool(),
}

_CPP_SETTINGS = _SETTINGS | {
    "archs": attr.string_list(),
    "fast_math": attr.bool(),
    "instantiate": attr.string_dict(),
    "libraries": attr.string_list(),
    "linkage": attr.string(default = "dynamic"),
    "max_registers": attr.int(),
    "output": attr.string(default = "kernels"),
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
        "_core": attr.label(default = ":core"),
        "_cuda_archs": attr.label(default = "//bazel:cuda_archs"),
        "_hip_archs": attr.label(default = "//bazel:hip_archs"),
        "_hip_headers": attr.label(default = ":hip_headers", allow_single_file = True),
        "_python": attr.label(default = "@pants_gpu_tools//trees:python", allow_single_file = True),
        "_tool": attr.label(default = ":tool.py", allow_single_file = True),
    }

def _hip_archs(ctx, label):
    found = vendor_archs(label, ctx.attr.archs, ctx.attr.platform, True)
    check(found["error"])
    return found["archs"]

def _plan_nvcc(ctx, label, parts, lock, tools):
    is_hip = hasattr(ctx.attr, "platform")
    parts[0]["settings"]["hip"] = is_hip
    for part in parts:
        check(check_libraries(label, part["settings"]))
        check(missing_component(label, library_components(part["settings"]), lock["components"]))
    toolkit = locked_cuda_toolkit(lock["version"], lock["archs"], list(tools), lock["is_arm"])
    toolkit["version_setting"] = "`gpu.cuda(version = \"{}\")`"
    listed = _hip_archs(ctx, label) if is_hip else ctx.attr.archs
    archs = resolve_archs(label, listed or ctx.attr._cuda_archs[ArchsInfo].archs, toolkit)
    check(archs["error"])
    return plan_cuda_library(_USING, label, ctx.label.name, parts, archs["images"], toolkit)

def _plan_amd(ctx, label, parts, lock, _tools):
    toolkit = locked_hip_toolkit(lock["version"], lock["archs"])
    archs = resolve_amd_archs(label, _hip_archs(ctx, label) or ctx.attr._hip_archs[ArchsInfo].archs, toolkit)
    check(archs["error"])
    return plan_hip_library(_USING, label, ctx.label.name, parts, archs["archs"], toolkit)

def _plan_shaders(ctx, label, parts, _lock, _tools):
    check(check_shaders(label, parts[0]["settings"], parts[0]["units"]))
    check([file for file in ctx.files.srcs if file.extension == "metal"] and label + " has Metal sources, which only Pants builds.")
    return plan_shaders(parts[0]["settings"], parts[0]["units"], ctx.label.name)

def _cpp_compiles(name, settings):
    return name.endswith((".cu", ".ptx", ".hip", ".hip.cpp", ".a")) or (is_plain(name) and settings["output"] != "kernels")

def _shader_kind(name):
    """Analysis cannot read a file. glslc finds a GLSL shader's `#pragma shader_stage` itself."""
    return stage_in_name(name) or ("comp" if name.endswith(".hlsl") else "")

def _shader_compiles(name, _settings):
    return _shader_kind(name) or name.endswith(".glsl")

def _library(name, scope, settings, suffixes, owned_flags, plan):
    is_shader = scope == "shader"
    language = struct(
        compiles = _shader_compiles if is_shader else _cpp_compiles,
        kind = _shader_kind if is_shader else (lambda _: ""),
        owned_flags = owned_flags,
        plan = plan,
        rule = name,
        settings = list(settings),
        toolchain = Label("//bazel:{}_toolchain_type".format(scope)),
    )
    return rule(
        implementation = lambda ctx: build_library(ctx, language),
        attrs = _attributes(settings, suffixes),
        toolchains = [language.toolchain],
    )

_HOST = [".c", ".cc", ".cpp", ".a"]

cuda_library = _library("cuda_library", "cuda", _CPP_SETTINGS | {"lto": attr.bool()}, [".cu", ".ptx"] + _HOST, CUDA_OWNED_FLAGS, _plan_nvcc)
hip_library = _library("hip_library", "hip", _HIP_SETTINGS, [".hip"] + _HOST, HIP_OWNED_FLAGS, _plan_amd)
hip_nvidia_library = _library("hip_library", "cuda", _HIP_SETTINGS, [".hip"] + _HOST, CUDA_OWNED_FLAGS, _plan_nvcc)
shader_library = _library("shader_library", "shader", _SETTINGS | {"target_env": attr.string(default = "vulkan1.0")}, [], SHADER_OWNED_FLAGS, _plan_shaders)

def _cutlass_headers_impl(ctx):
    label = label_text(ctx.label)
    check(check_cutlass(label, {name: getattr(ctx.attr, name) for name in ["commit", "repository", "sha256", "url", "version"]}))
    if not ctx.file.tree:
        check(ctx.attr.version and unknown_cutlass(label, ctx.attr.version, ctx.attr.releases))
        fail(label + " is not fetched, since a BUILD file cannot download.\nGive the same attributes to `gpu.cutlass` in MODULE.bazel.")
    return [GpuSourcesInfo(cutlass = depset([ctx.file.tree]), files = depset(), include_dirs = depset(), parts = depset())]

cutlass_headers = rule(
    implementation = _cutlass_headers_impl,
    attrs = {name: attr.string() for name in ["commit", "sha256", "url", "version"]} | {
        "releases": attr.string_list(),
        "repository": attr.string(default = CUTLASS_REPOSITORY),
        "tree": attr.label(allow_single_file = True),
    },
)
