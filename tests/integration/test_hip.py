"""`hip_library`, for both vendors."""

import re

import pytest

from harness import CHECKOUT, output, toolchain

PORTABLE = """\
    #include <hip/hip_runtime.h>
    #include <hip/hip_fp16.h>
    #include <hip/hip_cooperative_groups.h>
    #include <cassert>
    #include <cfloat>
    #include <cmath>
    #include <cstdint>
    #include <cstdio>
    typedef float real;
    enum Mode { A };
    struct Base { char tag; };
    struct Point : Base { double weight; const int* ids; short pair[2]; };
    __constant__ float table[4][2];

    extern "C" __global__ void mixed(uint8_t flag, const real* x, __half h, float4 v, Point p,
                                     Mode m, size_t n, bool, half2* out) {
      HIP_DYNAMIC_SHARED(float, dynamic)
      __shared__ float fixed[16];
      assert(n);
      fixed[hipThreadIdx_x] = expf(x[0]) + sqrt(p.weight) + fmaxf(table[n][0], -INFINITY) + FLT_MIN;
      cooperative_groups::this_thread_block().sync();
      float sum = __shfl_xor(fixed[n], 1) + __popcll(__ballot(flag)) + __any(m) + dynamic[0];
      atomicAdd(const_cast<float*>(x), sum * M_PI);
      *out = __hadd2(*out, __halves2half2(h, __float2half(v.x)));
      printf("%f", sum);
    }
    template <class T> __global__ void scale(T* x, T by) { *x *= by; }
    """
OFFSETS = [0, 8, 16, 32, 48, 80, 88, 96, 104]


def library(repo, fields="", source="__global__ void k(int* x) { *x = 1; }"):
    repo.write({"src/k/BUILD": f"hip_library({fields})", "src/k/a.hip": source})


def test_ordinary_kernels_build_for_amd_and_the_manifest_matches_the_code(repo):
    archs = ["gfx90a:xnack+:sramecc-", "gfx942", "gfx1100"]
    library(repo, f"archs={archs}, instantiate={{'scale_f64': 'scale<double>'}}", PORTABLE)
    assert "warning" not in repo.run("package", "src/k").stderr
    manifest, kernels = repo.manifest("src.k/k"), repo.kernels("src.k/k")
    parameters = kernels["mixed"]["parameters"]
    assert [f"{p['type']} {p['name']}" for p in parameters][:3] == [
        *("unsigned char flag", "const float* x", "__half h")
    ]
    assert [p["layout"].get("dtype", p["layout"]["kind"]) for p in parameters] == [
        *("uint8", "pointer", "float16", "struct", "struct", "uint32", "uint64", "bool", "pointer")
    ]
    members = [(f["name"], f["offset"]) for f in parameters[4]["layout"]["fields"]]
    assert members == [("tag", 0), ("weight", 8), ("ids", 16), ("pair", 24)]
    assert [p["offset"] for p in parameters] == OFFSETS
    assert kernels["scale_f64"]["demangled"] == "void scale<double>(double*, double)"
    assert kernels["mixed"]["archs"]["gfx942"]["shared_bytes"] == 64
    assert [(v["name"], v["type"]) for v in manifest["variables"]] == [("table", "float[4][2]")]

    readelf = toolchain("hip-6.2", "clang") / "bin/llvm-readelf"
    assert [i["arch"] for i in manifest["images"]] == [
        "gfx1100",
        "gfx90a:sramecc-:xnack+",
        "gfx942",
    ]
    for image in manifest["images"]:
        text = output(readelf, "-h", "--notes", repo.root / "dist/src.k/k" / image["file"])
        assert re.search(r"Machine: +EM_AMDGPU", text)
        assert f"amdgcn-amd-amdhsa--{image['arch']}" in text
        assert sorted(re.findall(r"\.symbol: +(\w+)\.kd", text)) == ["_Z5scaleIdEvPT_S0_", "mixed"]
        assert list(map(int, re.findall(r"\.offset: +(\d+)", text)))[:9] == OFFSETS


