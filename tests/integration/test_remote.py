"""Remote caching and execution, against real servers on loopback."""

import json
import re
import shutil
import signal
import sys
from contextlib import closing
from pathlib import Path

import tomllib

from harness import CHECKOUT, DEAD_MIRROR, GPU_BACKENDS, KERNEL, Server, descendant

FILES = {
    "src/k/BUILD": """\
        cuda_library(name="cuda")
        hip_library(name="hip", archs=["gfx942"])
        shader_library(name="shader")
        cutlass_headers(name="cutlass", version="4.3.5")
        python_sources(name="py")
        pex_binary(name="main", entry_point="main.py", shebang="/usr/bin/env python3")
        """,
    "src/k/main.py": "from k import cuda, hip, shader",
    "src/k/a.cu": KERNEL,
    "src/k/b.cu": "#include <cutlass/half.h>\n__global__ void b(cutlass::half_t* x) { *x += *x; }",
    "src/k/c.hip": KERNEL,
    "src/k/d.comp": "#version 450\nvoid main() {}",
}


def documented(section, server):
    """One of the configurations in docs/ci.md, pointed at a test server."""
    text = (CHECKOUT / "docs/ci.md").read_text().partition(f"## {section}\n")[2]
    config = re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1]
    assert tomllib.loads(config)
    return re.sub(r"grpcs://[\w.:]+", server.address, config)


def test_a_second_checkout_takes_everything_from_the_cache(new_repo, tmp_path):
    with closing(Server("cache", tmp_path / "cache.store")) as server:
        files = {**FILES, "pants.ci.toml": documented("A remote cache", server)}
        ci = {"PANTS_CONFIG_FILES": "pants.ci.toml"}
        first = new_repo("first", own_store=True, pantsd=False)
        first.write(files)
        assert first.run("package", "src/k:main", env=ci).sources >= {"b.cu", "c.hip", "d.comp"}

        other_python = tmp_path / "python"
        shutil.copytree(sys.base_prefix, other_python, symlinks=True)
        named = tmp_path / "named.store"
        second = new_repo("else/where", own_store=True, pantsd=False, named_caches_dir=str(named))
        second.write(files)
        stranger = {
            "PANTS_GPU_CACHE": str(Path(sys.prefix).parents[1]),
            "PANTS_PYTHON_BOOTSTRAP_SEARCH_PATH": json.dumps([str(other_python / "bin")]),
            "PANTS_GPU_CONDA_MIRROR": DEAD_MIRROR,
            **{"HOME": str(tmp_path / "home"), "USER": "someone", "LOGNAME": "someone"},
        }
        result = second.run("package", "src/k:main", env={**ci, **stranger})
    assert not [p for p in result.processes if p.startswith(("Compile", "Download", "Load"))]
    assert not list(named.glob("pants_gpu/*"))
    assert list(second.hashes()) == ["src.k/main.pex"]
    assert second.hashes() == first.hashes()


def test_a_worker_with_only_a_shell_and_glibc_gives_the_same_bytes(repo, new_repo, tmp_path):
    host = "cuda_library(name='so', output='shared', rdc=True, sources=['*.cu'])"
    files = {**FILES, "src/h/BUILD": host, "src/h/h.cu": KERNEL}
    repo.write(files)
    repo.run("package", "::")
    with closing(Server("execution", tmp_path / "worker.store")) as server:
        remote = new_repo(own_store=True, pantsd=False)
        defaults = '__defaults__({(cuda_library, hip_library, shader_library): {"environment": "gpu_build"}})'
        remote.write(
            {
                **files,
                "pants.ci.toml": documented("Remote execution", server),
                "BUILD": 'remote_environment(name="gpu_build")',
                "src/BUILD": defaults,
            }
        )
        result = remote.run("package", "::", env={"PANTS_CONFIG_FILES": "pants.ci.toml"})
    assert not [process for process in result.processes if process.startswith("Compile")]
    assert remote.hashes() == repo.hashes()


def test_a_failing_cache_never_gives_wrong_bytes(repo, new_repo, tmp_path):
    def sources(salt):
        shader = (
            f"#version 450\nlayout(binding=0) buffer B {{ int x; }};\nvoid main() {{ x = {salt}; }}"
        )
        return {"src/k/BUILD": "shader_library()", "src/k/d.comp": shader}

    def right(salt):
        repo.write(sources(salt))
        repo.run("package", "::")
        return repo.hashes()

    def checkout(name):
        options = {"backends": GPU_BACKENDS, "remote_cache_rpc_timeout_millis": 300}
        made = new_repo(name, own_store=True, **options)
        made.write({**sources(1), "pants.ci.toml": documented("A remote cache", server)})
        return made

    ci = {"PANTS_CONFIG_FILES": "pants.ci.toml"}
    with closing(Server("cache", tmp_path / "cache.store")) as server:
        checkout("writer").run("--no-pantsd", "package", "::", env=ci)
        blobs = [path for path in server.blobs.rglob("*") if path.is_file()]
        evicted = [path for path in blobs if path.read_bytes()[:4] == b"\x03\x02\x23\x07"]
        assert evicted
        for path in evicted:
            path.unlink()
        reader = checkout("reader")
        assert reader.run("package", "::", env=ci).sources == {"d.comp"}
        assert reader.hashes() == right(1)

        # Too slow to answer, then dead in the middle of a build, then down.
        server.signal(signal.SIGSTOP)
        reader.write(sources(2))
        running = reader.start("package", "::", env=ci)
        descendant(reader.daemon(), "glslc", "spirv-val")
        server.close()
        assert reader.finish(running).code == 0
        assert reader.hashes() == right(2)
        reader.write(sources(3))
        reader.run("package", "::", env=ci)
        assert reader.hashes() == right(3)
