"""Each names the components that its attributes call for, so that no others are fetched."""

load("@pants_gpu_tools//:trees.bzl", "TREES")
load(":plan/flags.bzl", "given_for")
load(":plan/options/nvcc.bzl", "NVCC_OPTIONS")
load(":plan/packages/nvidia.bzl", "library_tree", "named_by_flags")
load(":plan/registry.bzl", "HEADER_LIBRARIES")
load(":rules.bzl", "header_library", "hip_nvidia_library", _cuda_library = "cuda_library", _hip_library = "hip_library", _shader_library = "shader_library")

def _tree(name):
    return Label("@pants_gpu_tools//trees:" + name) if name in TREES else None

def _tools(scope, components):
    """One that is unknown, or not in the lock, is left for the rule to explain."""
    return {name: _tree(scope + "-" + name) for name in components if _tree(scope + "-" + name)}

def _cuda_tools(attributes):
    flags = attributes["flags"] if type(attributes.get("flags")) == "list" else []
    linked = named_by_flags(given_for("libraries", flags, NVCC_OPTIONS))
    openmp = {"gomp": _tree("gnu-gomp")} if [flag for flag in flags if "-fopenmp" in flag or "gomp" in flag] else {}
    components = [library_tree(name, attributes.get("linkage")) for name in attributes.get("libraries", []) + linked]
    return _tools("cuda", components + (["nvvm"] if attributes.get("lto") else [])) | openmp

def _nested(attributes):
    """No type of attribute holds these, so they travel as JSON."""
    given = dict(attributes)
    if type(given.get("instantiate")) == "select":
        given["instantiate_selected"] = given.pop("instantiate")
    return given | {name: json.encode(given[name]) for name in ["instantiate", "variants"] if given.get(name) != None}

def cuda_library(name, **attributes):
    _cuda_library(name = name, tools = _cuda_tools(attributes), **_nested(attributes))

def hip_library(name, **attributes):
    if attributes.get("platform") == "nvidia":
        hip_nvidia_library(name = name, tools = _cuda_tools(attributes), **_nested(attributes))
    else:
        has_host = attributes.get("output", "kernels") != "kernels"
        _hip_library(name = name, tools = _tools("hip", ["amdhip"] if has_host else []), **_nested(attributes))

def shader_library(name, **attributes):
    _shader_library(name = name, tools = _tools("gnu", ["binutils"] if attributes.get("output", "kernels") != "kernels" else []), **_nested(attributes))

def _headers(library, name, attributes):
    pin = attributes.get("version") or attributes.get("commit") or attributes.get("sha256", "").lower()
    attributes.setdefault("repository", HEADER_LIBRARIES[library]["repository"])
    header_library(name = name, library = library, tree = _tree(library + "-" + pin), **attributes)

def cutlass_headers(name, **attributes):
    _headers("cutlass", name, attributes)
