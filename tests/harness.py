"""Drives a real Pants in a scratch repository."""

import hashlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from base64 import b64decode
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from textwrap import dedent

CHECKOUT = Path(__file__).resolve().parents[1]
LAUNCHER = str(CHECKOUT / "pants")
PANTS = os.environ.get("PANTS_GPU_TEST_PANTS", LAUNCHER)
REQUIREMENTS = ["py-rattler==0.25.*", "pyelftools", "requests"]
# With these alone, Pants starts in half the time.
GPU_BACKENDS = ["pants_gpu.cuda", "pants_gpu.hip", "pants_gpu.shader"]
BACKENDS = ["pants.backend.python", "pants.backend.shell", *GPU_BACKENDS]
PIP = [sys.executable, "-m", "pip", "--quiet"]
DEAD_MIRROR = "http://127.0.0.1:9/channel"
KERNEL = "__global__ void fill(float* x) { x[threadIdx.x] = 1; }\n"

_RECORD = re.compile(r"^(?=\d\d:\d\d:\d\d\.\d\d \[)", re.MULTILINE)


@dataclass
class Result:
    code: int
    stdout: str
    # What a user would see.
    stderr: str
    # The description of each process that really ran.
    processes: list

    @property
    def compiled(self):
        """(source's file name, architecture, stage) for each step that ran."""
        steps = (re.fullmatch(r"Compile (.*) for (.+) \((.*)\)", p) for p in self.processes)
        return {
            (Path(s[1]).name, s[2], s[3])
            for s in steps
            if s and s[3] not in ("demangle", "prelude", "caller", "guard")
        }

    @property
    def warnings(self):
        """A daemon looks again at what the last test's targets named, and may warn of that too."""
        records = _RECORD.split(self.stderr)
        return [each for each in records if "[WARN]" in each[:24] and "Unmatched glob" not in each]

    @property
    def sources(self):
        return {source for source, _, _ in self.compiled}


def _result(code, stdout, stderr):
    records = _RECORD.split(stderr)
    spawned = [record for record in records if "spawned local process" in record]
    return Result(
        code,
        stdout,
        "".join(record for record in records if "[DEBUG]" not in record[:24]),
        [re.search(r'description: "(.*?)", level', record)[1] for record in spawned],
    )


class Repo:
    def __init__(self, root, store, *, pants=PANTS, backends=BACKENDS, config="", **options):
        self.root, self.pants = root, pants
        self.options = {
            "backend_packages": backends,
            "pythonpath": [str(CHECKOUT / "src/python")],
            "plugins": REQUIREMENTS,
            "local_store_dir": str(store),
            "log_levels_by_target": {"process_execution::local": "debug"},
            "pants_ignore": ["/dist", ".*/"],
            "colors": False,
            **options,
        }
        lines = [
            f"{key} = {json.dumps(repr(value) if isinstance(value, dict) else value)}"
            for key, value in self.options.items()
        ]
        self.write(
            {
                "pants.toml": "[GLOBAL]\n"
                + "\n".join(lines)
                + '\n[anonymous-telemetry]\nenabled = false\n[source]\nroot_patterns = ["/src"]\n'
                + f'[python-bootstrap]\nsearch_path = ["{sys.base_prefix}/bin", "<PATH>"]\n'
                + '[python]\ninterpreter_constraints = ["==3.12.*"]\n'
                + dedent(config)
            }
        )

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    def start(self, *args, env=None):
        return subprocess.Popen(
            [self.pants, *args],
            cwd=self.root,
            env={**os.environ, "PANTS_CUDA_ARCHS": "['sm_90']", **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, stdin=""):
        stdout, stderr = process.communicate(stdin, timeout=900)
        return _result(process.returncode, stdout, stderr)

    def run(self, *args, env=None, stdin=""):
        result = self.finish(self.start(*args, env=env), stdin)
        assert result.code == 0, result.stderr + result.stdout
        return result

    def fail(self, *args, env=None):
        """The message of a run that must fail cleanly."""
        result = self.finish(self.start(*args, env=env))
        assert result.code != 0, result.stderr
        assert "Traceback (most recent" not in result.stderr
        return result.stderr + result.stdout

    def dist(self, directory=""):
        base = self.root / "dist" / directory
        return {str(p.relative_to(base)): p.read_bytes() for p in base.rglob("*") if p.is_file()}

    def hashes(self, directory=""):
        return {
            name: hashlib.sha256(data).hexdigest() for name, data in self.dist(directory).items()
        }

    def manifest(self, directory):
        return json.loads(self.dist(directory)["manifest.json"])

    def kernels(self, directory):
        return {kernel["name"]: kernel for kernel in self.manifest(directory)["kernels"]}

    def clear(self):
        for path in self.root.iterdir():
            if path.name != "pants.toml" and (path.name == ".git" or path.name[0] != "."):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def daemon(self):
        files = [
            *self.root.glob(".pids/*/pantsd/pid"),
            *self.root.glob(".pants.d/pids/*/pantsd/pid"),
        ]
        return int(files[0].read_text()) if files else None

    def stop(self):
        if pid := self.daemon():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)


