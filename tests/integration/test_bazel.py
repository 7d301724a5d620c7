"""The Bazel rules, run by a real Bazel, against what Pants builds."""

import json
import re
import shutil
import subprocess
import sys
import tarfile
from contextlib import closing
from hashlib import sha256

import pytest

from harness import CHECKOUT, KERNEL, Repo, Server, output, toolchain

BAZEL = CHECKOUT / "build-support/bazel"
LOAD = 'load("@pants_gpu//bazel:defs.bzl", "cuda_library", "cutlass_headers", "hip_library", "shader_library")\n'
MODULE = re.search(r"```starlark\n(.*?)```", (CHECKOUT / "docs/bazel.md").read_text(), re.DOTALL)[1]


class Workspace:
    """A user's own, with a copy of the examples."""

    write = Repo.write

    def __init__(self, root):
        self.root, self.bin = root, root / "bazel-bin"
        shutil.copytree(CHECKOUT / "src/cuda", root / "src/cuda")
        for name in ("BUILD", "BUILD.bazel"):
            self.write({f"3rdparty/{name}": (CHECKOUT / "3rdparty" / name).read_bytes()})
        for path in root.rglob("BUILD.bazel"):
            path.write_text(path.read_text().replace('"//bazel:', '"@pants_gpu//bazel:'))
        self.write({"MODULE.bazel": MODULE.replace("path/to/pants-gpu", str(CHECKOUT))})
        # Bazel's sandbox has a /tmp of its own, which would hide a checkout that is under /tmp.
        self.write({".bazelrc": f"build '--sandbox_add_mount_pair={CHECKOUT}'"})

    def bazel(self, *args, code=0):
        command = [BAZEL, f"--output_base={self.root}.out", *args]
        result = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert result.returncode == code, result.stderr
        return result.stderr + result.stdout

    def files(self, directory):
        return {p.name: p.read_bytes() for p in (self.bin / directory).iterdir() if p.is_file()}

    def close(self):
        self.bazel("clean", "--expunge")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    with closing(Server("cache", tmp_path_factory.mktemp("cache"))) as server:
        yield f"--remote_cache={server.address}"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, cache):
    with closing(Workspace(tmp_path_factory.mktemp("bazel") / "first")) as made:
        made.bazel("build", cache, "//src/cuda/...")
        yield made


def test_the_examples_have_the_same_bytes_as_under_pants(workspace, repo):
    for name in ("src", "3rdparty"):
        shutil.copytree(workspace.root / name, repo.root / name)
    options = ["--build-patterns=['BUILD']", "--source-root-patterns=['/src/cuda']"]
    repo.run(*options, "package", "::", env={"PANTS_CUDA_ARCHS": "+[]"})
    endings = set()
    for directory in (repo.root / "dist").glob("*/*"):
        package = directory.parent.name.replace(".", "/")
        ours = workspace.files(f"{package}/{directory.name.replace('@platform=', '_')}")
        assert ours == repo.dist(directory), directory
        endings.update(name.rpartition(".")[2] for name in ours)
    assert endings == {"cubin", "ptx", "fatbin", "hsaco", "spv", "so", "json"}


def test_variants_lists_and_archives_of_shaders_have_the_same_bytes_too(workspace, repo):
    kernels = 'variants={"one": {"defines": ["N=1"]}}, instantiate={"f": ["f<int>", "f<char>"]}'
    shaders = 'variants={"new": {"source": "a.comp", "target_env": "vulkan1.2"}}, output="static"'
    build = (
        f'cuda_library(name="k", SOURCES=["a.cu"], archs=["sm_90"], {kernels})\n'
        f'shader_library(name="s", SOURCES=["a.comp"], {shaders})'
    )
    sources = {
        "v/a.cu": "template <class T> __global__ void f(T* x) { *x = N; }",
        "v/a.comp": "#version 450\nvoid main() {}",
    }
    workspace.write({**sources, "v/BUILD.bazel": LOAD + build.replace("SOURCES", "srcs")})
    repo.write({**sources, "v/BUILD": build.replace("SOURCES", "sources")})
    workspace.bazel("build", "//v/...")
    repo.run("package", "::")
    for name in ("k", "s"):
        theirs = repo.dist(f"v/{name}")
        assert {f: (workspace.bin / "v" / name / f).read_bytes() for f in theirs} == theirs
    assert {"new.spv", "libs.a", "include/s.h"} <= set(theirs)


