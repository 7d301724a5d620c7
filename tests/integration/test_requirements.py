"""Third-party code: each kind of `native_requirement`, and NVIDIA's libraries by their includes."""

import hashlib
import os
import shutil
import sys
import tarfile

from harness import DEAD_MIRROR, git, output, serving

LOCK = ["gpu-lock", "--platforms=['linux-64']"]


def needs(repo, directory):
    return [need["soname"] for need in repo.manifest(directory)["host"]["needs"]]


def test_conda_packages_are_locked_inferred_and_travel_with_what_links_them(repo, tmp_path):
    repo.write(
        {
            "3rdparty/BUILD": """\
                native_requirement(name="fmt", conda="fmt=11")
                native_requirement(name="eigen", conda="eigen")
                native_requirement(name="zlib", conda="zlib")
                native_requirement(name="gtest", conda="gtest")
                """,
            "src/k/BUILD": """\
                cuda_library(name="lib", output="shared")
                cuda_binary(name="solve", sources=["main.cc"])
                cuda_tests(name="tests", sources=["lib_test.cc"], requires_gpu=False)
                python_sources(name="py")
                pex_binary(name="app", entry_point="app.py")
                """,
            "src/k/lib.h": 'extern "C" const char* describe(int n);',
            "src/k/lib.cc": """\
                #include <Eigen/Core>
                #include <fmt/format.h>
                #include <zlib.h>
                #include "lib.h"
                const char* describe(int n) {
                  static std::string text;
                  try { text = fmt::format(fmt::runtime("{:z}"), n); }
                  catch (const fmt::format_error&) {
                    text = fmt::format("{} {}", Eigen::Vector2i(n, 2).sum(), crc32(0, (const Bytef*)"a", 1));
                  }
                  return text.c_str();
                }
                """,
            "src/k/main.cc": '#include <iostream>\n#include "lib.h"\nint main() { std::cout << describe(1); }',
            "src/k/lib_test.cc": """\
                #include <gtest/gtest.h>
                #include "lib.h"
                TEST(Lib, Describes) { EXPECT_EQ(describe(2)[0], '4'); }
                TEST(Lib, Fails) { EXPECT_EQ(1, 2); }
                """,
            "src/k/app.py": "from k import lib\nprint(lib.describe(3))",
        }
    )
    said = repo.fail("package", "src/k:solve")
    assert "3rdparty/native.lock does not exist" in said and "pants gpu-lock" in said
    repo.run(*LOCK)
    assert "://" not in (repo.root / "3rdparty/native.lock").read_text()
    assert repo.run("dependencies", "src/k:lib").stdout.split() == [
        f"3rdparty:{name}" for name in ("eigen", "fmt", "zlib")
    ]
    built = repo.run("package", "src/k:solve", "src/k:app")
    assert not any("Load CUDA" in process for process in built.processes)
    moved = shutil.move(repo.root / "dist/src.k/solve", tmp_path / "moved")
    assert {"libfmt.so.11", "libz.so.1", "libstdc++.so.6"} < set(os.listdir(moved))
    assert output(f"{moved}/solve", env={}) == "3 3904355907"
    assert output(sys.executable, repo.root / "dist/src.k/app.pex") == "5 3904355907\n"
    assert "Lib.Fails" in repo.fail("test", "--report", "src/k:tests")
    (report,) = repo.dist("test/reports").values()
    assert b'tests="2" failures="1"' in report
    build = (repo.root / "3rdparty/BUILD").read_text()
    repo.write({"3rdparty/BUILD": build + 'native_requirement(name="old", conda="fmt=10")'})
    assert "is stale: 3rdparty:old asks for `fmt=10`" in repo.fail("check", "src/k:lib")
    locked = (repo.root / "3rdparty/native.lock").read_bytes()
    assert "cannot supply eigen, fmt=10, fmt=11, gtest, zlib together" in repo.fail(*LOCK)
    assert (repo.root / "3rdparty/native.lock").read_bytes() == locked


PROGRAM = {
    "src/k/BUILD": "cuda_binary(name='p')",
    "src/k/main.c": '#include <stdio.h>\n#include <vendor.h>\nint main() { printf("%d", SCALED); }',
}


def test_an_archive_gives_headers_and_libraries(repo, vendor, tmp_path):
    with tarfile.open(tmp_path / "v.tar.gz", "w:gz") as archive:
        archive.add(vendor, "vendor-1.0")
    digest = hashlib.sha256((tmp_path / "v.tar.gz").read_bytes()).hexdigest()

    def declare(sha256=digest, link=()):
        fields = f"url='{url}/v.tar.gz', sha256='{sha256}', link={list(link)}, defines=['SCALE=2']"
        repo.write({**PROGRAM, "BUILD": f"native_requirement(name='vendor', {fields})"})

    with serving(tmp_path) as (url, _):
        declare(sha256="0" * 64)
        assert f"its SHA-256 is {digest}" in repo.fail("--gpu-download-retries=0", "run", "src/k:p")
        declare()
        said = repo.fail("run", "src/k:p")
    assert "src/k:p lacks `answer`. libvendor of //:vendor defines it. Add `vendor` to its" in said
    assert ".gpu" not in said and "/proc/self" not in said and "0.o" not in said
    declare(link=["vendor"])
    assert repo.run("run", "src/k:p").stdout == "84"


