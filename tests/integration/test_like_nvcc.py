"""Awkward yet legitimate inputs. Each gives what plain nvcc would, or a message that says why not."""

import ctypes
import re

import pytest

from harness import KERNEL, output, toolchain

STORE = "__global__ void k(int* x) { *x = VALUE; }\n"
PTX = "archs=['compute_90']"


def value(repo, directory="src.k/k"):
    """The number that the one kernel stores."""
    (ptx,) = (data for name, data in repo.dist(directory).items() if name.endswith(".ptx"))
    return int(re.search(rb"mov\.[bu]32\s+%r\d+, (\d+);", ptx)[1])


def built(repo, files, fields=""):
    repo.write({"src/k/BUILD": f"cuda_library({PTX}, {fields})", **files})
    return repo.run("package", "src/k")


def refused(repo, files, fields=""):
    repo.write({"src/k/BUILD": f"cuda_library({PTX}, {fields})", **files})
    return repo.fail("package", "src/k")


@pytest.mark.parametrize(
    ("text", "fields", "unowned"),
    [
        ("#include <cub/version.cuh>", "include_dirs=['vendor']", "vendor/cub/version.cuh"),
        ("#include <c.h>", "include_dirs=['override', '.']", "override/c.h"),
        ('#if __has_include("tuned/t.h")\n#include "tuned/t.h"\n#endif', "", "tuned/t.h"),
        ("", "include_dirs=['compat']", "compat/limits.h"),
    ],
)
def test_a_header_on_disk_that_no_target_owns_is_named(repo, text, fields, unowned):
    files = {"src/k/a.cu": f"{text}\n{KERNEL}", "src/k/c.h": "", f"src/k/{unowned}": ""}
    assert f"provides `src/k/{unowned}`. Put it in a library's" in refused(repo, files, fields)


def test_an_unowned_header_in_a_shader_is_named_too(repo):
    shader = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include <c.glsl>\nvoid main() {}\n"
    files = {"src/s/a.comp": shader, "src/s/c.glsl": "", "src/s/over/c.glsl": ""}
    repo.write({**files, "src/s/BUILD": "shader_library(include_dirs=['over', '.'])"})
    assert "src/s/over/c.glsl" in repo.fail("package", "src/s")


def test_an_unowned_header_that_is_never_read_does_no_harm(repo):
    text = '#ifdef _WIN32\n#include "win/w.h"\n#endif\n#if __has_include("win/w.h")\n#define VALUE 7\n#endif\n'
    built(repo, {"src/k/a.cu": text + STORE, "src/k/win/w.h": ""})
    assert value(repo) == 7


def test_a_parent_directory_through_a_symlink_is_refused(repo):
    files = {"deep/real/h.h": '#include "../v.h"', "deep/v.h": "", "v.h": ""}
    repo.write({f"src/k/{name}": text for name, text in files.items()})
    (repo.root / "src/k/inc").symlink_to("deep/real")
    said = refused(repo, {"src/k/a.cu": '#include "inc/h.h"'}, "sources=['*.cu', '*.h', 'inc/*']")
    assert "On disk that is src/k/deep/v.h" in said


INCLUDES_NEXT = "#include_next <limits.h>\n#define VALUE 5\n"
DEEP = {f"h{n}.h": f'#include "h{n + 1}.h"' for n in range(1, 199)}


@pytest.mark.parametrize(
    ("files", "fields", "expected"),
    [
        ({"c/limits.h": INCLUDES_NEXT}, "sources=['**/*.h', '*.cu'], include_dirs=['c']", 5),
        ({"pre.h": "#define VALUE 6"}, "flags=['-include', 'pre.h']", 6),
        ({"pre.h": "#define VALUE 6"}, "flags=['--pre-include=src/k/pre.h']", 6),
        ({"a.cu": '#define HAS __has_include\n#if HAS("t.h")\n#define VALUE 8\n#endif\n', "t.h": ""}, "", 8),
        ({}, "flags=['-Xcompiler', '-DVALUE=3']", 3),
        ({"a.cu": "#define VALUE A + B\n"}, "flags=['-DA=1,B=3']", 4),
        ({}, "flags=['-D=VALUE=3']", 3),
        ({"a.cu": "#define VALUE 9 + __INCLUDE_LEVEL__\n"}, "", 9),
        ({"a.cu": "#define VALUE sizeof(__BASE_FILE__)\n"}, "", len("src/k/a.cu") + 1),
        ({"a.cu": '#include "h1.h"\n', **DEEP, "h199.h": "#define VALUE 2"}, "", 2),
        ({"a.cu": '#include "c#/h#1.h"\n', "c#/h#1.h": "int i;\n#define VALUE 4"}, "sources=['*.cu', '*/*.h']", 4),
    ],
)  # fmt: skip
def test_a_source_is_read_as_nvcc_reads_it(repo, files, fields, expected):
    files = {**files, "a.cu": files.get("a.cu", "") + STORE}
    built(repo, {f"src/k/{name}": text for name, text in files.items()}, fields)
    assert value(repo) == expected


