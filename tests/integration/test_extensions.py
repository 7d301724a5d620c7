"""Python extensions that need no PyTorch: the C API, pybind11, nanobind and NumPy."""

import shutil
import subprocess
import sys

import pytest

from harness import BACKENDS, KERNEL, Repo, audited_tag, clean_environment, output, tool, toolchain

CONFIG = """\
    enable_resolves = true
    default_resolve = "tools"
    resolves = { tools = "tools.lock" }
    [pytest]
    install_from_resolve = "tools"
    [setuptools]
    install_from_resolve = "tools"
    """
MODULE = """\
    #include <Python.h>
    #include "answer.h"
    static PyObject* get(PyObject*, PyObject*) { return PyLong_FromLong(answer()); }
    static PyMethodDef methods[] = {{"answer", get, METH_NOARGS}, {}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "ops", nullptr, 0, methods};
    PyMODINIT_FUNC PyInit_ops() { return PyModuleDef_Init(&module); }
    """
PYBIND = """\
    #include <sstream>
    #include <pybind11/pybind11.h>
    #include "k/answer.h"
    struct Box { int n; };
    PYBIND11_MODULE(ops, m) {
      m.def_submodule("about").attr("release") = PYBIND11_VERSION_MAJOR;
      pybind11::class_<Box>(m, "Box").def(pybind11::init<int>()).def("show", [](Box& box) {
        std::ostringstream text;
        text << box.n + answer();
        if (box.n < 0) throw std::out_of_range(text.str());
        return text.str();
      });
    }
    """
FILES = {
    "3rdparty/BUILD": """\
        python_requirement(name="tools", requirements=["pytest<9", "setuptools", "wheel"])
        native_requirement(name="pybind2", wheel="pybind11==2.13.6")
        native_requirement(name="pybind3", wheel="pybind11==3.0.1")
        native_requirement(name="numpy", wheel="numpy==2.2.6")
        """,
    "src/k/BUILD": """\
        cuda_library(name="answer", sources=["answer.*"], output="static")
        cuda_library(name="ops", sources=["module.cpp"], output="extension",
                     python_versions=["3.12", "3.13"])
        python_sources(name="py")
        python_tests(name="tests")
        python_distribution(name="wheel", dependencies=[":ops"], sdist=False,
                            provides=python_artifact(name="k", version="1", python_requires=">=3.10"))
        """,
    "src/k/answer.h": "int answer();",
    "src/k/answer.cu": KERNEL + "int answer() { return 42; }",
    "src/k/module.cpp": MODULE,
    "src/k/main.py": "from k import ops\n\nprint(ops.__name__, ops.answer())\n",
    "src/k/test_ops.py": "from k.ops import answer\n\ndef test_it():\n    assert answer() == 42\n",
}


@pytest.fixture(scope="module")
def repo(tmp_path_factory, store):
    repo = Repo(tmp_path_factory.mktemp("extensions"), store, backends=BACKENDS, config=CONFIG)
    repo.write(FILES)
    repo.run("generate-lockfiles")
    repo.run("gpu-lock", "--platforms=['linux-64']")
    yield repo
    repo.stop()


@pytest.fixture(scope="module")
def next_python():
    return tool("python3.13", "interpreters") / "bin/python3.13"


def run_generated(repo, code, python=sys.executable, **env):
    root = repo.root / "dist/codegen/src"
    return subprocess.run([python, "-c", code], capture_output=True, text=True, cwd=root, env=env)


def test_the_import_is_the_dependency_under_each_goal_and_layout(repo):
    layouts = {name: f"layout='{name}'" for name in ("zipapp", "packed", "loose")}
    layouts["venv"] = "execution_mode='venv'"
    binaries = (f"pex_binary(name='{n}', entry_point='k.main', {f})" for n, f in layouts.items())
    repo.write({"src/app/BUILD": "\n".join(binaries)})
    repo.run("package", "src/app:")
    for name in layouts:
        assert output(sys.executable, repo.root / f"dist/src.app/{name}.pex") == "k.ops 42\n"
    unpacked = output(
        sys.executable, "-m", "k.main", env={"PYTHONPATH": repo.root / "dist/src.app/zipapp.pex"}
    )
    assert unpacked == repo.run("run", "src/k/main.py").stdout == "k.ops 42\n"
    assert "k.ops 42" in repo.run("repl", "src/k/main.py", stdin="import k.main\n").stdout
    assert "test_ops.py:tests succeeded" in repo.run("test", "src/k:tests").stderr


