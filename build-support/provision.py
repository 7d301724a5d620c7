"""Sets up the tools behind a launcher, from pinned packages: `provision.py NAME DIRECTORY`.

Runs on whatever python3 the machine has, from 3.9 on, and needs only its pip.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
PINS = REPOSITORY / "3rdparty"

PEX_PREAMBLE = """\
import os, sys
# Pants 2.17 sets this to its own Python, and today's Pex would then consider no other.
os.environ.pop("PEX_PYTHON", None)
# The only pip for Python 3.12 that Pants 2.17 can name is `latest`. This pins it.
if "--pip-version" in sys.argv and sys.argv[sys.argv.index("--pip-version") + 1] == "latest":
    sys.argv[sys.argv.index("--pip-version") + 1] = "25.2"
"""


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PEX_"))}
    environment.update(env or {})
    if subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode:
        sys.exit(f"Set-up failed in: {shlex.join(map(str, command))}\nRun it again to resume.")


def pip_install(python: str | Path, name: str, *arguments: str | Path) -> None:
    quiet = ("--quiet", "--disable-pip-version-check", "--no-warn-script-location")
    pinned = ("--require-hashes", "--only-binary=:all:", "--no-deps")
    requirements = PINS / f"python/{name}.txt"
    environment = {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_ROOT_USER_ACTION": "ignore"}
    command = (python, "-I", "-m", "pip", "install", *quiet, *pinned, "-r", requirements)
    run(*command, *arguments, env=environment)


def import_fetcher(home: Path) -> None:
    """Makes `pants_gpu.fetch` and the conda client importable."""
    python: str | Path = sys.executable
    if not find_spec("pip"):
        if not find_spec("ensurepip"):
            sys.exit(
                "This python3 has no pip. Install it (on Debian, python3-venv), and try again."
            )
        run(python, "-m", "venv", home / "bootstrap-venv")
        python = home / "bootstrap-venv/bin/python"
    pip_install(python, "bootstrap", "--target", home / "bootstrap")
    sys.path[:0] = [
        str(home / "bootstrap"),
        str(REPOSITORY / "src/python"),
        str(Path(__file__).parent),
    ]


def conda_tree(home: Path, component: str, lock_file: Path = PINS / "locks/tools.toml") -> Path:
    from pants_gpu.errors import GpuBuildError
    from pants_gpu.fetch.download import Network
    from pants_gpu.fetch.lock import host_platform, parse_lock
    from pants_gpu.fetch.recipes import tree_source
    from pants_gpu.fetch.trees import ensure_tree

    lock = parse_lock(lock_file.read_bytes(), str(lock_file))
    network = Network(os.environ.get("PANTS_GPU_CONDA_MIRROR"))
    try:
        source = tree_source(lock, host_platform(), component)
        return ensure_tree(source, home.parent / "store", network)
    except GpuBuildError as error:
        sys.exit(str(error))


def interpreter(home: Path, name: str) -> Path:
    return conda_tree(home, name, PINS / "locks/interpreters.toml") / "bin" / name


def make_venv(home: Path, python: Path, name: str) -> None:
    run(python, "-I", "-m", "venv", home / "venv")
    pip_install(home / "venv/bin/python", name)


def make_pex_tool(home: Path) -> None:
    """Pants would download Pex from a release page. This is the same program, from its wheel."""
    python = home / "venv/bin/python"
    pip_install(python, "pex", "--target", home / "pex-tool")
    pinned = ("--require-hashes", "--no-deps", "-r", PINS / "python/pex.txt")
    run(
        python,
        "-I",
        "-m",
        "pip",
        "download",
        "--quiet",
        "--disable-pip-version-check",
        *pinned,
        "-d",
        home / "wheel",
    )
    with tempfile.TemporaryDirectory(dir=home) as root:
        preamble = Path(root, "preamble.py")
        preamble.write_text(PEX_PREAMBLE)
        run(
            *(
                python,
                "-S",
                "-m",
                "pex",
                "--pre-resolved-dists",
                home / "wheel",
                "pex",
                "-c",
                "pex",
            ),
            *("--no-strip-pex-env", "--python-shebang=/usr/bin/env python3", "-o", home / "pex"),
            *("--preamble-file", preamble),
            env={"PYTHONPATH": str(home / "pex-tool"), "PEX_ROOT": root},
        )
    shutil.rmtree(home / "pex-tool")


def pex_settings(home: Path, programs: Path) -> str:
    version = "v" + next((home / "wheel").iterdir()).name.split("-")[1]
    data = (home / "pex").read_bytes()
    known = [
        f"{version}|{platform}|{hashlib.sha256(data).hexdigest()}|{len(data)}"
        for platform in ("linux_x86_64", "linux_arm64")
    ]
    settings = {
        "PANTS_PEX_CLI_VERSION": version,
        "PANTS_PEX_CLI_URL_TEMPLATE": f"file://{home / 'pex'}",
        "PANTS_PEX_CLI_KNOWN_VERSIONS": repr(known),
    }
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in settings.items()]
    # Last, so that it serves only where the machine has no suitable Python of its own.
    return "".join(lines) + f'export PATH="$PATH":{shlex.quote(str(programs))}\n'


def provision_pants(home: Path) -> None:
    with ThreadPoolExecutor() as pool:
        old, new = pool.map(lambda name: interpreter(home, name), ["python3.9", "python3.12"])
    make_venv(home, old, "pants")
    make_pex_tool(home)
    (home / "bin").mkdir()
    (home / "bin/python3.12").symlink_to(new)
    (home / "pex.env").write_text(pex_settings(home, home / "bin"))


def provision_dev(home: Path) -> None:
    make_venv(home, interpreter(home, "python3.12"), "dev")


def provision_servers(home: Path) -> None:
    make_venv(home, interpreter(home, "python3.13"), "servers")


def provision_fetch(home: Path) -> None:
    make_venv(home, interpreter(home, "python3.12"), "fetch")


def provision_torch(home: Path) -> None:
    make_venv(home, interpreter(home, "python3.12"), "torch")


def provision_bazel(home: Path) -> None:
    from offline_bazel import write_bazelrc

    (home / "tree").symlink_to(conda_tree(home, "bazel"))
    write_bazelrc(home, (home / "tree").resolve())


PROVISIONS = {
    **{"pants": provision_pants, "dev": provision_dev, "servers": provision_servers},
    **{"fetch": provision_fetch, "bazel": provision_bazel, "torch": provision_torch},
}


def main(name: str, home: Path) -> None:
    home.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{home}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (home / "done").exists():
            return
        print(f"Setting up `{name}` in {home}. This happens once.", flush=True)
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        import_fetcher(home)
        PROVISIONS[name](home)
        shutil.rmtree(home / "bootstrap")
        (home / "done").touch()


if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("The launchers need python3 to be 3.9 or later.")
    sys.dont_write_bytecode = True
    main(sys.argv[1], Path(sys.argv[2]).absolute())
    # The conda client's threads can crash the interpreter while it shuts down.
    os._exit(0)
