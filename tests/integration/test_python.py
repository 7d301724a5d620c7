"""The generated module in PEX files and wheels."""

import sys
import zipfile

import pytest

from harness import KERNEL, output

# Reads an image the way a launch does.
PROGRAM = """\
    import inspect, sys
    from {package} import ops

    assert "cupy" not in sys.modules
    image = ops.library._read(ops.library.manifest["images"][0]["file"])
    print("loaded", image[:4], list(inspect.signature(ops.fill).parameters)[:2])
    """
LOADED = "loaded b'\\x7fELF' ['x', 'grid']"


def project(repo, build="", package="kernels"):
    repo.write(
        {
            f"src/{package}/BUILD": "cuda_library(name='ops')",
            f"src/{package}/a.cu": KERNEL,
            "src/app/BUILD": "python_sources()\n" + build,
            "src/app/main.py": PROGRAM.format(package=package),
        }
    )


def test_an_import_carries_the_kernels_into_every_pex_layout(repo):
    layouts = {
        "zipapp": "layout='zipapp'",
        "packed": "layout='packed'",
        "loose": "layout='loose'",
        "venv": "execution_mode='venv'",
    }
    binaries = (f"pex_binary(name='{n}', entry_point='main.py', {f})" for n, f in layouts.items())
    project(repo, "\n".join(binaries))
    assert repo.run("dependencies", "src/app/main.py:app").stdout.split() == ["src/kernels:ops"]
    repo.run("package", "src/app:")
    for name in layouts:
        assert LOADED in output(sys.executable, repo.root / f"dist/src.app/{name}.pex")
    zipapp = repo.root / "dist/src.app/zipapp.pex"
    assert "pants_gpu_runtime/__init__.py" in zipfile.ZipFile(zipapp).namelist()
    straight_from_the_zip = f"import sys; sys.path.insert(0, '{zipapp}'); import app.main"
    assert LOADED in output(sys.executable, "-I", "-c", straight_from_the_zip)

    repo.write({"src/kernels/a.cu": "// A comment.\n" + KERNEL})
    assert [p for p in repo.run("package", "src/app:").processes if "Building" in p] == []


def test_kernels_load_under_run_repl_and_export_codegen(repo):
    project(repo)
    assert LOADED in repo.run("run", "src/app/main.py").stdout
    assert LOADED in repo.run("repl", "src/app/main.py", stdin="import app.main\n").stdout
    repo.run("export-codegen", "::")
    exported = repo.dist("codegen/src")
    assert {"kernels/ops.py", "kernels/ops.pyi", "kernels/_ops_gpu/a.sm_90.cubin"} <= set(exported)


def test_a_directory_named_cuda_hides_no_other_package(repo, tmp_path):
    project(repo, package="cuda")
    repo.run("export-codegen", "::")
    (tmp_path / "cuda/bindings").mkdir(parents=True)
    (tmp_path / "cuda/bindings/__init__.py").write_text("")
    path = f"{repo.root}/dist/codegen/src:{tmp_path}"
    code = "import cuda.bindings; from cuda import ops; print(ops.library)"
    assert "holds fill for sm_90" in output(sys.executable, "-c", code, env={"PYTHONPATH": path})


def test_defaults_parametrize_and_python_module_name_the_modules(repo):
    repo.write(
        {
            "src/k/BUILD": """\
                __defaults__({cuda_library: dict(archs=["sm_80"])})
                cuda_library(name="tile", defines=parametrize(small=["N=1"], large=["N=2"]))
                cuda_library(name="other", defines=["N=3"], python_module="my.place.kernels")
                """,
            "src/k/a.cu": "__global__ void k(int* x) { *x = N; }",
            "src/app/BUILD": "python_sources()",
            "src/app/main.py": "from k import tile_large\nfrom my.place import kernels",
        }
    )
    found = repo.run("dependencies", "src/app/main.py").stdout.split()
    assert found == ["src/k:other", "src/k:tile@defines=large"]
    repo.run("export-codegen", "::")
    files = repo.dist("codegen/src")
    assert files["k/_tile_small_gpu/a.sm_80.cubin"] != files["k/_tile_large_gpu/a.sm_80.cubin"]
    assert "my/place/kernels.py" in files


@pytest.mark.parametrize("rival", ["ops.py", "ops/__init__.py"])
def test_a_module_that_would_hide_the_users_own_is_refused(repo, rival):
    project(repo)
    repo.write({f"src/kernels/{rival}": ""})
    assert "`python_module`" in repo.fail("export-codegen", "src/kernels:ops")
