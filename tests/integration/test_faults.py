"""Builds that are interrupted, starved or edited at random must leave nothing wrong."""

import os
import random
import re
import shutil
import signal
import subprocess
import threading
import time
from itertools import product
from pathlib import Path

import pytest

from harness import GPU_BACKENDS, KERNEL, Repo, descendant, descendants, output, tool, toolchain

# Takes a while in each stage, so that a test can catch it there.
SLOW = """\
#include <cub/cub.cuh>
__global__ void k(float* x) {
#pragma unroll
  for (int i = 0; i < 100; i++) x[i] = sinf(x[i * SALT]);
}
"""


def slow_library(salt):
    return {"src/k/BUILD": "cuda_library()", "src/k/a.cu": SLOW.replace("SALT", str(salt))}


def is_reproduced(repo):
    """Whether what `package` wrote is what a build with no cache gives."""
    sums = repo.run("gpu-repro", "--checksums", "src/k").stdout
    return {f"{digest}  {name}" for name, digest in repo.hashes("src.k/k").items()} == set(
        re.findall(r"\w{64}  .*", sums)
    )


def test_a_compiler_killed_at_any_stage_is_explained_and_not_cached(repo):
    repo.write(slow_library(3))
    repo.run("list", "::")
    for program, stage in [("cc1plus", None), ("cicc", "ptx"), ("ptxas", "cubin")]:
        running = repo.start("package", "src/k")
        wanted = {"cc1plus": "imacros", "cicc": "", "ptxas": "sm_90"}[program]
        os.kill(descendant(repo.daemon(), program, holding=wanted), signal.SIGKILL)
        killed = repo.finish(running)
        assert killed.code != 0
        assert "memory" in killed.stderr
        assert "process_execution_local_parallelism" in killed.stderr
        assert (stage or "preprocess") in {ran for _, _, ran in killed.compiled}
    assert ("a.cu", "sm_90", "cubin") in repo.run("package", "src/k").compiled
    assert is_reproduced(repo)


def test_after_pants_is_killed_at_any_stage_the_next_run_is_right(new_repo):
    repo = new_repo(backends=["pants_gpu.cuda"])
    repo.write(slow_library(5))
    for program, wanted in {"cc1plus": "imacros", "cicc": "", "ptxas": "sm_90"}.items():
        repo.run("list", "::")
        running, daemon = repo.start("package", "src/k"), repo.daemon()
        descendant(daemon, program, holding=wanted)
        os.kill(daemon, signal.SIGKILL)
        assert repo.finish(running).code != 0
    repo.run("package", "src/k")
    assert is_reproduced(repo)


def test_two_builds_at_once_share_a_store(repo, new_repo):
    both = [repo, new_repo(backends=["pants_gpu.cuda"], pantsd=False)]
    files = {f"src/k/k{n}.cu": KERNEL.replace("1", f"{n}.25") for n in range(12)}
    for checkout in both:
        checkout.write({"src/k/BUILD": "cuda_library()", **files})
    late = both[1].start("package", "src/k")
    descendant(late.pid, "cc1plus")
    repo.run("package", "src/k")
    assert both[1].finish(late).code == 0
    assert len(repo.kernels("src.k/k")) == 12
    assert repo.hashes() == both[1].hashes()


def test_heavy_compiles_can_be_limited_without_a_rebuild(repo):
    files = {f"src/k/k{n}.cu": KERNEL.replace("1", f"{n}.75") for n in range(6)}
    repo.write({"src/k/BUILD": "cuda_library(heavy=True)", **files})
    repo.run("list", "::")
    running, most = repo.start("--gpu-max-heavy-compiles=1", "package", "src/k"), 0
    finishing = threading.Thread(target=repo.finish, args=[running])
    finishing.start()
    while finishing.is_alive():
        most = max(most, len(descendants(repo.daemon(), "cicc")))
        time.sleep(0.02)
    assert (running.returncode, most) == (0, 1)
    repo.write({"src/k/BUILD": "cuda_library()"})
    assert not repo.run("package", "src/k").compiled


@pytest.fixture(scope="module")
def sandboxes(tmp_path_factory, store):
    """One kept sandbox for each stage of each language, and its outputs."""
    base = tmp_path_factory.mktemp("kept")
    repo = Repo(base / "repo", store, backends=GPU_BACKENDS, local_execution_root_dir=str(base))
    repo.write(
        {
            "src/k/BUILD": "cuda_library(defines=['KEPT'])\nshader_library(name='s')\n"
            "cuda_library(name='so', output='shared')\nhip_library(name='h', archs=['gfx942'])",
            "src/k/a.cu": "#include <cmath>\n" + KERNEL.replace("1", "11.5"),
            "src/k/b.hip": KERNEL.replace("1", "11.5"),
            "src/k/c.comp": "#version 450\n// Kept.\nvoid main() {}",
        }
    )
    # The daemon keeps the toolchains that the sandboxes link to.
    said = repo.run("--keep-sandboxes=always", "package", "::").stderr
    kept = re.findall(r"Preserving local process execution dir (\S+) for Compile (.*)", said)
    yield {description: Path(directory) for directory, description in kept}
    repo.stop()
    shutil.rmtree(base, ignore_errors=True)


