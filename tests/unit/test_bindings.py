"""The Python module and stub that are written from a manifest."""

import ast

from hypothesis import example, given
from hypothesis import strategies as st

from pants_gpu.manifest.bindings import python_files
from pants_gpu.manifest.naming import LAUNCH_KEYWORDS
from pants_gpu.signatures import layouts

PARAMETERS = [
    {"name": "a", "type": "__half", "layout": layouts.scalar("float16")},
    {"name": "x", "type": "void*", "layout": layouts.pointer(layouts.opaque(), False)},
    {"name": "n", "type": "int", "layout": layouts.scalar("int32")},
    {"name": "box", "type": "Box", "layout": layouts.opaque(24)},
]


def files(module="cuda.ops", source="k.cu", private_runtime=False):
    kernel = {"name": "axpy", "source": source, "parameters": PARAMETERS}
    manifest = {"kernels": [kernel], "variables": []}
    return python_files(module, manifest, private_runtime=private_runtime)


def function(stub):
    return next(node for node in ast.parse(stub).body if isinstance(node, ast.FunctionDef))


def test_the_stub_has_real_names_and_types():
    arguments = function(files()["cuda/ops.pyi"]).args
    assert [ast.unparse(argument) for argument in arguments.args] == [
        *("a: _gpu.Float", "x: _gpu.Pointer", "n: _gpu.Int", "box: _gpu.Value")
    ]
    assert tuple(argument.arg for argument in arguments.kwonlyargs) == LAUNCH_KEYWORDS


def test_help_lists_the_kernels():
    module = ast.parse(files("ops")["ops.py"])
    assert "axpy(__half a, void* x, int n, Box box)" in ast.get_docstring(module)


def test_a_directory_named_cuda_does_not_hide_nvidias_packages():
    assert {path for path in files() if path.startswith("cuda/")} == {"cuda/ops.py", "cuda/ops.pyi"}


def test_two_wheels_share_no_file():
    one, two = (files(module, private_runtime=True) for module in ("p.one", "p.two"))
    assert not set(one) & set(two)
    assert b"from ._one_gpu.pants_gpu_runtime import" in one["p/one.py"]
    assert "p/_one_gpu/pants_gpu_runtime/__init__.py" in one


@given(st.text("\"'\\nNxé{} \U0001f600"))
@example('"""\\n')
def test_any_path_survives_in_a_docstring(source):
    assert f"From {source}." in ast.get_docstring(function(files(source=source)["cuda/ops.pyi"]))
