"""Each goal beside `package`, and the help text."""

import ast
import json
import re
import shutil
import subprocess

import pytest

import reference
from harness import BACKENDS, CHECKOUT, DEAD_MIRROR, KERNEL, Repo, tool
from pants_gpu.plan.registry import PLATFORMS

SHADER = "#version 450\nlayout(binding=0) buffer B { int x; };\nvoid main() { x = 1; }\n"
SPILLING = """\
    namespace ns { __device__ __noinline__ float helper(float x) { return x * x; } }
    __global__ void busy(float* x) {
      __shared__ float tile[64];
      float v[N];
    #pragma unroll
      for (int i = 0; i < N; i++) v[i] = ((volatile float*)x)[i];
      tile[threadIdx.x] = ns::helper(v[0]);
      __syncthreads();
    #pragma unroll
      for (int i = 0; i < N; i++) x[i] = v[N - 1 - i] * tile[i % 64];
    }
    __global__ void other(int* x) { *x = 1; }
    """


def test_tailor_adopts_an_existing_project(repo):
    repo.write(
        {
            "src/p/include/lib/a/x.cuh": '#pragma once\n#include "lib/b/y.h"\n#define X Y',
            "src/p/include/lib/b/y.h": '#pragma once\n#include "lib/a/x.cuh"\n#define Y 1',
            "src/p/util/z.h": "#define Z 2",
            "src/p/host/unrelated.h": "",
            "src/p/k/a.cu": '#include <lib/a/x.cuh>\n#include "../util/z.h"\n'
            "#include <cutlass/half.h>\n__global__ void k(int* x) { *x = X + Z; }",
            "src/p/k/b.hip": KERNEL,
            "src/p/my shaders/c.comp": SHADER,
            "src/p/tools/main.rs": "fn main() {}",
        }
    )
    repo.run("tailor", "::")
    assert repo.run("list", "::").stdout.splitlines() == [
        "//:root",
        "src/p/include:include",
        "src/p/k:k",
        "src/p/k:k_hip",
        "src/p/my shaders:my_shaders",
        "src/p/util:util",
    ]
    repo.run("tailor", "--check", "::")
    repo.run("package", "src/p/k")
    assert list(repo.kernels("src.p.k/k")) == ["k"]


def test_tailor_writes_extensions_and_requirements_and_lists_what_it_cannot_place(repo):
    repo.write(
        {
            "src/setup.py": 'NAME = "pkg"\nsetup(ext_modules=[CUDAExtension(f"{NAME}._C", [])])',
            "src/csrc/bind.cpp": "#include <torch/extension.h>\n#include <pybind11/stl.h>\n"
            "#include <fmt/core.h>\n#include <acme/log.h>\n#ifdef MANY\n#include <mpi.h>\n#endif\n"
            "PYBIND11_MODULE(_C, m) {}",
            "src/csrc/cuda/a.cu": '#include "a.cuh"\n' + KERNEL,
            "src/csrc/cuda/a.cuh": "#include <Python.h>",
        }
    )
    said = repo.run("tailor", "::").stderr
    assert "could not place these includes: acme/log.h." in said
    assert "run `pants gpu-lock`" in said

    def written(directory):
        return re.sub(r"\s|,(?=\s*[])])", "", (repo.root / directory / "BUILD").read_text())

    assert written("3rdparty") == (
        'native_requirement(name="fmt",conda="fmt")'
        'native_requirement(name="torch-headers",wheel="torch")'
    )
    assert written("src/csrc") == (
        'cuda_library(output="extension",python_module="pkg._C",'
        'sources=["*.cpp","cuda/a.cu","cuda/**/*.cuh"])'
    )
    repo.run("tailor", "--check", "::")


def test_libraries_that_include_each_others_headers_build(repo):
    for name, other in ("ab", "bc", "ca"):
        repo.write(
            {
                f"src/{name}/BUILD": "cuda_library(output='static')",
                f"src/{name}/h.h": f"int {name}(int);",
                f"src/{name}/x.cc": f'#include "{other}/h.h"\n'
                f"int {name}(int n) {{ return n ? {other}(n - 1) : '{name}'; }}",
            }
        )
    main = '#include <cstdio>\n#include "c/h.h"\nint main() { putchar(c(2)); }'
    repo.write({"src/main/BUILD": "cuda_binary()", "src/main/main.cc": main})
    assert repo.run("run", "src/main").stdout == "b"
    repo.write({"src/c/BUILD": "cuda_library(output='static', dependencies=['src/a'])"})
    repo.run("package", "::")