def test_a_second_checkout_gets_every_action_from_the_cache(workspace, cache, tmp_path):
    with closing(Workspace(tmp_path / "another place")) as second:
        said = second.bazel("build", cache, "--remote_download_all", "//src/cuda/...")
        assert re.search(r"\d+ processes: \d+ remote cache hit, \d+ internal\.", said), said
        assert second.files("src/cuda/vecops/ops") == workspace.files("src/cuda/vecops/ops")


def test_where_a_lock_lacks_the_machine_only_gpu_targets_fail(workspace):
    """A lock for another platform stands for another machine."""
    lock = (CHECKOUT / "src/python/pants_gpu/locks/cuda-13.0.toml").read_text()
    module = (workspace.root / "MODULE.bazel").read_text()
    workspace.write(
        {
            "other/cuda.toml": lock.replace('platform = "linux-64"', 'platform = "linux-ppc64le"'),
            "other/BUILD.bazel": LOAD + 'cuda_library(name = "gpu", srcs = ["a.cu"])\n'
            'genrule(name = "plain", outs = ["plain.txt"], cmd = "echo made > $@")',
            "other/a.cu": KERNEL,
            "MODULE.bazel": module + 'gpu.cuda(lockfile = "//other:cuda.toml")\n',
        }
    )
    try:
        workspace.bazel("build", "//other:plain")
        said = workspace.bazel("build", "//other:gpu", code=1)
    finally:
        workspace.write({"MODULE.bazel": module})
    assert (workspace.bin / "other/plain.txt").read_text() == "made\n"
    assert "needs CUDA, whose lock has nothing for linux-64" in said


def test_adding_an_architecture_compiles_only_that_one(workspace, cache):
    flag = "--@pants_gpu//bazel:cuda_archs=sm_80,sm_86,sm_90,compute_90"
    said = workspace.bazel("build", "--subcommands", cache, flag, "//src/cuda/reduce:sums")
    assert set(re.findall(r"action 'Compiling .* for (\w+) ", said)) == {
        "compute_86",
        "sm_86",
        "all",
    }
    assert "sum.sm_86.cubin" in workspace.files("src/cuda/reduce/sums")


def test_host_code_and_device_linking(workspace):
    workspace.write(
        {
            "h/BUILD.bazel": LOAD
            + 'genrule(name = "made", outs = ["made.h"], cmd = "echo \'#define SEVEN 7\' > $@")\n'
            'cuda_library(name = "base", srcs = ["base.cu"], hdrs = ["base.cuh", "made.h"], rdc = True)\n'
            'cuda_library(name = "top", srcs = ["top é.cu"], deps = [":base"], rdc = True)\n'
            'cuda_library(name = "lto", srcs = ["top é.cu"], deps = [":base"], lto = True)\n'
            'hip_library(name = "amd", srcs = ["a.hip"], output = "shared", archs = ["gfx942"])\n'
            + "".join(
                f'cuda_library(name = "{kind}", srcs = ["top é.cu", "host.cc"], deps = [":base"], rdc = True, '
                f'output = "{kind}", archs = ["sm_90"], defines = ["TEXT=\\"it\'s $x\\""], python_module = "p.{kind}")\n'
                for kind in ("shared", "static")
            ),
            "h/base.cuh": "__device__ int base();",
            "h/base.cu": "__device__ int base() { int unused; return 1; }",
            "h/top é.cu": '#include "h/base.cuh"\n__global__ void top(int* x) { *x = base(); }',
            "h/host.cc": '#include "made.h"\nextern "C" int seven() { return SEVEN; }\n'
            'extern "C" const char* text() { return TEXT; }',
            "h/a.hip": KERNEL,
            "h/main.cc": 'extern "C" int seven();\nint main() { return seven() - 7; }',
            "h/runfiles.bzl": "def _list(ctx):\n"
            "    print(sorted([f.short_path for f in ctx.attr.of[DefaultInfo].default_runfiles.files.to_list()]))\n"
            'runfiles = rule(implementation = _list, attrs = {"of": attr.label()})',
            "h/user/BUILD.bazel": 'load("//h:runfiles.bzl", "runfiles")\nrunfiles(name = "r", of = "//h:shared")',
        }
    )
    said = workspace.bazel("build", "--nocheck_visibility", "//h/...")
    assert '["h/p/_shared_gpu", "h/p/shared.py", "h/p/shared.pyi"]' in said
    assert re.search(r'h/base.cu\(1\): warning.*"unused"', said)
    for name in ("top", "lto"):
        kernels = json.loads(workspace.files(f"h/{name}")["manifest.json"])["kernels"]
        assert [kernel["name"] for kernel in kernels] == ["top"]
    assert "libamd.so" in workspace.files("h/amd")
    program = "from p import shared; import top; print(shared.seven(), shared.text())"
    program = program.replace("import top", "from h import top")
    variables = {"PYTHONPATH": f"{workspace.bin / 'h'}:{workspace.bin}"}
    assert output(sys.executable, "-Bc", program, env=variables) == "7 it's $x\n"
    flags = json.loads(workspace.files("h/static")["manifest.json"])["host"]["link_flags"]
    main = workspace.root / "main"
    output(
        toolchain() / "bin/g++",
        workspace.root / "h/main.cc",
        f"-L{workspace.bin}/h/static",
        *flags,
        "-o",
        main,
    )
    output(main)


