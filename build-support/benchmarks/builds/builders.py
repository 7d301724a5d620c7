"""Each way to build a workload. All use the same locked compilers, and every core."""

from __future__ import annotations

import json
import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from builds.measuring import CHECKOUT, free_port, run, tool
from builds.simulation import Steps
from builds.workloads import HEADER_SUFFIXES, Workload

JOBS = len(os.sched_getaffinity(0))
TORCH_PYTHON = CHECKOUT / "build-support/torch"
PANTS = os.environ.get("PANTS_GPU_TEST_PANTS", str(CHECKOUT / "pants"))


class Builder:
    def __init__(self, root: Path, workload: Workload) -> None:
        self.root, self.workload = root, workload
        self.sources = root / "src/k"
        self.sources.mkdir(parents=True)
        self.pythons = ["3.12"]

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.sources / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists() or path.read_text() != text:
                path.write_text(text)

    def configure(self, archs: list[str]) -> None:
        """Never timed."""
        self.archs = archs

    def build(self) -> object:
        raise NotImplementedError

    def warm_up(self) -> None:
        """Starts daemons and loads toolchains."""

    def steps(self) -> Steps:
        """Those that the last build ran, if the builder tells."""
        return {}

    def close(self) -> None:
        pass

    def flags(self) -> list[str]:
        if not self.workload.uses_cutlass:
            return list(self.workload.flags)
        headers = tool("cutlass-4.3.5", "cutlass-releases") / "include"
        return ["--expt-relaxed-constexpr", f"-isystem={headers}"]


class Bare(Builder):
    """`nvcc --ptx`, then `ptxas`, for everything, every time."""

    def build(self) -> None:
        tools = tool("compiler", "cuda-13.0") / "bin"
        nvcc = [str(tools / "nvcc"), f"-ccbin={tools / 'g++'}", "-std=c++17", *self.flags()]

        def compile_one(source: Path, arch: str) -> None:
            ptx = self.root / f"{source.stem}.{arch}.ptx"
            run(*nvcc, f"-arch=compute_{arch}", "--ptx", source, "-o", ptx)
            run(tools / "ptxas", f"-arch=sm_{arch}", ptx, "-o", ptx.with_suffix(".cubin"))

        jobs = [(source, arch) for source in self.sources.glob("*.cu") for arch in self.archs]
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(lambda job: compile_one(*job), jobs))


class CMake(Builder):
    properties = ""

    def environment(self) -> dict[str, str]:
        programs = [tool("cmake") / "bin", tool("compiler", "cuda-13.0") / "bin"]
        return {**os.environ, "PATH": ":".join([*map(str, programs), os.environ["PATH"]])}

    def lists(self) -> list[str]:
        """Host code is built as ours is: optimised, and position-independent."""
        workload = self.workload
        flags = " ".join(self.flags())
        lines = ["cmake_minimum_required(VERSION 3.27)", "project(k CUDA CXX)"]
        lines.append(f'add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:SHELL:{flags}>")')
        directories = [f"src/k/{each}" for each in workload.include_dirs]
        lines.append(f"include_directories({' '.join(directories)})")
        lines.append("include_directories(SYSTEM ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})")
        if workload.has_host_code:
            lines += ["add_compile_options(-O2)", "set(CMAKE_POSITION_INDEPENDENT_CODE ON)"]
        for each in workload.targets:
            kind = {"kernels": "OBJECT", "program": ""}.get(each.output, each.output.upper())
            sources = " ".join(f'"src/k/{path}"' for path in each.sources)
            lines.append(f"add_{'library' if kind else 'executable'}({each.name} {kind} {sources})")
            properties = f"CUDA_STANDARD 17 CXX_STANDARD 17 {self.properties}"
            lines.append(f"set_target_properties({each.name} PROPERTIES {properties})")
        return lines

    def configure(self, archs: list[str]) -> None:
        cuda = tool("compiler", "cuda-13.0")
        (self.root / "CMakeLists.txt").write_text("\n".join([*self.lists(), ""]))
        settings = {
            "CXX_COMPILER": cuda / "bin/g++",
            "CUDA_COMPILER": cuda / "bin/nvcc",
            "CUDA_HOST_COMPILER": cuda / "bin/g++",
            "CUDA_ARCHITECTURES": ";".join(f"{arch}-real" for arch in archs),
        }
        words = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]
        # CMake's second run changes the command that links a program.
        for _ in range(2):
            run("cmake", "-GNinja", "-S.", "-Bout", *words, cwd=self.root, env=self.environment())

    def build(self) -> None:
        self.said = run("ninja", "-Cout", f"-j{JOBS}", cwd=self.root, env=self.environment())

    def steps(self) -> Steps:
        """In Ninja's log, the last line for a file counts. A link waits for its own objects."""
        rows = [
            line.split("\t") for line in (self.root / "out/.ninja_log").read_text().splitlines()
        ]
        seconds = {row[3]: (int(row[1]) - int(row[0])) / 1000 for row in rows[1:]}
        made = [path for path in seconds if f" {path}\n" in self.said]
        names = {path: Path(path).stem.removeprefix("lib") for path in made}
        return {
            path: (seconds[path], [o for o in made if f"/{names[path]}.dir/" in o and o != path])
            for path in made
        }


