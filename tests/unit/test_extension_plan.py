"""What is compiled for each Python, and what is refused before anything is."""

import pytest

from planning import extension, refusal, source, wheel

MODULE = source("src/m.cpp", outside=["Python.h"])


def commands(plan, path):
    steps = [step for step in plan["steps"].values() if step["source"] == path]
    return str([[step["commands"], step["files"]] for step in steps])


def with_torch(*headers, path="src/m.cpp", **release):
    return source(path, outside=headers, dependencies=[wheel("torch", **release)])


def test_only_a_source_that_reaches_python_has_steps_for_each():
    one, two = (
        extension(MODULE, "src/k.cu", python_versions=v) for v in (["3.12"], ["3.12", "3.11"])
    )
    assert commands(one, "src/k.cu") == commands(two, "src/k.cu")
    assert "python3.11" in commands(two, "src/m.cpp") and "python3.12" in commands(two, "src/m.cpp")
    assert two["host"]["extension"]["files"] == {
        "3.11": "lib.cpython-311-x86_64-linux-gnu.so",
        "3.12": "lib.cpython-312-x86_64-linux-gnu.so",
    }


@pytest.mark.parametrize("allowed", [[], ["3.9", "3.10"], ["3.10", "3.11", "3.12", "3.13"]])
def test_constraints_that_name_too_much_need_the_field(allowed):
    assert "Set its `python_versions`" in refusal(extension, MODULE, allowed=allowed)
    assert extension("src/k.cu", allowed=allowed)["host"]["extension"]["files"] == {"any": "lib.so"}


@pytest.mark.parametrize(
    ("defines", "uses", "oldest"),
    [
        ([], [], "3.10"),
        (["Py_LIMITED_API"], [], "3.10"),
        (["Py_LIMITED_API=0x30d0000"], [], "3.13"),
        (["Py_LIMITED_API=0x030B0000"], [], "3.11"),
        ([], ["nanobind"], "3.12"),
    ],
)
def test_the_stable_abi_is_the_oldest_that_the_code_allows(defines, uses, oldest):
    module = {**MODULE, "dependencies": [wheel(name) for name in uses]}
    found = extension(module, python_versions=["abi3"], defines=defines)["host"]["extension"]
    assert (found["files"], found["oldest_python"]) == ({"abi3": "lib.abi3.so"}, oldest)


@pytest.mark.parametrize(
    ("sources", "fields", "said"),
    [
        ([MODULE], {"python_versions": ["3.12", "abi3"]}, "`abi3` alone"),
        ([MODULE], {"python_versions": ["abi3"], "defines": ["Py_LIMITED_API=0x03200000"]}, "the newest Python"),
        ([{**MODULE, "dependencies": [wheel("pybind11")]}], {"python_versions": ["abi3"]}, "pybind11 cannot"),
        ([with_torch("torch/all.h", path="src/k.cu", cuda="12.8")], {}, "CUDA 13.0, and its PyTorch 2.11.0 is built for CUDA 12.8"),
        ([with_torch("torch/all.h", path="src/k.hip")], {"platform": "amd"}, "Lock a wheel for ROCm"),
    ],
)  # fmt: skip
def test_a_mismatch_is_refused(sources, fields, said):
    assert said in refusal(extension, *sources, **fields)


@pytest.mark.parametrize(
    ("headers", "defines", "oldest"),
    [
        (["torch/library.h", "torch/csrc/stable/tensor.h"], [], ""),
        (["torch/csrc/stable/tensor.h", "cuda.h"], [], "2.11"),
        (["torch/csrc/stable/tensor.h"], ["TORCH_TARGET_VERSION=0x020a000000000000ULL"], "2.10"),
    ],
)
def test_pytorchs_stable_abi_is_for_later_releases_too(headers, defines, oldest):
    plan = extension(with_torch(*headers), defines=defines)
    assert plan["host"]["extension"]["imports"][0]["oldest"] == oldest
    assert ("3c10" in commands(plan, "")) == (not oldest)


@pytest.mark.parametrize(
    ("version", "fields", "given"),
    [
        ("2.8.0+cu128", {}, "_cxxabi1018"),
        ("2.11.0", {}, "-std=c++17"),
        ("2.12.1+cu130", {}, "-std=c++20"),
        ("2.12.1", {"std": "c++17"}, "-std=c++17"),
    ],
)
def test_a_release_of_pytorch_gives_what_its_own_build_would(version, fields, given):
    plan = extension(with_torch("torch/all.h", version=version), **fields)
    assert given in commands(plan, "src/m.cpp")