def test_a_compile_reads_nothing_of_the_host_but_the_shell_and_the_c_library(sandboxes, tmp_path):
    stages = {re.search(r"\((.*)\)", description)[1] for description in sandboxes}
    assert stages >= {"prelude", "preprocess", "ptx", "cubin", "fatbin", "object", "link", "spirv"}
    opened = set()
    for sandbox in sandboxes.values():
        trace = [tool("strace") / "bin/strace", "-fzy", "-etrace=open,openat,execve"]
        output(*trace, "-o", tmp_path / "trace", "/bin/bash", sandbox / "__run.sh")
        calls = (tmp_path / "trace").read_text().partition('execve("/bin/sh"')[2]
        paths = re.findall(r"= \d+<(/.*)>$", calls, re.M) + re.findall(r'execve\("(/.*?)"', calls)
        assert paths
        opened.update(path for path in paths if not path.startswith(str(sandbox.parent)))
    allowed = r"/(proc|sys|dev)/.*|/bin/sh|/etc/(ld\.so\.cache|localtime)|/usr/share/zoneinfo/.*"
    allowed += r"|.*/lib(c|m|dl|rt|pthread|util)\.so\.\d|.*/gconv/.*"
    # clang asks which distribution this is, to choose defaults for a host link that it never runs.
    allowed += r"|/usr/lib/os-release|/etc/\w+[-_](release|version)"
    assert sorted(path for path in opened if not re.fullmatch(allowed, path)) == []


def test_on_a_full_disk_a_step_fails_or_is_right(sandboxes):
    outcomes = set()
    for description, sandbox in sandboxes.items():
        command = (sandbox / "__run.sh").read_text()
        outputs = re.findall(r"no \S*?([a-z]+\.[\w.]+)\S* was made", command)
        made = sum(-(-(sandbox / name).stat().st_size // 4096) for name in outputs)
        for free in {0, made // 2, made - 1, made, made + 1, 9000} if outputs else ():
            # The sandbox again, on a file system that has room for only so many more pages.
            script = (
                'cp -RP "$0"/. /mnt && cd /mnt && rm .gpu-room "$@" && { head -c $((FREE * 4096)) /dev/zero >room; '
                "cat /dev/zero >filler; rm room; mount --bind /mnt $0 && bash $0/__run.sh || exit 7; } && "
                'sha256sum "$@"'
            )
            mounts = ["--dev-bind", "/", "/", "--size", str(2**26), "--tmpfs", "/mnt"]
            result = subprocess.run(
                [tool("bubblewrap") / "bin/bwrap", *mounts, "sh", "-c", script, sandbox, *outputs],
                env={**os.environ, "FREE": str(free)},
                capture_output=True,
                text=True,
            )
            outcomes.add((free, result.returncode))
            if result.returncode != 7:
                assert result.stdout == output("sha256sum", *outputs, cwd=sandbox), (
                    description,
                    free,
                )
    assert {code for free, code in outcomes if free == 0} == {7}
    assert {code for free, code in outcomes if free == 9000} == {0}


EDITS = [
    lambda n: f"// Comment {n}.",
    lambda n: "/* Two\nlines */",
    lambda n: "",
    lambda n: f"#undef VALUE\n#define VALUE {n}",
    lambda n: "#undef VALUE\n#define VALUE __LINE__",
    lambda n: f"#if __CUDA_ARCH__ >= 900\n#undef VALUE\n#define VALUE {n}\n#endif",
    lambda n: '#include "extra.cuh"',
    lambda n: f"[[maybe_unused]] static __device__ int line{n} = __LINE__;",
]


def plain_nvcc(repo, source, arch, kind):
    """One command, with none of our stages. ptxas records its flags, so it is given our -v."""
    programs, made = toolchain() / "bin", repo.root.parent / "plain"
    flags = ["-ccbin", programs / "g++", "-std=c++17", "-Xptxas=-v", f"-arch={arch}", f"--{kind}"]
    output(programs / "nvcc", *flags, source, "-o", made, cwd=repo.root)
    return made.read_bytes()


def test_after_random_edits_an_incremental_build_equals_plain_nvccs(repo):
    chance = random.Random(7)
    use = "__global__ void {}(int* x) {{ int unused; *x = VALUE + __LINE__ / 4; }}"
    files = {
        "h.cuh": ["#define VALUE 1"],
        "extra.cuh": ["#undef VALUE\n#define VALUE 2"],
        "a.cu": ['#include "h.cuh"', use.format("a")],
        "b.cu": ['#include "h.cuh"', use.format("b")],
    }
    repo.write({"src/k/BUILD": "cuda_library(archs=['sm_80', 'compute_90'])"})
    for number in range(8):
        for name in chance.sample(sorted(files), 2):
            edit, lines = chance.choice(EDITS)(number), files[name]
            if "line" + str(number) in edit and not name.endswith(".cu"):
                continue
            if name != "extra.cuh" or "include" not in edit:
                lines.insert(chance.randint(1, len(lines)), edit)
        texts = {name: "\n".join(lines) + "\n" for name, lines in files.items()}
        repo.write({f"src/k/{name}": text for name, text in texts.items()})
        said = repo.run("package", "src/k").stderr
        for stem, (arch, kind) in product("ab", [("sm_80", "cubin"), ("compute_90", "ptx")]):
            ours = (repo.root / f"dist/src.k/k/{stem}.{arch}.{kind}").read_bytes()
            assert ours == plain_nvcc(repo, f"src/k/{stem}.cu", arch, kind), texts
        for name, line in re.findall(r'src/k/(\w\.cu)\((\d+)\): warning.*"unused"', said):
            assert "int unused" in texts[name].split("\n")[int(line) - 1]
        assert number or '"unused"' in said
