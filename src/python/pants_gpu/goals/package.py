from __future__ import annotations

import posixpath
from dataclasses import dataclass

from pants.core.goals.package import BuiltPackage, BuiltPackageArtifact, PackageFieldSet
from pants.engine.fs import EMPTY_DIGEST, AddPrefix, CreateDigest, FileEntry, MergeDigests
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionMembership, UnionRule

from pants_gpu.compat import (
    EnvironmentField,
    add_prefix,
    create_digest,
    implicitly,
    merge_digests,
    rule,
)
from pants_gpu.library.build import output_file, prepare, run_steps
from pants_gpu.library.bundle import BundleRequest, build_bundle
from pants_gpu.library.inference import LibraryIndex
from pants_gpu.library.planning import plan_for
from pants_gpu.library.target_types import LibrarySourcesField


@dataclass(frozen=True)
class LibraryPackageFieldSet(PackageFieldSet):
    required_fields = (LibrarySourcesField,)

    environment: EnvironmentField


@rule
async def package_library(
    field_set: LibraryPackageFieldSet, index: LibraryIndex, members: UnionMembership
) -> BuiltPackage:
    address = field_set.address
    target = index.libraries[address].target
    bundle = await build_bundle(BundleRequest(target), **implicitly())
    # Files for users of other languages, which a Python program does not carry.
    plan = await plan_for(target, members)
    build = await prepare(plan)
    extras = build.plan["extras"]
    results, _ = await run_steps(target, members, build, [origin for origin, _ in extras.values()])
    files = []
    for name, reference in extras.items():
        files.append(FileEntry(name, (await output_file(build, results, reference)).file_digest))
    headers = await add_prefix(AddPrefix(plan.headers, "include"))
    digest = await merge_digests(
        MergeDigests(
            [
                bundle.digest,
                *([headers] if plan.headers != EMPTY_DIGEST else []),
                await create_digest(CreateDigest(files)),
            ]
        )
    )
    name = address.target_name + address.parameters_repr.replace(".", "_")
    directory = posixpath.join(address.spec_path.replace("/", "."), name)
    return BuiltPackage(
        await add_prefix(AddPrefix(digest, directory)), (BuiltPackageArtifact(directory),)
    )


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(PackageFieldSet, LibraryPackageFieldSet)]
