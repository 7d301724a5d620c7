"""Reads and scans the files that one target offers to a compiler."""

from __future__ import annotations

from codecs import BOM_UTF8
from dataclasses import dataclass

from pants.core.target_types import FileSourceField
from pants.engine.fs import CreateDigest, FileContent, FileEntry
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import HydrateSourcesRequest, SingleSourceField, SourcesField, Target
from pants.engine.unions import UnionMembership

from pants_gpu.compat import (
    concurrently,
    create_digest,
    get_digest_contents,
    get_digest_entries,
    hydrate_sources,
    implicitly,
    rule,
)
from pants_gpu.engine.steps import files_by_path
from pants_gpu.engine.target_types import HEADER_SUFFIXES, LibrarySourcesField
from pants_gpu.errors import GpuBuildError
from pants_gpu.sources.includes import MAX_SOURCE_BYTES, Scan, scan
from pants_gpu.sources.languages import names_rust_files, source_kind

_INCLUDABLE_SUFFIXES = (*HEADER_SUFFIXES, ".cu", ".c", ".cc", ".cpp", ".def", ".glsl", ".hlsli")


def lone_header(target: Target) -> str | None:
    """The file of another backend's target (`cc_source`, `file`), if code might include it."""
    field = target.get(SourcesField)
    if isinstance(field, SingleSourceField) and isinstance(field.value, str):
        return field.file_path if field.value.endswith(_INCLUDABLE_SUFFIXES) else None
    return None


@dataclass(frozen=True)
class ScannedFile:
    entry: FileEntry
    scan: Scan
    # As `source_kind` gives it.
    kind: str | None = ""


@rule
async def scan_file(entry: FileEntry) -> ScannedFile:
    if entry.path.endswith((".a", ".ptx")):
        return ScannedFile(entry, Scan())
    if entry.file_digest.serialized_bytes_length > MAX_SOURCE_BYTES:
        raise GpuBuildError(
            f"{entry.path} is larger than {MAX_SOURCE_BYTES // 2**20} MiB, the limit for a source "
            "or header. Split it, or load its data at run time."
        )
    contents = await get_digest_contents(await create_digest(CreateDigest([entry])))
    content = contents[0].content.removeprefix(BOM_UTF8)
    if content != contents[0].content:
        # glslc cannot read one.
        digest = await create_digest(CreateDigest([FileContent(entry.path, content)]))
        entry = (await files_by_path(digest))[entry.path]
    # Rust finds modules by rules of its own, so a crate that has any takes every file.
    is_rust = entry.path.endswith(".rs")
    found = Scan(computed=names_rust_files(content)) if is_rust else scan(entry.path, content)
    return ScannedFile(entry, found, source_kind(entry.path, content))


@dataclass(frozen=True)
class TargetFilesRequest:
    target: Target


@dataclass(frozen=True)
class TargetFiles:
    files: tuple[ScannedFile, ...]
    generated: bool = False


@rule
async def target_files(request: TargetFilesRequest, members: UnionMembership) -> TargetFiles:
    field = request.target.get(SourcesField)
    generated = False
    if isinstance(field, LibrarySourcesField) or lone_header(request.target):
        wanted = HydrateSourcesRequest(field)
    elif generated := field.can_generate(FileSourceField, members):
        wanted = HydrateSourcesRequest(
            field, for_sources_types=[FileSourceField], enable_codegen=True
        )
    else:
        return TargetFiles(())
    sources = await hydrate_sources(wanted, **implicitly())
    entries = await get_digest_entries(sources.snapshot.digest)
    files = await concurrently(scan_file(e) for e in entries if isinstance(e, FileEntry))
    return TargetFiles(tuple(files), generated)


def rules() -> list[Rule]:
    return [*collect_rules()]
