"""Building CUDA libraries: their outputs, what an edit rebuilds, and errors."""

import os

import pytest

from harness import KERNEL, git, output, toolchain


def library(repo, fields="", **files):
    named = {f"src/k/{'.'.join(name.rsplit('_', 1))}": text for name, text in files.items()}
    repo.write({"src/k/BUILD": f"cuda_library(name='k', {fields})", **named})


def test_a_machine_with_no_gpu_builds_the_default_architectures(repo):
    library(repo, a_cu=KERNEL)
    repo.run("package", "src/k", env={"PANTS_CUDA_ARCHS": "+[]"})
    files = repo.dist("src.k/k")
    assert sorted(files) == [
        *(
            "a.compute_90.ptx",
            "a.fatbin",
            "a.sm_80.cubin",
            "a.sm_90.cubin",
            "caller.so",
            "manifest.json",
        )
    ]
    assert files["a.sm_80.cubin"][:4] == b"\x7fELF"
    assert files["a.fatbin"][:4] == b"\x50\xed\x55\xba"
    assert repo.manifest("src.k/k")["format"] == 1


def test_fewer_or_reordered_architectures_compile_nothing(repo):
    library(repo, "archs=['sm_80', '9.0+PTX']", a_cu=KERNEL + "// archs\n__device__ int archs;")
    assert ("a.cu", "sm_80", "cubin") in repo.run("package", "src/k").compiled
    library(repo, "archs=['90', '80-real', 'sm_80']")
    assert repo.run("package", "src/k").compiled == set()
    library(repo, "archs=['sm_80']")
    assert repo.run("package", "src/k").compiled == {("a.cu", "all", "fatbin")}
    library(repo, "archs=['sm_80', 'compute_80:sm_86']")
    assert repo.run("package", "src/k").compiled == {
        ("a.cu", "sm_86", "cubin"),
        ("a.cu", "all", "fatbin"),
    }


@pytest.mark.parametrize("version", ["13.0", "12.9"])
def test_split_stages_give_the_code_of_plain_nvcc(repo, tmp_path, version):
    source = """\
        #include <cuda_fp16.h>

        // A comment, so that lines are renumbered.
        __global__ void k(half* x, int* y) {
        #ifdef __CUDA_ARCH_FEAT_SM90_ALL
          asm volatile("wgmma.fence.sync.aligned;");
        #endif
        #ifdef __CUDA_ARCH_FAMILY_SPECIFIC__
          y[1] = __CUDA_ARCH_FAMILY_SPECIFIC__;
        #endif
          x[0] = __hadd(x[1], __float2half(sinf(y[2])));
          y[0] = __LINE__;
        }
        """
    archs = ["compute_80", "compute_90a", "compute_100f"]
    library(repo, f"archs={archs}, fast_math=True", a_cu=source)
    repo.run(f"--cuda-version={version}", "package", "src/k")
    tools = toolchain(f"cuda-{version}") / "bin"
    for arch in archs:
        command = [tools / "nvcc", "-ccbin", tools / "g++", "--use_fast_math", f"-arch={arch}"]
        output(*command, "--ptx", repo.root / "src/k/a.cu", "-o", tmp_path / "plain.ptx")
        assert repo.dist("src.k/k")[f"a.{arch}.ptx"] == (tmp_path / "plain.ptx").read_bytes()
    assert b"wgmma" in repo.dist("src.k/k")["a.compute_90a.ptx"]
    assert repo.kernels("src.k/k")["k"]["parameters"][0]["type"] == "__half*"


