"""`toolchain = "system"`. The installations are real compilers, laid out as their makers do."""

import os
import shutil

import pytest

from harness import DEAD_MIRROR, KERNEL, toolchain

SOURCES = {
    "src/k/BUILD": "cuda_library()\ncuda_library(name='lib', output='shared', rdc=True)",
    "src/k/a.cu": f'#include <extra.h>\n{KERNEL}extern "C" int f(int x) {{ return x + EXTRA; }}',
}


def link(root, links):
    for name, target in links.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)


@pytest.fixture
def cuda(tmp_path):
    """NVIDIA's own layout, with one header that a test may change."""
    tree, root = toolchain(), tmp_path / "cuda 13"
    target = tree / "targets/x86_64-linux"
    link(root, {f"include/{path.name}": path for path in (target / "include").iterdir()})
    link(root, {"lib64": target / "lib", "nvvm": tree / "nvvm"})
    link(root, {f"bin/{n}": tree / "bin" / n for n in ("nvlink", "fatbinary", "ptxas")})
    (root / "bin/nvcc").write_text(f'#!/bin/sh\nexec {tree}/bin/nvcc -I"\\"{root}/include\\"" "$@"')
    (root / "bin/nvcc").chmod(0o755)
    (root / "include/extra.h").write_text("#define EXTRA 1")
    return root


def system(*flags, compiler=None):
    compiler = compiler or toolchain() / "bin/g++"
    return [
        *(f"--{scope}-toolchain=system" for scope in ("cuda", "hip", "shader")),
        *(f"--gpu-conda-mirror={DEAD_MIRROR}", f"--cuda-host-compiler={compiler}"),
        *flags,
    ]


def test_an_installed_toolkit_builds_and_an_upgrade_in_place_rebuilds(repo, cuda, tmp_path):
    repo.write(SOURCES)
    env = {"CUDA_PATH": str(tmp_path), "CUDA_HOME": str(cuda)}
    assert "a.cu" in repo.run(*system(), "package", "::", env=env).sources
    first = repo.hashes()
    assert [f["name"] for f in repo.manifest("src.k/lib")["functions"]] == ["f"]

    (cuda / "include/extra.h").touch()
    link(tmp_path, {"path/nvcc": cuda / "bin/nvcc"})
    on_path = {"PATH": f"{tmp_path}/path:{os.environ['PATH']}"}
    assert not repo.run(*system(), "package", "::", env=on_path).compiled

    (cuda / "include/extra.h").write_text("#define EXTRA 2")
    repo.run(*system(), "package", "::", env=env)
    assert repo.hashes()["src.k/lib/liblib.so"] != first["src.k/lib/liblib.so"]

    assert "extra.h" in repo.fail("package", "src/k", env=env), "the locked toolchain ignores it"


def test_a_failure_lists_each_place_and_its_reason(repo, cuda, tmp_path):
    repo.write(SOURCES)
    link(tmp_path, {"broken/include": cuda / "include", "broken/bin/nvcc": shutil.which("false")})
    env = {
        **{"CUDA_PATH": str(tmp_path), "CUDA_HOME": str(tmp_path / "broken")},
        **{"CUDA_ROOT": str(cuda), "CUDA_TOOLKIT_ROOT_DIR": "relative"},
    }
    message = repo.fail(*system("--cuda-version=<9"), "package", "src/k", env=env)
    assert f"{tmp_path} ($CUDA_PATH) has no include/cuda.h" in message
    assert "($CUDA_HOME) has a compiler that does not work" in message
    assert "($CUDA_ROOT) is version 13.0, and `[cuda].version` asks for <9" in message
    assert "($CUDA_TOOLKIT_ROOT_DIR) is not an absolute path" in message
    assert "/opt/cuda (the usual place)" in message

    explicit = system(f"--cuda-root={tmp_path}/absent")
    assert "is not a directory" in repo.fail(*explicit, "package", "src/k", env=env)

    repo.write({"src/k/BUILD": "cuda_library(libraries=['cudnn'])"})
    assert "set $CUDNN_LIB" in repo.fail(*system(), "package", "src/k", env=env)


def test_a_host_compiler_that_nvcc_rejects_is_named(repo, cuda, tmp_path):
    repo.write(SOURCES)
    future = tmp_path / "g++"
    future.write_text(f'#!/bin/sh\nexec {toolchain()}/bin/g++ -U__GNUC__ -D__GNUC__=99 "$@"')
    future.chmod(0o755)
    flags = system(f"--cuda-root={cuda}", compiler=future)
    message = repo.fail(*flags, "package", "src/k")
    assert "unsupported GNU version" in message
    assert "`[cuda].host_compiler`" in message


def test_an_environment_names_its_own_toolkit(new_repo):
    repo = new_repo(config='[environments-preview.names]\nown = "//:own"\n')
    repo.write(
        {
            "BUILD": f"local_environment(name='own', cuda_root='{toolchain()}', compatible_platforms=['linux_x86_64'])",
            "src/k/BUILD": "cuda_library(environment='own')",
            "src/k/a.cu": KERNEL,
        }
    )
    repo.run(*system("--cuda-root=/absent"), "package", "src/k")
    assert list(repo.kernels("src.k/k")) == ["fill"]


def test_an_installed_rocm_and_vulkan_sdk_build(repo, tmp_path):
    if not shutil.which("g++"):
        pytest.skip("an installed ROCm needs the machine's own g++")
    clang, rocm = toolchain("hip-6.2", "clang"), tmp_path / "rocm"
    link(rocm, {"amdgcn": clang / "lib/amdgcn", "llvm/lib": clang / "lib"})
    link(rocm, {"include": toolchain("hip-6.2", "rocm") / "include"})
    for name in ("clang", "lld", "llvm-readelf", "llvm-cxxfilt", "clang-offload-bundler"):
        link(rocm, {f"llvm/bin/{name}": clang / "bin" / (name if name == "lld" else f"{name}-20")})
    repo.write(
        {
            "src/k/BUILD": "hip_library(archs=['gfx942'])\nshader_library(name='s')",
            "src/k/a.hip": "#include <cmath>\n__global__ void k(float* x) { *x = sinf(*x); }",
            "src/k/b.comp": "#version 450\nvoid main() {}",
        }
    )
    env = {"ROCM_PATH": str(rocm), "VULKAN_SDK": str(toolchain("shader-2026.3", "glslc"))}
    repo.run(*system(), "package", "::", env=env)
    assert list(repo.kernels("src.k/k")) == ["k"]
    assert "b.comp.spv" in repo.dist("src.k/s")
