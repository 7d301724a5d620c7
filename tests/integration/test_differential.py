"""Random small repositories, built by the plugin and by one plain nvcc command on the real tree.

The cubins are equal, or the plugin refuses with a reason. For a longer run, set DIFFERENTIAL_CASES.
"""

import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import toolchain

CASES = int(os.environ.get("DIFFERENTIAL_CASES", 20))
BATCH = 20

DIRECTORIES = ["inc", "over", "my dir", "c#", "lib/é", "deep/real"]
HEADERS = ["v.h", "w+1.cuh", "sub/t.h", "limits.h", "cub/version.cuh"]
SOURCES = ["a.cu", "a b.cu", "a#1.cu", "größe.cu", "a.b.cu", "x/a.cu"]
FLAGS = [
    *(["-DA=1,B=2"], ["-D=A=3"], ["-D", "B=4"], ["-Xcompiler", "-DA=5"], ["--fmad=false"]),
    *(["-DB=6", "-UB"], ["-Xptxas", "-O1"], ["--prec-div", "false"], ["-ftz=true"]),
    *(["-Xcompiler=-funsigned-char"], ["--restrict"], ["-include", "{home}/v.h"]),
]
# Each with its size, and its dtype if the manifest may give one.
TYPES = {
    **{"int": (4, "int32"), "unsigned char": (1, "uint8"), "double": (8, "float64")},
    **{"long long": (8, "int64"), "__int128": (16, None), "bool": (1, "bool")},
    **{"High": (4, "uint32"), "Far": (8, "int64"), "Wide": (32, None), "Line": (64, None)},
    **{"Either": (8, None), "Bits": (4, None), "const float*": (8, None)},
}
DECLARATIONS = """\
enum High { HI = 0x80000000u }; enum Far { FAR = -0x100000000ll };
struct Wide { __int128 a; int b; }; struct alignas(64) Line { int v; };
union Either { int i; double d; }; struct Bits { unsigned a : 3, b : 9; };
"""
REASONS = ("No target that this library can see provides", "leaves a symlinked directory")


