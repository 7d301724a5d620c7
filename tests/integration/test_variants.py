"""One source built many ways: `variants`, lists in `instantiate`, and shaders for C and C++."""

import sys

import numpy
import pytest

import stand_in
from harness import output
from pants_gpu_runtime import load

SHADER = """\
    #version 450
    layout(local_size_x = N) in;
    layout(binding = 0) buffer Data { T values[]; } data;
    void main() { data.values[gl_GlobalInvocationID.x] += T(1); }
    """
ADD = {
    "add_f32": {"source": "add.comp", "defines": ["T=float"]},
    "add_i32": {"source": "add.comp", "defines": ["T=int", "N=8"], "target_env": "vulkan1.2"},
}
SCALE = """\
    #include <cstdint>
    template <class T, int N> __global__ void scale(T* x, T by) { x[N] *= by; }
    __global__ void fill(float* x) { *x = 1; }
    __global__ void fill(int* x, int with) { *x = with; }
    """


def shaders(repo, variants, fields=""):
    build = f"shader_library(name='s', defines=['N=64'], variants={variants}, {fields})"
    plain = '#version 450\n#include "body.glsl"'
    repo.write({"src/s/body.glsl": "void main() {}"})
    repo.write({"src/s/BUILD": build, "src/s/add.comp": SHADER, "src/s/other.vert": plain})


def test_each_variant_of_a_shader_has_its_own_file_settings_and_cache_entry(repo):
    shaders(repo, ADD)
    repo.run("package", "src/s")
    files = repo.dist("src.s/s")
    assert sorted(files) == ["add_f32.spv", "add_i32.spv", "manifest.json", "other.vert.spv"]
    assert [files[f"{name}.spv"][5] for name in ADD] == [0, 5]  # SPIR-V's minor version.
    made = load(repo.root / "dist/src.s/s").shaders
    assert [made[name].workgroup_size[0] for name in ADD] == [64, 8]

    slow = {**ADD["add_f32"], "defines": ["T=uint"], "optimization": "none"}
    shaders(repo, {"a_first": slow, **ADD})
    ran = repo.run("package", "src/s").compiled
    assert {arch for _, arch, _ in ran} == {"vulkan1.0 as a_first"}
    assert b"values" in repo.dist("src.s/s")["a_first.spv"]
    assert b"values" not in files["add_f32.spv"]

    shaders(repo, {**ADD, "broken": {"source": "add.comp", "defines": ["T=nothing"]}})
    assert "failed to compile src/s/add.comp for vulkan1.0 as broken." in repo.fail("package", "::")


@pytest.mark.parametrize("alias, arch", [("cuda_library", "sm_90"), ("hip_library", "gfx942")])
def test_a_variant_of_kernels_is_a_typed_namespace_of_the_module(repo, alias, arch):
    variants = {"f32": {"defines": ["REAL=float"]}, "i8": {"defines": ["REAL=char"]}}
    repo.write(
        {
            "src/k/BUILD": f"{alias}(name='ops', sources=['a.cu'], archs=['{arch}'], "
            f"variants={variants})\npython_sources()\npex_binary(name='p', entry_point='main.py')",
            "src/k/a.cu": "__device__ REAL total;\n__global__ void add(REAL x) { total += x; }",
            "src/k/main.py": """\
                from k import ops
                print(ops.__all__, [v.add.__annotations__["x"] for v in (ops.f32, ops.i8)])
                """,
        }
    )
    assert repo.run("run", "src/k:p").stdout == "['f32', 'i8'] ['float', 'char']\n"
    report = repo.run("package", "src/k:ops") and repo.run("gpu-report", "src/k:ops").stdout
    assert "f32.add" in report and "i8.add" in report
    manifest = repo.manifest("src.k/ops")
    assert [image["file"].split(".")[:2] for image in manifest["images"]] == [
        ["f32", arch],
        ["i8", arch],
    ]
    assert [each["name"] for each in manifest["variables"]] == ["f32.total", "i8.total"]
    repo.run("export-codegen", "src/k:ops")
    home = repo.root / "dist/codegen/src"
    (home / "use.py").write_text("from k import ops\nops.i8.add(1.5, grid=1, block=1)\n")
    with pytest.raises(AssertionError, match=r"(?s)use.py:2: error: .*float.*Found 1 error"):
        output(sys.executable, "-m", "mypy", "--follow-imports=silent", "use.py", cwd=home)


def test_variants_with_host_code_are_linked_side_by_side(repo):
    variants = {f"v{n}": {"source": "a.cu", "defines": [f"N={n}", f"NAME=get{n}"]} for n in (1, 2)}
    repo.write(
        {
            "src/k/BUILD": f"cuda_library(output='shared', variants={variants})",
            "src/k/a.cu": "static __global__ void k(int* x) { *x = N; }\n"
            'extern "C" int NAME(int n) { if (n) k<<<1, 1>>>(0); return N; }',
        }
    )
    repo.run("package", "src/k")
    functions = load(repo.root / "dist/src.k/k").functions
    assert [functions["get1"](0), functions["get2"](0)] == [1, 2]


