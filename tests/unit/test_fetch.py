"""Fetching, against a loopback server, temporary files and a local git repository."""

import gzip
import hashlib
import io
import json
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

import pants_gpu
from harness import toolchain
from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch import download, unpack
from pants_gpu.fetch.download import Network
from pants_gpu.fetch.locking import make_lock
from pants_gpu.fetch.recipes import tree_source
from pants_gpu.fetch.store import tree_name
from pants_gpu.fetch.trees import ensure_tree

HEADERS = {"include/cutlass/cutlass.h": b"main", "tools/util/include/util.h": b"util"}
WANTED = {"keep": ["include/*", "tools/util/include/*"], "expect": "include/cutlass/cutlass.h"}
REST = {"README.md": b"", "docs/include/no.h": b"", "include2/no.h": b"", "tools/no.h": b""}


def tar(entries, compression="gz"):
    """An entry is a file's bytes, a symlink's target, or a hard link's target in a list."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, value in entries.items():
            info = tarfile.TarInfo(name)
            if isinstance(value, bytes):
                info.size = len(value)
            elif isinstance(value, str):
                info.type, info.linkname = tarfile.SYMTYPE, value
            else:
                info.type, info.linkname = tarfile.LNKTYPE, value[0]
            archive.addfile(info, io.BytesIO(value) if info.size else None)
    return buffer.getvalue()


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, value in entries.items():
            archive.writestr(name, value)
    return buffer.getvalue()


def conda(entries):
    paths = json.dumps({"paths": [{"_path": name} for name in entries]})
    return tar({"info/paths.json": paths.encode(), **entries}, "bz2")


PACKAGE = conda(HEADERS)


def package(content, name="p"):
    place = {"platform": "any", "component": "c", "subdir": "noarch", "extension": "tar.bz2"}
    pin = {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}
    return {"name": name, "version": "1", "build": "0", **place, **pin}


def pinned(kind, content, url):
    if kind == "conda":
        return {"packages": [package(content)], **WANTED}
    return {"url": f"{url}/a.tar", "sha256": hashlib.sha256(content).hexdigest(), **WANTED}


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


class Handler(BaseHTTPRequestHandler):
    """Gives the replies in turn, then the last for ever. As a proxy it forwards nothing."""

    def do_GET(self):
        replies, self.close_connection = self.server.replies, True
        self.server.requests.append(self.path)
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if isinstance(reply, int):
            return self.send_error(reply)
        self.send_response(200)
        if "gzip" in self.headers.get("Accept-Encoding", "") and self.server.compresses:
            reply = gzip.compress(reply)
            self.send_header("Content-Encoding", "gzip")
        body, length = reply if isinstance(reply, tuple) else (reply, len(reply))
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(
            ("GIT_", "RATTLER_", "XDG_", "NETRC")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=lambda seconds: None))


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests, server.compresses = [PACKAGE], [], False
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def dead_url():
    """A port that is ours, and that nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture(params=["conda", "archive"])
def kind(request):
    return request.param


@pytest.fixture
def fetch(server, store):
    def fetch(kind, content=PACKAGE, url=server.url, retries=0):
        return ensure_tree(pinned(kind, content, url), store, Network(url, retries))

    return fetch


def start_job(store, source, mirror, **env):
    job = json.dumps({"store": str(store), "mirror": mirror, "retries": 0, "tree": source})
    path = str(Path(pants_gpu.__file__).parents[1])
    env = {**os.environ, "PYTHONPATH": path, "PANTS_GPU_JOB": job, **env}
    command = [sys.executable, "-m", "pants_gpu.fetch"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)