def test_a_header_edit_recompiles_only_the_sources_that_reach_it(repo):
    kernel = "__global__ void {}(int* x) {{ *x = {}; }}\n"
    repo.write(
        {
            "src/x.inl": "#define FROM_INL 1",
            "src/BUILD": "cuda_library(name='top')",
            "src/common/BUILD": "cuda_library(name='c', sources=['inc/*'], include_dirs=['inc'])",
            "src/common/inc/hopper.cuh": "#define VALUE 90",
        }
    )
    library(
        repo,
        "archs=['sm_80', 'sm_90']",
        a_cu="#if __CUDA_ARCH__ >= 900\n#include <hopper.cuh>\n#else\n#define VALUE 80\n#endif\n"
        + kernel.format("a", "VALUE"),
        b_cu='#include "part.cu"\n' + kernel.format("b", "part()"),
        part_cu='#include "../x.inl"\n__device__ int part() { return FROM_INL; }',
        c_cu='// #include "hopper.cuh"\n#ifdef NEVER\n#include "missing.h"\n#endif\n'
        + kernel.format("c", 3),
    )
    assert repo.run("dependencies", "src/k").stdout.split() == ["src/common:c", "src:top"]
    assert repo.run("dependents", "src/common:c").stdout.split() == ["src/k:k"]
    repo.run("package", "src/k")

    def changed_by(files):
        before = repo.hashes("src.k/k")
        repo.write(files)
        sources = repo.run("package", "src/k").sources
        after = repo.hashes("src.k/k")
        return sources, {n for n in after if after[n] != before[n] and n.endswith("cubin")}

    hopper = changed_by({"src/common/inc/hopper.cuh": "#define VALUE 91"})
    assert hopper == ({"a.cu"}, {"a.sm_90.cubin"})
    both = {"b.sm_80.cubin", "b.sm_90.cubin"}
    assert changed_by({"src/x.inl": "#define FROM_INL 2"}) == ({"b.cu", "part.cu"}, both)
    part = '#include "../x.inl"\n__device__ int part() { return 7; }'
    assert changed_by({"src/k/part.cu": part}) == ({"b.cu", "part.cu"}, both)

    git(repo.root, "init", "-q")
    git(repo.root, "add", "src", "pants.toml")
    git(repo.root, "commit", "-qm", "start")
    (repo.root / ".git/info/exclude").write_text("/dist\n/.p*\n")
    repo.write({"src/common/inc/hopper.cuh": "#define VALUE 92"})
    changed = repo.run("--changed-since=HEAD", "--changed-dependents=transitive", "list")
    assert changed.stdout.split() == ["src/common:c", "src/k:k"]


def test_a_comment_edit_only_preprocesses_unless_the_code_can_see_it(repo):
    body = "__device__ int value() { return 41; }\n"
    library(
        repo,
        h_cuh=body + "__device__ constexpr int line = __LINE__;",
        plain_cuh=body,
        a_cu='#include "plain.cuh"\n__global__ void a(int* x) { *x = value(); }',
        b_cu='#include "h.cuh"\n__global__ void b(int* x) { *x = line; }',
        c_cu="__global__ void c(int* x) { *x = __builtin_LINE(); }",
        d_cu='__global__ void d(int* x) { *x = sizeof(R"(\n)"); }',
    )
    repo.run("package", "src/k")
    before = repo.hashes("src.k/k")
    comment = "/* new\n" + "\n" * 20 + "*/\n"
    for name in ("plain.cuh", "h.cuh", "c.cu"):
        repo.write({f"src/k/{name}": comment + (repo.root / "src/k" / name).read_text()})
    repo.write({"src/k/d.cu": '__global__ void d(int* x) { *x = sizeof(R"(\n\n\n)"); }'})
    compiled = repo.run("package", "src/k").compiled
    assert {stage for source, _, stage in compiled if source == "a.cu"} == {"preprocess"}
    after = repo.hashes("src.k/k")
    assert {n[0] for n in after if after[n] != before[n]} == {"b", "c", "d"}


