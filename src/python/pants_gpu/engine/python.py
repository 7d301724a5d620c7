"""Makes each library an importable module, and each program a resource."""

from __future__ import annotations

import logging
import posixpath
from dataclasses import dataclass
from glob import escape

from pants.backend.python.dependency_inference.module_mapper import (
    FirstPartyPythonMappingImpl,
    FirstPartyPythonMappingImplMarker,
    ModuleProvider,
    ModuleProviderType,
)
from pants.backend.python.subsystems.setup import PythonSetup
from pants.backend.python.target_types import PythonProvidesField
from pants.core.target_types import ResourceSourceField
from pants.engine.addresses import Address
from pants.engine.fs import (
    EMPTY_SNAPSHOT,
    AddPrefix,
    CreateDigest,
    FileContent,
    FileEntry,
    PathGlobs,
)
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import (
    AllTargets,
    GeneratedSources,
    GenerateSourcesRequest,
    TransitiveTargetsRequest,
)
from pants.engine.unions import UnionRule

from pants_gpu.compat import (
    add_prefix,
    concurrently,
    create_digest,
    digest_to_snapshot,
    implicitly,
    path_globs_to_digest,
    rule,
    transitive_targets,
)
from pants_gpu.engine.bundle import BundleRequest, bundle_of
from pants_gpu.engine.elsewhere import ShippingRequest, is_shipping
from pants_gpu.engine.extensions import module_stem
from pants_gpu.engine.inference import Library, LibraryIndex
from pants_gpu.engine.steps import files_by_path
from pants_gpu.engine.target_types import (
    InstantiateField,
    LibraryDependenciesField,
    LibrarySourcesField,
    PythonModuleField,
    output_name,
    output_of,
)
from pants_gpu.errors import GpuBuildError, NotBuiltHere
from pants_gpu.manifest.bindings import (
    data_directory,
    files_beside,
    files_without_images,
    python_files,
    wheel_files,
)

logger = logging.getLogger(__name__)


def module_name(library: Library) -> str | None:
    target, address = library.target, library.target.address
    if output_of(target) in ("program", "static"):
        return None
    may_compile = (
        not library.header_only
        or output_of(target) != "kernels"
        or target.get(InstantiateField).value
        or target[LibraryDependenciesField].value
    )
    if library.source_root is None or not may_compile:
        return None
    package = address.spec_path.removeprefix(library.source_root).split("/")
    return target[PythonModuleField].value or ".".join(
        [*filter(None, package), module_stem(target)]
    )


class LibraryModulesMarker(FirstPartyPythonMappingImplMarker):
    pass


@rule(desc="Map GPU libraries to Python modules")
async def map_library_modules(
    _: LibraryModulesMarker, index: LibraryIndex, python: PythonSetup
) -> FirstPartyPythonMappingImpl:
    providers: dict[str, list[ModuleProvider]] = {}
    for address, library in index.libraries.items():
        if module := module_name(library):
            providers.setdefault(module, []).append(
                ModuleProvider(address, ModuleProviderType.IMPL)
            )
    # Kernels need no third-party package, so every resolve can have them.
    resolves = python.resolves if python.enable_resolves else ["<ignore>"]
    return FirstPartyPythonMappingImpl.create(dict.fromkeys(resolves, providers))


class GenerateLibraryModule(GenerateSourcesRequest):
    input = LibrarySourcesField
    # A wheel leaves out every file that comes as a Python source and is not one.
    output = ResourceSourceField


@dataclass(frozen=True)
class Distributions:
    addresses: tuple[Address, ...]


@rule
async def find_distributions(targets: AllTargets) -> Distributions:
    return Distributions(tuple(t.address for t in targets if t.has_field(PythonProvidesField)))


async def _ships_in_a_wheel(address: Address, every: Distributions) -> bool:
    distributions = [
        distribution
        for distribution in every.addresses
        if f"{address.spec_path}/".startswith(posixpath.join(distribution.spec_path, ""))
    ]
    closures = await concurrently(
        transitive_targets(TransitiveTargetsRequest([distribution]), **implicitly())
        for distribution in distributions
    )
    return any(t.address == address for closure in closures for t in closure.dependencies)


async def _generate(library: Library, distributions: Distributions) -> GeneratedSources:
    address = library.target.address
    if output_of(library.target) == "program":
        program = await bundle_of(BundleRequest(library.target, complete=True))
        folder = posixpath.join(address.spec_path, output_name(address))
        return GeneratedSources(
            await digest_to_snapshot(await add_prefix(AddPrefix(program.digest, folder)))
        )
    module = module_name(library)
    if module is None or library.source_root is None:
        if library.source_root is None and not library.header_only:
            logger.warning(
                f"{address} has no module: it is under none of `[source].root_patterns`."
            )
        return GeneratedSources(EMPTY_SNAPSHOT)
    bundle = await bundle_of(BundleRequest(library.target))
    manifest = bundle.read_manifest()
    if not manifest["images"]:
        return GeneratedSources(EMPTY_SNAPSHOT)
    stem = posixpath.join(library.source_root, *module.split("."))
    rivals = PathGlobs([escape(stem) + ".py", escape(stem) + "/__init__.py"])
    for rival in await files_by_path(await path_globs_to_digest(rivals)):
        raise GpuBuildError(
            f"{address} is imported as `{module}`, and so is {rival}.\n"
            "Rename one, or set the target's `python_module`."
        )
    private_runtime = await _ships_in_a_wheel(address, distributions)
    files = python_files(module, manifest, private_runtime=private_runtime)
    if private_runtime and "host" in manifest:
        files.update(wheel_files())
    entries: list[FileContent | FileEntry] = [
        FileContent(posixpath.join(library.source_root, path), content)
        for path, content in files.items()
    ]
    beside = files_beside(module, manifest)
    for name, file in (await files_by_path(bundle.digest)).items():
        path = posixpath.join(
            posixpath.dirname(stem), "" if name in beside else data_directory(module), name
        )
        entries.append(FileEntry(path, file.file_digest, file.is_executable))
    return GeneratedSources(await digest_to_snapshot(await create_digest(CreateDigest(entries))))


@rule(desc="Generate a GPU library's Python module")
async def generate_library_module(
    request: GenerateLibraryModule,
    index: LibraryIndex,
    distributions: Distributions,
) -> GeneratedSources:
    library = index.libraries[request.protocol_target.address]
    try:
        return await _generate(library, distributions)
    except NotBuiltHere as error:
        if (await is_shipping(ShippingRequest(), **implicitly())).value:
            raise
        module = module_name(library)
        files = files_without_images(module, str(error)) if module else {}
        root = library.source_root or ""
        contents = (FileContent(posixpath.join(root, p), text) for p, text in files.items())
        return GeneratedSources(
            await digest_to_snapshot(await create_digest(CreateDigest(contents)))
        )


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        UnionRule(FirstPartyPythonMappingImplMarker, LibraryModulesMarker),
        UnionRule(GenerateSourcesRequest, GenerateLibraryModule),
    ]
