"""Device links, shared libraries and archives."""

import json
import re
import sys

import pytest

from harness import output, toolchain

HOST = {
    "src/k/api.h": """\
        #pragma once
        #include "shared/pair.h"
        extern "C" double total(Pair pair);
        extern "C" int registered();
        """,
    "src/shared/BUILD": "cuda_library()",
    "src/shared/pair.h": "struct Pair { int a; double b; };",
    "src/k/a.cu": """\
        #include "api.h"
        __global__ void fill(float* x) { x[threadIdx.x] = 1; }
        extern "C" int launch(float* x, unsigned n, cudaStream_t stream) {
          fill<<<1, n, 0, stream>>>(x);
          return cudaGetLastError();
        }
        extern "C" double total(Pair pair) { return pair.a + pair.b; }
        """,
    "src/k/b.cpp": """\
        #include <string>
        extern "C" const char* greet(const char* name) {
          static std::string text;
          return (text = std::string("hello ") + name).c_str();
        }
        int hidden(int x) { return x; }
        """,
    "src/k/c.c": "long twice(short class) { return 2L * class; }",
}
CALLS = """\
    from k import lib
    print(lib.total((2, 0.5)), lib.greet("é"), lib.twice(21))
    try:
        lib.twice(2**15)
    except OverflowError as error:
        print(error)
    """


def test_host_functions_know_the_number_classes(repo):
    source = """\
        #include <complex>
        #include <cuda_fp16.h>
        #include <cutlass/half.h>
        namespace mine { struct half_t { short bits; }; }
        extern "C" void f(const cutlass::half_t*, half*, std::complex<float>*, mine::half_t*) {}
        """
    build = "cuda_library(output='shared')\ncutlass_headers(name='c', version='4.3.5')"
    repo.write({"src/k/BUILD": build, "src/k/a.cc": source})
    repo.run("package", "src/k")
    (function,) = repo.manifest("src.k/k")["functions"]
    dtypes = [parameter["layout"]["to"].get("dtype") for parameter in function["parameters"]]
    assert dtypes == ["float16", "float16", "complex64", None]


def test_host_functions_are_typed_and_run_from_every_layout_with_no_gpu(repo):
    layouts = {
        **{layout: f"layout='{layout}'" for layout in ("zipapp", "packed", "loose")},
        "venv": "execution_mode='venv'",
    }
    binaries = [f"pex_binary(name='{n}', entry_point='main.py', {f})" for n, f in layouts.items()]
    repo.write(
        {
            **HOST,
            "src/k/BUILD": "cuda_library(name='lib', output='shared')",
            "src/app/BUILD": "\n".join(["python_sources()", *binaries]),
            "src/app/main.py": CALLS,
        }
    )
    repo.run("package", "::")
    functions = {f["name"]: f for f in repo.manifest("src.k/lib")["functions"]}
    assert list(functions) == ["greet", "launch", "total", "twice"]
    assert [(p["type"], p["layout"]["kind"]) for p in functions["launch"]["parameters"]] == [
        *(("float*", "pointer"), ("unsigned int", "scalar"), ("CUstream_st*", "stream"))
    ]
    for name in layouts:
        first, second = output(sys.executable, repo.root / f"dist/src.app/{name}.pex").splitlines()
        assert first == "2.5 hello é 42"
        assert "k.lib.twice: parameter `class_` (short)" in second

    library = repo.root / "dist/src.k/lib/liblib.so"
    dump = output(toolchain() / "bin/readelf", "--dynamic", "--version-info", library)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", dump))) <= 28
    assert not re.search(r"RPATH|RUNPATH|libstdc\+\+|libcuda", dump)

    repo.write({"src/k/a.cu": HOST["src/k/a.cu"].replace("a + pair", "a - pair")})
    assert repo.run("package", "src/app:zipapp").sources <= {"a.cu", "a library"}
    assert output(sys.executable, repo.root / "dist/src.app/zipapp.pex").startswith("1.5 ")


def test_a_program_links_an_archive_by_its_manifest_and_registers_its_kernels(repo, tmp_path):
    repo.write({**HOST, "src/k/BUILD": "cuda_library(name='lib', output='static', rdc=True)"})
    repo.run("package", "src/k:lib")
    built, host = repo.root / "dist/src.k/lib", repo.manifest("src.k/lib")["host"]
    (tmp_path / "main.cc").write_text(
        '#include <cstdio>\n#include "k/api.h"\n'
        'extern "C" void __wrap___cudaRegisterFunction(void*, void*, char* name) { puts(name); }\n'
        'int main() { printf("%g\\n", total({1, 2})); }'
    )
    command = [toolchain() / "bin/g++", "main.cc", "-Wl,--wrap=__cudaRegisterFunction"]
    command += [f"-I{built / directory}" for directory in host["include_dirs"]]
    output(*command, f"-L{built}", *host["link_flags"], cwd=tmp_path)
    lines = output(tmp_path / "a.out").splitlines()
    assert "_Z4fillPf" in lines
    assert lines[-1] == "3"


