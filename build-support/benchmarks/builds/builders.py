"""Each way to build a workload. All use the same locked compilers, and every core."""

from __future__ import annotations

import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from builds.measuring import CHECKOUT, free_port, run, tool
from builds.workloads import Workload

JOBS = len(os.sched_getaffinity(0))
PANTS = os.environ.get("PANTS_GPU_TEST_PANTS", str(CHECKOUT / "pants"))


class Builder:
    def __init__(self, root: Path, workload: Workload) -> None:
        self.root, self.workload = root, workload
        self.sources = root / "src/k"
        self.sources.mkdir(parents=True)

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.sources / name
            if not path.exists() or path.read_text() != text:
                path.write_text(text)

    def configure(self, archs: list[str]) -> None:
        """Never timed."""
        self.archs = archs

    def build(self) -> object:
        raise NotImplementedError

    def close(self) -> None:
        pass

    def flags(self) -> list[str]:
        if not self.workload.uses_cutlass:
            return []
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

    def configure(self, archs: list[str]) -> None:
        cuda = tool("compiler", "cuda-13.0")
        (self.root / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.27)\nproject(k CUDA)\nfile(GLOB sources src/k/*.cu)\n"
            "add_library(k OBJECT ${sources})\n"
            f"target_compile_options(k PRIVATE {' '.join(self.flags())})\n"
            f"set_target_properties(k PROPERTIES CUDA_STANDARD 17 {self.properties})\n"
        )
        settings = {
            "COMPILER": cuda / "bin/nvcc",
            "HOST_COMPILER": cuda / "bin/g++",
            "ARCHITECTURES": ";".join(f"{arch}-real" for arch in archs),
        }
        words = [f"-DCMAKE_CUDA_{name}={value}" for name, value in settings.items()]
        run("cmake", "-GNinja", "-S.", "-Bout", *words, cwd=self.root, env=self.environment())

    def build(self) -> None:
        run("ninja", "-Cout", f"-j{JOBS}", cwd=self.root, env=self.environment())


class CMakeFatbin(CMake):
    properties = "CUDA_FATBIN_COMPILATION ON"


class Sccache(CMake):
    properties = "CUDA_COMPILER_LAUNCHER sccache"

    def __init__(self, root: Path, workload: Workload) -> None:
        super().__init__(root, workload)
        self.port = free_port()
        run("sccache", "--start-server", env=self.environment())

    def environment(self) -> dict[str, str]:
        settings = {"DIR": self.root / "cache", "SERVER_PORT": self.port, "IDLE_TIMEOUT": 0}
        return {**super().environment(), **{f"SCCACHE_{k}": str(v) for k, v in settings.items()}}

    def close(self) -> None:
        run("sccache", "--stop-server", env=self.environment())


class Pants(Builder):
    """Packages the library: its cubins, fatbins and manifest."""

    target = "src/k"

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

    def configure(self, archs: list[str]) -> None:
        self.write({"BUILD": f"cuda_library(archs={[f'sm_{arch}' for arch in archs]})\n"})

    def pants(self, *arguments: str) -> str:
        return run(PANTS, *arguments, cwd=self.root)

    def build(self) -> str:
        return self.pants("package", self.target)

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


BUILDERS: dict[str, type[Builder]] = {
    **{"cmake": CMake, "pants": Pants, "pants-pex": PantsPex},
    **{"cmake-fatbin": CMakeFatbin, "cmake-sccache": Sccache, "bare": Bare},
}