class CMakeFatbin(CMake):
    properties = "CUDA_FATBIN_COMPILATION ON"


class Sccache(CMake):
    properties = "CUDA_COMPILER_LAUNCHER sccache CXX_COMPILER_LAUNCHER sccache"

    def __init__(self, root: Path, workload: Workload) -> None:
        super().__init__(root, workload)
        self.port = free_port()
        run("sccache", "--start-server", env=self.environment())

    def environment(self) -> dict[str, str]:
        settings = {"DIR": self.root / "cache", "SERVER_PORT": self.port, "IDLE_TIMEOUT": 0}
        return {**super().environment(), **{f"SCCACHE_{k}": str(v) for k, v in settings.items()}}

    def close(self) -> None:
        run("sccache", "--stop-server", env=self.environment())


class SetupPy(CMake):
    """`torch.utils.cpp_extension`, with Ninja."""

    def environment(self) -> dict[str, str]:
        cuda = tool("compiler", "cuda-13.0")
        target = cuda / "targets/x86_64-linux"
        return {
            **super().environment(),
            **{"CUDA_HOME": str(cuda), "CC": str(cuda / "bin/gcc"), "CXX": str(cuda / "bin/g++")},
            **{"CPATH": str(target / "include"), "LIBRARY_PATH": str(target / "lib")},
            "MAX_JOBS": str(JOBS),
            "TORCH_CUDA_ARCH_LIST": ";".join(f"{arch[:-1]}.{arch[-1]}" for arch in self.archs),
        }

    def warm_up(self) -> None:
        run(TORCH_PYTHON, "-c", "import torch.utils.cpp_extension")

    def configure(self, archs: list[str]) -> None:
        """Its sources have no debug information, like ours, and unlike those of a default build."""
        self.archs = archs
        sources = [f"src/k/{path}" for path in self.workload.targets[0].sources]
        flags = {"cxx": ["-O2", "-g0"], "nvcc": ["-O2", *self.flags()]}
        (self.root / "setup.py").write_text(
            "from setuptools import setup\n"
            "from torch.utils.cpp_extension import BuildExtension, CUDAExtension\n"
            f"module = CUDAExtension('k', {sources}, extra_compile_args={flags})\n"
            "setup(name='k', ext_modules=[module], cmdclass={'build_ext': BuildExtension})\n"
        )

    def build(self) -> None:
        """setuptools has a directory for each Python. A new one stands in for another Python's."""
        where = [f"--build-temp=temp{self.pythons[-1]}", "--force"]
        run(TORCH_PYTHON, "setup.py", "build_ext", *where, cwd=self.root, env=self.environment())

    def steps(self) -> Steps:
        return {}


