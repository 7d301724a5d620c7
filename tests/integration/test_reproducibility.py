"""The same sources give the same bytes, wherever they are built."""

import os

from harness import DEAD_MIRROR, GPU_BACKENDS, KERNEL, LAUNCHER

FILES = {
    "src/k/BUILD": """\
        for level in ["none", "lines", "full"]:
            cuda_library(name=level, debug_info=level, archs=["90"], sources=["*.cu", "*.cuh"])
            hip_library(name=f"hip_{level}", debug_info=level, archs=["gfx942"])
            shader_library(name=f"shader_{level}", debug_info=level)
            linked = dict(debug_info=level, sources=["a.cu", "*.cuh", "host/*"])
            cuda_library(name=f"so_{level}", output="shared", **linked)
            cuda_library(name=f"a_{level}", output="static", rdc=True, **linked)
            cuda_library(name=f"lto_{level}", lto=True, debug_info=level, sources=["private.cu"])
            cuda_library(name=f"lto_so_{level}", output="shared", lto=True, debug_info=level, sources=["private.cu"])
            hip_library(name=f"hip_so_{level}", output="shared", rdc=level == "lines", debug_info=level, archs=["gfx942"])
        cuda_library(name="control", sources=["control/a.cu"])
        """,
    "src/k/h.cuh": "inline __device__ const char* where() { return __FILE__; }",
    "src/k/a.cu": """\
        #include <cassert>
        #include <cmath>
        #include <cuda_fp16.h>
        #include "h.cuh"
        namespace { __device__ __noinline__ int hidden(int x) { return x + where()[x]; } }
        __global__ void k(int* x, half* h) {
          assert(x);
          *x = hidden(*x) + std::sqrt(1.f * *x);
          h[0] = __hadd(h[1], h[2]);
        }
        """,
    "src/k/private.cu": "static __device__ int n; namespace { __global__ void only() { n++; } }",
    "src/k/b.hip": """\
        #include <cassert>
        #include "h.cuh"
        namespace { __device__ int calls; }
        static __global__ void k(float* x) { assert(x); *x = sinf(calls++) + *where(); }
        """,
    "src/k/host/d.cc": 'namespace { int n; }\nextern "C" const char* f() { return __FILE__ + n++; }',
    "src/k/c.comp": '#version 450\n#include "h.glsl"\nvoid main() { helper(); }',
    "src/k/h.glsl": "void helper() {}",
    "src/k/control/a.cu": "__device__ char when[] = __TIME__;",
}


def test_checkouts_that_share_nothing_give_the_same_bytes(repo, new_repo, tmp_path):
    repo.write(FILES)
    repo.run("package", "::")
    first = repo.hashes()

    hostile = tmp_path / "hostile"
    hostile.mkdir()
    for name in ("gcc", "g++", "nvcc", "ptxas", "as", "gawk", "clang", "lld", "glslc"):
        (hostile / name).write_text("#!/bin/sh\nexit 1\n")
        (hostile / name).chmod(0o755)
    (hostile / "cassert").write_text("#error from the host")
    environment = {
        "PATH": f"{hostile}:{os.environ['PATH']}",
        "CPATH": str(hostile),
        "NVCC_PREPEND_FLAGS": "-G",
        "USER": "someone",
        "TZ": "Asia/Tokyo",
    }
    # With another Pants under test, this also compares the two releases.
    other = new_repo(
        "a much longer path/é",
        own_store=True,
        pants=LAUNCHER,
        backends=GPU_BACKENDS,
        pantsd=False,
        local_execution_root_dir=str(tmp_path),
    )
    other.write(FILES)
    for path in other.root.glob("src/**/*"):
        os.utime(path, (1e9, 1e9))
    # What has been fetched once needs no network.
    rebuilt = other.run(f"--gpu-conda-mirror={DEAD_MIRROR}", "package", "::", env=environment)
    assert rebuilt.sources >= {"a.cu", "private.cu", "b.hip", "c.comp", "d.cc"}
    second = other.hashes()
    assert first.keys() == second.keys()
    endings = {name.rpartition(".")[2] for name in first}
    assert endings >= {"cubin", "ptx", "fatbin", "hsaco", "spv", "so", "a", "json"}
    assert {name.split("/")[1] for name in first if first[name] != second[name]} == {"control"}
    assert not any(str(tmp_path).encode() in data for data in other.dist().values())


def test_a_goal_names_the_files_that_differ_and_the_cause(repo):
    repo.write(
        {
            "src/k/BUILD": "cuda_library(name='good', sources=['a.cu'])\npython_sources()\n"
            "cuda_library(name='dated', sources=['b.cu', 'h.cuh', 'a.cu'])",
            "src/k/main.py": "from k import good",
            "src/k/a.cu": "// Not __TIME__.\n" + KERNEL,
            "src/k/b.cu": '#include "h.cuh"\n__device__ char when[] = WHEN;',
            "src/k/h.cuh": "\n#define WHEN __DATE__",
        }
    )
    for _ in range(2):
        result = repo.run("gpu-repro", "src/k/main.py")
        assert result.stdout == "src/k:good: 4 files, the same in both builds\n"
        assert sum("(ptx)" in process for process in result.processes) == 2
    assert repo.fail("gpu-repro", "src/k:dated").splitlines()[-4:] == [
        "src/k:dated: NOT reproducible",
        "  differs: b.fatbin",
        "  differs: b.sm_90.cubin",
        "  likely cause: src/k/h.cuh:2 uses __DATE__, which reads the clock.",
    ]
