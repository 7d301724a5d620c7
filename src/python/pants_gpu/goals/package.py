"""`package`: puts a library's whole bundle, or a program's folder, in dist/."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from pants.core.goals.package import BuiltPackage, BuiltPackageArtifact, PackageFieldSet
from pants.engine.addresses import Address
from pants.engine.fs import AddPrefix
from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.compat import (
    EnvironmentField,
    add_prefix,
    implicitly,
    rule,
)
from pants_gpu.engine.bundle import BundleRequest, build_bundle
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.target_types import LibrarySourcesField, output_name


@dataclass(frozen=True)
class LibraryPackageFieldSet(PackageFieldSet):
    required_fields = (LibrarySourcesField,)

    environment: EnvironmentField


def directory_of(address: Address) -> str:
    name = output_name(address) + address.parameters_repr.replace(".", "_")
    home = posixpath.dirname(address.filename) if address.is_file_target else address.spec_path
    return posixpath.join(home.replace("/", "."), name)


@rule
async def package_library(field_set: LibraryPackageFieldSet, index: LibraryIndex) -> BuiltPackage:
    target, directory = index.libraries[field_set.address].target, directory_of(field_set.address)
    bundle = await build_bundle(BundleRequest(target, complete=True), **implicitly())
    return BuiltPackage(
        await add_prefix(AddPrefix(bundle.digest, directory)), (BuiltPackageArtifact(directory),)
    )


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(PackageFieldSet, LibraryPackageFieldSet)]
