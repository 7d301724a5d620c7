import shutil
import sys
import zipfile

import pytest

from harness import CHECKOUT, KERNEL, PIP, REQUIREMENTS, clean_environment, git, output

PROJECT = {
    "src/kernels/BUILD": "cuda_library(name='ops')",
    "src/kernels/a.cu": KERNEL,
    "src/app/BUILD": "python_sources()\npex_binary(name='bin', entry_point='main.py')",
    "src/app/main.py": "from kernels import ops\nprint(ops.library)",
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the working tree, since building writes beside the source."""
    copy = tmp_path_factory.mktemp("source")
    shutil.copytree(CHECKOUT / "src/python", copy / "src/python")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, copy)
    git(copy, "init", "-q")
    git(copy, "add", ".")
    git(copy, "commit", "-qm", "source")
    return copy


@pytest.mark.parametrize("way", ["wheel", "git", "vendored"])
def test_another_repository_can_install_the_plugin(new_repo, source, tmp_path, way):
    if way == "wheel":
        output(
            *PIP, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path / "wheels", source
        )
        (wheel,) = (tmp_path / "wheels").iterdir()
        metadata = zipfile.ZipFile(wheel).read("pants_gpu-0.1.0.dist-info/METADATA")
        assert b"Requires-Dist: pants" not in metadata
        assert "pants_gpu/hip/include/amd/cmath" in zipfile.ZipFile(wheel).namelist()
        config = f'[python-repos]\nfind_links = ["file://{wheel.parent}"]'
        repo = new_repo(plugins=["pants-gpu==0.1.0"], pythonpath=[], config=config)
    else:
        repo = new_repo(plugins=REQUIREMENTS, pythonpath=["%(buildroot)s/pants-plugins"])
        plugins = repo.root / "pants-plugins"
        if way == "git":
            url = f"git+file://{source}"
            output(*PIP, "install", "--no-deps", "--no-build-isolation", "--target", plugins, url)
        else:
            for package in ("pants_gpu", "pants_gpu_runtime"):
                shutil.copytree(source / "src/python" / package, plugins / package)
    repo.write(PROJECT)
    assert "DEPRECATED" not in repo.run("--no-pantsd", "package", "src/app:bin").stderr
    assert "holds fill" in output(sys.executable, repo.root / "dist/src.app/bin.pex")


def test_the_runtime_is_a_distribution_that_opens_packaged_directories(repo, source, tmp_path):
    repo.write(PROJECT)
    repo.run("package", "src/kernels:ops")
    runtime = source / "src/python/pants_gpu_runtime"
    output(*PIP, "wheel", "--no-build-isolation", "-w", tmp_path / "wheels", runtime)
    python, pip = clean_environment(tmp_path / "env")
    output(*pip, "install", "--no-index", *(tmp_path / "wheels").iterdir())
    code = "import pants_gpu_runtime as r; print(r.load('dist/src.kernels/ops'))"
    assert output(python, "-I", "-c", code, cwd=repo.root) == "ops holds fill for sm_90\n"


def test_an_unsupported_pants_is_refused_in_one_line(new_repo):
    repo = new_repo(
        pantsd=False,
        backends=["pretend", "pants_gpu.cuda"],
        pythonpath=["%(buildroot)s", str(CHECKOUT / "src/python")],
    )
    pretend = "from pants import version as v\nv.VERSION = '2.25.0'\n"
    repo.write({"pretend/register.py": pretend + "v.PANTS_SEMVER = v.Version(v.VERSION)"})
    message = repo.fail("list", "::")
    assert "pants-gpu needs Pants 2.30 or later (or 2.17), and this is 2.25.0." in message
