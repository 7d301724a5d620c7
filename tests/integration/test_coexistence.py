"""One repository with the backends and resolves that real ones have."""

import sys
import zipfile

import pytest

from harness import BACKENDS, KERNEL, Repo, audited_tag, clean_environment, output

OTHERS = [
    "pants.backend.codegen.protobuf.python",
    "pants.backend.docker",
    "pants.backend.experimental.adhoc",
    "pants.backend.experimental.cc",
    "pants.backend.python.lint.flake8",
    "pants.backend.python.typecheck.mypy",
]
CONFIG = """\
    enable_resolves = true
    default_resolve = "one"
    resolves = { one = "one.lock", two = "two.lock", tools = "tools.lock" }
    [pytest]
    install_from_resolve = "tools"
    [mypy]
    install_from_resolve = "tools"
    args = ["--strict", "--explicit-package-bases"]
    [setuptools]
    install_from_resolve = "tools"
    [flake8]
    install_from_resolve = "tools"
    [python-protobuf]
    infer_runtime_dependency = false
    """
FILES = {
    "BUILD": """\
        python_requirement(name="tools", resolve="tools",
                           requirements=["pytest<9", "mypy<1.20", "flake8", "setuptools", "wheel"])
        """,
    "src/native/BUILD": "cc_sources()",
    "src/native/size.h": "#define SIZE 4",
    "src/proto/BUILD": "protobuf_sources()",
    "src/proto/message.proto": 'syntax = "proto3";',
    "src/kernels/BUILD": """\
        python_source(name="writer", source="write.py")
        adhoc_tool(name="generate", runnable=":writer", stdout="made.cu", root_output_directory="/")
        cuda_library(name="generated", sources=[], dependencies=[":generate"])
        cuda_library(name="ops")
        """,
    "src/kernels/write.py": 'print("__global__ void made() {}")\n',
    "src/kernels/a.cu": '#include "native/size.h"\n' + KERNEL,
    "src/app/BUILD": """\
        python_sources(resolve=parametrize("one", "two"))
        pex_binary(name="bin", entry_point="main.py", resolve="two")
        python_tests(name="tests")
        """,
    "src/app/main.py": """\
        from kernels import ops


        def launch() -> None:
            ops.fill(None, grid=1, block=(32, 1))


        print(ops.library, ops.fill.demangled)
        """,
    "src/app/test_ops.py": """\
        from kernels import ops


        def test_kernels() -> None:
            assert list(ops.library.kernels) == ["fill"]
        """,
}


@pytest.fixture(scope="module")
def repo(tmp_path_factory, store):
    repo = Repo(tmp_path_factory.mktemp("busy"), store, backends=BACKENDS + OTHERS, config=CONFIG)
    repo.write(FILES)
    repo.run("generate-lockfiles", "--resolve=tools")
    repo.write(dict.fromkeys(["one.lock", "two.lock"], (repo.root / "tools.lock").read_bytes()))
    yield repo
    repo.stop()


def test_kernels_reach_a_pex_in_any_resolve(repo):
    found = repo.run("dependencies", "--transitive", "src/app:bin").stdout.split()
    assert {"src/kernels:ops", "src/native/size.h"} <= set(found)
    assert "pants_gpu" not in repo.run("package", "src/app:bin").stderr
    printed = output(sys.executable, repo.root / "dist/src.app/bin.pex")
    assert printed == "kernels.ops holds fill for sm_90 fill(float*)\n"


def test_kernels_load_under_test_and_lint_leaves_them_alone(repo):
    assert "test_ops.py:tests succeeded" in repo.run("test", "src/app:tests").stderr
    assert "flake8 succeeded" in repo.run("lint", "src/app:", "src/kernels:").stderr


def test_mypy_catches_a_missing_argument(repo):
    assert "mypy succeeded" in repo.run("check", "src/app/test_ops.py").stderr
    repo.write(
        {"src/app/wrong.py": "from kernels import ops\n\nops.fill(grid=1, block=1)\nops.nope\n"}
    )
    try:
        message = repo.fail("check", "src/app/wrong.py@resolve=one", "src/app/main.py@resolve=one")
    finally:
        (repo.root / "src/app/wrong.py").unlink()
    assert 'Missing positional argument "x"' in message
    assert 'no attribute "nope"' in message
    assert "Found 2 errors in 1 file" in message


