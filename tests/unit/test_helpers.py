"""The programs in helpers/, run by /bin/sh and the locked awk. test_discovery.py runs probe.sh."""

import fcntl
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import output, toolchain
from pants_gpu.helpers import PROGRAMS
from pants_gpu.reports.machine import parse_gpus


@pytest.fixture(scope="module")
def awk(tmp_path_factory):
    directory, program = tmp_path_factory.mktemp("awk"), toolchain() / "bin/awk"

    def run(name, texts, *options):
        """What it wrote, by file name."""
        for path in directory.iterdir():
            path.unlink()
        inputs = [f"{index}.in" for index in range(len(texts))]
        for file, text in zip(inputs, texts):
            (directory / file).write_text(text)
        output(program, *options, PROGRAMS[name], *inputs, cwd=directory)
        return {path.name: path.read_text() for path in directory.iterdir()}

    return run


def shell(name, *arguments, **options):
    command = ["/bin/sh", "-c", PROGRAMS[name], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def install(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


ECHO = '#!/bin/sh\necho "${PWD##*/}" "$@"\n'


def test_a_program_loses_its_comments_and_keeps_its_first_line():
    assert PROGRAMS["versioned.sh"] == '#!/bin/sh\nexec "$0"-[0-9]* "$@"\n'


@settings(max_examples=30, deadline=None)
@given(st.lists(st.sampled_from(["", "  ", "int a;", "#pragma unroll", 'f("#");']), max_size=10))
def test_renumbering_drops_blank_lines_and_records_the_true_numbers(awk, lines):
    made = awk("renumber.awk", ['# 7 "k.cu"\n' + "".join(f"{line}\n" for line in lines)])
    kept = {7 + index: line for index, line in enumerate(lines) if line.strip()}
    assert made["unit.cup"].splitlines() == ['# 1000001 "k.cu"', *kept.values()]
    assert made["lines.txt"].split() == [str(number) for number in kept]


@pytest.mark.parametrize("line", ["int a = __builtin_LINE();", 'auto a = R"(\n\n)";'])
def test_text_that_can_see_its_lines_is_not_renumbered(awk, line):
    text = f'# 1 "k.cu"\n\n{line}\n'
    made = awk("renumber.awk", [text])
    assert (made["unit.cup"], made["lines.txt"]) == (text, "")


OFFERS = [
    "struct At {\n  static At current(\n    int line = __builtin_LINE()) { return {}; }\n};",
    "using P = decltype(__builtin_source_location());\n"
    "struct At { static At\ncurrent(P p = __builtin_source_location()); };",
]


@pytest.mark.parametrize("offer", OFFERS)
@pytest.mark.parametrize(
    ("library", "own", "sees"),
    [
        ("", "int current, a = get_current();", False),
        ("void f(int n = 1) { if (n >= 0) log(At::current()); }", "f();", False),
        ("template <class T = int> Iterator() : a(), current() {}", "", False),
        ("", "At here = At::current ();", True),
        ("", "At here = (At::current)\n();", True),
        ("void f(At at = At::current());", "f();", True),
        ("void f(At at =\n  current());", "f();", True),
        ('void f(Log log = Log(\n# 9 ".gpu/at.h" 3\nns::At::current()));', "f();", True),
        ("void f(Log log = {1, At::current()});", "f();", True),
        ("struct Error { At at{At::current()}; };", "Error e{};", True),
        ("void f(int line = __builtin_LINE());", "f();", True),
    ],
)
def test_a_librarys_source_location_counts_if_it_can_see_the_users_line(
    awk, offer, library, own, sees
):
    text = f'# 1 ".gpu/at.h" 3\n{offer}\n{library}\n# 1 "k.cu"\n\n{own}\n'
    made = awk("renumber.awk", [text])["unit.cup"]
    assert (made == text) == sees
    body = "#if 0\nbody;\n#endif\n"
    assert ("body" in awk("host_text.awk", [made + body])["unit.cpp"]) == sees


HOST_TEXT = [
    *("", "int a;", "#pragma pack(1)", "# 40", '# 7 "k.cu"', '# 9 "k.cu" 3', '# 3 "h.cuh"'),
    *('# 5 ".gpu/x.h" 3', "#if 0\n# 70\n{ body; }\n#endif", "#define M \\\n\nint m;"),
    '#if 0\n# 2 "other.h"\n#if 0\nb;\n#endif\nc;\n#endif',
]


def located(text, table=()):
    """Each line of code that GCC finds, with its file and line."""
    found, place = [], None
    for line in output(toolchain() / "bin/g++", "-E", "-xc++", "-", input=text).splitlines():
        if line.startswith("# "):
            place = [line.split()[2], int(line.split()[1])]
            continue
        if line.strip():
            number = int(table[place[1] - 1000001]) if place[1] > 1000000 else place[1]
            found.append((place[0], number, line))
        place[1] += 1
    return found


@settings(max_examples=30, deadline=None)
@given(st.lists(st.sampled_from(HOST_TEXT), max_size=10))
def test_host_text_is_what_gcc_would_see_at_the_same_lines(awk, parts):
    text = '# 1 "k.cu"\n' + "".join(f"{part}\n" for part in [*parts, "int z;"])
    made = awk("host_text.awk", [text])
    assert "body" not in made["unit.cpp"]
    assert located(made["unit.cpp"], made["lines.txt"].split()) == located(text)


@pytest.mark.parametrize("line", ["int a = __builtin_LINE();", 'auto a = R"(\n#if 0\n)";'])
def test_host_text_that_can_see_its_lines_is_kept_whole(awk, line):
    text = f'# 1 "k.cu"\n\n{line}\n#if 0\nbody;\n#endif\n'
    made = awk("host_text.awk", [text])
    assert (made["unit.cpp"], made["lines.txt"]) == (text, "")


def test_a_stub_loses_what_follows_the_kernels_bodies(awk):
    callback = "static void __nv_cudaEntityRegisterCallback( void **__T{0}) {{ f(__T{0}); }}\n"
    made = awk("stable_stub.awk", ['# 6 "a.cu"\nint __T4;\n' + callback.format(23)])
    assert made["unit.stub"] == "int __T4;\n" + callback.format(0)


def test_only_one_of_nvccs_commands_runs_with_its_variables_and_our_output(tmp_path):
    planned = """\
nvcc warning : mind
#$ WHERE=/bin
#$ "$WHERE/echo" first -o "a"
#$ "$WHERE/echo" second "two words" * "--image3=x" -o "b" last
#$ "$WHERE/echo" second again
"""
    nvcc = install(tmp_path / "nvcc", f"#!/bin/sh\ncat >&2 <<'END'\n{planned}END\n")
    ran = shell("only.sh", "* second *", "-o c", nvcc)
    assert (ran.stdout, ran.stderr) == ("second two words * last -o c\n", "nvcc warning : mind\n")
    lacking = shell("only.sh", "* third *", "", nvcc)
    assert lacking.returncode == 1 and "no command like * third *" in lacking.stderr
    refused = shell("only.sh", "*", "", toolchain() / "bin/nvcc", "--no-such-flag")
    assert refused.returncode == 1 and "--no-such-flag" in refused.stderr


def test_a_prelude_is_split_into_its_text_and_its_own_macros(awk):
    text = '# 0 "<built-in>"\n#define GIVEN 1\n# 5 "a.h" 1 3\nint a;\n#define OWN 2\nint b;\n'
    made = awk("split_prelude.awk", [text])
    assert made["prelude.h"] == '# 6 "a.h" 3 4\n#define OWN 2\n'
    assert made["prelude.cup"] == '# 0 "<built-in>"\n\n# 5 "a.h" 1 3\nint a;\n\nint b;\n'


@settings(max_examples=20, deadline=None)
@given(st.lists(st.text("a#\n\x01%").map(lambda text: text + "\n"), min_size=1, max_size=3))
def test_joining_keeps_every_byte(awk, texts):
    assert awk("join.awk", texts, "-v", "made=both")["both"] == "".join(texts)


def test_only_the_wanted_symbols_may_stay_undefined(awk):
    listed = "nm=printf '%s %s\\\\n' U PyA U PyA U missing w PyWeak U _PyB"
    written = awk("undefined.awk", [], "-v", listed, "-v", "wanted=^_?Py")["undefined.rsp"]
    assert written.split() == [f"--ignore-unresolved-symbol={name}" for name in ("PyA", "_PyB")]


def test_each_name_that_objects_ask_for_is_defined_once(awk):
    listed = "nm=printf '%s %s\\\\n' U __hip_fatbin_1 U __hip_fatbin_1 U puts T __hip_fatbin_2"
    lines = awk("name_bundle.awk", [], "-v", listed + " U __hip_gpubin_handle_1")["unit.s"].split(
        "\n"
    )
    labels = [line for line in lines if line.endswith(":") or line.startswith((".incbin", ".zero"))]
    assert labels == [
        "__hip_fatbin_1:",
        '.incbin "unit.hipfb"',
        "__hip_gpubin_handle_1:",
        ".zero 8",
    ]


@pytest.mark.parametrize(
    ("name", "given", "said"),
    [
        ("ptxas", ["-v", "unit.ptx"], ".gpu -v ../unit.ptx"),
        ("nvlink", ["-nvvmpath=/a", "b c"], "step -nvvmpath=.gpu/nvvm/nvvm b c"),
    ],
)
def test_a_wrapper_changes_only_what_it_is_for(tmp_path, name, given, said):
    install(tmp_path / f"step/.gpu/cuda/bin/{name}", ECHO)
    wrapper = f".gpu/cuda/targets/x/bin/{name}"
    install(tmp_path / "step" / wrapper, PROGRAMS[f"{name}.sh"])
    assert output(wrapper, *given, cwd=tmp_path / "step").strip() == said


def test_a_step_waits_while_every_slot_is_taken(tmp_path):
    assert shell("take_a_slot.sh", cwd=tmp_path).returncode == 0
    (tmp_path / ".gpu-slots-2").mkdir()
    with open(tmp_path / ".gpu-slots-2/0", "w") as first:
        fcntl.flock(first, fcntl.LOCK_EX)
        assert shell("take_a_slot.sh", cwd=tmp_path, timeout=10).returncode == 0
        with open(tmp_path / ".gpu-slots-2/1", "w") as second:
            fcntl.flock(second, fcntl.LOCK_EX)
            with pytest.raises(subprocess.TimeoutExpired):
                shell("take_a_slot.sh", cwd=tmp_path, timeout=0.5)


def test_prefixes_are_text_and_not_patterns(tmp_path):
    files = [install(tmp_path / f"a [b]/{name}", "") for name in ("libx.a", "libx.so", "liby.a")]
    listed = shell("list_prefixed.sh", "", tmp_path / "a [b]/libx", tmp_path / "none")
    assert (listed.returncode, listed.stdout.splitlines()) == (0, [str(file) for file in files[:2]])


def test_a_host_compiler_names_its_programs_and_headers():
    said = shell("find_host_compiler.sh", toolchain() / "bin/g++", "cc1plus").stdout
    files = dict(line.split("\t") for line in said.splitlines() if "\t" in line)
    assert files["cc1plus"].endswith("/cc1plus") and files["libgcc.a"].endswith("/libgcc.a")
    assert "search starts here" in said
    assert shell("find_host_compiler.sh", "no-such-g++").returncode


def test_a_gpu_is_found_through_nvidia_smi(tmp_path):
    """A stand-in for the driver's program, which CI lacks."""
    answers = 'case $1 in --query) echo "CUDA Version : 13.0" ;; *) echo "9.0, 580.1, H100" ;; esac'
    install(tmp_path / "nvidia-smi", f"#!/bin/sh\n{answers}\n")
    said = shell("find_gpus.sh", env={"PATH": f"{tmp_path}:/usr/bin:/bin"}).stdout
    assert (parse_gpus(said)[0].arch, parse_gpus(said)[0].driver) == ("sm_90", (13, 0))


def test_nothing_is_printed_without_cupy():
    assert shell("find_cupy.sh", env={"PATH": "/nonexistent"}).stdout == ""