def test_once_fetched_a_tree_needs_no_network(kind, fetch, server, dead_url):
    tree = fetch(kind)
    assert contents(tree) == HEADERS
    assert fetch(kind, url=dead_url) == tree
    assert server.requests == ["/noarch/p-1-0.tar.bz2" if kind == "conda" else "/a.tar"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (PACKAGE[::-1], "its SHA-256 is"),
        (PACKAGE[:50], "truncated: 50 of|its SHA-256 is"),
        (PACKAGE * 2, "larger than|its SHA-256 is"),
        ((PACKAGE[:50], len(PACKAGE)), "Cannot download"),
        (404, "404"),
    ],
    ids=["corrupt", "short", "long", "cut off", "missing"],
)
def test_a_bad_download_keeps_nothing_and_spoils_nothing(kind, fetch, server, store, reply, cause):
    server.replies = [reply]
    with pytest.raises(GpuBuildError, match=cause):
        fetch(kind)
    assert contents(store) == {}
    server.replies = [PACKAGE]
    assert contents(fetch(kind)) == HEADERS


def test_a_flaky_server_is_tried_as_often_as_allowed(kind, fetch, server):
    server.replies = [503, 503, 503, (PACKAGE[:50], len(PACKAGE)), PACKAGE]
    with pytest.raises(GpuBuildError, match="attempts: 2"):
        fetch(kind, retries=1)
    assert len(server.requests) == 2
    assert contents(fetch(kind, retries=2)) == HEADERS


def test_a_server_that_likes_to_compress_still_matches_the_hash(kind, fetch, server):
    server.compresses = True
    assert contents(fetch(kind)) == HEADERS


def test_an_unreachable_mirror_is_named_without_its_secrets(kind, fetch, dead_url):
    with pytest.raises(GpuBuildError, match="proxy variables") as raised:
        fetch(kind, url=dead_url.replace("//", "//me:p@ssw0rd@") + "/t/t0ken/channel")
    assert f"{dead_url}/channel" in str(raised.value)
    assert "ssw0rd" not in str(raised.value) and "t0ken" not in str(raised.value)


def test_proxy_variables_are_honoured(kind, server, store, dead_url):
    result = start_job(store, pinned(kind, PACKAGE, dead_url), dead_url, http_proxy=server.url)
    assert result.returncode == 0, result.stderr
    assert contents(Path(result.stdout.strip())) == HEADERS
    assert server.requests[0].startswith(dead_url)


