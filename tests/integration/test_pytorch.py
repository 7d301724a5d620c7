"""PyTorch extensions, imported by a real PyTorch and called on the CPU."""

import os
import shutil
import subprocess
import sys

import pytest

from harness import CHECKOUT, PIP, Repo, audited_tag, output, toolchain

STABLE = """\
    #include <torch/csrc/stable/library.h>
    #include <torch/csrc/stable/tensor.h>
    int64_t count(torch::stable::Tensor x) {
      STD_TORCH_CHECK(x.dim() == 1, "not a vector");
      return x.numel();
    }
    STABLE_TORCH_LIBRARY(steady, m) { m.def("count(Tensor x) -> int"); }
    STABLE_TORCH_LIBRARY_IMPL(steady, CPU, m) { m.impl("count", TORCH_BOX(&count)); }
    """
BOUND = """\
    #include <pybind11/pybind11.h>
    #include <torch/csrc/utils/pybind.h>
    PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
      m.def("twice", [](at::Tensor x) {
        TORCH_CHECK(x.dim() == 1, "not a vector");
        return x.mul(2);
      });
    }
    """


@pytest.fixture(scope="module")
def python():
    return output(
        CHECKOUT / "build-support/torch", "-c", "import sys; print(sys.executable)"
    ).split("\n")[-2]


@pytest.fixture(scope="module")
def repo(tmp_path_factory, store):
    """It has the example in extras/pytorch."""
    repo = Repo(tmp_path_factory.mktemp("pytorch"), store)
    for name in ("3rdparty", "src"):
        shutil.copytree(CHECKOUT / "extras/pytorch" / name, repo.root / name)
    yield repo
    repo.stop()


def test_the_example_runs_as_a_pex_and_from_a_wheel(repo, python, tmp_path):
    repo.run("package", "src/app:main", "src:wheel")
    pex = repo.root / "dist/src.app/main.pex"
    said = output(python, pex)
    assert "The value and the gradient are right on cpu." in said
    assert "TypeError: swish takes floating-point numbers, not long" in said
    (wheel,) = (repo.root / "dist").glob("swish-*.whl")
    assert wheel.name == f"swish-1.0-py3-none-{audited_tag(wheel)}.whl"
    output(*PIP, "install", "--no-index", "--no-deps", "--target", tmp_path, wheel)
    assert output(python, repo.root / "src/app/main.py", env={"PYTHONPATH": tmp_path}) == said
    assert max(pex.stat().st_size, wheel.stat().st_size) < 5_000_000


def test_a_comment_compiles_nothing_and_a_kernels_edit_no_host_code(repo):
    def stages_after(old, new):
        source = (repo.root / "src/swish/gpu.cu").read_text()
        repo.write({"src/swish/gpu.cu": source.replace(old, new)})
        return {stage for _, _, stage in repo.run("package", "src/swish:_ops").compiled}

    repo.run("package", "src/swish:_ops")
    assert stages_after('  m.impl("slope"', '  // A line.\n  m.impl("slope"') == {"preprocess"}
    edited = stages_after("if (i < n)", "if (n > i)")
    assert "ptx" in edited and "object" not in edited


def test_pybind11_and_the_stable_abi_work_and_their_errors_are_pythons(repo, python):
    repo.write(
        {
            "src/k/stable.cpp": STABLE,
            "src/k/bound.cpp": BOUND,
            "src/k/BUILD": """\
                cuda_library(name="stable", sources=["stable.cpp"], output="extension")
                cuda_library(name="bound", sources=["bound.cpp"], output="extension", optimization="none")
                """,
            "src/k/use.py": """\
                from k import bound, stable
                import torch

                for call in (bound.twice, torch.ops.steady.count):
                    try:
                        print(call(torch.ones(2)))
                        call(torch.ones(2, 2))
                    except RuntimeError as error:
                        print("not a vector" in str(error))
                """,
        }
    )
    assert repo.run("dependencies", "src/k:bound").stdout.split() == ["3rdparty:torch-headers"]
    repo.run("export-codegen", "src/k:")
    gcc10 = toolchain("gnu-10.3", "cxx") / "lib/libstdc++.so.6"
    env = {"PYTHONPATH": repo.root / "dist/codegen/src", "LD_PRELOAD": gcc10}
    assert (
        output(python, repo.root / "src/k/use.py", env=env) == "tensor([2., 2.])\nTrue\n2\nTrue\n"
    )
    bare = subprocess.run([sys.executable, "-c", "import k.bound"], env=env, capture_output=True)
    assert b"k.bound was built for PyTorch 2.11.0+cu130, and none is installed." in bare.stderr


def test_another_pytorch_or_cuda_stops_the_build(repo):
    said = repo.fail("--cuda-version=12.9", "package", "src/swish:_ops")
    assert "compiled with CUDA 12.9, and its PyTorch 2.11.0+cu130 is built for CUDA 13.0" in said
    build = (repo.root / "3rdparty/BUILD").read_text()
    repo.write({"3rdparty/BUILD": build.replace('["torch==2.11.0"]', '["torch==2.10.0"]')})
    said = repo.fail("package", "src/swish:_ops")
    repo.write({"3rdparty/BUILD": build})
    assert "against PyTorch 2.11.0+cu130, and 3rdparty:torch has torch==2.10.0" in said


def test_only_an_extension_can_call_pytorch(repo):
    repo.write(
        {
            "src/p/a.cpp": "#include <c10/util/Exception.h>\nint main(int n, char**) { TORCH_CHECK(n); }",
            "src/p/BUILD": "cuda_binary()",
        }
    )
    assert 'PyTorch defines it, which only `output="extension"`' in repo.fail("package", "src/p")


def test_calls_are_safe_under_autograd_and_compile(python, tmp_path):
    """tests/pytorch, in a process that has both PyTorch and the tests' own requirements."""
    packages = output(
        python, "-c", "import sysconfig; print(sysconfig.get_path('platlib'))"
    ).strip()
    variables = {"PYTHONPATH": packages, "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "inductor")}
    command = [sys.executable, "-m", "pytest", "--show-capture=no", f"--basetemp={tmp_path}/base"]
    said = output(*command, "tests/pytorch", cwd=CHECKOUT, env={**os.environ, **variables})
    assert " passed" in said and "skipped" not in said