@pytest.mark.parametrize(("name", "fields"), [("a#1.cu", ""), ("a.cpp", "flags=['-x', 'cu']")])
def test_a_source_is_compiled_whatever_its_name(repo, name, fields):
    built(repo, {f"src/k/{name}": KERNEL}, fields)
    assert list(repo.kernels("src.k/k")) == ["fill"]


def test_a_listed_file_that_nothing_uses_is_reported(repo):
    files = {"src/k/B.CU": KERNEL, "src/k/b.cuda": KERNEL}
    assert "src/k/B.CU, and compilers know only" in refused(repo, files, "sources=['B.CU']")
    assert "src/k/b.cuda is in `sources`" in built(repo, files, "sources=['b.cuda']").stderr


def test_inference_follows_includes_through_file_targets(repo):
    files = {"src/o/in/impl.cu": '#include "../x.inl"', "src/o/x.inl": "#define VALUE 5"}
    files["src/o/BUILD"] = "files(sources=['in/impl.cu', 'x.inl'])"
    built(repo, {**files, "src/k/a.cu": '#include "o/in/impl.cu"\n' + STORE})
    assert value(repo) == 5


def test_an_included_source_is_not_linked_too_and_two_definitions_are_an_error(repo):
    targets = "cuda_library(name='{0}', sources=['{0}.cu'], output='static', dependencies={1})\n"
    train = "#ifndef TESTING\nint main() { return 1; }\n#endif\nint step() { return 2; }\n"
    test = '#define TESTING\n#include "train.cu"\nint main() { return 0; }\n'
    repo.write({"src/k/train.cu": train, "src/k/test.cu": test})
    repo.write({"src/k/BUILD": targets.format("train", []) + targets.format("test", [])})
    repo.run("package", "src/k:test")
    symbols = output(toolchain() / "bin/nm", repo.root / "dist/src.k/test/libtest.a")
    assert symbols.count(" T main") == 1
    repo.write({"src/k/BUILD": targets.format("train", []) + targets.format("test", [":train"])})
    assert "multiple definition of `main'" in repo.fail("package", "src/k:test")


def loaded(repo, name):
    return ctypes.CDLL(repo.root / f"dist/src.k/{name}/lib{name}.so")


def test_one_file_with_two_sets_of_defines_is_linked_twice(repo):
    repo.write(
        {
            "src/k/op.cu": 'static __global__ void k() {}\nextern "C" int NAME() { return N + !k; }',
            "src/k/top.cc": 'extern "C" { int one(), two(); int both() { return one() + two(); } }',
            "src/k/BUILD": """
                for name, n in (("one", 1), ("two", 20)):
                    cuda_library(name=name, sources=["op.cu"], rdc=True, defines=[f"NAME={name}", f"N={n}"])
                cuda_library(name="top", sources=["top.cc"], output="shared", dependencies=[":one", ":two"])
                """,
        }
    )
    repo.run("package", "src/k:top")
    assert loaded(repo, "top").both() == 21


def test_a_dependency_keeps_its_own_architectures(repo):
    repo.write(
        {
            "src/k/h.cu": '__global__ void h() { asm("wgmma.fence.sync.aligned;"); }',
            "src/k/a.cu": KERNEL,
            "src/k/BUILD": """
                cuda_library(name="h", sources=["h.cu"], output="static", archs=["sm_90a"])
                cuda_library(sources=["a.cu"], output="shared", archs=["sm_80"], dependencies=[":h"])
                """,
        }
    )
    assert ("h.cu", "sm_90a", "cubin") in repo.run("package", "src/k").compiled


def test_host_and_link_flags_take_effect(repo):
    code = """
        #include <omp.h>
        extern "C" int NAME() {
          int threads = 0;
        #pragma omp parallel num_threads(3) reduction(+ : threads)
          threads += 1;
        #ifdef __OPTIMIZE__
          threads += 10;
        #endif
          return threads;
        }
        """
    flags = ["-Xcompiler", "-fopenmp,-O0", "-Xlinker", "-soname=libnamed.so", "-lm", "-lresolv"]
    repo.write(
        {
            "src/k/a.cu": code.replace("NAME", "in_cuda"),
            "src/k/b.cc": code.replace("NAME", "in_cpp"),
            "src/k/BUILD": f"cuda_library(name='omp', output='shared', flags={flags})",
        }
    )
    assert not repo.run("package", "src/k:omp").warnings
    assert (loaded(repo, "omp").in_cuda(), loaded(repo, "omp").in_cpp()) == (3, 3)
    assert b"libnamed.so" in repo.dist("src.k/omp")["libomp.so"]


def test_link_time_optimisation_takes_the_settings_of_the_code(repo):
    kinds = {
        "plain": "",
        "fast": "fast_math=True",
        "unfused": "flags=['--fmad=false']",
        "ptxas": "flags=['-Xptxas', '-O0']",
        "unoptimised": "optimization='none'",
    }
    build = "".join(f"cuda_library(name='{n}', lto=True, {more})\n" for n, more in kinds.items())
    code = (
        "__global__ void k(float* x) { x[0] = x[1] * x[2] + x[3] / x[4]; x[5] = x[6] * x[7] + 1; }"
    )
    repo.write({"src/k/BUILD": build, "src/k/a.cu": code})
    repo.run("package", "src/k:")
    cubins = {name: repo.dist(f"src.k/{name}")[f"{name}.sm_90.cubin"] for name in kinds}
    # Plain nvcc, too, links this kernel to the same bytes with --fmad=false.
    assert [name for name in kinds if cubins[name] == cubins["plain"]] == ["plain", "unfused"]