@pytest.mark.parametrize("alias, arch", [("cuda_library", "sm_90"), ("hip_library", "gfx942")])
def test_linked_variants_have_their_own_instances_or_are_refused(repo, alias, arch):
    def write(instance):
        variants = {t: {"defines": [f"REAL={t}"]} for t in ("float", "int")}
        fields = f"rdc=True, variants={variants}, instantiate={{'k': ['{instance}']}}"
        macros = "public_defines=['REAL=char'], flags=['-DREAL=long']"
        repo.write(
            {
                "src/k/BUILD": f"{alias}(sources=['a.cu'], archs=['{arch}'], {fields}, {macros})",
                "src/k/a.cu": "template <class U> __global__ void k(U* x) { *x = sizeof(REAL); }",
            }
        )

    write("k<REAL>")
    assert "redefined" not in repo.run("package", "src/k").stderr
    kernels = repo.kernels("src.k/k")
    assert {name: each["choice"] for name, each in kernels.items()} == {
        "float.k_float": "float.k",
        "int.k_int": "int.k",
    }
    assert repo.manifest("src.k/k")["variables"] == []
    write("k<short>")
    assert "variants `float` and `int`, and both have the kernel" in repo.fail("package", "src/k")


@pytest.mark.parametrize(
    "variants, words",
    [
        ({"a": {"source": "gone.comp"}}, ["`a`", "src/s/gone.comp", "src/s/add.comp"]),
        ({"class": ADD["add_f32"], "class_": ADD["add_f32"]}, ["would call `class_`"]),
        ({"a": {}}, ["2 sources", "`source`"]),
        ({"a": {"source": "add.comp", "define": []}}, ["`define`", "defines"]),
        ({"a": {"source": "add.comp", "target_env": "gl"}}, ["variant `a`", "vulkan1.4"]),
    ],
)
def test_a_bad_variant_is_named_with_the_fix(repo, variants, words):
    shaders(repo, variants)
    message = repo.fail("package", "src/s")
    assert [word for word in words if word not in message] == [], message


def test_c_and_cxx_link_shaders_by_including_their_header(repo):
    shaders(repo, ADD, "output='static'")
    repo.write(
        {
            "src/app/BUILD": "cuda_binary(sources=['main.c'])",
            "src/app/main.c": '#include <stdio.h>\n#include "lib/size.h"\n#include "s/s.h"\n'
            "int main(void) { return !fwrite(s_add_f32_spv, size(), 1, stdout); }",
            "src/lib/BUILD": "cuda_library(output='static')",
            "src/lib/size.h": "unsigned long size(void);",
            "src/lib/size.cc": '#include "../s/s.h"\n'
            'extern "C" unsigned long size() { return s_add_f32_spv_size; }',
        }
    )

    def written():
        program = repo.root / "dist/src.app/app/app"
        output("/bin/sh", "-c", '"$0" > "$0.spv"', program)
        return repo.dist("src.app/app")["app.spv"]

    repo.run("package", "src/app", "src/s")
    files = repo.dist("src.s/s")
    assert written() == files["add_f32.spv"]
    assert {"libs.a", "include/s.h", "lib/pkgconfig/s.pc"} <= set(files)
    repo.write({"src/s/add.comp": SHADER.replace("T(1)", "T(2)")})
    assert repo.run("package", "src/app").sources == {"add.comp", "a library"}
    assert written() != files["add_f32.spv"]
    twin = {name: (repo.root / "src/s" / name).read_bytes() for name in ("BUILD", "add.comp")}
    repo.write({f"src/twin/{name}": content for name, content in twin.items()})
    repo.write({"src/both/BUILD": "cuda_binary(dependencies=['src/s', 'src/twin:s'])"})
    assert "which both have s_add_f32_spv" in repo.fail("package", "src/both")
    repo.write({"src/s/s.h": ""})
    assert "src/s:s generates src/s/s.h, and a file" in repo.fail("package", "src/app")


def instantiate(repo, listed, source=SCALE):
    build = f"cuda_library(name='ops', instantiate={{'scale': {listed}}})"
    repo.write({"src/k/BUILD": build, "src/k/a.cu": source})


def test_a_list_is_one_function_and_a_long_one_is_compiled_in_parts(repo, monkeypatch):
    listed = [f"scale<{t}, {n}>" for n in range(17) for t in ("float", "uint8_t")]
    instantiate(repo, listed)
    repo.run("package", "src/k:ops")
    ops = load(repo.root / "dist/src.k/ops")
    assert [each["file"] for each in ops.manifest["images"]] == ["a.sm_90.cubin", "a.1.sm_90.cubin"]
    assert len(ops.kernels) == len(listed) + 2

    stand_in.install(monkeypatch)
    for entry in ops.manifest["kernels"]:
        stand_in.machine.kernels[entry["symbol"]] = [p["size"] for p in entry["parameters"]], None
    scale, fill = ops.choices["scale"], ops.choices["fill"]
    assert (
        scale["uint8_t", 16] is scale["unsigned char", 16] is ops.kernels["scale_unsigned_char_16"]
    )
    x = stand_in.ndarray(numpy.zeros(20, "f4"))
    scale["float", 16](x, 2, grid=1, block=1)
    fill(x, grid=1, block=1)
    files = repo.dist("src.k/ops")
    assert stand_in.machine.images == [files["a.1.sm_90.cubin"], files["a.sm_90.cubin"]]
    with pytest.raises(TypeError, match="17 kernels take"):
        scale(x, 2, grid=1, block=1)

    instantiate(repo, [*listed, "scale<int, 0>"])
    assert len([each for each in repo.run("package", "::").processes if "(ptx)" in each]) == 1
    instantiate(repo, listed, SCALE + "__constant__ int shared_by_all;")
    repo.run("package", "src/k:ops")
    assert len(repo.manifest("src.k/ops")["images"]) == 1
    instantiate(repo, listed, "#define ON_GPU __device__\n#define N_\n" + SCALE + "ON_GPU int n;")
    assert "each would have its own n." in repo.fail("package", "src/k:ops")