def diamond(rule, suffix, fields):
    def source(text):
        return ("#include <hip/hip_runtime.h>\n" if suffix == "hip" else "") + text

    files = {
        "src/base/base.h": "extern __device__ int calls; __device__ int base(int);",
        f"src/base/k.{suffix}": source(
            "__device__ int calls; __device__ int base(int x) { calls++; return x + 1; }"
        ),
        "src/top/BUILD": f"{rule}({fields})",
        f"src/top/k.{suffix}": source(
            '#include "left/api.h"\n#include "right/api.h"\n'
            "static __global__ void both(int* x) { *x = left(*x) + right(*x); }\n"
            'extern "C" void run(int* x) { both<<<1, 1>>>(x); }'
        ),
        "src/base/BUILD": f"{rule}(rdc=True)",
    }
    for side in ("left", "right"):
        files[f"src/{side}/BUILD"] = f"{rule}(rdc=True)"
        files[f"src/{side}/api.h"] = f"__device__ int {side}(int);"
        files[f"src/{side}/k.{suffix}"] = source(
            '#include "base/base.h"\n'
            "static __device__ __noinline__ int own(int x) { return base(x) + calls; }\n"
            f"__device__ int {side}(int x) {{ return own(x); }}"
        )
    return files


@pytest.mark.parametrize(
    ("rule", "suffix", "fields", "image"),
    [
        ("cuda_library", "cu", "rdc=True", "top.sm_90.cubin"),
        ("cuda_library", "cu", "lto=True", "top.sm_90.cubin"),
        ("cuda_library", "cu", "lto=True, output='shared'", "libtop.so"),
        ("hip_library", "hip", "rdc=True, archs=['gfx90a:xnack+']", "top.gfx90a_xnack+.hsaco"),
        ("hip_library", "hip", "rdc=True, archs=['gfx942'], output='shared'", "libtop.so"),
    ],
)
def test_a_diamond_is_linked_once_at_its_consumer(repo, rule, suffix, fields, image):
    repo.write(diamond(rule, suffix, fields))
    result = repo.run("package", "src/top")
    files = {name for name in repo.dist("src.top/top") if "/" not in name}
    assert files == {image, "caller.so", "manifest.json"}
    manifest = repo.manifest("src.top/top")
    if "shared" in fields:
        assert [function["name"] for function in manifest["functions"]] == ["run"]
    else:
        assert sum("device link" in process for process in result.processes) == 1
        assert [(k["name"], k["demangled"]) for k in manifest["kernels"]] == [
            ("both", "both(int*)")
        ]
        assert all(used["registers"] for used in manifest["kernels"][0]["archs"].values())


@pytest.mark.parametrize(
    ("build", "suffix"),
    [
        ("cuda_library(rdc=True)", "cu"),
        ("cuda_library(lto=True)", "cu"),
        ("hip_library(rdc=True)", "hip"),
    ],
)
def test_an_undefined_device_function_fails_the_build_by_its_readable_name(repo, build, suffix):
    source = "namespace n { __device__ int absent(float); } __global__ void k() { n::absent(1); }"
    repo.write({"src/k/BUILD": build, f"src/k/a.{suffix}": source})
    message = repo.fail("--hip-archs=['gfx942']", "package", "src/k")
    assert "src/k:k failed to link" in message
    assert "n::absent(float)" in message


def test_a_ready_made_archive_and_dynamic_parallelism_link(repo, tmp_path):
    tools = toolchain() / "bin"
    (tmp_path / "v.cu").write_text(
        "__device__ int vendor(int x) { return 3 * x; } __global__ void theirs(char, double*) {}"
    )
    nvcc = [tools / "nvcc", "-ccbin", tools / "g++", "-arch=sm_90", "-dc", "v.cu"]
    output(*nvcc, cwd=tmp_path)
    output(tools / "ar", "rcs", "libv.a", "v.o", cwd=tmp_path)
    repo.write(
        {
            "src/k/BUILD": "cuda_library(lto=parametrize(a=False, b=True), rdc=True, sources=['*.cu', '*.a'])",
            "src/k/libv.a": (tmp_path / "libv.a").read_bytes(),
            "src/k/a.cu": """\
                __device__ int vendor(int);
                static __global__ void child(int* x) { *x = vendor(*x); }
                __global__ void parent(int* x) { child<<<1, 1>>>(x); }
                """,
        }
    )
    repo.run("package", "::")
    for variant in "ab":
        assert list(repo.kernels(f"src.k/k@lto={variant}")) == ["child", "parent", "theirs"]
        theirs = repo.kernels(f"src.k/k@lto={variant}")["theirs"]["parameters"]
        assert [(each["offset"], each["size"]) for each in theirs] == [(0, 1), (8, 8)]
        image = repo.root / f"dist/src.k/k@lto={variant}/k.sm_90.cubin"
        symbols = map(str.split, output(tools / "readelf", "-sW", image).splitlines())
        defined = {words[-1] for words in symbols if "FUNC" in words and "UND" not in words}
        assert {"_Z6parentPi", "__cudaCDP2LaunchDeviceV2"} <= defined