def test_a_flag_with_no_effect_is_warned_of(repo):
    said = built(repo, {"src/k/a.cu": KERNEL}, "flags=['-Xlinker', '-s']").stderr
    assert "src/k:k: `-Xlinker -s` in `flags` has no effect" in said


def test_every_kernel_of_the_image_is_listed(repo):
    text = '#include <cub/util_device.cuh>\n#line 1 "/home/me/gen/a.cu.in"\n__device__ int count;\n'
    built(repo, {"src/k/a.cu": text + "__global__ void EmptyKernel() { count++; }\n"})
    manifest, ptx = repo.manifest("src.k/k"), repo.dist("src.k/k")["a.compute_90.ptx"].decode()
    symbols = {kernel["name"]: kernel["symbol"] for kernel in manifest["kernels"]}
    assert set(symbols.values()) == set(re.findall(r"\.entry (\w+)", ptx)) and len(symbols) > 1
    assert symbols["EmptyKernel"] == "_Z11EmptyKernelv"
    assert [variable["name"] for variable in manifest["variables"]] == ["count"]


TYPES = """
    struct Wide { __int128 a; int b; };
    struct Long { long double x; int y; };
    struct Pair { long long a, b; };
    enum Flag { HI = 0x80000000u };
    struct alignas(64) Line { int v; };
    __global__ void k(Wide wide, __int128* to_wide, Wide* to_struct, Long with_double, Flag flag,
                      int länge, long long* to_long, Pair pair, int in_u8192) {}
    __global__ void placed(int i, Line line, int* out) { *out = line.v + i; }
    """


def test_a_type_is_right_or_opaque_and_offsets_are_the_cubins(repo):
    repo.write({"src/k/BUILD": "cuda_library(archs=['sm_80', '90'])", "src/k/a.cu": TYPES})
    repo.run("package", "src/k")
    kernels = repo.kernels("src.k/k")
    layouts = {p["name"]: p["layout"] for p in kernels["k"]["parameters"]}
    assert layouts["wide"] == {"kind": "opaque", "size": 32}
    assert {layouts[name]["to"]["kind"] for name in ("to_wide", "to_struct")} == {"opaque"}
    assert layouts["with_double"]["kind"] == "opaque"
    assert [layouts[name]["dtype"] for name in ("flag", "länge", "in_u8192")] == [
        "uint32",
        "int32",
        "int32",
    ]
    assert (layouts["to_long"]["to"]["dtype"], layouts["pair"]["kind"]) == ("int64", "struct")
    assert kernels["placed"]["offsets"] == {
        "sm_80": [0, 32, 96],
        "compute_90": [0, 64, 128],
        "sm_90": [0, 48, 112],
    }
    assert [p["offset"] for p in kernels["placed"]["parameters"]] == [0, 32, 96]


HLSL = """
    cbuffer Scale {} {{ float scale; }};
    StructuredBuffer<float> given {};
    RWStructuredBuffer<float> made {};
    [numthreads(1, 1, 1)] void main() {{ made[0] = given[0] * scale; }}
    """
FRAGMENT = """\
    #version 450
    layout(binding = 0) uniform samplerBuffer a;
    layout(binding = 1, r32f) uniform imageBuffer b;
    layout(binding = 2, input_attachment_index = 0) uniform subpassInput c;
    layout(binding = 3) uniform textureBuffer d;
    void main() {}
    """


def test_shader_bindings_are_distinct_and_of_the_right_kind(repo):
    files = {"src/s/a.hlsl": HLSL.format("", "", ""), "src/s/b.frag": FRAGMENT}
    repo.write({"src/s/BUILD": "shader_library()", **files})
    repo.run("package", "src/s")
    hlsl, fragment = (shader["bindings"] for shader in repo.manifest("src.s/s")["shaders"])
    assert sorted(binding["binding"] for binding in hlsl) == [0, 1, 2]
    assert [binding["kind"] for binding in fragment] == [
        *("uniform_texel_buffer", "storage_texel_buffer"),
        *("input_attachment", "uniform_texel_buffer"),
    ]
    repo.write({"src/s/a.hlsl": HLSL.format(*(f": register({kind}0)" for kind in "btu"))})
    assert "at binding 0 of set 0" in repo.fail("package", "src/s")


def test_tailor_leaves_the_toolchains_headers_to_it(repo):
    repo.write({"src/k/a.cu": "#include <unistd.h>\n" + KERNEL, "src/k/dev/unistd.h": "#error"})
    repo.run("tailor", "::")
    assert not (repo.root / "src/k/dev/BUILD").exists()
    repo.run("package", "::")
