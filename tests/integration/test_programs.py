"""Programs and tests, and the libraries that other build systems link."""

import os
import shutil

import pytest

from harness import output, tool, toolchain

SOLVER = {
    "src/s/BUILD": """\
        cuda_library(name="lib", output="static", public_defines=['TILE=32', 'WHO="a b"'],
                     host_flags=["-fopenmp"], link_flags=["-lm", "-Wl,--defsym=mark=7"])
        cuda_binary(name="solve", sources=["main.cu"])
        cuda_binaries(name="demos", sources=["demo_*.cc"])
        cuda_tests(name="tests", args=["a b"], extra_env_vars=["WORD=x"], dependencies=[":data"])
        file(name="data", source="data.txt")
        """,
    "src/s/api.h": "#include <cuda_runtime.h>\nint threads();\nint launch(cudaStream_t);\n",
    "src/s/lib.cu": """\
        #include <iostream>
        #include "api.h"
        __global__ void fill() {}
        int launch(cudaStream_t stream) { fill<<<1, TILE, 0, stream>>>(); return cudaGetLastError(); }
        int threads() {
          int count = 0;
        #pragma omp parallel num_threads(3) reduction(+ : count)
          count += 1;
          std::cout << std::string("count").replace(0, 1, "C") << " ";
          return count;
        }
        """,
    "src/k/BUILD": "cuda_library()",
    "src/k/k.cuh": "__global__ void same(int*);",
    "src/k/used.cu": "__global__ void same(int* x) { *x = 1; }",
    "src/k/unused.cu": "__global__ void same(int* x) { *x = 2; }",
    "src/s/main.cu": """\
        #include <cstdio>
        #include "api.h"
        #include "k/k.cuh"
        int main(int count, char** words) {
          if (count > 2) same<<<1, 1>>>(nullptr);
          printf("%d %d %s %s", threads(), TILE, WHO, words[count - 1]);
        }
        """,
    "src/s/demo_a.cc": '#include <cstdio>\nint main() { puts("a"); }',
    "src/s/demo_b.cc": "int main() { return 3; }",
    "src/s/data.txt": "",
    "src/s/lib_test.cu": """\
        #include <cstdio>
        #include <cstdlib>
        int main(int, char** words) {
          printf("ran with %s %s\\n", words[1], getenv("WORD"));
          return !fopen("src/s/data.txt", "r");
        }
        """,
}


def test_programs_are_packaged_run_and_given_to_python_tests(repo, tmp_path):
    check = """\
        import subprocess
        def test_both():
            for path in ("src.s/demo_a/demo_a", "src/s/demo_a/demo_a"):
                assert subprocess.check_output(path) == b"a\\n"
        """
    demo = "['src/s/demo_a.cc:demos']"
    build = f"python_tests(dependencies={demo}, runtime_package_dependencies={demo})"
    repo.write({**SOLVER, "src/t/test_t.py": check, "src/t/BUILD": build})
    repo.run("package", "src/s:solve", "src/s:demos")
    assert sorted(repo.dist()) == [f"src.s/{name}/{name}" for name in ("demo_a", "demo_b", "solve")]
    moved = shutil.move(repo.root / "dist/src.s/solve", tmp_path / "moved")
    assert output(f"{moved}/solve", "x", env={}) == "Count 3 32 a b x"
    assert repo.finish(repo.start("run", "src/s/demo_b.cc")).code == 3
    repo.run("test", "src/t")


@pytest.mark.skipif(shutil.which("nvidia-smi"), reason="needs a machine with no GPU")
def test_a_test_is_built_and_skipped_with_no_gpu_and_run_with_one(repo, with_gpu):
    repo.write(SOLVER)
    command = ["test", "--output=all", "src/s:tests"]
    skipped = repo.run(*command)
    assert "is skipped. It needs a GPU" in skipped.stderr and "lib_test.cu" in skipped.sources
    assert "`[gpu].fail_without_gpu` is set" in repo.fail("--gpu-fail-without-gpu", *command)
    assert "ran with a b x" in repo.run(*command, env=with_gpu).stderr
    said = repo.finish(repo.start("--gpu-sanitizer=memcheck", *command, env=with_gpu)).stderr
    assert "COMPUTE-SANITIZER" in said


def test_hip_has_programs_and_tests(repo):
    source = "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main(int n, char**) { if (n > 1) k<<<1, 1>>>(); }"
    build = """\
        hip_binary(name="amd", sources=["a_test.hip"], archs=["gfx942"])
        hip_tests(name="nvidia", platform="nvidia", requires_gpu=False, timeout=60)
        """
    repo.write({"src/k/a_test.hip": source, "src/k/BUILD": build})
    assert "succeeded" in repo.run("test", "src/k:nvidia").stderr
    repo.run("package", "src/k:amd")
    assert b"amdhsa--gfx942" in repo.dist("src.k/amd")["amd"]


def test_tailor_writes_programs_and_tests_that_build(repo):
    repo.write(
        {
            "src/include/sum.h": "int sum(int, int);",
            "src/lib/sum.cc": "#include <sum.h>\n#include <cuda_runtime_api.h>\nint sum(int a, int b) { return a + b; }",
            "src/one/main.cc": '#include <sum.h>\n#include "inc/two.h"\nint main() { return sum(two(), -2); }',
            "src/one/inc/two.h": "int two();",
            "src/one/impl/two.cc": "int two() { return 2; }",
            "src/many/a.cc": "#include <cuda.h>\nint main() {}",
            "src/many/b_test.cc": '#include "../include/sum.h"\nint main() { return sum(0, 0); }',
            "src/other/main.cc": "int main() {}",
        }
    )
    repo.run("tailor", "::")
    assert not (repo.root / "src/other/BUILD").exists()
    repo.run("package", "::")
    programs = [path for path in repo.dist() if not path.startswith(("src.lib", "src.include"))]
    assert sorted(programs) == ["src.many/a/a", "src.many/b_test/b_test", "src.one/one/one"]
    assert [output(repo.root / "dist" / path) for path in programs] == ["", "", ""]
    repo.run("tailor", "--check", "::")