def test_a_library_is_loaded_from_its_wheel_and_its_absence_names_the_requirement(repo):
    repo.write(
        {
            "src/k/BUILD": """\
                cuda_library(name="lib", output="shared", libraries=["curand", "cudart"])
                cuda_library(name="low", output="shared", libraries=["driver"], sources=["low/*.c"])
                python_sources()
                """,
            "src/k/a.cc": '#include <curand.h>\nextern "C" int version() { int v; curandGetVersion(&v); return v; }',
            "src/k/low/a.c": "#include <cuda.h>\nint start(void) { return cuInit(0); }",
            "src/k/main.py": "from k import lib\nprint(lib.version())",
        }
    )
    repo.run("package", "src/k:lib", "src/k:low")
    assert "libcuda.so.1" not in repo.dist("src.k/low")
    assert repo.manifest("src.k/low")["host"]["needs"][0]["soname"] == "libcuda.so.1"
    call = "import pants_gpu_runtime as r; print(r.load('dist/src.k/lib').functions['version']())"
    runtime = repo.options["pythonpath"][0]
    wheels = repo.root / "site"
    for name, component in (("a", "compiler"), ("b", "curand-runtime")):
        (wheels / "nvidia" / name).mkdir(parents=True)
        (wheels / "nvidia" / name / "lib").symlink_to(
            toolchain(component=component) / "targets/x86_64-linux/lib"
        )
    options = {"cwd": repo.root, "env": {"PYTHONPATH": f"{runtime}:{wheels}"}}
    assert output(sys.executable, "-c", call, **options).startswith("104")
    (wheels / "nvidia/b/lib").unlink()
    with pytest.raises(AssertionError, match="Add the requirement nvidia-curand"):
        output(sys.executable, "-c", call, **options)


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        ("cuda_library(libraries=['blas'])", "Use any of: cublas, cublasLt"),
        ("cuda_library(libraries=['cublas'], linkage='static')", 'Set `linkage="dynamic"`'),
        ("cuda_library(rdc=True, archs=['compute_90'])", "only PTX"),
        ("cuda_library(output='shared')", "undefined reference to `absent(int)'"),
        ("hip_library(libraries=['cublas'])", "`libraries` are NVIDIA's"),
    ],
)
def test_what_cannot_be_linked_says_why(repo, build, expected):
    source = 'int absent(int); extern "C" int f() { return absent(1); }'
    repo.write({"src/k/BUILD": build, "src/k/a.cu": source})
    assert expected in repo.fail("package", "src/k")


@pytest.mark.parametrize("platform", ["amd", "nvidia"])
def test_hip_host_code_builds_for_both_vendors(repo, platform):
    repo.write(
        {
            "src/k/BUILD": f"hip_library(output='shared', platform='{platform}', archs=['gfx942', 'gfx1100', 'sm_90'])",
            "src/k/a.hip": """\
                #include <hip/hip_runtime.h>
                struct Span { float* data; size_t size; };
                template <class T> __global__ void fill(T* x) { x[threadIdx.x] = 1; }
                extern "C" const char* launch(Span span, hipStream_t stream) {
                  float* scratch;
                  if (hipMalloc(&scratch, 4) != hipSuccess) return "no memory";
                  hipLaunchKernelGGL(fill<float>, dim3(1), dim3(span.size), 0, stream, span.data);
                  fill<<<1, 1, 0, stream>>>(scratch);
                  return hipGetErrorString(hipFree(scratch));
                }
                """,
            "src/k/b.c": "#include <hip/hip_runtime.h>\nint wait_all(void) { return hipDeviceSynchronize(); }",
        }
    )
    assert "warning" not in repo.run("package", "src/k").stderr
    files = repo.dist("src.k/k")
    launch, wait = json.loads(files["manifest.json"])["functions"]
    assert [p["layout"]["kind"] for p in launch["parameters"]] == ["struct", "stream"]
    assert [f["name"] for f in launch["parameters"][0]["layout"]["fields"]] == ["data", "size"]
    assert (launch["returns"]["type"], wait["name"]) == ("const char*", "wait_all")
    if platform == "amd":
        assert re.findall(rb"hipv4-amdgcn-amd-amdhsa--(gfx\d+)", files["libk.so"]) == [
            *(b"gfx1100", b"gfx942")
        ]