def test_no_proxy_is_honoured(kind, fetch, dead_url, monkeypatch):
    monkeypatch.setenv("http_proxy", dead_url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert contents(fetch(kind)) == HEADERS


def test_a_failed_job_prints_a_message_and_no_traceback(store, dead_url):
    result = start_job(store, pinned("archive", PACKAGE, dead_url), dead_url)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Cannot download")


def test_fetches_at_once_download_once(kind, fetch, server):
    with ThreadPoolExecutor(4) as pool:
        trees = list(pool.map(lambda _: contents(fetch(kind)), range(4)))
    assert trees == [HEADERS] * 4 and len(server.requests) == 1


def test_what_a_killed_fetch_left_is_not_used(fetch, server, store):
    name = tree_name(pinned("archive", PACKAGE, server.url))
    left = store / "trees" / f"{name}.partial" / name
    left.mkdir(parents=True)
    (left / "half.h").touch()
    assert contents(fetch("archive")) == HEADERS


@pytest.mark.parametrize("pack", [tar, zipped])
@pytest.mark.parametrize("top", ["", "./", "cutlass-4.0/"])
def test_an_archive_gives_only_its_headers(fetch, server, pack, top):
    entries = {**HEADERS, "README.md": b"", "tools/no.h": b"", "a/b/include/no.h": b""}
    server.replies = [content := pack({top + name: value for name, value in entries.items()})]
    assert contents(fetch("archive", content)) == HEADERS


def test_a_lock_for_a_mac_is_solved_and_keeps_its_libraries(tmp_path, store):
    files = {"shaderc": {"bin/glslc": b"g", "lib/libs.1.dylib": b"s"}, "spirv-tools": {"a": b""}}
    for subdir in ("noarch", "osx-arm64"):
        (channel := tmp_path / "channel" / subdir).mkdir(parents=True)
        listed = {}
        for name, entries in files.items() if subdir != "noarch" else ():
            (channel / f"{name}-1-0.tar.bz2").write_bytes(content := conda(entries))
            record = {"subdir": subdir, "build_number": 0, "depends": ["__osx >=11.0"]}
            listed[f"{name}-1-0.tar.bz2"] = {**package(content, name), **record, "platform": None}
        (channel / "repodata.json").write_text(json.dumps({"packages": listed}))
    network = Network((tmp_path / "channel").as_uri())
    lock = make_lock("shader", "1", ["osx-arm64"], store, network)
    tree = ensure_tree(tree_source(lock, "osx-arm64", "glslc"), store, network)
    assert contents(tree) == files["shaderc"]


@pytest.mark.parametrize("kind, pack", [("conda", conda), ("archive", tar)])
def test_names_that_differ_only_in_case_are_refused_where_one_would_be_lost(
    fetch, server, monkeypatch, kind, pack
):
    monkeypatch.setattr(unpack, "_ignores_case", lambda directory: True)
    server.replies = [content := pack({**HEADERS, "README": b"", "readme": b""})]
    assert contents(fetch(kind, content)) == HEADERS
    server.replies = [content := pack({**HEADERS, "include/a.h": b"", "include/A.h": b""})]
    with pytest.raises(GpuBuildError, match=r"both include/a\.h and include/A\.h"):
        fetch(kind, content)


def test_no_names_in_the_compilers_tree_differ_only_in_case():
    names = [str(path).lower() for path in toolchain().rglob("*")]
    assert len(set(names)) == len(names) > 1000


def deb(data):
    members = {"debian-binary": b"2.0\n", "control.tar.xz": b"odd", "data.tar.xz": data}
    return b"!<arch>\n" + b"".join(
        f"{name:48}{len(content):<10}`\n".encode() + content + b"\n" * (len(content) % 2)
        for name, content in members.items()
    )


def test_a_debian_package_gives_the_files_that_it_installs(fetch, server):
    installed = {f"./usr/{path}": content for path, content in HEADERS.items()}
    server.replies = [content := deb(tar(installed, "xz"))]
    assert contents(fetch("archive", content)) == HEADERS


def test_a_tar_keeps_hard_linked_headers_and_may_hold_a_zip(fetch, server):
    entries = {**HEADERS, "include/b.h": [WANTED["expect"]], "data.zip": zipped({"x": b""})}
    server.replies = [content := tar(entries, "")]
    assert contents(fetch("archive", content)) == {**HEADERS, "include/b.h": b"main"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<html>Sign in</html>", "not a whole tar or zip"),
        (tar({"include/a.h": bytes(range(256)) * 40}, "")[:2000], "not a whole tar or zip"),
        (zipped(HEADERS)[:-30], "not a whole tar or zip"),
        (tar({"include/a.h": ["absent.h"]}), "not a whole tar or zip"),
        (deb(tar(HEADERS, "xz"))[:-90], "not a whole tar or zip"),
        (deb(b"")[:100], "not a whole tar or zip"),
        (tar({"src/a.h": b""}), "has no include/cutlass/cutlass.h"),
    ],
    ids=[
        "page",
        "half a tar",
        "half a zip",
        "broken link",
        "half a deb",
        "no data",
        "other project",
    ],
)
def test_the_wrong_thing_with_the_right_hash_gets_a_message(fetch, server, store, content, cause):
    server.replies = [content]
    with pytest.raises(GpuBuildError, match=cause):
        fetch("archive", content)
    assert contents(store / "trees") == {}


@pytest.mark.parametrize(
    ("pack", "name", "value"),
    [
        *((pack, "include/../../../../out", b"x") for pack in (tar, zipped, conda)),
        *((pack, "{tmp}/out", b"x") for pack in (tar, zipped, conda)),
        *((pack, "include/link", "../../../../out") for pack in (tar, conda)),
        *((pack, "include/link", "{tmp}") for pack in (tar, conda)),
        *((pack, "include/link", ["../../../out"]) for pack in (tar, conda)),
    ],
)
def test_an_entry_that_escapes_is_refused(fetch, server, store, tmp_path, pack, name, value):
    value = value.format(tmp=tmp_path) if isinstance(value, str) else value
    server.replies = [content := pack({**HEADERS, name.format(tmp=tmp_path): value})]
    with pytest.raises(GpuBuildError, match=r"escapes its directory|cannot be unpacked"):
        fetch("conda" if pack is conda else "archive", content)
    assert contents(store / "trees") == {} and not list(tmp_path.rglob("out"))