BAD = {
    "arch": 'cuda_library(name = "arch", archs = ["sm_9"])',
    "flag": 'cuda_library(name = "flag", flags = ["-O3"])',
    "library": 'cuda_library(name = "library", libraries = ["blas"])',
    "directory": 'cuda_library(name = "directory", include_dirs = ["../../.."])',
    "module": 'cuda_library(name = "module", python_module = "a-b")',
    "vendor": 'hip_library(name = "vendor", platform = "intel")',
    "vulkan": 'shader_library(name = "vulkan", target_env = "vulkan9")',
    "commit": 'cutlass_headers(name = "commit", commit = "main")',
}


def test_bad_attributes_fail_at_analysis_in_the_words_of_pants(workspace, repo):
    for name, target in BAD.items():
        workspace.write({f"bad/{name}/BUILD.bazel": LOAD + target})
    said = workspace.bazel("build", "--nobuild", "--keep_going", "//bad/...", code=1)
    for name, target in BAD.items():
        repo.clear()
        repo.write({f"bad/{name}/BUILD": target})
        words = (
            repo.fail("package", "::").rpartition(f"bad/{name}:{name}")[2].strip().split("\n\n")[0]
        )
        assert len(words) > 20
        assert f"//bad/{name}:{name} {words}" in said


def test_a_compiler_error_names_the_target_line_and_architecture(workspace):
    build = LOAD + 'cuda_library(name = "e", srcs = ["e.cu"], archs = ["sm_80"])'
    workspace.write({"e/BUILD.bazel": build, "e/e.cu": "// A comment.\n\nwrong"})
    said = workspace.bazel("build", "//e", code=1)
    assert "//e:e failed to compile e/e.cu for compute_80." in said
    assert "e/e.cu(3): error" in said


def test_cutlass_from_a_url_is_checked(workspace, tmp_path):
    (tmp_path / "cutlass.h").write_text(f"// {tmp_path}\n#define FROM_URL 1")
    with tarfile.open(tmp_path / "cutlass.tar", "w") as archive:
        archive.add(tmp_path / "cutlass.h", "include/cutlass/cutlass.h")
    right = sha256((tmp_path / "cutlass.tar").read_bytes()).hexdigest()
    module = (workspace.root / "MODULE.bazel").read_text()
    for digest, code in [("0" * 64, 1), (right, 0)]:
        pin = f'url = "file://{tmp_path}/cutlass.tar", sha256 = "{digest}"'
        workspace.write(
            {
                "MODULE.bazel": f"{module}gpu.cutlass({pin})\n",
                "c/BUILD.bazel": f'{LOAD}cutlass_headers(name = "h", {pin})\n'
                'cuda_library(name = "c", srcs = ["c.cu"], deps = [":h"], archs = ["sm_80"])',
                "c/c.cu": "#include <cutlass/cutlass.h>\nstatic_assert(FROM_URL);",
            }
        )
        assert (f"its SHA-256 is {right}" in workspace.bazel("build", "//c", code=code)) == code
