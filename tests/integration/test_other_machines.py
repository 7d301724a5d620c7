"""A Mac, which has no CUDA. It is faked: a plugin gives this machine's platform a Mac's name."""

from harness import BACKENDS, CHECKOUT, DEAD_MIRROR, KERNEL

FAKE = """\
    from pants_gpu.toolchain.locks import CONDA_PLATFORMS

    CONDA_PLATFORMS.update(dict.fromkeys(CONDA_PLATFORMS, "osx-arm64"))
    """
TEST = """\
    import pytest
    from k import ops, shaders
    from k.ops import fill

    def test_it_imports_and_says_why_it_cannot_launch():
        assert "src/k:ops needs CUDA, which does not run on macOS" in ops.library.problem()
        assert "--toolchain=shader --platforms=osx-arm64" in shaders.library.problem()
        with pytest.raises(RuntimeError, match="k.ops has no images"):
            fill(None, grid=1, block=1)
    """


def test_all_but_shipping_works_without_a_toolchain(new_repo, tmp_path):
    (tmp_path / "plugins/fake_mac").mkdir(parents=True)
    repo = new_repo(
        backends=[*BACKENDS, "pants_gpu.clang_format", "fake_mac"],
        pythonpath=[str(CHECKOUT / "src/python"), str(tmp_path / "plugins")],
        config=f'[gpu]\nconda_mirror = "{DEAD_MIRROR}"\n',
    )
    repo.write(
        {
            tmp_path / "plugins/fake_mac/register.py": FAKE,
            "src/k/BUILD": """\
                cuda_library(name="ops")
                shader_library(name="shaders")
                cuda_test(name="native", sources=["native.cu"], requires_gpu=False)
                python_tests(name="tests")
                pex_binary(name="program", dependencies=[":ops"])
                """,
            "src/k/a.cu": KERNEL,
            "src/k/a.comp": "#version 450\nvoid main() {}",
            "src/k/native.cu": "int main() {}",
            "src/k/k_test.py": TEST,
            "src/new/b.cu": KERNEL,
        }
    )
    result = repo.run("lint", "check", "test", "::")
    assert "k_test.py:tests succeeded" in result.stderr
    for words in ("src/k:ops is not checked", "src/k:native is skipped", "are not formatted"):
        assert words in result.stderr
    assert "cuda_library" in repo.run("tailor", "src/new:").stdout
    for target in ("src/k:ops", "src/k:program"):
        message = repo.fail("package", target)
        assert "does not run on macOS.\nBuild it in a `docker_environment` or a `remote" in message
    assert not repo.dist()