def test_packages_from_a_directory_overlay_with_working_links(store, tmp_path):
    links = {"lib/a.so": "a.so.1", "lib/dangling": "absent", "lib/loop": "loop"}
    # Each stays inside by its text alone, but together they lead out.
    links |= {"lib/top": "..", "lib/above": "top/.."}
    files = {"lib/a.so.1": b"lib", "bin/x86_64-conda-linux-gnu-g++": b"gcc", "share/doc": b"doc"}
    (tmp_path / "my mirror/noarch").mkdir(parents=True)
    packages = []
    for name, content in {"links": conda(links), "files": conda(files)}.items():
        (tmp_path / f"my mirror/noarch/{name}-1-0.tar.bz2").write_bytes(content)
        packages.append(package(content, name))
    source = {"packages": packages, "drop": ["share/*"]}
    tree = ensure_tree(source, store, Network((tmp_path / "my mirror").as_uri(), 0))
    assert sorted(os.listdir(tree)) == ["bin", "lib"]
    assert sorted(os.listdir(tree / "lib")) == ["a.so", "a.so.1", "top"]
    assert os.readlink(tree / "lib/a.so") == "a.so.1"
    assert (tree / "bin/g++").read_bytes() == b"gcc"


@pytest.fixture
def commit(tmp_path):
    """Pins the first of two commits."""
    repository = tmp_path / "upstream"
    headers = {**HEADERS, "include/lines.h": b"a\nb\n"}
    for name, content in {**headers, **REST}.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_bytes(content)

    def git(*args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *args], cwd=repository, text=True)

    git("init", "--quiet")
    git("config", "uploadpack.allowFilter", "true")
    git("add", ".")
    git("commit", "--quiet", "-m", "First")
    source = {"repository": repository.as_uri(), "commit": git("rev-parse", "HEAD").strip()}
    (repository / "include/lines.h").write_text("later")
    git("commit", "--quiet", "-am", "Second")
    return {**source, **WANTED}, headers


def test_a_commit_gives_only_its_headers_whatever_the_users_git_settings(commit, store, tmp_path):
    (tmp_path / ".gitconfig").write_text("[core]\nautocrlf = true\nsparseCheckoutCone = true\n")
    source, headers = commit
    assert contents(ensure_tree(source, store, Network(retries=0))) == headers


def test_a_fetch_from_a_git_hook_leaves_the_users_repository_alone(
    commit, store, tmp_path, monkeypatch
):
    source, headers = commit
    own = tmp_path / "upstream/.git"
    before = contents(own)
    monkeypatch.setenv("GIT_DIR", str(own))
    monkeypatch.setenv("GIT_INDEX_FILE", str(own / "index"))
    assert contents(ensure_tree(source, store, Network(retries=0))) == headers
    assert contents(own) == before


def test_an_unknown_commit_is_named_and_keeps_nothing(commit, store):
    with pytest.raises(GpuBuildError, match=f"Cannot fetch commit {'1' * 40} from file:"):
        ensure_tree({**commit[0], "commit": "1" * 40}, store, Network(retries=1))
    assert contents(store) == {}


@pytest.mark.parametrize("kind", ["conda", "url"])
def test_an_archive_that_is_damaged_in_the_store_is_fetched_again(tmp_path, kind):
    content, served = PACKAGE if kind == "conda" else tar(HEADERS), tmp_path / "served"
    (served / "noarch").mkdir(parents=True)
    for name in ("a.tar", "noarch/p-1-0.tar.bz2"):
        (served / name).write_bytes(content)
    source, store = pinned(kind, content, served.as_uri()), tmp_path / "store"
    shutil.rmtree(ensure_tree(source, store, Network(served.as_uri())))
    (archive,) = (path for path in (store / "archives").iterdir() if path.suffix != ".lock")
    archive.write_bytes(content[:20])
    assert (ensure_tree(source, store, Network(served.as_uri())) / WANTED["expect"]).is_file()