def test_a_link_error_names_the_target_that_defines_the_symbol(repo):
    repo.write(
        {
            "src/a/BUILD": "cuda_binary()",
            "src/a/main.cc": 'namespace n { int far(int); }\nextern "C" int cufftDestroy(int);\nint main() { return n::far(cufftDestroy(1)); }',
            "src/b/BUILD": "cuda_library(output='static')",
            "src/b/far.cc": "namespace n { int far(int x) { return x; } }",
        }
    )
    said = repo.fail("package", "src/a")
    assert "src/a:a lacks `n::far(int)`. src/b/far.cc, of src/b:b, defines it. Add src/b:b" in said
    assert "Add `cufft` to `libraries`" in said
    assert ".gpu" not in said and "/proc/self" not in said and "collect2" not in said


def test_exceptions_cross_libraries_that_share_the_systems_runtime(repo, tmp_path):
    repo.write(
        {
            "src/k/BUILD": "cuda_library(output='shared', link_flags=['-lstdc++'])",
            "src/k/a.cc": """\
                #include <iostream>
                #include <stdexcept>
                void fail(std::string why) {
                  std::cout << why.replace(0, 1, "W");
                  throw std::out_of_range(why);
                }
                """,
        }
    )
    repo.run("package", "src/k")
    library = repo.root / "dist/src.k/k/libk.so"
    versions = output(toolchain() / "bin/readelf", "-V", library).split()
    assert max(int(v[12:]) for v in versions if v.startswith("GLIBCXX_3.4.")) <= 28
    main = '#include <stdexcept>\nvoid fail(std::string);\nint main() { try { fail("why"); } catch (std::out_of_range&) { return 0; } return 1; }'
    words = ["-xc++", "-", "-xnone", library, f"-L{toolchain()}/lib", "-o", tmp_path / "main"]
    output(toolchain() / "bin/g++", *words, input=main)
    assert output(tmp_path / "main") == "Why"


@pytest.fixture
def exported(repo, tmp_path):
    """Both kinds of library, moved away from the repository."""
    build = "cuda_library(name='{0}', output='{0}', public_defines=['TILE=32', 'WHO=\"a b\"'], host_flags=['-fopenmp'])\n"
    code = {path: SOLVER[path] for path in ("src/s/api.h", "src/s/lib.cu")}
    repo.write({**code, "src/s/BUILD": build.format("static") + build.format("shared")})
    repo.write(
        {
            "src/s/c.cc": '#include <cufft.h>\n#include "api.h"\nextern "C" int count() { return threads(); }'
        }
    )
    repo.run("package", "::")
    return shutil.move(repo.root / "dist/src.s", tmp_path / "elsewhere")


def test_cmake_takes_a_library_in_one_line(exported, tmp_path):
    lines = ["cmake_minimum_required(VERSION 3.18)", "project(user CXX)"]
    for name in ("static", "shared"):
        lines += [f"find_package({name} REQUIRED)", f"add_executable({name}_user main.cc)"]
        lines += [f"target_link_libraries({name}_user {name}::{name})"]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    (tmp_path / "main.cc").write_text(
        '#include <iostream>\n#include "s/api.h"\nint main() { std::cout << threads() << TILE << WHO; }'
    )
    env = {**os.environ, "PATH": f"{tool('cmake')}/bin:{os.environ['PATH']}"}
    env["CXX"] = shutil.which("g++") or str(toolchain() / "bin/g++")
    prefixes = f"-DCMAKE_PREFIX_PATH={exported}/static;{exported}/shared"
    output("cmake", "-GNinja", "-Bout", prefixes, cwd=tmp_path, env=env)
    output("cmake", "--build", "out", cwd=tmp_path, env=env)
    for name in ("static", "shared"):
        assert output(tmp_path / f"out/{name}_user") == "Count 332a b"


def test_cargo_takes_a_library_in_one_line(exported, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "Cargo.toml").write_text(
        '[package]\nname = "user"\nversion = "0.1.0"\nedition = "2021"\n[build-dependencies]\npkg-config = "=0.3.32"\n'
    )
    (tmp_path / "src/main.rs").write_text(
        'extern "C" { fn count() -> i32; }\nfn main() { assert_eq!(unsafe { count() }, 3); }'
    )
    for name in ("static", "shared"):
        (tmp_path / "build.rs").write_text(
            f'fn main() {{ pkg_config::probe_library("{name}").unwrap(); }}'
        )
        env = {**os.environ, "PKG_CONFIG_PATH": f"{exported}/{name}/lib/pkgconfig"}
        env["PATH"] = f"{tool('cargo')}/bin:{env['PATH']}:{toolchain()}/bin"
        env.update(CARGO_HOME=str(tmp_path / "home"), RUSTFLAGS="-Clinker=gcc")
        output("cargo", "build", "--quiet", cwd=tmp_path, env=env)
        assert output(tmp_path / "target/debug/user") == "Count "
