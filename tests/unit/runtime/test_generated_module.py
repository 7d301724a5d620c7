"""The generated module, in a new Python that has no CuPy. Its image is absent too."""

import ast
import json
import subprocess
import sys
import zipfile

import pytest

from pants_gpu.manifest.bindings import data_directory, python_files
from pants_gpu.signatures import layouts

FLOAT = layouts.scalar("float32")
POINTER = layouts.pointer(FLOAT, False)
ENTITY = {"source": "k.cu", "archs": {"sm_90": {"registers": 8}}}
MANIFEST = {
    "format": 1,
    "platform": "cuda",
    "toolkit": "13.0.88",
    "images": [{"source": "k.cu", "arch": "sm_90", "file": "k.sm_90.cubin"}],
    "kernels": [
        {
            **ENTITY,
            **{"name": "scale", "symbol": "_Z5scalefPf", "demangled": "scale(float, float*)"},
            "parameters": [
                {"name": "type", "type": "float", "size": 4, "offset": 0, "layout": FLOAT},
                {"name": "x", "type": "float*", "size": 8, "offset": 8, "layout": POINTER},
            ],
        }
    ],
    "variables": [
        {
            **ENTITY,
            **dict.fromkeys(["name", "symbol", "demangled"], "gain"),
            **{"type": "float", "space": "constant", "layout": FLOAT},
        }
    ],
}


@pytest.fixture
def run(tmp_path):
    def run(code, *, private_runtime=False, **changes):
        with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
            files = python_files("pkg.ops", MANIFEST, private_runtime=private_runtime)
            files[f"pkg/{data_directory('pkg.ops')}/manifest.json"] = json.dumps(MANIFEST | changes)
            for path, content in {"pkg/": "", "pkg/_ops_gpu/": "", **files}.items():
                archive.writestr(path, content)
        program = f"import sys; sys.path.insert(0, 'code.zip'); from pkg import ops\n{code}"
        command = [sys.executable, "-I", "-S", "-c", program]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return (done.stdout + done.stderr).strip()

    return run


def test_importing_reads_no_manifest_and_little_of_the_runtime(run):
    loaded = run("print(*sys.modules)", format="never read").split()
    assert "pkg.ops" in loaded
    assert not {"json", "ctypes", "typing", "pants_gpu_runtime._gpu"} & set(loaded)


@pytest.mark.parametrize("private_runtime", [False, True])
def test_the_signature_has_the_real_names_and_types(run, private_runtime):
    shown = run(
        "import inspect; print(inspect.signature(ops.scale))", private_runtime=private_runtime
    )
    assert shown.startswith("(type: 'float', x: 'float*', *, grid, block, shared_mem=0, ")


def test_help_lists_the_kernels(run):
    shown = run("from pydoc import help; help(ops)")
    assert "scale(type: 'float', x: 'float*'" in shown
    assert "Launches scale(float, float*), from k.cu." in shown


def test_facts_need_no_gpu(run):
    shown = run("print(ops.scale.symbol, ops.scale.resources, ops.library)")
    assert shown == "_Z5scalefPf {'sm_90': {'registers': 8}} pkg.ops holds scale for sm_90"


def test_a_missing_argument_is_named(run):
    assert run("ops.scale(1, grid=1, block=1)").endswith(
        "scale() missing 1 required positional argument: 'x'"
    )


def test_an_unknown_name_is_an_attribute_error(run):
    assert "AttributeError: module 'pkg.ops' has no attribute 'saxpy'" in run("ops.saxpy")


@pytest.mark.parametrize(
    "code", ["print(ops.library.problem())", "ops.scale(1, None, grid=1, block=1)", "ops.gain"]
)
def test_with_no_cupy_the_error_names_the_package(run, code):
    assert run(code).endswith("Install it, or depend on cupy-cuda13x.")


def test_a_newer_manifest_asks_for_an_upgrade(run):
    assert run("ops.scale", format=2).endswith("Upgrade pants-gpu-runtime.")


def test_the_stub_declares_each_parameter():
    stub = ast.parse(python_files("pkg.ops", MANIFEST, private_runtime=False)["pkg/ops.pyi"])
    declared = "scale(type: _gpu.Float, x: _gpu.Pointer, *, grid: _gpu.Dim, block: _gpu.Dim"
    assert declared in ast.unparse(stub)