def descendants(pid, *names, holding=""):
    """The processes below `pid` that have one of those names, and that text in their arguments."""
    parents, named = {}, []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            head, _, tail = stat.read_text().rpartition(") ")
            parents[int(stat.parent.name)] = int(tail.split()[1])
            if head.partition("(")[2] in names and holding in stat.with_name("cmdline").read_text():
                named.append(int(stat.parent.name))

    def is_below(process):
        return process == pid or (process in parents and is_below(parents[process]))

    return list(filter(is_below, named))


def descendant(pid, *names, holding=""):
    """Waits for one."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        for found in descendants(pid, *names, holding=holding):
            return found
        time.sleep(0.005)
    raise AssertionError(f"none of {names} started")


@contextmanager
def serving(directory, password=None):
    """Yields a loopback URL for a directory, and the list of paths that were asked for."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def send_head(self):
            given = b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
            return self.send_error(401) if password and given != password else super().send_head()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


class Server:
    """`build-support/remote-server`, on a free loopback port."""

    def __init__(self, kind, directory):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address, self.blobs = f"grpc://127.0.0.1:{self.port}", directory / "blobs"
        command = [CHECKOUT / "build-support/remote-server", kind, str(self.port), directory]
        self.process = subprocess.Popen(command, start_new_session=True, stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.1)
        raise AssertionError(f"the {kind} server did not start")

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def close(self):
        self.signal(signal.SIGKILL)
        self.process.wait()


def git(directory, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return output("git", *identity, *args, cwd=directory).strip()


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def toolchain(name="cuda-13.0", component="compiler"):
    """The directory of a shipped lock's tree, in a store of the tests' own."""
    lock = CHECKOUT / f"src/python/pants_gpu/locks/{name}.toml"
    return Path(output(sys.executable, CHECKOUT / "build-support/tool.py", component, lock).strip())


def tool(component, lock="tools"):
    """The directory of one of this repository's own locked tools."""
    script, file = CHECKOUT / "build-support/tool.py", CHECKOUT / f"3rdparty/locks/{lock}.toml"
    return Path(output(sys.executable, script, component, file).strip())


def clean_environment(path, python=sys.executable):
    output(python, "-m", "venv", "--without-pip", path)
    return path / "bin/python", [*PIP, "--python", path / "bin/python"]


def audited_tag(wheel):
    """The platform that auditwheel finds a wheel's symbols to need."""
    said = " ".join(output(sys.executable, "-m", "auditwheel", "show", wheel).split())
    return re.findall(r'(?:following platform tag:|constrains the platform tag to) "(\w+)"', said)[
        -1
    ]