def test_a_commit_gives_device_headers_which_may_include_nvidias(repo, tmp_path):
    (tmp_path / "include/kittens").mkdir(parents=True)
    (tmp_path / "include/kittens/all.cuh").write_text(
        f"// {tmp_path}\n#include <curand_kernel.h>\n"
        "__device__ inline unsigned draw() { curandState s{}; return curand(&s); }"
    )
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "first")
    fields = f"repository='{tmp_path.as_uri()}', commit='{git(tmp_path, 'rev-parse', 'HEAD')}'"
    repo.write(
        {
            "BUILD": f"native_requirement(name='kittens', {fields})",
            "src/k/BUILD": "cuda_library()",
            "src/k/a.cu": "#include <kittens/all.cuh>\n__global__ void k(unsigned* x) { *x = draw(); }",
        }
    )
    repo.run("package", "src/k")
    assert list(repo.kernels("src.k/k")) == ["k"]


def test_nvidias_libraries_link_from_their_includes_and_only_those_called_are_needed(repo):
    called = {
        "cublas_v2.h": "cublasCreate",
        "cudnn.h": "cudnnCreate",
        "cufft.h": "cufftCreate",
        "cusolverDn.h": "cusolverDnCreate",
        "npp.h": "nppsSet_8u_Ctx",
        "nvJitLink.h": "nvJitLinkCreate",
        "nvml.h": "nvmlShutdown",
        "nvrtc.h": "nvrtcVersion",
        "nvtx3/nvToolsExt.h": "nvtxRangePop",
        "cuda_profiler_api.h": "cudaProfilerStart",
    }
    code = [
        f"#include <{header}>\nvoid* use_{name} = (void*){name};" for header, name in called.items()
    ]
    code += [
        "#include <curand.h>\n#include <thrust/version.h>\n#ifdef MANY\n#include <nccl.h>\n#endif"
    ]
    repo.write({"src/k/a.cc": "\n".join(code), "src/k/BUILD": "cuda_library(output='shared')"})
    loaded = " ".join(repo.run("package", "src/k").processes)
    assert "Load nccl" not in loaded and "Load cublas for" not in loaded
    assert [soname.split(".")[0][3:] for soname in needs(repo, "src.k/k")] == [
        *("cublasLt", "nvJitLink", "cublas", "cusparse", "nppc", "cudnn", "cufft", "cusolver"),
        *("npps", "nvidia-ml", "nvrtc"),
    ]
    assert sum(map(len, repo.dist().values())) < 4e6
    lock = repo.options["pythonpath"][0] + "/pants_gpu/locks/cuda-13.0.toml"
    with open(lock) as file:
        tables = file.read().split("\n\n")
    # Another hash makes it a package that no cache holds.
    tables = [
        t.rpartition("sha256")[0] + f'sha256 = "{"0" * 64}"' if '"nccl"' in t else t for t in tables
    ]
    repo.write(
        {
            "lock": "\n\n".join(tables),
            "src/k/BUILD": "cuda_library(output='shared', defines=['MANY'])",
        }
    )
    offline = [
        "--cuda-lockfile=lock",
        f"--gpu-conda-mirror={DEAD_MIRROR}",
        "--gpu-download-retries=0",
    ]
    assert "Download nccl" in repo.fail(*offline, "check", "src/k")


def test_each_missing_header_is_given_its_own_remedy(repo):
    remedies = {
        "mpi.h": 'Add `native_requirement(name="mpi", conda="mpich")`',
        "deep/lost.h": "src/inc/deep/lost.h, which no target owns. Put it in the `sources` of",
        "owned.h": "Add `.` to the `include_dirs` of src/other:other",
        "windows.h": "is for another operating system",
        "nothing.h": "the repository has no such file",
    }
    repo.write({f"src/k/s{i}.cc": f"#include <{header}>" for i, header in enumerate(remedies)})
    repo.write(
        {"src/inc/deep/lost.h": "", "src/other/owned.h": "", "src/other/BUILD": "cuda_library()"}
    )
    repo.write({"src/k/BUILD": "cuda_library(output='static')"})
    said = repo.fail("package", "src/k")
    assert [remedy for remedy in remedies.values() if remedy not in said] == []
