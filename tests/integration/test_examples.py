"""The examples, and those in extras/, build to the bytes that tests/snapshots/ records."""

import hashlib
import re
import shutil
import sys
import zipfile

import pytest

from harness import CHECKOUT, LAUNCHER, PANTS, output
from snapshot import assert_snapshot

# Pex's own code differs between its releases, and the runtime is copied from src/python as it is.
NOT_BUILT = (".bootstrap/", "__pex__/", "__main__.py", "PEX-INFO", "pants_gpu_runtime/")


def checksums(dist):
    files = {}
    for path in filter(lambda path: path.is_file(), dist.rglob("*")):
        name = str(path.relative_to(dist))
        if path.suffix == ".pex":
            with zipfile.ZipFile(path) as pex:
                members = [
                    m for m in pex.namelist() if not m.startswith(NOT_BUILT) and m[-1] != "/"
                ]
                files.update({f"{name}/{member}": pex.read(member) for member in members})
        else:
            files[name] = path.read_bytes()
    return "".join(f"{hashlib.sha256(files[n]).hexdigest()[:16]}  {n}\n" for n in sorted(files))


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    copy = tmp_path_factory.mktemp("examples") / "clone"
    shutil.copytree(CHECKOUT, copy, symlinks=True, ignore=shutil.ignore_patterns(".*", "dist"))
    return copy


@pytest.mark.parametrize("directory", [".", "extras/linked", "extras/rust"])
def test_packaging_everything_gives_the_recorded_bytes(clone, directory):
    output(PANTS, "--no-pantsd", "package", "::", cwd=clone / directory)
    name = directory.rpartition("/")[2].replace(".", "examples")
    assert_snapshot(f"{name}.sha256", checksums(clone / directory / "dist"))


def test_the_nanobind_example_runs_and_has_the_recorded_bytes(clone):
    output(PANTS, "--no-pantsd", "package", "::", cwd=clone / "extras/nanobind")
    said = output(sys.executable, clone / "extras/nanobind/dist/src.histogram/main.pex")
    assert re.fullmatch(
        r"The text has 5000 of the letter a\.\nThe GPU (agrees|cannot be used: .*)\.\n", said
    )
    assert_snapshot("nanobind.sha256", checksums(clone / "extras/nanobind/dist"))


def test_pants_knows_the_projects_own_python():
    def ask(*arguments):
        return output(LAUNCHER, "--no-pantsd", *arguments, cwd=CHECKOUT).split()

    found = ask("dependencies", "--transitive", "tests/unit/test_cuda_plan.py")
    files = {address.partition(":")[0].removeprefix("//src/python/pants_gpu/") for address in found}
    assert {"plan/compilers/nvcc.py", "helpers/renumber.awk"} <= files
    assert "3rdparty/python:dev#pytest" in found
    assert not [file for file in files if file.startswith("engine/")]
