"""Takes from a plan's trees the files that go with what it built: shared libraries and headers."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pants.engine.fs import CreateDigest, Digest, FileContent, FileEntry, SymlinkEntry
from pants.engine.rules import Rule, collect_rules
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import (
    create_digest,
    get_digest_contents,
    get_digest_entries,
    implicitly,
    rule,
)
from pants_gpu.engine.planning import Planned
from pants_gpu.engine.preparing import fetch_tools
from pants_gpu.engine.steps import files_by_path
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.dependencies import SharedLibrary, loaded_with
from pants_gpu.plan.export import THIRD_PARTY
from pants_gpu.plan.model import Plan
from pants_gpu.plan.names import tree_of
from pants_gpu.sources.includes import join, matches, scan
from pants_gpu.toolchain.resolve import ToolRequest, find_tool


@dataclass(frozen=True)
class TreeFiles:
    # By path, where a link to a file is that file.
    files: FrozenDict[str, FileEntry]


@dataclass(frozen=True)
class LibrariesRequest:
    tree: Digest


@rule
async def libraries_in(request: LibrariesRequest) -> TreeFiles:
    entries = {entry.path: entry for entry in await get_digest_entries(request.tree)}
    found = {}
    for path in sorted(
        (p for p in entries if ".so" in p or p.endswith(".a")), key=lambda p: (p.count("/"), p)
    ):
        entry = entries.get(path)
        # The tree has no loop of links: each one resolved when it was unpacked.
        while isinstance(entry, SymlinkEntry):
            entry = entries.get(join(posixpath.dirname(entry.path), entry.target))
        if isinstance(entry, FileEntry):
            found[path] = entry
    return TreeFiles(FrozenDict(found))


async def _tree(planned: Planned, name: str) -> Digest | None:
    tool = planned.tools.get(name) or (await find_tool(ToolRequest(name), **implicitly())).tool
    return (await fetch_tools({name: tool}))[name] if tool else None


async def _named(planned: Planned, tree: str, pattern: str) -> dict[str, FileEntry]:
    """A tree's libraries whose file names match, by those names. Of two, the outermost."""
    digest = await _tree(planned, tree)
    files = (await libraries_in(LibrariesRequest(digest))).files if digest else {}
    names = {
        path: posixpath.basename(path) for path in reversed(list(files)) if "/stubs/" not in path
    }
    return {name: files[path] for path, name in names.items() if fnmatchcase(name, pattern)}


async def shared_files(
    label: str, planned: Planned, libraries: Iterable[SharedLibrary]
) -> list[FileEntry]:
    """Each library by its soname, and the files that it opens."""
    files: dict[str, FileEntry] = {}
    for each in libraries:
        soname = each["soname"]
        found = await _named(planned, each["tree"], soname + "*")
        if not found:
            raise GpuBuildError(
                f"{label} loads {soname}, which the toolchain's lock lacks.\n"
                "Write the lock again with `pants gpu-lock --toolchain=cuda`."
            )
        files[soname] = found[min(found)]
        for tree, _, pattern in (opened.partition("/") for opened in each["opens"]):
            files = {**await _named(planned, tree, pattern), **files}
    return [FileEntry(name, entry.file_digest, is_executable=True) for name, entry in files.items()]


async def _third_party_headers(planned: Planned, directories: Sequence[str]) -> list[FileEntry]:
    """All that the library's own headers reach in those directories."""
    trees = await fetch_tools(
        {t: planned.tools[t] for t in map(tree_of, directories) if t in planned.tools}
    )
    listed = {name: await files_by_path(digest) for name, digest in trees.items()}
    offered: dict[str, FileEntry] = {}
    homes: dict[str, str] = {}
    for directory in reversed(directories):
        start = posixpath.join(*directory.split("/")[2:], "")
        for path, entry in listed.get(tree_of(directory), {}).items():
            if path.startswith(start):
                name = path[len(start) :]
                offered[name], homes[name] = FileEntry(name, entry.file_digest), directory
    taken: set[str] = set()
    fresh = set(planned.included_by_headers).intersection(offered)
    while fresh:
        taken |= fresh
        files = await get_digest_contents(
            await create_digest(CreateDigest(offered[n] for n in fresh))
        )
        scans = {file.path: scan(file.path, file.content) for file in files}
        fresh = {
            p
            for path, s in scans.items()
            for i in s.includes
            for p, _ in matches(i, path, [""], offered)
        }
        # An include that a macro names may be of any file beside it.
        for path in (path for path, found in scans.items() if found.computed):
            top = path.partition("/")[0] + "/" if "/" in path else ""
            taken |= {n for n in offered if homes[n] == homes[path] and n.startswith(top)}
        fresh -= taken
    return [FileEntry(f"{THIRD_PARTY}/{name}", offered[name].file_digest) for name in taken]


async def exported_files(label: str, planned: Planned, plan: Plan) -> list[FileContent | FileEntry]:
    export = plan["export"]
    files: list[FileContent | FileEntry] = [
        FileContent(p, text.encode()) for p, text in export["texts"].items()
    ]
    for name, paths in export["copies"].items():
        for path in paths:
            digest = await _tree(planned, tree_of(path))
            held = (await libraries_in(LibrariesRequest(digest))).files if digest else {}
            if entry := held.get(path.split("/", 2)[2]):
                files.append(FileEntry(name, entry.file_digest))
                break
    loaded = loaded_with(export["sonames"], plan["shared"])
    files += await shared_files(label, planned, [each for each in loaded if each["bundled"]])
    if planned.included_by_headers:
        files += await _third_party_headers(planned, export["include_dirs"])
    return files


def rules() -> list[Rule]:
    return [*collect_rules()]
