"""Host code in stages: what each edit runs again, and that the result is plain nvcc's."""

import io
import json
import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from harness import CHECKOUT, output, toolchain

EDITS = int(os.environ.get("PANTS_GPU_EDITS", "6"))
HEADER = "#pragma once\n__device__ inline float scale(float x) { return x * 2; }\n"
LAUNCHER = """\
#include "h.cuh"
namespace {
__global__ void k(float* x) {
  x[0] = scale(x[1]);
}
}
extern "C" int plain(int);
extern "C" int launch(float* x) { k<<<1, 1>>>(x); return plain(1); }
"""
PLAIN = '// A comment.\nextern "C" int plain(int n) { return n; }\nint main() {}\n'


def code_of(data):
    """An object's host code, and the SASS and constants of each of its cubins."""

    def sections(elf):
        wanted = (s for s in elf.iter_sections() if s.name.startswith((".text", ".nv.constant")))
        # Private names hold an id, for which plain nvcc takes the absolute path.
        private = r"\d+_(GLOBAL__N|INTERNAL)_.*|(?<=__nv_static).*"
        return sorted((re.sub(private, "", each.name), each.data()) for each in wanted)

    host = ELFFile(io.BytesIO(data))
    fatbin = (
        host.get_section_by_name(".nv_fatbin") or host.get_section_by_name("__nv_relfatbin")
    ).data()
    cubins = [ELFFile(io.BytesIO(fatbin[m.start() :])) for m in re.finditer(b"\x7fELF", fatbin)]
    return sections(host), [sections(cubin) for cubin in cubins]


def assert_like_nvcc(repo, name, sources, archs, flags):
    """`name` is a static library in src/k, whose first members are of those sources."""
    tools = toolchain() / "bin"
    command = [
        tools / "nvcc",
        "-ccbin",
        tools / "g++",
        "-std=c++17",
        "-Xcompiler=-O2,-fPIC",
        *flags,
    ]
    command += [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in archs]
    scratch = repo.root / "dist" / f"src.k/{name}"
    output(tools / "ar", "x", f"lib{name}.a", cwd=scratch)

    def plain(source):
        made = scratch / f"{source}.o"
        output(*command, "-c", f"src/k/{source}", "-o", made, cwd=repo.root)
        return code_of(made.read_bytes())

    with ThreadPoolExecutor(2) as pool:
        for index, (host, cubins) in enumerate(pool.map(plain, sources)):
            ours = code_of((scratch / f"{index}.o").read_bytes())
            assert len(cubins) == len(archs)
            assert ours[1] == cubins, sources[index]
            assert ours[0] == host, sources[index]


@pytest.mark.parametrize(
    ("sources", "rdc"),
    [
        (["main.cu", "names.cu", "thrust.cu"], False),
        (["managed.cu"], False),
        (["main.cu", "names.cu"], True),
    ],
)
def test_the_code_for_the_gpu_and_for_the_host_is_one_nvcc_commands(repo, sources, rdc):
    repo.write({f"src/k/{p.name}": p.read_bytes() for p in (CHECKOUT / "tests/stages").iterdir()})
    flags = ["--extended-lambda", "-static-global-template-stub=false", "-no-compress"]
    fields = f"sources={[*sources, '*.cuh']}, flags={flags}, rdc={rdc}, archs=['sm_80', 'sm_90']"
    repo.write({"src/k/BUILD": f"cuda_library(output='static', {fields})"})
    repo.run("package", "src/k")
    assert_like_nvcc(repo, "k", sources, [80, 90], [*flags, f"-rdc={str(rdc).lower()}"])
    if "names.cu" in sources:
        # Whichever GPU it meets, the host asks for a name that its image has.
        host = ELFFile(io.BytesIO((repo.root / "dist/src.k/k/1.o").read_bytes()))
        named = re.compile(rb"_ZN\d+_GLOBAL__N_\w+?8namelessEPiNS_4PairE")
        parts = [s for s in host.iter_sections() if re.search("^.rodata|nv_.*fatbin", s.name)]
        found = [set(named.findall(part.data())) for part in parts]
        assert len([each for each in found if each]) == 2
        assert len(set.union(*found)) == 1