def test_check_reports_every_failing_target_and_budget(repo):
    repo.write(
        {
            "src/k/BUILD": """\
                cuda_library(name="good", sources=["good.cu"], budgets={"spill_bytes": 0})
                cuda_library(name="bad", sources=["bad.cu"])
                cuda_library(name="over", sources=["busy.cu"], defines=["N=90"], max_registers=32,
                             budgets={"spill_bytes": 0, "registers": 20})
                cuda_library(name="unmeasured", sources=["good.cu"], archs=["compute_90"], budgets={"registers": 9})
                hip_library(name="hip", archs=["gfx942"])
                shader_library(name="shader")
                """,
            "src/k/good.cu": KERNEL.replace("1", "4711"),
            "src/k/busy.cu": SPILLING,
            "src/k/bad.cu": "\nwrong",
            "src/k/bad.hip": "wrong",
            "src/k/bad.comp": "#version 450\nwrong",
        }
    )
    assert {stage for *_, stage in repo.run("check", "src/k:good").compiled} == {
        "preprocess",
        "ptx",
        "cubin",
    }
    said = repo.fail("check", "::")
    for name, source in {"bad": "bad.cu", "hip": "bad.hip", "shader": "bad.comp"}.items():
        assert f"src/k:{name} failed to compile src/k/{source}" in said
    assert re.search(r"src/k:over: busy on sm_90 has spill_bytes = \d+, over its budget of 0", said)
    assert "busy on sm_90 has registers = 32, over its budget of 20" in said
    assert "src/k:unmeasured has `budgets`, and nothing to measure" in said
    assert "other on" not in said and "src/k:good" not in said
    repo.write({"src/k/BUILD": "cuda_library(budgets={'regs': 1})"})
    assert "Map any of registers, spill_bytes" in repo.fail("check", "::")


def test_a_report_shows_what_a_change_cost(repo):
    others = "\nhip_library(name='hip', archs=['gfx942'])\nshader_library(name='shader')"
    build = "cuda_library(defines=['N={}'], max_registers=32)" + others
    repo.write({"src/k/BUILD": build.format(2), "src/k/a.cu": SPILLING})
    repo.write({"src/k/b.hip": KERNEL, "src/k/c.comp": SHADER})
    repo.run("gpu-report", "--format=json", "--output-file=saved.json", "::")
    rows = {
        row["kernel"]: row for row in json.loads((repo.root / "saved.json").read_text())["rows"]
    }
    assert rows.keys() == {"busy", "other", "fill", "c"}
    assert (rows["busy"]["shared_bytes"], rows["busy"]["spill_bytes"]) == (256, 0)
    assert rows["fill"]["registers"] > 0 and rows["c"]["image_bytes"] > 0

    repo.write({"src/k/BUILD": build.format(90), "src/k/a.cu": SPILLING.replace("other", "third")})
    table = repo.run("gpu-report", "--compare=saved.json", "::").stdout
    assert re.search(r"busy +sm_90 +32 \(\+\d+\) +(\d+) \(\+\1\)", table)
    assert re.search(r"third +sm_90 \(new\)", table) and re.search(
        r"other +sm_90 \(removed\)", table
    )
    page = repo.run("gpu-report", "--format=html", "--compare=saved.json", "::").stdout
    assert 'class="number worse"' in page and 'style="width: 100%"' in page
    assert not re.search("src=|href=|url\\(|<script", page)
    assert "not a saved report" in repo.fail("gpu-report", "--compare=pants.toml", "::")

    ptx = repo.run("gpu-report", "--ptx=busy", "::").stdout
    assert ".entry busy(float*)(" in ptx and "ns::helper(float)" in ptx
    assert "_Z" not in ptx and "third" not in ptx and ptx.rstrip().endswith("}")
    for kernel, word in {"busy": "BAR.SYNC", "fill": "s_endpgm", "c": "OpStore"}.items():
        code = repo.run("gpu-report", f"--sass={kernel}", "::").stdout
        assert word in code and "third" not in code
    assert "busy, c, fill, third" in repo.fail("gpu-report", "--ptx=nothing", "::")