def test_an_adhoc_tool_can_write_a_source(repo):
    repo.run("package", "src/kernels:generated")
    assert list(repo.kernels("src.kernels/generated")) == ["made"]


def test_two_wheels_of_kernels_live_side_by_side(repo, tmp_path):
    for name in ("left", "right"):
        repo.write(
            {
                f"src/{name}/BUILD": f"""\
                    cuda_library(name="ops")
                    python_distribution(name="dist", dependencies=[":ops"], sdist=False,
                                        provides=python_artifact(name="{name}", version="1"))
                    """,
                f"src/{name}/a.cu": KERNEL.replace("fill", name),
            }
        )
    repo.run("package", "src/left:dist", "src/right:dist")
    python, pip = clean_environment(tmp_path / "env")
    output(*pip, "install", "--no-index", *(repo.root / "dist").glob("*.whl"))
    show = "from {0} import ops; print(ops.{0}.symbol, ops.library._read('a.sm_90.cubin')[:4])"
    both = output(python, "-I", "-c", f"{show.format('left')}; {show.format('right')}")
    assert both == "_Z4leftPf b'\\x7fELF'\n_Z5rightPf b'\\x7fELF'\n"
    output(*pip, "uninstall", "-y", "left")
    assert "_Z5rightPf" in output(python, "-I", "-c", show.format("right"))


def test_a_wheel_with_host_code_is_tagged_for_its_platform(repo, tmp_path):
    repo.write(
        {
            "src/host/a.cu": KERNEL + 'extern "C" int twice(int x) { return 2 * x; }',
            "src/host/BUILD": """\
                cuda_library(name="lib", output="shared")
                python_distribution(name="wheel", dependencies=[":lib"], sdist=False,
                                    provides=python_artifact(name="host", version="1"))
                """,
        }
    )
    repo.run("package", "src/host:wheel")
    (wheel,) = (repo.root / "dist").glob("host-*.whl")
    assert wheel.name == f"host-1-py3-none-{audited_tag(wheel)}.whl"
    assert "setup.cfg" not in zipfile.ZipFile(wheel).namelist()
    python, pip = clean_environment(tmp_path / "venv")
    output(*pip, "install", "--no-index", wheel)
    assert output(python, "-c", "from host import lib; print(lib.twice(4))") == "8\n"


def test_a_wheels_libraries_are_locked_by_name_and_travel_in_a_wheel(repo, vendor, tmp_path):
    for version in ("1.0", "2.0"):
        with zipfile.ZipFile(tmp_path / f"vendor-{version}-py3-none-any.whl", "w") as wheel:
            for path in vendor.glob("*/*"):
                wheel.write(path, f"vendor/{path.relative_to(vendor)}")
            wheel.writestr("vendor/include/vendor_version.h", f"#define SCALE {version[0]}")
    repo.write(
        {
            "3rdparty/BUILD": "native_requirement(name='v', wheel='vendor<2')",
            "src/uses/a.c": "#include <vendor_version.h>\n#include <vendor.h>\nint f(void) { return SCALED; }",
            "src/uses/__init__.py": "from uses.lib import f",
            "src/uses/BUILD": """\
                cuda_library(name="lib", output="shared")
                python_sources()
                python_distribution(name="dist", dependencies=[":uses"], sdist=False,
                                    provides=python_artifact(name="uses", version="1"))
                """,
        }
    )
    links = f"--python-repos-find-links={tmp_path.as_uri()}"
    repo.run(links, "--python-repos-indexes=[]", "gpu-lock", "--platforms=['linux-64']")
    assert str(tmp_path) not in (repo.root / "3rdparty/native.lock").read_text()
    repo.run(links, "package", "src/uses:dist")
    (wheel,) = (repo.root / "dist").glob("uses-*.whl")
    python, pip = clean_environment(tmp_path / "venv")
    output(*pip, "install", "--no-index", wheel)
    assert output(python, "-c", "import uses; print(uses.f())") == "42\n"
