"""Fixtures that give a test a scratch repository, with Pants and a shared store."""

import shutil

import pytest

from harness import Repo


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