def test_an_include_named_by_a_macro_takes_more(repo):
    repo.write({"src/other/BUILD": "cuda_library()", "src/other/far.cuh": "#define FAR 1"})
    library(
        repo,
        """defines=['CHOSEN="other/far.cuh"']""",
        near_cuh="#define NEAR 1",
        a_cu="#define TEXT(x) #x\n#define HEADER(x) TEXT(x.cuh)\n#include HEADER(near)\n"
        "#include CHOSEN\n__global__ void a(int* x) { *x = NEAR + FAR; }",
    )
    repo.run("package", "src/k")
    for edit in ({"src/k/near.cuh": "#define NEAR 2"}, {"src/other/far.cuh": "#define FAR 5"}):
        before = repo.hashes("src.k/k")
        repo.write(edit)
        repo.run("package", "src/k")
        assert repo.hashes("src.k/k") != before


def test_many_sources_of_one_name_do_not_collide(repo):
    repo.write({"src/k/BUILD": "cuda_library(sources=['*/k.cu'], archs=['compute_90'])"})
    for n in range(32):
        repo.write({f"src/k/d{n}/k.cu": f"__global__ void k{n}(int* x) {{ *x = {7000 + n}; }}"})
    repo.run("package", "src/k")
    for n in range(32):
        assert f"{7000 + n};".encode() in repo.dist("src.k/k")[f"d{n}-k.compute_90.ptx"]


def test_generated_sources_and_ready_made_ptx_are_compiled(repo):
    repo.write(
        {
            "src/k/BUILD": """\
                shell_command(
                    name="generate",
                    command="echo '#include \\"size.h\\"' > made.cu; cat template.txt >> made.cu",
                    tools=["cat"],
                    execution_dependencies=[":template"],
                    output_files=["made.cu"],
                )
                file(name="template", source="template.txt")
                cuda_library(dependencies=[":generate"], archs=["sm_90", "compute_90"])
                """,
            "src/k/template.txt": "__global__ void made(int* x) { *x = SIZE; }",
            "src/k/size.h": "#define SIZE 4",
            "src/k/ready.ptx": ".version 7.0\n.target sm_80\n.address_size 64\n"
            ".visible .entry ready(.param .u64 out, .param .f32 value) { ret; }\n",
        }
    )
    repo.run("package", "src/k:k")
    kernels = repo.kernels("src.k/k")
    assert sorted(kernels) == ["made", "ready"]
    assert [p["name"] for p in kernels["ready"]["parameters"]] == ["out", "value"]
    assert repo.dist("src.k/k")["ready.sm_90.cubin"][:4] == b"\x7fELF"


def test_users_text_stays_text(repo, tmp_path):
    marker = tmp_path / "ran"
    name = "é $(touch x) `a`, it's.cu"
    text = f"a, b $(touch {marker}) `touch {marker}` \\\\ 'q'"
    defines = [f'TEXT="{text}"', "PAIR(a,b)=a+b"]
    repo.write(
        {
            "src/my kernels/BUILD": f"""\
                cuda_library(name="k", defines={defines!r}, flags=["-DLIST=1,2"],
                             include_dirs=["in $c"], sources=["**/*.cu", "**/*.h"], archs=["90"])
                """,
            "src/my kernels/in $c/café.h": "\ufeff#pragma once\r\n#define N \\\r\n  3\r\n".encode(),
            f"src/my kernels/{name}": (
                "\ufeff#include <café.h>\r\n__device__ char text[] = TEXT;\r\n"
                "__global__ void k(int* x) { int a[] = {LIST}; *x = PAIR(N, a[1]) * 1111; }\r\n"
            ).encode(),
        }
    )
    repo.run("package", "src/my kernels:k")
    ptx = next(v for k, v in repo.dist().items() if k.endswith(".ptx")).decode()
    assert ", ".join(map(str, text.replace("\\\\", "\\").encode())) in ptx
    assert "2225;" in ptx
    assert not marker.exists()


