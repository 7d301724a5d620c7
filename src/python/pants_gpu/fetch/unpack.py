"""Unpacks verified archives, and refuses entries that would land outside their directory."""

from __future__ import annotations

import io
import json
import lzma
import os
import posixpath
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

from pants_gpu.errors import GpuBuildError

_CONDA_TOOL_INFIX = "-conda-linux-gnu-"
_DEBIAN = b"!<arch>\ndebian-binary"


def _refuse_escape(archive: str, entry: str, link: str = "") -> None:
    for path in (entry, posixpath.join(posixpath.dirname(entry), link)):
        if path.startswith("/") or posixpath.normpath(path).split("/")[0] == "..":
            raise GpuBuildError(
                f"{archive} has an entry that escapes its directory: {entry}"
                f"{f' -> {link}' if link else ''}.\nNothing was unpacked. Use another archive."
            )


def _matches(path: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def _ignores_case(directory: Path) -> bool:
    other = directory.with_name(directory.name.swapcase())
    return other != directory and other.exists()


def _refuse_lost_twins(archive: str, tree: Path, paths: Iterable[str]) -> None:
    if not _ignores_case(tree):
        return
    seen: dict[str, str] = {}
    for path in paths:
        if (twin := seen.setdefault(path.casefold(), path)) != path:
            raise GpuBuildError(
                f"{archive} has both {twin} and {path}, and this file system cannot tell them "
                "apart.\nPut `[GLOBAL].named_caches_dir` on a case-sensitive volume."
            )


def _walk(root: Path) -> Iterator[Path]:
    """Files and links, without following a link."""
    for entry in sorted(root.iterdir()):
        if entry.is_dir() and not entry.is_symlink():
            yield from _walk(entry)
        else:
            yield entry


def unpack_packages(
    archives: dict[str, Path], tree: Path, keep: Sequence[str], drop: Sequence[str]
) -> dict[str, list[str]]:
    """Overlays conda packages, and lists each one's files. No script or prefix rewriting runs."""
    from rattler.package_streaming import extract

    def is_kept(path: str) -> bool:
        return not path.startswith("info/") and _matches(path, keep) and not _matches(path, drop)

    tree.mkdir()
    links: dict[str, str] = {}
    paths = {}
    for name, archive in sorted(archives.items()):
        scratch = tree.with_name("package")
        try:
            extract(archive, scratch)
            listed = json.loads((scratch / "info/paths.json").read_bytes())["paths"]
        except Exception as error:  # rattler's errors share no narrower base.
            raise GpuBuildError(f"{name} cannot be unpacked: {error}") from None
        for entry in listed:
            _refuse_escape(name, entry["_path"])
        paths[name] = [entry["_path"] for entry in listed]
        _refuse_lost_twins(name, scratch, filter(is_kept, paths[name]))
        for file in _walk(scratch):
            path = file.relative_to(scratch).as_posix()
            if not is_kept(path):
                continue
            if file.is_symlink():
                links[path] = os.readlink(file)
                _refuse_escape(name, path, links[path])
            else:
                (tree / path).parent.mkdir(parents=True, exist_ok=True)
                file.replace(tree / path)
        shutil.rmtree(scratch)
    # Plans say `bin/g++`, whatever the platform's prefix.
    for tool in sorted(tree.glob(f"bin/*{_CONDA_TOOL_INFIX}*")):
        links.setdefault("bin/" + tool.name.split(_CONDA_TOOL_INFIX)[1], tool.name)
    _add_links(tree, links)
    return paths


def _add_links(tree: Path, links: dict[str, str]) -> None:
    """Links come last, so that no file is written through one. Only those that resolve stay."""
    root, made = tree.resolve(), []
    for path, target in sorted(links.items()):
        link = tree / path
        if not os.path.lexists(link) and link.parent.resolve().is_relative_to(root):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
            made.append(link)
    for link in [m for m in made if not (m.exists() and m.resolve().is_relative_to(root))]:
        link.unlink()


def _debian_data(archive: Path) -> io.BytesIO | None:
    """The tar of the files that a .deb installs. Each member of one has a header of 60 bytes."""
    with archive.open("rb") as file:
        if file.read(len(_DEBIAN)) != _DEBIAN:
            return None
        file.seek(8)
        while size := re.fullmatch(rb"(?s)(.{48})(\d+) *`\n", file.read(60)):
            if size[1].startswith(b"data.tar"):
                return io.BytesIO(file.read(int(size[2])))
            file.seek(int(size[2]) + int(size[2]) % 2, os.SEEK_CUR)
    raise EOFError


def _members(archive: Path, name: str) -> Iterator[tuple[str, IO[bytes] | str]]:
    """Each file's content, or where a link leads."""
    inner = _debian_data(archive)
    # Asked this way round, because a tar whose last file is a zip also passes for a zip.
    if not inner and not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                _refuse_escape(name, info.filename)
                if not info.is_dir():
                    yield info.filename, zipped.open(info)
        return
    with tarfile.open(archive, fileobj=inner) as tarred:
        for member in tarred:
            _refuse_escape(name, member.name, member.linkname if member.issym() else "")
            if member.islnk():
                _refuse_escape(name, member.linkname)
            if member.issym():
                yield member.name, member.linkname
            elif (member.isfile() or member.islnk()) and (content := tarred.extractfile(member)):
                yield member.name, content


def unpack_archive(archive: Path, name: str, tree: Path, keep: Sequence[str]) -> None:
    """Takes the files that match `keep`, at the top or under one enclosing directory."""
    tree.mkdir()
    links, written = {}, []
    try:
        for entry, content in _members(archive, name):
            whole = posixpath.normpath(entry)
            for path in (whole, whole.partition("/")[2]):
                if _matches(path, keep) and isinstance(content, str):
                    links[path] = content
                    break
                if _matches(path, keep) and not isinstance(content, str):
                    (tree / path).parent.mkdir(parents=True, exist_ok=True)
                    with (tree / path).open("wb") as file:
                        shutil.copyfileobj(content, file)
                    written.append(path)
                    break
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError):
        raise GpuBuildError(
            f"{name} is not a whole tar or zip archive, or a .deb with no zstd in it."
        ) from None
    _refuse_lost_twins(name, tree, [*written, *links])
    _add_links(tree, links)


def leave_enclosing_directory(
    tree: Path, include_dirs: Sequence[str], headers: Sequence[str]
) -> None:
    """If all of a tree is in one directory, moves it up, unless the headers are found as it is."""
    entries = list(tree.iterdir())
    if len(entries) != 1 or not entries[0].is_dir() or entries[0].name == "include":
        return
    found = [
        any(os.path.exists(root / d / h) for d in include_dirs or ["include", ""] for h in headers)
        for root in (tree, entries[0])
    ]
    if found[1] or not found[0]:
        entries[0].rename(tree.with_name("enclosed"))
        tree.with_name("enclosed").replace(tree)
        # A link may have led out of that directory and back.
        for link in filter(Path.is_symlink, _walk(tree)):
            if not link.resolve().is_relative_to(tree.resolve()):
                link.unlink()