def test_after_random_edits_the_code_is_that_of_a_clean_build(repo):
    chance, archs = random.Random(16), [90]
    lines = [*LAUNCHER.splitlines(), "int here() { return __LINE__; }"]
    header = HEADER
    for count in range(EDITS):
        for edit in chance.sample(range(7), 2):
            body = next(n for n, line in enumerate(lines) if "void k(" in line) + 1
            if edit == 0:
                lines.insert(chance.randrange(len(lines)), chance.choice(["", "// Why.", "/*\n*/"]))
            elif edit == 1:
                lines.insert(body, f"  x[{count + 2}] += __LINE__;")
            elif edit == 2:
                lines.insert(0, f"int first{count}() {{ return {count}; }}")
            elif edit == 3:
                lines.append(f"template <int> __global__ void t{count}(int* x) {{ *x = {count}; }}")
                lines.append(f"void use{count}(int* x) {{ t{count}<1><<<1, 1>>>(x); }}")
            elif edit == 4:
                header = f"// {count}\n" + re.sub(r"x \* \d+", f"x * {count + 3}", header)
            elif edit == 5:
                archs = sorted(chance.sample([80, 86, 90], chance.randint(1, 2)))
            else:
                lines.insert(body, "  constexpr int all[] = {__CUDA_ARCH_LIST__}; x[1] = all[0];")
                lines[body] = "{" + lines[body] + "}"
        fields = f"output='static', flags=['-no-compress'], archs={[f'sm_{a}' for a in archs]}"
        repo.write({"src/k/BUILD": f"cuda_library({fields})", "src/k/h.cuh": header})
        repo.write({"src/k/a.cu": "\n".join(lines) + "\n"})
        repo.run("package", "src/k")
        assert_like_nvcc(repo, "k", ["a.cu"], archs, ["-no-compress"])


def stages(result, source="a.cu"):
    """Of one source, all that ran after the preprocessor."""
    return {(arch, s) for name, arch, s in result.compiled if name == source and s != "preprocess"}


@pytest.mark.parametrize(
    ("start", "source"),
    [
        ("cuda_library(output='shared'", "a.cu"),
        ("cuda_library(output='static', rdc=True", "a.cu"),
        ("hip_binary(platform='nvidia', sources=['*.hip', '*.cc', '*.cuh']", "a.hip"),
    ],
)
def test_an_edit_runs_only_the_stages_that_it_changes(repo, start, source):
    def build(archs=("sm_90",), **files):
        repo.write({f"src/k/{name}": text for name, text in files.items()})
        repo.write({"src/k/BUILD": f"{start}, archs={list(archs)}, defines=['CASE={len(start)}'])"})
        return repo.run("package", "src/k")

    launcher = LAUNCHER.replace("x[0]", "x[CASE]")
    build(**{source: launcher, "h.cuh": HEADER, "b.cc": PLAIN, "h.h": ""})
    before = repo.hashes()
    commented = build(**{source: "// New.\n\n" + launcher, "b.cc": "\n/* New. */\n" + PLAIN})
    assert {stage for _, _, stage in commented.compiled} == {"preprocess"}
    assert commented.sources == {source, "b.cc"}
    assert repo.hashes() == before
    edited = build(
        **{source: launcher.replace("x[1]);", "x[1]);\n  float y[2] = {};\n  x[2] = *y;")}
    )
    device = {("compute_90", "ptx"), ("sm_90", "cubin"), ("sm_90", "fatbin")}
    assert stages(edited, source) == {("the host", "split"), *device}
    added = build(["sm_80", "sm_90"])
    device = {("compute_80", "ptx"), ("sm_80", "cubin"), ("sm_80, sm_90", "fatbin")}
    assert stages(added, source) == device
    assert "b.cc" not in added.sources


def test_kernels_share_their_steps_with_host_code_unless_the_list_is_in_the_text(repo):
    listed = (
        "__global__ void k(int* x) { constexpr int all[] = {__CUDA_ARCH_LIST__}; *x = all[0]; }"
    )
    repo.write(
        {
            "src/k/h.cuh": HEADER,
            "src/k/a.cu": LAUNCHER.replace("x[0]", "x[77]"),
            "src/k/listed.cu": listed,
            "src/k/BUILD": """\
                cuda_library(name="h", sources=["*.cuh"])
                cuda_library(name="kernels", sources=["*.cu"], archs=["sm_80", "sm_90"])
                cuda_library(name="host", sources=["*.cu"], archs=["sm_80", "sm_90"], output="static")
                """,
        }
    )
    repo.run("package", "src/k:kernels")
    result = repo.run("package", "src/k:host")
    assert {stage for _, stage in stages(result)} == {"split", "object", "fatbin"}
    assert {("compute_80", "ptx"), ("compute_90", "ptx")} < stages(result, "listed.cu")


