"""What an import says when the Python or the PyTorch is not the one that was built for."""

import json
import sys
from importlib.machinery import SourceFileLoader
from types import SimpleNamespace

import pytest

from pants_gpu_runtime._extension import load

HERE = "{}.{}".format(*sys.version_info)
TORCH = {
    "name": "torch",
    "title": "PyTorch",
    "version": "2.11.0+cu130",
    "oldest": "",
    "cuda": "13.0",
}


def refusal(directory, **extension):
    """The file is not there, so an import that passes each check fails on that."""
    extension = {
        "module": "",
        "files": {"any": "ops.so"},
        "oldest_python": "",
        "imports": [],
        **extension,
    }
    (directory / "manifest.json").write_text(
        json.dumps({"host": {"needs": [], "extension": extension}})
    )
    path = str(directory / "ops.py")
    with pytest.raises(ImportError) as raised:
        load(
            {"__name__": "k.ops", "__file__": path, "__loader__": SourceFileLoader("k.ops", path)},
            ".",
        )
    return str(raised.value)


def test_another_python_is_named_beside_those_that_it_was_built_for(tmp_path):
    said = refusal(tmp_path, files={"3.98": "a.so", "3.99": "b.so"})
    assert said.startswith(f"k.ops was built for Python 3.98 and 3.99, and this is Python {HERE}.")
    said = refusal(tmp_path, files={"abi3": "a.so"}, oldest_python="3.99")
    assert f"Python 3.99 or later, and this is Python {HERE}." in said
    assert "a.so" in refusal(tmp_path, files={"abi3": "a.so"}, oldest_python="3.9")


@pytest.mark.parametrize(
    ("wanted", "version", "cuda", "said"),
    [
        ({}, "2.11.0", "13.1", "ops.so"),
        ({}, "2.10.0+cu130", "13.0", "PyTorch 2.11.0+cu130, and this is PyTorch 2.10.0+cu130."),
        (
            {},
            "2.11.0+cu128",
            "12.8",
            "with CUDA 13.0, and this is PyTorch 2.11.0+cu128 with CUDA 12.8.",
        ),
        ({}, "2.11.0+cpu", None, "with no CUDA."),
        ({"cuda": ""}, "2.11.0+cpu", None, "ops.so"),
        ({"oldest": "2.10"}, "2.12.1", "13.0", "ops.so"),
        ({"oldest": "2.10"}, "2.9.1", "13.0", "PyTorch 2.10 or later, and this is PyTorch 2.9.1."),
    ],
)
def test_another_pytorch_is_named_too(tmp_path, monkeypatch, wanted, version, cuda, said):
    package = SimpleNamespace(__version__=version, version=SimpleNamespace(cuda=cuda))
    monkeypatch.setitem(sys.modules, "torch", package)
    assert said in refusal(tmp_path, imports=[{**TORCH, **wanted}])
