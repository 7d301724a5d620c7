"""Tells the engine of `[shader]`'s toolchain, of Metal's, and of what C includes and links."""

from __future__ import annotations

import posixpath

from pants.engine.fs import CreateDigest, FileContent, FileEntry
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import create_digest, implicitly, rule
from pants_gpu.engine.backend import Backend, PlatformChoice
from pants_gpu.engine.bundle import BundleRequest, bundle_of
from pants_gpu.engine.embedding import Embedded, EmbeddedRequest, embedded_header
from pants_gpu.engine.preparing import plan_for
from pants_gpu.engine.steps import files_by_path
from pants_gpu.engine.target_types import output_name
from pants_gpu.engine.units import UnitsRequest, library_units
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.embedding import archive_file, header_file, symbols_of
from pants_gpu.shader import metal
from pants_gpu.shader.metal import NamedRequest, find_metal, is_named
from pants_gpu.shader.subsystem import ShaderSubsystem
from pants_gpu.shader.system import VULKAN_KIT
from pants_gpu.shader.target_types import ShaderSourcesField
from pants_gpu.toolchain.choice import LockableToolchain, ToolchainChoice


class ShaderLockable(LockableToolchain):
    scope = "shader"


@rule
async def chosen_shader(
    _: ShaderLockable, shader: ShaderSubsystem, here: ShaderSubsystem.EnvironmentAware
) -> ToolchainChoice:
    return shader.choice(VULKAN_KIT, here.root)


class ShaderBackend(Backend):
    sources_field = ShaderSourcesField


@rule
async def choose_for_shaders(request: ShaderBackend) -> PlatformChoice:
    address = request.target.address
    units = (await library_units(UnitsRequest(address), **implicitly())).units
    sources = tuple(unit.source for unit in units if unit.source.endswith(".metal"))
    if not sources:
        return PlatformChoice("shader")
    if compiler := await find_metal():
        return PlatformChoice("shader", tools=FrozenDict({"metal": compiler}))
    # Naming a library that has other shaders too is a way to ask for those.
    asked = NamedRequest.create(sources, address if len(sources) == len(units) else None)
    if (await is_named(asked, **implicitly())).value:
        raise GpuBuildError(
            f"{address} has Metal sources ({', '.join(sources)}), and "
            "`xcrun -sdk macosx metal` does not run here.\nBuild it on a Mac that has Xcode."
        )
    note = "Skipping its Metal sources, which need a Mac that has Xcode."
    return PlatformChoice("shader", skipped=sources, note=note)


class EmbedShaders(EmbeddedRequest):
    pass


@rule
async def embed_shaders(request: EmbedShaders) -> Embedded:
    target, header = request.target, embedded_header(request.target)
    name = output_name(target.address)
    assert header
    plan = (await plan_for(target)).read()
    file: FileContent | FileEntry
    if request.wants_archive:
        bundle = await bundle_of(BundleRequest(target, complete=True))
        archive = (await files_by_path(bundle.digest))[archive_file(name)]
        path = posixpath.join(posixpath.dirname(header), archive.path)
        file = FileEntry(path, archive.file_digest)
    else:
        file = FileContent(header, plan["export"]["texts"][header_file(name)].encode())
    digest = await create_digest(CreateDigest([file]))
    symbols = tuple(symbols_of(str(target.address), name, plan["images"]))
    return Embedded((await files_by_path(digest))[file.path], digest, symbols)


def rules() -> list[Rule | UnionRule]:
    return [
        *collect_rules(),
        *metal.rules(),
        UnionRule(Backend, ShaderBackend),
        UnionRule(EmbeddedRequest, EmbedShaders),
        UnionRule(LockableToolchain, ShaderLockable),
    ]