def test_the_same_source_builds_for_nvidia_by_field_option_or_variable(repo):
    library(repo, "archs=['gfx942', 'sm_80'], platform='nvidia'", PORTABLE)
    repo.run("package", "src/k")
    assert [p["offset"] for p in repo.kernels("src.k/k")["mixed"]["parameters"]] == OFFSETS
    assert "a.sm_80.cubin" in repo.dist("src.k/k")

    library(repo, "archs=['gfx942', 'sm_80']")
    nvidia = {"HIP_PLATFORM": "nvidia"}
    assert ("a.hip", "sm_80", "cubin") in repo.run("package", "src/k", env=nvidia).compiled
    assert repo.run("--hip-platform=nvidia", "package", "src/k").compiled == set()
    repo.run("--hip-platform=amd", "package", "src/k", env=nvidia)
    assert repo.manifest("src.k/k")["platform"] == "amd"
    assert repo.run("package", "src/k").compiled == set()
    assert "$HIP_PLATFORM is `hcc`" in repo.fail("package", "src/k", env={"HIP_PLATFORM": "hcc"})


REAL = """\
    #include <hip/hip_runtime.h>
    #include <hip/hip_bf16.h>
    #include <hip/hip_complex.h>
    #include <hip/hip_fp16.h>
    #include <hip/hip_fp8.h>
    #include <hip/hip_math_constants.h>
    #include <algorithm>
    #include <type_traits>
    #include <vector>
    template <class T> __global__ void sum(T* x, __half* h, hipFloatComplex* c) {
      static_assert(!std::is_integral<T>::value, "");
      *x = T(std::max(__shfl_xor(float(*x), 1), HIP_PI_F) + __shfl_down_sync(0xffffffffUL, hipCabsf(*c), 1));
      *h = __shfl_down(*h, 1);
    }
    extern "C" int launch(hipStream_t stream) {
      hipDeviceProp_t properties;
      hipModule_t module;
      std::vector<__hip_bfloat16*> x(1);
      if (hipGetDeviceProperties(&properties, 0) || hipHostMalloc(&x[0], 2)) return 1;
      hipLaunchKernelGGL(sum<__hip_bfloat16>, 1, properties.warpSize, 0, stream, x[0], nullptr, nullptr);
      return hipModuleLoad(&module, properties.gcnArchName) + properties.clockRate;
    }
    """


def test_real_hip_builds_with_host_code_for_both_vendors(repo):
    archs = ["gfx950", "gfx1201", "sm_90"]
    repo.write(
        {
            "src/k/BUILD": f"hip_library(archs={archs}, output='shared', sources=['*.cu', '*.cc'], "
            "platform=parametrize('amd', 'nvidia'))",
            "src/k/a.cu": REAL,
            "src/k/b.cc": "#include <hip/hip_runtime_api.h>\nconstexpr dim3 d(4);\n"
            'static_assert(d.x == 4 && d.y == 1 && d.z == 1 && HIP_VERSION_MINOR == 2, "");',
        }
    )
    assert "warning" not in repo.run("package", "::").stderr
    for vendor, needs in {"amd": ["libamdhip64.so.6"], "nvidia": ["libcuda.so.1"]}.items():
        manifest = repo.manifest(f"src.k/k@platform={vendor}")
        assert [each["name"] for each in manifest["functions"]] == ["launch"]
        assert [each["soname"] for each in manifest["host"]["needs"]] == needs
    amd = repo.dist("src.k/k@platform=amd")["libk.so"]
    assert b"amdhsa--gfx950" in amd and b"amdhsa--gfx1201" in amd