def test_clangd_reads_the_export(repo):
    repo.write(
        {
            "src/k/BUILD": """\
                cutlass_headers(name="cutlass", version="4.3.5")
                cuda_library(name="c", sources=["*.cu", "*.cc", "*.cuh"], output="shared", defines=['TEXT="a b"'])
                hip_library(name="amd", sources=["amd.hip"], archs=["gfx942"])
                hip_library(name="nvidia", sources=["nvidia.hip"], platform="nvidia")
                """,
            "src/k/h é.cuh": "#pragma once\ninline __device__ int lane() { return threadIdx.x + sizeof(TEXT); }",
            "src/k/a.cu": '#include <cuda_fp16.h>\n#include <vector>\n#include "k/h é.cuh"\n'
            "__global__ void k(half* x) { x[lane()] = __hadd(x[0], x[1]); __syncthreads(); }\n"
            "void launch(std::vector<half*> x) { k<<<1, 1>>>(x[0]); }",
            "src/k/gemm.cu": (CHECKOUT / "src/cuda/gemm/gemm.cu").read_bytes(),
            "src/k/host.cc": "#include <cuda_runtime.h>\n#include <string>\nstd::string f() { cudaFree(0); return TEXT; }",
            "src/k/amd.hip": "#include <hip/hip_runtime.h>\n" + KERNEL,
            "src/k/nvidia.hip": KERNEL,
            "src/k/wrong.cu": "__global__ void k() { undeclared(); }",
        }
    )
    settings = repo.root / ".clangd"
    assert not repo.run("gpu-export", "::").compiled
    entries = json.loads((repo.root / "dist/gpu-export/compile_commands.json").read_text())
    assert len(entries) == 7
    for entry in entries:
        command = [tool("clangd") / "bin/clangd", f"--check={entry['file']}", "--check-locations=0"]
        checked = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
        errors = re.findall(r"^E\[.*", checked.stderr, re.MULTILINE)
        assert len(errors) == (entry["file"] == "src/k/wrong.cu"), (entry["file"], errors)
        assert "-nostdlibinc" in entry["arguments"]

    assert "Wrote .clangd" in repo.run("gpu-export", "src/k:amd").stderr
    mine = settings.read_text() + "# Mine.\n"
    settings.write_text(mine)
    assert "Left your .clangd alone" in repo.run("gpu-export", "::").stderr
    assert settings.read_text() == mine
    settings.unlink()


def test_the_doctor_explains_toolchains_and_what_can_run(repo, with_gpu):
    build = "cuda_library()\ncuda_library(name='new', archs=['sm_100'])\nhip_library(name='hip')"
    repo.write({"src/k/BUILD": build, "src/k/a.cu": KERNEL, "src/k/b.hip": KERNEL})
    result = repo.run(
        "--cuda-version=12.9", f"--gpu-conda-mirror={DEAD_MIRROR}", "gpu-doctor", "::", env=with_gpu
    )
    for words in [
        "cuda: 12.9, by the plugin's lock, from `[gpu].conda_mirror`. `[cuda].version` asks for it.",
        "hip: 6.2, by the plugin's lock, from `[gpu].conda_mirror`. That is the default.",
        "sm_90: NVIDIA H100 80GB HBM3, driver 580.95.05 for CUDA up to 13.0",
        "src/k:k runs on this sm_90, from its sm_90 image",
        "src/k:new has no image for this GPU, an sm_90.",
        "src/k:hip (gfx1100, gfx90a, gfx942) cannot run here: there is no AMD GPU.",
    ]:
        assert words in result.stdout
    assert all(process.startswith("Look for") for process in result.processes)
    said = repo.fail("--cuda-toolchain=system", "--cuda-root=/nowhere", "gpu-doctor")
    assert "/nowhere (`[cuda].root`) is not a directory" in said and "shader: 2026.3" in said


