"""`run`: starts a program from the folder that `package` would write."""

from __future__ import annotations

from dataclasses import dataclass

from pants.core.goals.run import RunFieldSet, RunInSandboxBehavior, RunRequest
from pants.engine.fs import AddPrefix
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.engine.unions import UnionRule

from pants_gpu.compat import add_prefix, rule
from pants_gpu.engine.bundle import BundleRequest, bundle_of
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.target_types import LibrarySourcesField, output_name
from pants_gpu.goals.package import directory_of


@dataclass(frozen=True)
class ProgramRunFieldSet(RunFieldSet):
    required_fields = (LibrarySourcesField,)
    run_in_sandbox_behavior = RunInSandboxBehavior.RUN_REQUEST_HERMETIC

    sources: LibrarySourcesField

    @classmethod
    def opt_out(cls, target: Target) -> bool:
        return not target[LibrarySourcesField].is_program


@rule
async def run_program(field_set: ProgramRunFieldSet, index: LibraryIndex) -> RunRequest:
    address = field_set.address
    bundle = await bundle_of(BundleRequest(index.libraries[address].target, complete=True))
    directory = directory_of(address)
    digest = await add_prefix(AddPrefix(bundle.digest, directory))
    return RunRequest(digest=digest, args=[f"{{chroot}}/{directory}/{output_name(address)}"])


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), *ProgramRunFieldSet.rules()]
