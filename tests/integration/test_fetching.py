"""Fetching toolchains and headers: locks, mirrors and pins."""

import hashlib
import json
import re
import subprocess
import sys
import tarfile
import uuid

import pytest

from harness import CHECKOUT, DEAD_MIRROR, KERNEL, git, serving
from pants_gpu.fetch.lock import host_platform

LOCK = (CHECKOUT / "src/python/pants_gpu/locks/cuda-13.0.toml").read_text()
USER = {
    "src/k/BUILD": "cuda_library(archs=['compute_90'])",
    "src/k/a.cu": "#include <cutlass/cutlass.h>\n#include <cutlass/util/tool.h>\n"
    "constexpr int host() { return 0; }\n"
    "__global__ void k(int* x) { *x = MAIN + TOOL + host(); }",
}


def fake_cutlass(root):
    """Unique, so that no earlier run has it in a cache."""
    files = {
        "include/cutlass/cutlass.h": f"#define MAIN 4200 // {uuid.uuid4()}\n",
        "tools/util/include/cutlass/util/tool.h": "#define TOOL 42\n",
        "examples/large.cu": "",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def unfetched_lock(repo):
    unknown = hashlib.sha256(uuid.uuid4().bytes).hexdigest()
    repo.write({"cuda.toml": re.sub(r'sha256 = "\w+"', f'sha256 = "{unknown}"', LOCK, count=1)})
    return "--cuda-lockfile=cuda.toml", "--gpu-download-retries=1"


def test_only_a_compile_downloads_and_a_bad_download_is_named(repo, tmp_path):
    repo.write(
        {
            "src/k/BUILD": "cuda_library()",
            "src/k/a.cu": KERNEL,
            "src/h/BUILD": "cuda_library()",
            "src/h/a.cuh": "",
        }
    )
    with serving(tmp_path) as (url, requests):
        options = (*unfetched_lock(repo), f"--gpu-conda-mirror={url}")
        repo.run(*options, "list", "lint", "dependencies", "::")
        repo.run(*options, "package", "src/h")
        assert requests == []
        message = repo.fail(*options, "package", "src/k")
        assert "404" in message and "[gpu].conda_mirror" in message
        (package,) = set(requests)
        (tmp_path / package[1:]).parent.mkdir()
        (tmp_path / package[1:]).write_bytes(b"cut short")
        assert "truncated" in repo.fail(*options, "package", "src/k")
    assert "127.0.0.1:9" in repo.fail(
        *options[:2], f"--gpu-conda-mirror={DEAD_MIRROR}", "package", "src/k"
    )


def test_a_cold_build_prints_one_line_for_a_toolchain(repo, tmp_path):
    shader = "#version 450\nvoid main() {}\n"
    repo.write({"src/k/BUILD": "shader_library()", "src/k/a.comp": shader, "src/k/b.comp": shader})
    cold = ["--no-pantsd", "--no-local-cache", f"--named-caches-dir={tmp_path}"]
    result = repo.run(*cold, "package", "src/k")
    assert sum(each.startswith("Download") for each in result.processes) > 1
    (line,) = re.findall(r"\[INFO\] (.*(?:Fetch|Download|Unpack).*)", result.stderr)
    assert re.fullmatch(r"Fetching shaderc \S+ \(\d+\.\d MB\)", line)


def test_a_released_cutlass_is_inferred_and_two_are_explained(repo):
    repo.write(
        {
            "third/BUILD": "cutlass_headers(name='new', version='4.3.5')",
            "src/k/BUILD": "cuda_library(archs=['compute_90'])",
            "src/k/a.cu": "#include <cutlass/version.h>\n"
            "__global__ void k(int* x) { *x = 1000 * CUTLASS_MAJOR + CUTLASS_MINOR; }",
        }
    )
    assert repo.run("dependencies", "src/k").stdout.split() == ["third:new"]
    repo.run("package", "src/k")
    assert b"4003;" in repo.dist("src.k/k")["a.compute_90.ptx"]
    repo.write({"old/BUILD": "cutlass_headers(version='3.8.0')"})
    message = repo.fail("package", "src/k")
    assert "old:old, third:new" in message and "`dependencies`" in message
    repo.write({"src/k/BUILD": "cuda_library(archs=['compute_90'], dependencies=['old'])"})
    repo.run("package", "src/k")
    assert b"3008;" in repo.dist("src.k/k")["a.compute_90.ptx"]
    repo.write({"old/BUILD": "cutlass_headers(version='1.0')"})
    assert "3.8.0, 4.3.5" in repo.fail("package", "src/k")


def test_cutlass_from_a_commit(repo, tmp_path):
    fake_cutlass(tmp_path)
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-qm", "headers")
    commit = git(tmp_path, "rev-parse", "HEAD")
    git(tmp_path, "rm", "-qr", "include")
    git(tmp_path, "commit", "-qm", "later")
    target = "cutlass_headers(commit='{}', repository='file://" + str(tmp_path) + "')"
    repo.write({**USER, "third/BUILD": target.format(commit)})
    repo.run("package", "src/k")
    assert b"4242;" in repo.dist("src.k/k")["a.compute_90.ptx"]
    repo.write({"third/BUILD": target.format("main")})
    assert "not reproducible" in repo.fail("package", "src/k")
    repo.write({"third/BUILD": target.format("1" * 40)})
    assert "third:third" in repo.fail("--gpu-download-retries=0", "package", "src/k")


@pytest.mark.parametrize("fault", [None, "mismatch", "escapes"])
def test_cutlass_from_a_url(repo, tmp_path, fault):
    fake_cutlass(tmp_path / "tree")
    with tarfile.open(tmp_path / "c.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "tree", "cutlass-9")
        if fault == "escapes":
            archive.addfile(tarfile.TarInfo("cutlass-9/../../evil.h"))
    digest = hashlib.sha256((tmp_path / "c.tar.gz").read_bytes()).hexdigest()
    with serving(tmp_path) as (url, requests):
        sha256 = "0" * 64 if fault == "mismatch" else digest
        repo.write(
            {**USER, "third/BUILD": f"cutlass_headers(url='{url}/c.tar.gz', sha256='{sha256}')"}
        )
        if fault:
            message = repo.fail("--gpu-download-retries=0", "package", "src/k")
            assert "third:third" in message
            assert (digest if fault == "mismatch" else "escapes its directory") in message
            return
        repo.run("package", "src/k")
        assert b"4242;" in repo.dist("src.k/k")["a.compute_90.ptx"]
        repo.write({"src/k/a.cu": USER["src/k/a.cu"] + "\n__global__ void more() {}"})
        repo.run("package", "src/k")
        assert requests == ["/c.tar.gz"]


def test_a_goal_locks_another_version(repo):
    repo.write({"src/k/BUILD": "cuda_library()", "src/k/a.cu": KERNEL})
    version, lockfile = "--cuda-version=12.8", "--cuda-lockfile=locks/cuda.toml"
    assert "pants gpu-lock" in repo.fail(version, "package", "src/k")
    repo.run(version, lockfile, "gpu-lock", "--platforms=['linux-64']")
    assert "://" not in (repo.root / "locks/cuda.toml").read_text()
    repo.run(version, lockfile, "package", "src/k")
    assert repo.manifest("src.k/k")["toolkit"] == "12.8"
    assert "locks version 12.8" in repo.fail(lockfile, "package", "src/k")


def lock_job(tmp_path, mirror, **variables):
    """What `gpu-lock` runs, for a channel that has one package."""
    job = {"toolchain": "gpu-clang-format", "version": "22.1", "platforms": [host_platform()]}
    job = {"lock": job, "store": str(tmp_path / "store"), "mirror": mirror, "retries": 0}
    variables = {"HOME": str(tmp_path), "PYTHONPATH": str(CHECKOUT / "src/python"), **variables}
    return subprocess.run(
        [sys.executable, "-m", "pants_gpu.fetch"],
        env={**variables, "PANTS_GPU_JOB": json.dumps(job)},
        capture_output=True,
        text=True,
    )


def test_a_lock_is_solved_with_the_credentials_in_netrc(tmp_path):
    record = {"name": "clang-format", "version": "22.1", "build": "0", "build_number": 0}
    record.update(depends=[], sha256="0" * 64, size=1, subdir=host_platform())
    for subdir, packages in {
        host_platform(): {"clang-format-22.1-0.tar.bz2": record},
        "noarch": {},
    }.items():
        (tmp_path / subdir).mkdir()
        index = {"info": {"subdir": subdir}, "packages": packages}
        (tmp_path / subdir / "repodata.json").write_text(json.dumps(index))
    with serving(tmp_path, password="me:secret") as (url, _):
        assert "401" in lock_job(tmp_path, url).stderr
        (tmp_path / ".netrc").write_text("machine 127.0.0.1 login me password secret\n")
        assert 'name = "clang-format"' in lock_job(tmp_path, url).stdout


def test_an_empty_store_of_certificates_is_a_clear_error(tmp_path):
    (tmp_path / "none.pem").touch()
    empty = {"SSL_CERT_FILE": str(tmp_path / "none.pem"), "SSL_CERT_DIR": str(tmp_path)}
    said = lock_job(tmp_path, DEAD_MIRROR, **empty).stderr
    assert "no CA certificates" in said and "panick" not in said and "Traceback" not in said
