"""mypy must notice a misspelt key in each record, and each maker must refuse what cannot work."""

import re
import subprocess
import sys

import pytest

from harness import CHECKOUT
from pants_gpu.plan import model
from pants_gpu.plan.dependencies import dependency
from pants_gpu.plan.packages.cuda import CUDA
from pants_gpu.plan.packages.model import tree_owners
from planning import refusal

RECORDS = {
    "pants_gpu.plan.model": ["Dependency", "Unit", "Compiler", "Step", "Artifact", "Plan", "Job"],
    "pants_gpu.plan.settings": ["Settings"],
    "pants_gpu.signatures.model": ["Facts"],
    "pants_gpu_runtime._manifest": ["Manifest", "Kernel", "Pointer", "Struct"],
}


def test_mypy_notices_a_misspelt_key(tmp_path):
    names = [name for listed in RECORDS.values() for name in listed]
    lines = [f"from {module} import {', '.join(listed)}" for module, listed in RECORDS.items()]
    lines += [f"def read_{name}(it: {name}) -> object: return it['misspelt']" for name in names]
    (tmp_path / "use.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path, tmp_path / "use.py"]
    said = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True).stdout
    assert re.findall(r'TypedDict "(\w+)" has no key "misspelt"', said) == names


def step(name="a", command=".gpu/t/bin/cc", **more):
    return model.step(name, "", "", "", [[command]], ["out"], {".gpu/t": "t"}, **more)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: dependency("d", trees=["a"], link_dirs=[".gpu/b/lib"]), "outside its trees"),
        (lambda: tree_owners([CUDA, {**CUDA, "scope": "other"}]), "cuda and other both have"),
        (lambda: model.unit("a/b", "b.cu", b"b.cu"), "cannot name the outputs"),
        (lambda: model.compiler("c", ["cu"], None, takes=[]), "each with its dot"),
        (lambda: step(command=".gpu/other/bin/cc"), "does not mount its tree"),
        (lambda: model.output(step(), "other"), "does not make other"),
        (lambda: model.ordered_steps([step(), step(heavy=True)]), "Two different steps"),
        (
            lambda: model.ordered_steps([step("b", inputs={"x": model.output(step(), "out")})]),
            "b comes before a",
        ),
    ],
)
def test_a_maker_refuses_what_cannot_work(make, message):
    assert message in refusal(make)
