"""Fixtures that give a test a scratch repository, with Pants and a shared store."""

import os
import shutil

import pytest

from harness import Repo, output, toolchain


@pytest.fixture(scope="session")
def store(tmp_path_factory, worker_id):
    """An empty local store for this run, so that every compile that a test counts is real."""
    base = tmp_path_factory.getbasetemp()
    return (base if worker_id == "master" else base.parent) / "store"


@pytest.fixture(scope="session")
def shared_repo(tmp_path_factory, store):
    repo = Repo(tmp_path_factory.mktemp("repo"), store)
    yield repo
    repo.stop()


@pytest.fixture
def repo(shared_repo):
    """An empty repository whose daemon is already warm."""
    shared_repo.clear()
    return shared_repo


@pytest.fixture
def new_repo(tmp_path, store):
    """Makes a repository with settings of its own, and stops its daemon afterwards."""
    made = []

    def make(name="repo", own_store=False, **options):
        made.append(
            Repo(tmp_path / name, tmp_path / f"{name}.store" if own_store else store, **options)
        )
        return made[-1]

    yield make
    for repo in made:
        repo.stop()
    for path in tmp_path.glob("*.store"):
        shutil.rmtree(path, ignore_errors=True)


@pytest.fixture
def with_gpu(tmp_path):
    """A stand-in for the driver's tool, with the words of an H100's."""
    (tmp_path / "nvidia-smi").write_text(
        '#!/bin/sh\n[ "$1" = --query ] && echo "CUDA Version      : 13.0" ||\n'
        'echo "9.0, 580.95.05, NVIDIA H100 80GB HBM3"\n'
    )
    (tmp_path / "nvidia-smi").chmod(0o755)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}"}


@pytest.fixture(scope="session")
def vendor(tmp_path_factory):
    """A directory with a header and a shared library, which needs a second one."""
    home, gcc = tmp_path_factory.mktemp("vendor"), toolchain() / "bin/gcc"
    (home / "include").mkdir()
    (home / "lib").mkdir()
    (home / "include/vendor.h").write_text("int answer(void);\n#define SCALED (answer() * SCALE)\n")
    for name, code, more in [
        ("base", "int base(void) { return 40; }", []),
        ("vendor", "int base(void); int answer(void) { return base() + 2; }", ["-l:libbase.so.1"]),
    ]:
        link = [f"-Wl,-soname=lib{name}.so.1", "-o", f"lib{name}.so.1", "-L.", *more]
        output(gcc, "-shared", "-fPIC", "-xc", "-", *link, input=code, cwd=home / "lib")
    (home / "lib/libvendor.so").symlink_to("libvendor.so.1")
    return home