def test_a_warning_is_shown_once_at_its_true_line(repo):
    header = "\n\n// comment\n\ninline __device__ int f() {\n\n  int unused;\n  return 1;\n}\n"
    source = '#include "h.cuh"\n__global__ void {}(int* x) {{ *x = f(); }}\n'
    library(
        repo,
        "archs=['sm_80', '90']",
        h_cuh=header,
        a_cu=source.format("a"),
        b_cu=source.format("b"),
    )
    shown = repo.run("package", "src/k").stderr
    assert shown.count("was declared but never referenced") == 1
    assert "\nsrc/k/h.cuh(7): warning" in shown
    library(repo, "archs=['sm_80', '90']", h_cuh="// one more\n" + header)
    moved = repo.run("package", "src/k")
    assert "\nsrc/k/h.cuh(8): warning" in moved.stderr
    assert {stage for _, _, stage in moved.compiled} == {"preprocess"}
    library(repo, "warnings_as_errors=True")
    assert "src/k/h.cuh(8): error" in repo.fail("package", "src/k")


def test_errors_name_the_target_file_line_and_architecture(repo):
    library(
        repo,
        "archs=['sm_75', 'sm_80']",
        a_cu="\n// comment\n__global__ void a(int* x) {\n  *x = __reduce_add_sync(~0u, 1);\n}",
        b_cu="__global__ void b() {\n\n  nonsense();\n}",
        c_cu='\n\n__global__ void c() {\n  asm volatile("cp.async.commit_group;");\n}',
    )
    message = repo.fail("package", "src/k")
    assert "src/k:k failed to compile src/k/a.cu for sm_75.\n" in message
    assert "src/k:k failed to compile src/k/b.cu for sm_75, sm_80.\n" in message
    assert 'src/k/a.cu(4): error: identifier "__reduce_add_sync" is undefined' in message
    assert message.count('src/k/b.cu(3): error: identifier "nonsense" is undefined') == 1
    assert "src/k/c.cu(4): error   : Feature 'cp.async.commit_group' requires" in message
    assert "gpu-unit" not in message


@pytest.mark.parametrize(
    "fields, source, words",
    [
        ("archs=['hopper']", KERNEL, ["src/k:k", "`hopper`", "sm_90"]),
        ("archs=['sm_70']", KERNEL, ["sm_70", "CUDA 13.0 cannot", '[cuda].version = "12.9"']),
        ("flags=['-arch=sm_80']", KERNEL, ["src/k:k", "-arch=sm_80", "`archs`"]),
        ("flags=['--no-such-flag']", KERNEL, ["src/k:k", "--no-such-flag"]),
        ("debug_info='all'", KERNEL, ["src/k:k", "none, lines, full"]),
        ("include_dirs=['../../..']", KERNEL, ["src/k:k", "outside the repository"]),
        ("", '\n#include "gone.h"', ["src/k/a.cu:2", "`gone.h`", "no such file", "src/k:k"]),
        ("", "#include <cute/tensor.hpp>", ["src/k:k", "cutlass_headers("]),
        ("", KERNEL.encode("utf-16"), ["src/k/a.cu", "UTF-16"]),
        ("instantiate={'x': 'nothing<int>'}", KERNEL, ["instantiate[x]", '"nothing"']),
    ],
)
def test_bad_input_names_the_cause_and_the_fix(repo, fields, source, words):
    library(repo, fields, a_cu=source)
    message = repo.fail("package", "src/k")
    assert [word for word in words if word not in message] == [], message


def test_native_becomes_the_explicit_architecture(repo, tmp_path):
    # A stand-in for the driver's tool, since there may be no GPU here.
    smi = tmp_path / "nvidia-smi"
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    library(repo, "archs=['sm_86']", a_cu=KERNEL)
    repo.run("package", "src/k")
    library(repo, "archs=['native']")
    smi.write_text("#!/bin/sh\nexit 9\n")
    smi.chmod(0o755)
    assert "finds no GPU" in repo.fail("package", "src/k", env=path)
    smi.write_text("#!/bin/sh\necho 8.6; echo 8.6\n")
    assert repo.run("package", "src/k", env=path).compiled == set()
    assert [image["arch"] for image in repo.manifest("src.k/k")["images"]] == ["sm_86"]