@pytest.mark.skipif(shutil.which("nvidia-smi"), reason="needs a machine with no GPU")
def test_a_cached_skip_never_stands_in_for_a_run(repo, with_gpu):
    test = """\
        import pytest
        from k import ops

        def test_loads(): assert ops.library.manifest["images"]

        @pytest.mark.requires_gpu
        def test_any(): pass

        @pytest.mark.requires_gpu(ops)
        def test_this_one(): assert False
        """
    repo.write(
        {
            "src/k/BUILD": "cuda_library(name='ops')\npython_tests(name='t')",
            "src/k/a.cu": KERNEL,
            "src/k/test_k.py": test,
        }
    )
    command = ["test", "--output=all", "src/k/test_k.py", "--", "-rs", "--strict-markers"]
    said = repo.run(*command).stderr
    assert "1 passed, 2 skipped" in said and "This machine has no GPU" in said
    assert not [process for process in repo.run(*command).processes if "Pytest" in process]
    said = repo.run(*command, env=with_gpu).stderr
    assert "2 passed, 1 skipped" in said and "needs CuPy" in said
    assert "`[gpu].fail_without_gpu` is set" in repo.fail("--gpu-fail-without-gpu", *command)


@pytest.fixture(scope="module")
def formatting(tmp_path_factory, store):
    repo = Repo(
        tmp_path_factory.mktemp("formatting"), store, backends=[*BACKENDS, "pants_gpu.clang_format"]
    )
    yield repo
    repo.stop()


def test_fmt_and_lint_follow_the_nearest_clang_format(formatting):
    messy = "void  f( ) {\nint x ;\nint y;}\n"
    kept = {"src/k/a.ptx": messy.encode(), "src/skipped/a.cu": messy.encode()}
    formatting.write(
        {
            ".clang-format": "IndentWidth: 3",
            "src/k/BUILD": "cuda_library()\nhip_library(name='h')",
            "src/k/a é.cu": b"\xef\xbb\xbf" + messy.replace("\n", "\r\n").encode(),
            "src/k/-b.hip": messy,
            "src/s/.clang-format": "IndentWidth: 1",
            "src/s/BUILD": "shader_library()",
            "src/s/c.comp": messy,
            "src/skipped/BUILD": "cuda_library(skip_clang_format=True)",
            **kept,
        }
    )
    assert "src/s/c.comp" in formatting.fail("lint", "::")
    formatting.run("fmt", "::")
    tidy = "void f() {{\n{0}int x;\n{0}int y;\n}}\n"
    expected = {
        "src/k/a é.cu": b"\xef\xbb\xbf" + tidy.format("   ").replace("\n", "\r\n").encode(),
        "src/k/-b.hip": tidy.format("   ").encode(),
        "src/s/c.comp": tidy.format(" ").encode(),
        **kept,
    }
    assert {name: (formatting.root / name).read_bytes() for name in expected} == expected
    formatting.run("lint", "::")
    formatting.write({".clang-format": "NoSuchKey: 3"})
    assert "unknown key 'NoSuchKey'" in formatting.fail("lint", "::")


@pytest.fixture(scope="module")
def described(formatting):
    return json.loads(formatting.run("help-all").stdout)


def test_the_reference_is_current(described):
    assert reference.render(described) == (CHECKOUT / "docs/reference.md").read_text()


def test_every_name_in_a_message_or_the_manual_exists(described):
    options = {
        scope: reference.options(info) for scope, info in described["scope_to_help_info"].items()
    }
    fields = {
        field["alias"]
        for info in described["name_to_target_type_info"].values()
        for field in info["fields"]
    }
    messages = "\n".join(
        node.value
        for path in (CHECKOUT / "src/python").glob("pants_gpu*/**/*.py")
        for parent in ast.walk(ast.parse(path.read_text()))
        if not isinstance(parent, ast.Expr)
        for node in ast.iter_child_nodes(parent)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    manual = "".join(
        path.read_text() for path in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]
    )
    named = set(re.findall(r"`\[([\w-]+)\]\.(\w+)", messages + manual))
    assert len(named) > 15
    assert {(s, o) for s, o in named if o not in options[s.replace("GLOBAL", "")]} == set()
    goals = set(re.findall(r"`pants (gpu-[\w-]+)", messages + manual))
    assert goals and goals <= described["name_to_goal_info"].keys()
    named_fields = re.findall(
        r"(?:[Ss]ets?|[Ii]n|its|the|target's|has|from|of) `([a-z_0-9]+)[`=]", messages
    )
    known = (
        fields
        | described["name_to_target_type_info"].keys()
        | described["name_to_goal_info"].keys()
    )
    known |= {name for names in options.values() for name in names}
    assert len(set(named_fields)) > 15
    assert set(named_fields) - known == set()
    compilers = [each for platform in PLATFORMS.values() for each in platform["compilers"]]
    assert {
        field for each in compilers for field in (o["field"] for o in each["options"])
    } - fields == {""}
