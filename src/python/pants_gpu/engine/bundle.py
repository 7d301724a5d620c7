"""A library's images and manifest, which `package` and the Python module both start from."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pants.engine.environment import EnvironmentName
from pants.engine.fs import CreateDigest, Digest, FileContent, FileEntry, MergeDigests
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.util.frozendict import FrozenDict
from pants.util.logging import LogLevel

from pants_gpu.compat import (
    EnvironmentField,
    EnvironmentNameRequest,
    concurrently,
    create_digest,
    implicitly,
    in_environment,
    merge_digests,
    resolve_environment_name,
    rule,
)
from pants_gpu.engine.build import demangle, output_file, run_steps
from pants_gpu.engine.carrying import exported_files, shared_files
from pants_gpu.engine.extensions import check_resolves
from pants_gpu.engine.planning import Planned
from pants_gpu.engine.preparing import Build, plan_for, prepare
from pants_gpu.engine.steps import StepResult, files_by_path, read_file
from pants_gpu.engine.target_types import LibrarySourcesField
from pants_gpu.errors import GpuBuildError
from pants_gpu.manifest.build import (
    build_manifest,
    image_facts,
    mangled_names,
    render_manifest,
)
from pants_gpu.manifest.host import tag_of
from pants_gpu.plan.model import LOG, Artifact, Evidence, Image, Plan, loaded_files
from pants_gpu.reports.usage import Row, usage_rows
from pants_gpu.signatures.model import (
    Facts,
)
from pants_gpu_runtime._manifest import (
    Manifest,
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FactsRequest:
    reader: str
    source: str
    outputs: FrozenDict[str, FileEntry | str]
    mentions: tuple[str, ...]


@dataclass(frozen=True)
class ImageFacts:
    json: str
    error: str = ""


@rule
async def read_facts(request: FactsRequest) -> ImageFacts:
    outputs = {}
    for role, output in request.outputs.items():
        outputs[role] = output.encode() if isinstance(output, str) else await read_file(output)
    try:
        return ImageFacts(
            json.dumps(image_facts(request.reader, request.source, outputs, request.mentions))
        )
    except GpuBuildError as error:
        return ImageFacts("", str(error))


async def _facts(
    label: str, build: Build, results: Mapping[str, StepResult], evidence: Sequence[Evidence]
) -> list[Facts]:
    requests = []
    for each in evidence:
        outputs: dict[str, FileEntry | str] = {}
        for role, artifact in each["files"].items():
            if artifact["step"] and artifact["file"] == LOG:
                outputs[role] = results[artifact["step"]].log
            else:
                outputs[role] = await output_file(build, results, artifact)
        requests.append(
            FactsRequest(
                each["reader"], each["source"], FrozenDict(outputs), tuple(each["mentions"])
            )
        )
    facts = await concurrently(read_facts(request) for request in requests)
    for failed in filter(lambda found: found.error, facts):
        raise GpuBuildError(f"{label}: {failed.error}")
    return [json.loads(found.json) for found in facts]


def _steps_of(files: Mapping[str, Artifact], evidence: Sequence[Evidence]) -> list[str]:
    artifacts = list(files.values())
    artifacts += [artifact for each in evidence for artifact in each["files"].values()]
    return [artifact["step"] for artifact in artifacts]


async def _worth_building(target: Target, build: Build) -> tuple[list[Image], list[Evidence]]:
    """Relocatable code with no kernel is for others to link, and may lack what they define."""
    plan = build.plan
    if plan["device_linked"]:
        unlinked: list[Evidence] = [
            {
                **each,
                "files": {k: f for k, f in each["files"].items() if k not in ("usage", "cubin")},
            }
            for each in plan["evidence"]
        ]
        results, _ = await run_steps(target, build, _steps_of({}, unlinked))
        facts = await _facts(str(target.address), build, results, unlinked)
        if not any(not kernel["in_toolkit"] for found in facts for kernel in found["kernels"]):
            return [], unlinked
    return plan["images"], plan["evidence"]


async def packaged_steps(target: Target, build: Build) -> list[str]:
    """The last steps of all that `package` writes."""
    images, evidence = await _worth_building(target, build)
    return _steps_of({**loaded_files(build.plan, images), **build.plan["extras"]}, evidence)


@dataclass(frozen=True)
class BundleRequest:
    target: Target
    # Whether it is all that `package` writes, and not only what Python loads.
    complete: bool = False
    # As for `Placement`.
    trial: int = 0


@dataclass(frozen=True)
class Bundle:
    digest: Digest
    manifest: str

    def read_manifest(self) -> Manifest:
        manifest: Manifest = json.loads(self.manifest)
        return manifest


async def _extras(target: Target, trial: int) -> Digest:
    planned = await plan_for(target)
    build = await prepare(planned, trial)
    extras = build.plan["extras"]
    results, _ = await run_steps(target, build, [each["step"] for each in extras.values()])
    files = await exported_files(str(target.address), planned, build.plan)
    for name, artifact in extras.items():
        files.append(FileEntry(name, (await output_file(build, results, artifact)).file_digest))
    for path, header in (await files_by_path(planned.headers)).items():
        files.append(FileEntry(f"include/{path}", header.file_digest))
    return await create_digest(CreateDigest(files))


async def _program(target: Target, bundle: Bundle) -> Digest:
    """The program, and beside it all that it loads and a machine with a driver may lack."""
    planned, host = await plan_for(target), bundle.read_manifest()["host"]
    known = planned.read()["shared"]
    loaded = [known[need["soname"]] for need in host["needs"]]
    files = await shared_files(
        str(target.address), planned, [each for each in loaded if each["tree"]]
    )
    program = (await files_by_path(bundle.digest))[host["file"]]
    return await create_digest(
        CreateDigest([FileEntry(host["file"], program.file_digest, True), *files])
    )


async def _bundled(
    label: str, planned: Planned, plan: Plan, manifest: Manifest, facts: Sequence[Facts]
) -> list[FileEntry]:
    """The libraries that go wherever one does that Python loads. The manifest is told of them."""
    if not plan["host"] or plan["host"]["output"] in ("program", "static"):
        return []
    host, known = manifest["host"], plan["shared"]
    needs = [need for need in host["needs"] if known[need["soname"]]["bundled"]]
    for need in needs:
        need["file"] = need["soname"]
    files = await shared_files(label, planned, [known[need["soname"]] for need in needs])
    theirs = await concurrently(
        read_facts(FactsRequest("linked", "", FrozenDict({"file": file}), ())) for file in files
    )
    host["platform_tag"] = tag_of([*facts, *(json.loads(each.json) for each in theirs)], known)
    return files


@rule(desc="Build a GPU library", level=LogLevel.DEBUG)
async def build_bundle(request: BundleRequest) -> Bundle:
    target, label = request.target, str(request.target.address)
    if request.complete:
        bundle = await build_bundle(BundleRequest(target, trial=request.trial), **implicitly())
        if target[LibrarySourcesField].is_program:
            return Bundle(await _program(target, bundle), bundle.manifest)
        extras = await _extras(target, request.trial)
        return Bundle(await merge_digests(MergeDigests([bundle.digest, extras])), bundle.manifest)
    planned = await plan_for(target)
    for warning in planned.warnings:
        logger.warning(f"{label}: {warning}")
    build = await prepare(planned, request.trial)
    await check_resolves(label, build.plan)
    images, evidence = await _worth_building(target, build)
    loaded = loaded_files(build.plan, images)
    results, warnings = await run_steps(target, build, _steps_of(loaded, evidence))
    if warnings:
        logger.warning(f"{label}:\n{warnings}")
    facts = await _facts(label, build, results, evidence)
    demangled = await demangle(build, mangled_names(facts))
    content = build_manifest(label, build.plan, images, facts, demangled)
    files: list[FileContent | FileEntry] = [
        *await _bundled(label, planned, build.plan, content, facts)
    ]
    manifest = render_manifest(content)
    files.append(FileContent("manifest.json", manifest.encode()))
    for name, artifact in loaded.items():
        files.append(FileEntry(name, (await output_file(build, results, artifact)).file_digest))
    return Bundle(await create_digest(CreateDigest(files)), manifest)


_build_bundle_in = in_environment(build_bundle, Bundle, BundleRequest)


async def own_environment(target: Target) -> EnvironmentName | None:
    field = target[EnvironmentField]
    if field.value == field.default:
        return None
    origin = f"the `{field.alias}` field of {target.address}"
    wanted = EnvironmentNameRequest(field.value, description_of_origin=origin)
    environment: EnvironmentName = await resolve_environment_name(wanted, **implicitly())
    return environment


async def bundle_of(request: BundleRequest) -> Bundle:
    """Built in the target's `environment`, or where it sets none, in the caller's."""
    environment = await own_environment(request.target)
    if environment is None:
        return await build_bundle(request, **implicitly())
    bundle: Bundle = await _build_bundle_in(request, environment)
    return bundle


async def usage_of(target: Target) -> list[Row]:
    bundle = await bundle_of(BundleRequest(target))
    files = await files_by_path(bundle.digest)
    sizes = {name: file.file_digest.serialized_bytes_length for name, file in files.items()}
    return usage_rows(str(target.address), bundle.read_manifest(), sizes)


def rules() -> list[Rule]:
    return [*collect_rules()]