def test_two_builds_of_one_source_keep_their_private_kernels_apart(repo):
    source = "namespace { __global__ void k() {} }\nvoid NAME() { k<<<1, 1>>>(); }\n"
    fields = "output='static', sources=['a.cu'], defines=['NAME={0}'], name='{0}'"
    build = "".join(f"cuda_library({fields.format(name)})\n" for name in ("one", "two"))
    repo.write({"src/k/a.cu": source, "src/k/BUILD": build})
    repo.run("package", "src/k:")
    link = [toolchain() / "bin/g++", "-r", "-nostdlib", "-Wl,--whole-archive", "-o", "both.o"]
    output(*link, "one/libone.a", "two/libtwo.a", cwd=repo.root / "dist/src.k")
    symbols = output(toolchain() / "bin/nm", "-C", repo.root / "dist/src.k/both.o")
    assert len(re.findall(r"::k\(\)$", symbols, re.MULTILINE)) == 2


def test_gccs_messages_have_the_true_lines(repo):
    warned = "// One.\n\nint NAME(int n) {\n\n  // Two.\n  return 1 << 40;\n}\n"
    kernel = "__global__ void k(int* x) {\n  *x = 1;\n\n  *x += 2;\n}\n"
    repo.write(
        {
            "src/k/a.cu": kernel + warned.replace("NAME", "a"),
            "src/k/b.cc": warned.replace("NAME", "b"),
            "src/k/BUILD": "cuda_library(output='static')",
        }
    )
    said = repo.run("package", "src/k").stderr
    assert re.search(r"src/k/a.cu:11:\d+: warning: left shift", said), said
    assert re.search(r"src/k/b.cc:6:\d+: warning: left shift", said), said
    repo.write({"src/k/b.cc": "#define GET(x) x.none\n\nint f(int n) { return GET(n); }\n"})
    message = repo.fail("package", "src/k")
    assert "src/k/b.cc:1:18: error" in message
    assert "int f(int n) { return GET(n); }" in message


def test_a_comment_that_a_warning_reads_is_kept(repo):
    source = (
        "int f(int n) { switch (n) {\ncase 0: n++;\n// fall through\ncase 1: n++; } return n; }"
    )
    fields = "output='static', host_flags=['-Wextra'], warnings_as_errors=True"
    repo.write({"src/k/b.cc": source, "src/k/BUILD": f"cuda_library({fields})"})
    assert not repo.run("package", "src/k").warnings
    repo.write({"src/k/b.cc": source.replace("fall through", "go on")})
    assert "may fall through" in repo.fail("package", "src/k")


def test_timings_tell_what_ran_and_what_was_cached(repo):
    launcher = LAUNCHER.replace("x[0]", "x[78]")
    repo.write({"src/k/a<b>.cu": launcher, "src/k/h.cuh": HEADER, "src/k/b.cc": PLAIN})
    repo.write({"src/k/BUILD": "cuda_library(output='static')"})
    report = ["gpu-report", "--timings", "src/k"]

    def own_steps():
        result = repo.run(*report, "--gpu-report-format=json")
        steps = json.loads(result.stdout)["steps"]
        ran = {(Path(s["source"]).name, s["arch"], s["stage"]) for s in steps if s["ran"]}
        assert {each for each in ran if each[0] == "a<b>.cu"} == {
            each for each in result.compiled if each[0] == "a<b>.cu"
        }
        assert {each for step in steps for each in step["after"]} < {step["id"] for step in steps}
        return {(s["arch"], s["stage"]): s for s in steps if s["source"] == "src/k/a<b>.cu"}

    first = own_steps()
    assert all(step["ran"] and step["seconds"] > 0 for step in first.values())
    repo.write({"src/k/h.cuh": "// New.\n" + HEADER})
    second = own_steps()
    assert {stage for (_, stage), step in second.items() if step["ran"]} == {"preprocess"}
    assert second["compute_90", "ptx"]["seconds"] == first["compute_90", "ptx"]["seconds"]
    assert re.search(r"a<b>.cu +compute_90 +ptx +cached +\d+\.\d\d\n", repo.run(*report).stdout)
    page = repo.run(*report, "--gpu-report-format=html").stdout
    assert "a&lt;b&gt;.cu" in page
    assert page.count('style="width: 100%"') >= 3
    assert "does not go with" in repo.fail(*report, "--gpu-report-ptx=k")