class Pants(Builder):
    """Packages the workload's targets."""

    target = "src/k:"

    def __init__(self, root: Path, workload: Workload, plugin: bool = True) -> None:
        super().__init__(root, workload)
        backends = ["pants.backend.python", *(["pants_gpu.cuda"] if plugin else [])]
        (root / "pants.toml").write_text(
            f"[GLOBAL]\nbackend_packages = {backends}\n"
            f"pythonpath = ['{CHECKOUT / 'src/python'}']\n"
            f"local_store_dir = '{root}.store'\nprocess_execution_local_parallelism = {JOBS}\n"
            "log_levels_by_target = \"{'process_execution::local': 'debug'}\"\n"
            "[anonymous-telemetry]\nenabled = false\n[source]\nroot_patterns = ['/src']\n"
            f"[python-bootstrap]\nsearch_path = ['{sys.base_prefix}/bin']\n"
            "[python]\ninterpreter_constraints = ['==3.12.*']\n"
        )
        (root / "src/main.py").write_text("from k import k\n" if plugin else "")
        (root / "src/BUILD").write_text(
            "python_sources()\npex_binary(name='main', entry_point='main.py')\n"
            + ("cutlass_headers(name='cutlass', version='4.3.5')\n" if plugin else "")
        )
        if workload.is_extension:
            shutil.copytree(CHECKOUT / "extras/pytorch/3rdparty", root / "3rdparty")

    def configure(self, archs: list[str]) -> None:
        workload = self.workload
        headers = f"sources={['**/*' + suffix for suffix in HEADER_SUFFIXES]}"
        lines = [
            f"cuda_library(name='headers', {headers}, include_dirs={[*workload.include_dirs]})"
        ]
        for each in workload.targets:
            start = "binary(" if each.output == "program" else f"library(output={each.output!r}, "
            start += f"python_versions={self.pythons}, " if workload.is_extension else ""
            lines.append(
                f"cuda_{start}name={each.name!r}, sources={each.sources}, "
                f"flags={[*workload.flags]}, archs={[f'sm_{arch}' for arch in archs]})"
            )
        self.write({"BUILD": "\n".join([*lines, ""])})

    def warm_up(self) -> None:
        header = "cutlass/version.h" if self.workload.uses_cutlass else "cuda_runtime.h"
        (self.root / "src/warm").mkdir()
        (self.root / "src/warm/a.cu").write_text(f"#include <{header}>\n__global__ void k() {{}}")
        (self.root / "src/warm/BUILD").write_text("cuda_library(archs=['sm_80'])")
        if self.workload.is_extension:
            fields = "archs=['sm_80'], output='extension', python_versions=['3.12', '3.13']"
            includes = "#include <Python.h>\n#include <torch/version.h>"
            (self.root / "src/warm/b.cc").write_text(includes)
            (self.root / "src/warm/BUILD").write_text(f"cuda_library({fields})")
        self.pants("package", "src/warm")

    def pants(self, *arguments: str) -> str:
        return run(PANTS, *arguments, cwd=self.root)

    def build(self) -> str:
        self.said = self.pants("package", self.target)
        return self.said

    def steps(self) -> Steps:
        """The log says which ran. To the report, which is a later run, all are cached."""
        report = self.root / ".timings.json"
        self.pants("gpu-report", "--timings", "--format=json", f"--output-file={report}", "src/k:")
        return {
            s["id"]: (s["seconds"], s["after"])
            for s in json.loads(report.read_text())["steps"]
            if f"Compile {s['source'] or 'a library'} for {s['arch']} ({s['stage']})" in self.said
        }

    def daemon(self) -> int | None:
        return next((int(path.read_text()) for path in self.root.glob(".p*/**/pantsd/pid")), None)

    def close(self) -> None:
        if pid := self.daemon():
            os.kill(pid, signal.SIGTERM)
            time.sleep(1)
        shutil.rmtree(f"{self.root}.store", ignore_errors=True)


class PantsPex(Pants):
    """Packages a program that imports the library."""

    target = "src:main"

    def warm_up(self) -> None:
        super().warm_up()
        (self.root / "src/warm.py").write_text("")
        with (self.root / "src/BUILD").open("a") as build:
            build.write("pex_binary(name='warm', entry_point='warm.py')\n")
        self.pants("package", "src:warm")

    def steps(self) -> Steps:
        return {}


BUILDERS: dict[str, type[Builder]] = {
    **{"cmake": CMake, "pants": Pants, "pants-pex": PantsPex},
    **{"cmake-fatbin": CMakeFatbin, "cmake-sccache": Sccache, "bare": Bare, "setup.py": SetupPy},
}