def test_a_directory_serves_both_libraries_and_a_listed_source_may_be_only_text(repo):
    repo.write(
        {
            "src/k/BUILD": """\
                cuda_library(name="cuda", sources=["?.cu"])
                hip_library(name="listed", sources=["*.cu", "*.hip"], archs=["gfx942"])
                hip_library(name="plain", sources=["*.cpp"], flags=["-x", "hip"], archs=["gfx942"])
                """,
            "src/k/a.cu": "__global__ void a() {}",
            "src/k/b.cu": "__global__ void b() {}",
            "src/k/wrapper.hip": '#include "b.cu"',
            "src/k/whole.cu": '#include "a.cu"',
            "src/k/c.cpp": "__global__ void c() {}",
        }
    )
    repo.run("package", "::")
    sources = {
        name: {k: e["source"][6:] for k, e in repo.kernels(f"src.k/{name}").items()}
        for name in ("cuda", "listed", "plain")
    }
    assert sources == {
        "cuda": {"a": "a.cu", "b": "b.cu"},
        "listed": {"a": "whole.cu", "b": "wrapper.hip"},
        "plain": {"c": "c.cpp"},
    }


def test_a_released_lock_and_version_still_build(repo):
    library(repo, "archs=['gfx942']", "#include <type_traits>\n__global__ void k(int*) {}")
    repo.write({"hip.toml": (CHECKOUT / "tests/released/hip-6.4.toml").read_bytes()})
    for option, clang in {"--hip-lockfile=hip.toml": b"19.", "--hip-version=6.4": b"20."}.items():
        repo.run(option, "package", "src/k")
        assert repo.manifest("src.k/k")["toolkit"] == "6.2"
        assert b"clang version " + clang in repo.dist("src.k/k")["a.gfx942.hsaco"]


def test_one_header_serves_three_languages_and_an_edit_reaches_each(repo):
    include = '#include "shared/n.h"\n'
    repo.write(
        {
            "src/shared/BUILD": "hip_library()",
            "src/shared/n.h": "#define N 3",
            "src/k/BUILD": "cuda_library(name='c')\nhip_library(name='h', archs=['gfx942'])\n"
            "shader_library(name='s')",
            "src/k/a.cu": include + "__global__ void k(int* x) { *x = N; }",
            "src/k/a.hip.cpp": include + "__global__ void k(int* x) { *x = N; }",
            "src/k/b.hip": "__global__ void alone() {}",
            "src/k/a.comp": f"#version 450\n{include}layout(local_size_x = N) in; void main() {{}}",
        }
    )
    assert repo.run("dependents", "src/shared").stdout.split() == ["src/k:c", "src/k:h", "src/k:s"]
    repo.run("package", "src/k:")
    repo.write({"src/shared/n.h": "#define N 4"})
    assert repo.run("package", "src/k:").sources == {"a.cu", "a.hip.cpp", "a.comp"}


def test_diagnostics_come_once_with_true_lines(repo):
    library(repo, source="\n__global__ void k(int* x) {\n  *x == 1;\n}")
    assert repo.run("package", "src/k").stderr.count("\nsrc/k/a.hip:3:6: warning") == 1
    library(repo, source="\n\n__global__ void k() { nonsense(); }")
    message = repo.fail("package", "src/k")
    assert "src/k:k failed to compile src/k/a.hip for gfx1100, gfx90a, gfx942." in message
    assert message.count("\nsrc/k/a.hip:3:23: error: use of undeclared identifier") == 1


@pytest.mark.parametrize(
    "fields, words",
    [
        ("archs=['gfx9000']", ["src/k:k", "`gfx9000`", "gfx942"]),
        ("archs=['gfx90a:fast']", ["src/k:k", "xnack+"]),
        ("archs=['sm_90']", ["src/k:k", "gfx942", "`platform`"]),
        ("flags=['--offload-arch=gfx90a']", ["src/k:k", "`archs`"]),
        ("sources=['*.hip', '*.ptx']", ["src/k/b.ptx", "cuda_library"]),
    ],
)
def test_bad_input_names_the_cause_and_the_fix(repo, fields, words):
    library(repo, fields)
    repo.write({"src/k/b.ptx": ""})
    message = repo.fail("package", "src/k")
    assert [word for word in words if word not in message] == [], message