def test_one_wheel_serves_two_pythons_and_auditwheel_agrees(repo, next_python, tmp_path):
    repo.run("package", "src/k:wheel")
    (wheel,) = (repo.root / "dist").glob("k-*.whl")
    assert wheel.name == f"k-1-cp312.cp313-cp312.cp313-{audited_tag(wheel)}.whl"
    for number, base in enumerate([sys.executable, next_python]):
        python, pip = clean_environment(tmp_path / str(number), base)
        output(*pip, "install", "--no-index", wheel)
        assert output(python, "-c", "from k import ops; print(ops.answer())") == "42\n"


def test_the_stable_abi_is_one_file_and_a_module_can_be_at_the_top(repo, next_python, tmp_path):
    repo.write(
        {
            "src/top/module.cpp": MODULE.replace("answer.h", "k/answer.h"),
            "src/top/BUILD": """\
                cuda_library(output="extension", python_versions=["abi3"], python_module="ops")
                python_distribution(name="wheel", dependencies=[":top"], sdist=False,
                                    provides=python_artifact(name="top", version="1", python_requires=">=3.10"))
                """,
        }
    )
    repo.run("package", "src/top:wheel")
    (wheel,) = (repo.root / "dist").glob("top-1-cp310-abi3-manylinux_*.whl")
    python, pip = clean_environment(tmp_path, next_python)
    output(*pip, "install", "--no-index", "--no-deps", wheel)
    assert output(python, "-c", "import ops; print(ops.answer())") == "42\n"


def test_a_matrix_compiles_what_differs_and_exceptions_cross_an_old_runtime(repo, next_python):
    repo.write(
        {
            "src/m/bind.cpp": PYBIND,
            "src/m/own.cu": KERNEL.replace("fill", "in_a_matrix"),
            "src/m/BUILD": """\
                cuda_library(output="extension", optimization="none", dependencies=parametrize(
                    two=["3rdparty:pybind2"], three=["3rdparty:pybind3"]))
                """,
        }
    )
    built = repo.run("export-codegen", "src/m:")
    assert built.processes.count("Compile src/m/own.cu for compute_90 (ptx)") == 1
    assert built.processes.count("Compile src/m/own.cu for the host (object)") == 1
    assert built.processes.count("Compile src/m/bind.cpp for the host (object)") == 2
    gcc10 = str(toolchain("gnu-10.3", "cxx") / "lib/libstdc++.so.6")
    for name, release in [("two", 2), ("three", 3)]:
        code = f"from m.m_{name}.about import *; from m.m_{name} import *\n"
        code += "print(release, Box(1).show()); Box(-2).show()"
        ran = run_generated(repo, code, LD_PRELOAD=gcc10)
        assert (ran.stdout, ran.stderr.splitlines()[-1]) == (f"{release} 43\n", "IndexError: 40")
    said = run_generated(repo, "import m.m_two", next_python).stderr
    assert "m.m_two was built for Python 3.12, and this is Python 3.13." in said


def test_numpys_api_and_hip_on_both_platforms(repo):
    module = MODULE.replace('"answer.h"', "<numpy/arrayobject.h>\n    int answer();")
    module = module.replace("PyLong_FromLong(answer())", "PyArray_Arange(40, answer(), 1, NPY_INT)")
    repo.write(
        {
            "src/h/module.cpp": module.replace(
                "{ return PyModule", "{ import_array(); return PyModule"
            ),
            "src/h/a.hip": f"#include <hip/hip_runtime.h>\n{KERNEL}int answer() {{ return 42; }}",
            "src/h/BUILD": """\
                hip_library(name="ops", output="extension", platform="nvidia", archs=["sm_90"])
                hip_library(name="amd", output="extension", platform="amd", archs=["gfx942"])
                """,
        }
    )
    repo.run("export-codegen", "src/h:")
    assert run_generated(repo, "from h import ops; print(ops.answer())").stdout == "[40 41]\n"
    assert "Install ROCm's runtime" in run_generated(repo, "from h import amd").stderr


def test_a_missing_function_fails_the_build_and_not_the_import(repo):
    repo.write(
        {
            "src/bad/module.cpp": MODULE.replace('#include "answer.h"', "int answer();"),
            "src/bad/BUILD": "cuda_library(output='extension')\ncuda_library(name='lib', output='shared')",
        }
    )
    assert "src/bad:bad lacks `answer()`" in repo.fail("package", "src/bad:bad")
    assert "Only an extension has `Python.h`" in repo.fail("package", "src/bad:lib")
    said = repo.fail("--python-interpreter-constraints=['>=3.10']", "package", "src/bad:bad")
    assert "(>=3.10) does not name up to 3" in said
    shutil.rmtree(repo.root / "src/bad")
