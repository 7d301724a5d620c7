"""Our headers for HIP on NVIDIA, beside AMD's own."""

import re

import pytest

from harness import CHECKOUT, output, toolchain
from pants_gpu.sources.includes import strip_comments

OURS = CHECKOUT / "src/python/pants_gpu/hip/include"


@pytest.mark.parametrize("cuda", ["cuda-13.0", "cuda-12.9"])
def test_each_function_that_we_name_takes_the_arguments_that_amd_declares(cuda):
    theirs = (toolchain("hip-6.2", "rocm") / "include/hip/hip_runtime_api.h").read_bytes()
    declared = re.findall(r"(?m)^hipError_t\s+(hip\w+)\s*\(([^;{}]*)\)\s*;", strip_comments(theirs))
    named = {word for path in OURS.rglob("*.h") for word in re.findall(r"\w+", path.read_text())}
    calls = {}
    for name, parameters in declared:
        listed = " ".join(re.sub(r"__dparm\([^)]*\)|^void$", "", parameters).split())
        arguments = ", ".join(re.findall(r"(\w+) *(?:,|$)", listed))
        if name in named:
            calls[name] = f"hipError_t call_{name}({listed}) {{ return {name}({arguments}); }}\n"
    assert len(calls) > 270
    tree, start = toolchain(cuda), "#include <hip/hip_runtime.h>\n"
    flags = ["-fsyntax-only", "-Werror", "-Wno-deprecated-declarations", "-I", OURS]
    flags += ["-isystem", *tree.glob("targets/*/include")]
    output(tree / "bin/g++", *flags, "-xc++", "-", input=start + "".join(calls.values()))
    output(tree / "bin/gcc", *flags, "-xc", "-", input=start)
