"""Joining the facts of images into a manifest."""

import json

import pytest

from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.build import build_manifest, image_facts, mangled_names, render_manifest
from pants_gpu.plan.model import image

DEMANGLED = {
    "_Z5scaleIfEvPT_S0_": "void scale<float>(float*, float)",
    "_ZN3geo4fillE4Mode3BoxPf": "geo::fill(Mode, Box, float*)",
}


def facts(outputs):
    return image_facts("cuda", "k.cu", {role: text.encode() for role, text in outputs.items()})


def manifest(*images):
    listed = [image(f"{s}.cu", a, f"{s}.{a}.cubin", None) for s, a, _ in images]
    evidence = [{**each, "reader": "cuda"} for each in listed]
    plan = {
        "platform": "cuda",
        "toolkit": "13.0",
        "evidence": evidence,
        "instances": {},
        "device_linked": False,
        "host": None,
        "caller": None,
    }
    found = [facts(outputs) for *_, outputs in images]
    return build_manifest("src:k", plan, listed, found, DEMANGLED)


def test_kernels_are_listed_once_under_python_names(compiler_outputs):
    assert mangled_names([facts(compiler_outputs)]) == list(DEMANGLED)
    built = manifest(("k", "sm_80", compiler_outputs), ("k", "sm_90", compiler_outputs))
    fill = built["kernels"][0]
    assert [kernel["name"] for kernel in built["kernels"]] == ["fill", "saxpy", "scale_f32"]
    assert [variable["name"] for variable in built["variables"]] == ["weights"]
    assert fill["demangled"] == "geo::fill(Mode, Box, float*)"
    assert [parameter["name"] for parameter in fill["parameters"]] == ["mode", "box", "block_"]
    assert list(fill["archs"]) == ["sm_80", "sm_90"]
    assert json.loads(render_manifest(built)) == built and built["format"] == 1


def test_a_kernel_lists_only_the_architectures_that_have_it():
    built = manifest(("k", "sm_80", {"ptx": ""}), ("k", "sm_90", {"ptx": ".entry f() {}"}))
    assert list(built["kernels"][0]["archs"]) == ["sm_90"]


def test_one_name_in_two_sources_gives_two_kernels():
    built = manifest(*((source, "sm_90", {"ptx": ".entry f() {}"}) for source in "ab"))
    assert {k["name"]: k["source"] for k in built["kernels"]} == {"f_a": "a.cu", "f_b": "b.cu"}


def test_a_signature_that_depends_on_the_architecture_is_refused():
    old, new = ({"ptx": f".entry f(.param .f{bits} x) {{}}"} for bits in (32, 64))
    with pytest.raises(GpuBuildError, match=r"src:k: f in k\.cu .* sm_80 and another for sm_90"):
        manifest(("k", "sm_80", old), ("k", "sm_90", new))
