"""The types in a manifest, from what real compilers write."""

import pytest

SOURCE = """\
    #include <cuComplex.h>
    #include <cuda/std/complex>
    #include <cuda_bf16.h>
    #include <cuda_fp8.h>
    #include <stdint.h>
    typedef float real;
    enum Mode { A, B };
    enum class Small : uint8_t { X };
    struct Base { char tag; };
    struct Point : Base { double weight; const int* ids; short pair[2]; };
    union Either { int i; float f; };
    __constant__ float table[4][2];
    namespace state { __device__ unsigned counter; }

    extern "C" __global__ void plain(real a, const real* __restrict__ x, size_t n, bool) {
      state::counter = table[n][0] + [&] { return a; }();
    }
    namespace inner { __global__ void nested(Mode m, Small s, Point p, Either e, Point* all) {} }
    #define KERNEL(T) extern "C" __global__ void copy_##T(T* out) {}
    KERNEL(int64_t)
    __global__ void numbers(half h, __nv_bfloat16* b, __nv_fp8_e4m3 q, float4 v, cuFloatComplex c,
                            cuda::std::complex<double> z, __int128 wide) {}
    __global__ void twice(float* x) {}
    __global__ void twice(int* x) {}
    __global__ void lambda(int in, int grid) {}
    static __global__ void helper(int a) {
      __shared__ int s[8]; s[a] = a; __syncthreads(); state::counter = s[0];
    }
    #if __CUDA_ARCH__ >= 900
    __global__ void hopper() {}
    #endif
    """


@pytest.mark.parametrize("version", ["13.0", "12.9"])
def test_signatures_come_from_the_compiler(repo, version):
    repo.write(
        {
            "src/k/BUILD": """\
                cuda_library(archs=["sm_80", "sm_90"], instantiate={
                    "scale_f32": "scale<float>", "scale_3": "scale<int, 3>"})
                """,
            "src/k/a.cu": SOURCE,
            "src/k/b.cu": "static __global__ void helper(int b) {}",
            "src/k/scale.cuh": "template <class T, int N = 1> __global__ void scale(T* x, T by) {}",
        }
    )
    repo.run(f"--cuda-version={version}", "package", "src/k")
    kernels = repo.kernels("src.k/k")
    declared = {
        name: ", ".join(f"{p['type']} {p['name']} @{p['offset']}" for p in kernel["parameters"])
        for name, kernel in kernels.items()
    }
    numbers = kernels["numbers"]["parameters"]
    assert declared.pop("numbers").startswith(
        "__half h @0, __nv_bfloat16* b @8, __nv_fp8_e4m3 q @16"
    )
    assert declared == {
        "plain": "float a @0, const float* x @8, unsigned long n @16, bool arg3 @24",
        "nested": "Mode m @0, unsigned char s @4, Point p @8, Either e @40, Point* all @48",
        "copy_int64_t": "long* out @0",
        "twice_float_ptr": "float* x @0",
        "twice_int_ptr": "int* x @0",
        "lambda_": "int in_ @0, int grid_ @4",
        "helper_a": "int a @0",
        "helper_b": "int b @0",
        "hopper": "",
        "scale_f32": "float* x @0, float by @8",
        "scale_3": "int* x @0, int by @8",
    }
    assert [(p["layout"].get("dtype", p["layout"]["kind"]), p["size"]) for p in numbers] == [
        *(("float16", 2), ("pointer", 8), ("float8_e4m3fn", 1), ("struct", 16), ("struct", 8)),
        *(("complex128", 16), ("opaque", 16)),
    ]
    _, _, point, either, _ = (p["layout"] for p in kernels["nested"]["parameters"])
    members = [(field["name"], field["offset"]) for field in point["fields"]]
    assert members == [("tag", 0), ("weight", 8), ("ids", 16), ("pair", 24)]
    assert either == {"kind": "opaque", "size": 4}
    assert kernels["nested"]["demangled"] == "inner::nested(Mode, Small, Point, Either, Point*)"
    assert list(kernels["hopper"]["archs"]) == ["sm_90"]
    assert kernels["helper_a"]["archs"]["sm_80"]["shared_bytes"] == 32
    assert kernels["helper_a"]["archs"]["sm_80"]["registers"] > 0
    variables = repo.manifest("src.k/k")["variables"]
    assert [(v["name"], v["type"], v["space"]) for v in variables] == [
        ("counter", "unsigned int", "device"),
        ("table", "float[4][2]", "constant"),
    ]


@pytest.mark.parametrize(
    "fields", ["debug_info='lines'", "debug_info='full'", "optimization='none'"]
)
def test_debug_settings_leave_signatures_alone(repo, fields):
    repo.write(
        {
            "src/k/BUILD": f"cuda_library(name='a')\ncuda_library(name='b', {fields})",
            "src/k/a.cu": "struct P { int i; };\n__global__ void k(P p, float* x) { *x = p.i; }",
        }
    )
    repo.run("package", "src/k:")
    assert repo.kernels("src.k/a")["k"]["parameters"] == repo.kernels("src.k/b")["k"]["parameters"]
    assert repo.dist("src.k/a")["a.sm_90.cubin"] != repo.dist("src.k/b")["a.sm_90.cubin"]


def test_a_signature_that_varies_by_architecture_is_refused(repo):
    source = "#if __CUDA_ARCH__ < 900\n#define T float\n#else\n#define T int\n#endif\n"
    repo.write(
        {
            "src/k/BUILD": "cuda_library(archs=['sm_80', 'sm_90'])",
            "src/k/a.cu": source + 'extern "C" __global__ void k(T x) {}',
        }
    )
    assert "one type for sm_80 and another for sm_90" in repo.fail("package", "src/k")
