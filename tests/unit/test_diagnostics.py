"""Compilers' messages, as users are shown them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.reports import diagnostics
from pants_gpu.reports.diagnostics import StepLog

WARNING = 'src/é.cuh(3): warning #177-D: variable "a" was never referenced\n    int a;\n        ^'
ERROR = 'src/k.cu(9): error: identifier "b" is undefined\n    b = 1;\n    ^'
NOISE = [
    "",
    "ptxas info    : Used 8 registers",
    "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads",
    'Remark: The warnings can be suppressed with "-diag-suppress <warning-number>"',
    '1 error detected in the compilation of "unit.cup".',
    "In file included from gpu-unit.cu:1:",
]


def report(text, exit_code=1):
    return diagnostics.failure_report("src:k", [StepLog("src/k.cu", "sm_75", text, exit_code)])


@given(st.lists(st.lists(st.sampled_from([WARNING, ERROR, *NOISE]))), st.booleans())
def test_each_message_is_shown_once_with_its_excerpt_and_no_noise(logs, crlf):
    texts = ["\n".join(log).replace("\n", "\r\n" if crlf else "\n") for log in logs]
    wanted = dict.fromkeys(part for log in logs for part in log if part not in NOISE)
    assert diagnostics.merged(StepLog("k.cu", "sm_90", t) for t in texts) == "\n".join(wanted)
    assert any(map(diagnostics.has_messages, texts)) == bool(wanted)


def test_a_header_reached_by_two_paths_warns_once():
    logs = [StepLog("k.cu", "sm_90", WARNING.replace("src/", p)) for p in ("./src/", "src/a/../")]
    assert diagnostics.merged(logs) == WARNING


def test_a_failure_names_target_source_architectures_and_the_compilers_words():
    logs = [StepLog("src/k.cu", arch, ERROR, 1) for arch in ("sm_75", "sm_80")]
    assert diagnostics.failure_report("src:k", logs) == (
        f"src:k failed to compile src/k.cu for sm_75, sm_80.\n\n{ERROR}"
    )


def test_a_missing_header_is_found_by_its_name():
    text = report("src/k.cu:1:10: fatal error: a b.h: No such file or directory")
    assert diagnostics.missing_headers(text) == ["a b.h"]


@pytest.mark.parametrize(
    ("text", "code"), [("", -9), ("", 137), ("nvcc error   : 'cicc' died due to signal 9", 9)]
)
def test_a_killed_compiler_suggests_memory_and_parallelism(text, code):
    assert "process_execution_local_parallelism`, or add memory" in report(text, code)


def test_line_numbers_are_restored_and_other_numbers_kept():
    log = "k.cu(1000002): error: 1000001 != f(1999999), declared at line 1000001"
    assert diagnostics.true_lines(log, ["4", "17"]) == (
        "k.cu(17): error: 1000001 != f(1999999), declared at line 4"
    )


def test_an_assembler_error_is_blamed_on_the_users_line():
    ptx = (
        "\t.loc\t1 5 3\n\t.loc\t2 90 1, function_name $L, inlined_at 1 7 3\n\tbad;\n"
        '\t.file\t1 "/proc/self/cwd/src/k.cu"\n\t.file\t2 "/proc/self/cwd/.gpu/cuda/mma.h"\n'
    )
    log = "ptxas unit.ptx, line 3; error   : needs sm_80"
    assert diagnostics.names_ptx_line(log)
    assert diagnostics.locate_in_sources(log, ptx) == "src/k.cu(7): error   : needs sm_80"
    assert diagnostics.locate_in_sources(log, "") == log
    assert diagnostics.locate_in_ptx_file(log, "a.ptx") == "a.ptx(3): error   : needs sm_80"


@pytest.mark.parametrize("piece", [" ", "a", "1", " note\n", "k.cu(1): error: x\n"])
def test_a_huge_log_is_reported_quickly(piece, quickly):
    assert ERROR in quickly(report, ERROR + "\n" + piece * (100_000 // len(piece)))


def test_a_link_error_names_sources_and_no_path_of_the_sandbox():
    log = (
        ".gpu/cuda/bin/../x86_64-conda-linux-gnu/bin/ld: 1.o: in function `main':\n"
        "/proc/self/cwd/src/a.cc:3:(.text+0x5): undefined reference to `f(int)'\n"
        "collect2: error: ld returned 1 exit status\n"
    )
    text = diagnostics.link_in_sources(log, {"1.o": "src/a.cc"})
    assert text.splitlines() == [
        "src/a.cc: in function `main':",
        "src/a.cc:3:(.text+0x5): undefined reference to `f(int)'",
    ]
    assert diagnostics.undefined_symbols(text) == ["f(int)"]
