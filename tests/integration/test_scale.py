"""What keeps a build of thousands of sources small and linear. The benchmark measures the whole."""

import pytest

from harness import BACKENDS, CHECKOUT, KERNEL, Repo

PROBE = """\
    import gc
    import logging

    from pants.engine.fs import CreateDigest, Directory
    from pants_gpu.engine import bundle, steps

    print("hashes:", len({hash(CreateDigest([Directory(name)])) for name in "abc"}))

    steps._FULL_QUEUE = 0
    execute, render, running = steps.execute_process_in, bundle.render_manifest, []

    async def counted(*arguments):
        running.append(None)
        logging.warning(f"at once: {len(running)}")
        result = await execute(*arguments)
        running.pop()
        return result

    def searching(manifest):
        held = gc.get_referents(*gc.get_objects())
        held += gc.get_referents(*(item for item in held if isinstance(item, dict)))
        found = [item for item in held if isinstance(item, bytes) and b".entry _Z4fill" in item]
        logging.warning(f"PTX files held: {len(found)}")
        return render(manifest)

    steps.execute_process_in, bundle.render_manifest = counted, searching
    """
LIBRARY = {
    "src/k/BUILD": "cuda_library(archs=['sm_80', 'sm_90'])",
    "src/k/a.cu": KERNEL,
    "src/k/b.cu": KERNEL.replace("fill", "other"),
}


@pytest.fixture(scope="module")
def probed(tmp_path_factory, store):
    """A build that finds the queue full, and what the probe saw of it."""
    repo = Repo(
        tmp_path_factory.mktemp("probed"),
        store,
        backends=[*BACKENDS, "probe"],
        pythonpath=[str(CHECKOUT / "src/python"), "."],
    )
    repo.write({**LIBRARY, "probe/register.py": PROBE})
    result = repo.run("--no-pantsd", "package", "src/k")
    return repo, (result.stdout + result.stderr).splitlines()


def seen(probed, label):
    return {int(line.rpartition(" ")[2]) for line in probed[1] if f"{label}: " in line}


def test_the_engine_can_tell_requests_for_digests_apart_by_hash(probed):
    """Otherwise a build takes time that is quadratic in its number of sources."""
    assert seen(probed, "hashes") == {3}


def test_a_library_that_finds_the_queue_full_goes_step_by_step_to_the_same_bytes(probed, repo):
    assert seen(probed, "at once") == {1}
    repo.write(LIBRARY)
    repo.run("package", "src/k")
    assert repo.hashes() == probed[0].hashes() != {}


def test_the_daemon_keeps_no_compiler_output_that_it_has_read(probed):
    assert seen(probed, "PTX files held") == {0}