class Case:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.name, self.home = f"c{seed}", f"src/c{seed}"
        self.directories = chance.sample(DIRECTORIES, chance.randint(1, 3))
        self.link = "deep/real" in self.directories and chance.random() < 0.7
        self.source = chance.choice(SOURCES)
        chosen = chance.sample(FLAGS, chance.randint(0, 2))
        self.flags = [word.format(home=self.home) for flag in chosen for word in flag]
        self.types = chance.choices(list(TYPES), k=chance.randint(0, 4))
        self.files, self.marks = {}, []
        self.header("v.h")
        self.header("deep/v.h")
        for directory in self.directories:
            for name in chance.sample(HEADERS, chance.randint(1, 3)):
                self.header(f"{directory}/{name}")
        self.searched = ["ln" if d == "deep/real" and self.link else d for d in self.directories]
        self.files[self.source] = self.kernel()
        self.files["BUILD"] = self.build_file()

    def include(self):
        name = self.chance.choice([*HEADERS, "../v.h", "none.h"])
        spelled = self.chance.choice([f'"{name}"', f"<{name}>"])
        found = f"#if __has_include({spelled})\n#include {spelled}\n#endif\n"
        condition = self.chance.choice(["1", "1", "defined(A)", "__CUDA_ARCH__ >= 900", "0"])
        return f"#if {condition}\n{found}#endif\n"

    def header(self, path):
        """It leaves a macro, so that the kernel shows which files were read."""
        mark = f"M{len(self.marks)}"
        self.marks.append(mark)
        name = next((name for name in HEADERS[3:] if path.endswith(name)), None)
        more = "".join(self.include() for _ in range(0 if name else self.chance.randint(0, 2)))
        text = f"#ifndef {mark}\n#define {mark} (__LINE__ + __INCLUDE_LEVEL__ * {int(not name)})\n{more}#endif\n"
        self.files[path] = (f"#include_next <{name}>\n" if name else "") + text

    def kernel(self):
        includes = "".join(self.include() for _ in range(self.chance.randint(1, 4)))
        parameters = "".join(f", {name} p{index}" for index, name in enumerate(self.types))
        stores = "".join(
            f"#ifdef {mark}\n  out[{index}] = {mark};\n#endif\n"
            for index, mark in enumerate([*self.marks, "A", "B"])
        )
        math = "  x[0] = x[1] * x[2] + x[3] / x[4] + (char)out[99];\n"
        return f"{includes}{DECLARATIONS}__global__ void k(int* out, float* x{parameters}) {{\n{stores}{math}}}\n"

    def build_file(self):
        """Each directory is the target's own, another target's, or at times nobody's."""
        sources, own, others = [self.source], [], {}
        for directory in self.searched:
            globs = [f"{directory}/**/*"] if self.chance.random() < 0.9 else []
            if globs and self.chance.random() < 0.4:
                others[f"d{len(others)}"] = (globs, directory)
            else:
                sources += globs
                own.append(directory)
        self.searched = [*own, *(directory for _, directory in others.values())]
        lines = [
            f"cuda_library(name={name!r}, sources={globs}, include_dirs={[directory]})"
            for name, (globs, directory) in others.items()
        ]
        lines.append("cuda_library(name='base', sources=['v.h', 'deep/v.h'])")
        fields = f"sources={sources}, include_dirs={own}, flags={self.flags}"
        lines.append(
            f"cuda_library({fields}, dependencies={[':' + name for name in [*others, 'base']]})"
        )
        return "\n".join(lines)

    def write(self, repo):
        repo.write({f"{self.home}/{path}": text for path, text in self.files.items()})
        if self.link:
            (repo.root / self.home / "ln").symlink_to("deep/real")

    def by_nvcc(self, repo, programs):
        """Source roots are searched after `include_dirs`. ptxas records its flags, and so our -v."""
        searched = [*(f"{self.home}/{directory}" for directory in self.searched), "src", "."]
        made = repo.root.parent / f"{self.name}.cubin"
        command = [programs / "nvcc", "-ccbin", programs / "g++", "-std=c++17", *self.flags]
        command += [*(f"-I{directory}" for directory in searched), "-Xptxas=-v", "-arch=sm_90"]
        command += ["--cubin", f"{self.home}/{self.source}", "-o", made]
        ran = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return made.read_bytes()


@pytest.mark.parametrize("first", range(0, CASES, BATCH))
def test_the_code_is_plain_nvccs_or_the_build_is_refused(repo, first):
    cases = {case.home: case for case in map(Case, range(first, min(first + BATCH, CASES)))}
    count = len(cases)
    # With two libraries that offer every name, no case is inferred to depend on another.
    for decoy in ("src/one", "src/two"):
        repo.write({f"{decoy}/{name}": "" for name in HEADERS})
        repo.write({f"{decoy}/BUILD": "cuda_library(sources=['**/*h'], include_dirs=['.'])"})
    for case in cases.values():
        case.write(repo)
    while (result := repo.finish(repo.start("package", *cases))).code:
        assert any(reason in result.stderr for reason in REASONS), result.stderr
        del cases[re.search(r"(src/c\d+):c\d+", result.stderr.rpartition("[ERROR]")[2])[1]]
    print(f"equal: {len(cases)}, refused: {count - len(cases)}")
    assert len(cases) >= count / 2
    programs = toolchain() / "bin"
    with ThreadPoolExecutor(2) as pool:
        expected = list(pool.map(lambda case: case.by_nvcc(repo, programs), cases.values()))
    for case, cubin in zip(cases.values(), expected):
        directory = f"src.{case.name}/{case.name}"
        (ours,) = (data for name, data in repo.dist(directory).items() if name.endswith(".cubin"))
        assert ours == cubin, (case.name, case.files)
        parameters = repo.kernels(directory)["k"]["parameters"][2:]
        found = [(p["layout"]["size"], p["layout"].get("dtype")) for p in parameters]
        assert found == [TYPES[name] for name in case.types], case.name
