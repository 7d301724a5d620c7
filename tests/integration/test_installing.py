"""The plugin as a user installs it, outside this checkout."""

import os
import re
import shutil
import subprocess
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


def test_the_readme_works_as_it_is_written_and_as_windows_saves_it(new_repo, source):
    repo = new_repo()
    output(*PIP, "wheel", "--no-deps", "--no-build-isolation", "-w", repo.root / "wheels", source)
    (wheel,) = (repo.root / "wheels").iterdir()
    metadata = zipfile.ZipFile(wheel).read("pants_gpu-0.1.0.dist-info/METADATA")
    assert b"Requires-Dist: pants" not in metadata
    assert "pants_gpu/hip/include/hip/nvidia_detail/kernels.h" in zipfile.ZipFile(wheel).namelist()
    readme = (CHECKOUT / "README.md").read_text()
    files = dict(re.findall(r"```\w+\n(?://|#) (\S+)\n(.*?)```", readme, re.DOTALL))
    assert len(files) == 5
    files["src/vecops/saxpy.cu"] = "\ufeff// Café.\n" + files["src/vecops/saxpy.cu"]
    repo.write({name: text.replace("\n", "\r\n").encode() for name, text in files.items()})
    variables = {
        "PANTS_ANONYMOUS_TELEMETRY_ENABLED": "false",
        "PANTS_LOCAL_STORE_DIR": repo.options["local_store_dir"],
        "PATH": f"{sys.base_prefix}/bin:{os.environ['PATH']}",
    }
    assert "DEPRECATED" not in repo.run("--no-pantsd", "package", "::", env=variables).stderr
    assert "holds saxpy" in output(sys.executable, repo.root / "dist/src.app/main.pex")

    # With no GPU, the call gets as far as it can.
    call = re.search(r"```python\n(from vecops.*?)```", readme, re.DOTALL)[1]
    given = "import numpy; x = y = numpy.ones(4, 'float32'); blocks = 1\n"
    command = [sys.executable, "-c", given + call]
    path = {"PYTHONPATH": str(repo.root / "dist/src.app/main.pex")}
    said = subprocess.run(command, env=path, capture_output=True, text=True).stderr
    assert "Launching a kernel needs CuPy" in said


@pytest.mark.parametrize("way", ["git", "vendored"])
def test_another_repository_can_install_the_plugin(new_repo, source, way):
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
