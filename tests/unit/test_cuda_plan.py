"""What must hold of any plan for CUDA kernels. test_plan_snapshots.py has whole ones."""

import json
import shlex

import pytest

import planning

PRELUDE = "library-0/compute_90.prelude"
PREPROCESS, PTX, CUBIN = "k/compute_90.preprocess", "k/compute_90.ptx", "k/sm_90.cubin"


def plan(archs=("sm_90",), unit=(), **settings):
    source = planning.source(**{"path": "src/k.cu", "id": "k", **dict(unit)})
    return planning.plan("cuda", planning.library(source, **settings), archs=archs)


def command(planned, step):
    return next(words for words in planned["steps"][step]["commands"] if "awk" not in words[0])


def test_a_cubin_and_its_ptx_share_one_compile():
    planned = plan(["compute_90", "sm_90"])
    assert list(planned["steps"]) == [
        PRELUDE,
        PREPROCESS,
        PTX,
        CUBIN,
        "k/all.fatbin",
        "python.caller",
    ]
    assert [image["file"] for image in planned["images"]] == ["k.compute_90.ptx", "k.sm_90.cubin"]
    assert command(planned, "k/all.fatbin")[-2:] == [
        "--image3=kind=ptx,sm=90,file=compute_90",
        "--image3=kind=elf,sm=90,file=sm_90",
    ]


def test_adding_an_architecture_leaves_the_other_compiles_alone():
    one, two = plan()["steps"], plan(["sm_80", "sm_90"])["steps"]
    assert [name for name in one if one[name] != two[name]] == ["k/all.fatbin"]


@pytest.mark.parametrize("debug_info", ["none", "lines", "full"])
def test_steps_use_only_their_own_tools_and_earlier_outputs(debug_info):
    steps = plan(["sm_80", "compute_90", "sm_90a"], debug_info=debug_info)["steps"]
    for step in steps.values():
        for words in step["commands"]:
            words = words[5:] if words[0] == "/bin/sh" else words
            assert words[0].split("/bin/")[0] in step["tools"]
            assert not any(word.startswith("/") for word in words if "\n" not in word)
        for artifact in step["inputs"].values():
            assert artifact["file"] in steps[artifact["step"]]["outputs"]


@pytest.mark.parametrize(
    ("setting", "flag"),
    [
        ({"std": "c++20"}, "-std=c++20"),
        ({"debug_info": "lines"}, "-lineinfo"),
        ({"debug_info": "full"}, "-G"),
        ({"optimization": "none"}, "-Xptxas=-O0"),
        ({"fast_math": True}, "--use_fast_math"),
        ({"max_registers": 64}, "-maxrregcount=64"),
        ({"warnings_as_errors": True}, "-Werror=all-warnings"),
        ({"flags": ["--extended-lambda"]}, "--extended-lambda"),
    ],
)
def test_a_setting_reaches_every_stage(setting, flag):
    for step in (PREPROCESS, PTX, CUBIN, *([] if "debug_info" in setting else [PRELUDE])):
        assert flag in command(plan(**setting), step)
        assert flag not in command(plan(), step)


def test_defines_and_paths_stay_text_and_reach_no_command_line():
    define, directory = "S=\"a, b\" \\ $(c) `d` 'é'", "my dir/$x"
    planned = plan(unit={"include_dirs": [directory, ""]}, defines=[define], flags=["-UX", "-DY=;"])
    words = shlex.split(planned["steps"][PREPROCESS]["files"]["gpu-unit.rsp"])
    assert words == [f"-D{define}", "-UX", "-DY=;", "-I", directory, "-I", "."]
    for step in (PREPROCESS, PTX, CUBIN):
        assert command(planned, step) == command(plan(), step)


def test_an_awkward_source_path_reaches_no_command_line():
    planned = plan(unit={"path": "a b/$x,y;.cu"})
    assert not set("$; ") & set("".join(command(planned, PTX)[5:]))
    assert planned["steps"][PREPROCESS]["files"]["gpu-unit.cu"] == '"a b/$x,y;.cu"\n'


def test_sources_of_one_name_get_different_seeds():
    for source in ("a/k.cu", "b/k.cu"):
        assert f"--frandom-seed={source}" in command(plan(unit={"path": source}), PTX)


def test_only_a_source_that_uses_cutlass_gets_its_headers_and_flags():
    assert "cutlass" not in json.dumps(plan())
    planned = plan(unit={"uses": ["cutlass"]})
    assert "cutlass" in planned["steps"][PREPROCESS]["tools"].values()
    assert "--expt-relaxed-constexpr" in command(planned, PTX)


def test_an_instance_is_blamed_on_its_name_in_the_build_file():
    step = plan(unit={"instantiate": {"f32": "scale<float>"}})["steps"][PREPROCESS]
    assert '#line 1 "instantiate[f32]"' in step["files"]["gpu-instances.cu"]
    assert "&scale<float>;" in step["files"]["gpu-instances.cu"]


def test_ptx_that_nothing_assembles_is_checked_where_it_is_made():
    assert plan(["compute_90"])["steps"][PTX]["commands"][-1][0].endswith("/ptxas")
    assert not plan(["compute_90", "sm_90"])["steps"][PTX]["commands"][-1][0].endswith("/ptxas")


@pytest.mark.parametrize(
    "setting",
    [{"host_flags": ["-g"]}, {"flags": ["-Xcompiler=--coverage"]}, {"debug_info": "lines"}],
)
def test_host_code_that_records_its_lines_is_not_renumbered(setting):
    for path in ("src/k.cu", "src/k.cc"):
        steps = plan(unit={"path": path}, output="shared", **setting)["steps"]
        assert not any(step["line_table"] for step in steps.values())
        steps = plan(unit={"path": path}, output="shared")["steps"]
        assert steps["k/the-host.object"]["line_table"]


def test_ready_made_ptx_is_checked_and_shipped_as_it_is():
    planned = plan(["compute_90"], unit={"path": "src/k.ptx"})
    assert list(planned["steps"]) == [CUBIN, "k/all.fatbin", "python.caller"]
    assert planned["images"][0]["artifact"] == {"step": "", "unit": "k", "file": "src/k.ptx"}


def test_a_library_of_headers_compiles_nothing():
    planned = planning.plan("cuda", planning.library(), archs=["sm_90"])
    assert not planned["steps"] and not planned["images"]


def test_one_source_can_be_two_units_that_share_nothing_of_their_defines():
    units = [planning.source("src/k.cu", id=f"k{n}", defines=[f"N={n}"]) for n in (1, 2)]
    planned = planning.plan("cuda", planning.library(*units), archs=["sm_90"])
    assert [image["file"] for image in planned["images"]] == ["k1.sm_90.cubin", "k2.sm_90.cubin"]
    for stage in ("prelude", "preprocess"):
        steps = [planned["steps"][f"k{n}/compute_90.{stage}"] for n in (1, 2)]
        assert [step["files"]["gpu-unit.rsp"] for step in steps] == ['"-DN=1"\n', '"-DN=2"\n']


@pytest.mark.parametrize("asked", [{"heavy": True}, {"unit": {"uses": ["cutlass"]}}])
def test_only_the_compiles_of_a_heavy_source_are_heavy(asked):
    assert [name for name, step in plan(**asked)["steps"].items() if step["heavy"]] == [PTX, CUBIN]
    assert not any(step["heavy"] for step in plan()["steps"].values())
