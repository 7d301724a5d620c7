"""The targets that are programs and tests. A backend makes its four from its library's fields."""

from __future__ import annotations

import posixpath
from glob import escape
from typing import Any

from pants.core.goals.test import TestExtraEnvVarsField, TestTimeoutField
from pants.engine.addresses import Address
from pants.engine.target import (
    COMMON_TARGET_FIELDS,
    BoolField,
    Field,
    GeneratedTargets,
    GenerateTargetsRequest,
    MultipleSourcesField,
    SourcesPathsRequest,
    StringSequenceField,
    Target,
    TargetGenerator,
)
from pants.engine.unions import UnionMembership

from pants_gpu.compat import implicitly, resolve_source_paths
from pants_gpu.engine.target_types import (
    HEADER_SUFFIXES,
    LIBRARY_ONLY_FIELDS,
    LibrarySourcesField,
    globs,
)
from pants_gpu.errors import GpuBuildError
from pants_gpu.sources.languages import C_FAMILY_SUFFIXES, HOST_SUFFIXES


class TestArgsField(StringSequenceField):
    alias = "args"
    help = "The arguments that `test` gives the program."


class TimeoutField(TestTimeoutField):
    help = "The seconds after which `test` ends the program, in place of `[test].timeout_default`."


class ExtraEnvVarsField(TestExtraEnvVarsField):
    help = (
        "Variables that `test` gives the program, each `NAME=value`, or `NAME` for this machine's."
    )


class RequiresGpuField(BoolField):
    alias = "requires_gpu"
    default = True
    help = "Whether `test` only builds it on a machine with no GPU. See `[gpu].fail_without_gpu`."


_TEST_FIELDS = (TestArgsField, TimeoutField, ExtraEnvVarsField, RequiresGpuField)


class ProgramsSourcesField(MultipleSourcesField):
    help = "The sources, relative to the BUILD file. Each becomes a program that is named after it."


class ProgramGenerator(TargetGenerator):
    copied_fields = COMMON_TARGET_FIELDS


def program_targets(library: type[Target], suffixes: tuple[str, ...]) -> list[type[Target]]:
    """A binary, binaries, a test and tests. `suffixes` are those of the language's sources."""
    language = library.alias.removesuffix("_library")
    title = language.upper()
    (library_sources,) = (f for f in library.core_fields if issubclass(f, LibrarySourcesField))
    left_out = (*COMMON_TARGET_FIELDS, *LIBRARY_ONLY_FIELDS, library_sources)
    shared = tuple(field for field in library.core_fields if field not in left_out)

    class Sources(library_sources):  # type: ignore[misc, valid-type]
        compiled_suffixes = tuple(
            end for end in library_sources.compiled_suffixes if end in C_FAMILY_SUFFIXES
        )
        is_program = True
        default = globs(*suffixes, *HOST_SUFFIXES, *HEADER_SUFFIXES)
        help = (
            "Code and headers, relative to the BUILD file. A source that another of them includes "
            "is not compiled by itself. A listed `.a` file is linked."
        )

    def both(
        one: str,
        many: str,
        fields: tuple[type[Field], ...],
        usual: tuple[str, ...] | None,
        what: str,
    ) -> list[type[Target]]:
        class Program(Target):
            alias = f"{language}_{one}"
            core_fields = (*COMMON_TARGET_FIELDS, Sources, *fields)
            help = what

        class ManySources(ProgramsSourcesField):
            default = usual
            required = usual is None

        class Programs(ProgramGenerator):
            alias = f"{language}_{many}"
            core_fields = (*COMMON_TARGET_FIELDS, ManySources)
            generated_target_cls = Program
            moved_fields = fields
            help = f"A `{Program.alias}` for each source."

        return [Program, Programs]

    tests = tuple(glob for end in suffixes for glob in (f"*_test{end}", f"test_*{end}"))
    return [
        *both("binary", "binaries", shared, None, f"A {title} program, for `package` and `run`."),
        *both(
            "test",
            "tests",
            (*shared, *_TEST_FIELDS),
            tests,
            f"A {title} program that `test` runs. It passes if it exits with 0.",
        ),
    ]


async def generate_programs(
    request: GenerateTargetsRequest[Any], members: UnionMembership
) -> GeneratedTargets:
    """Pants finds a generator's rule by its exact class, so each backend has two that call this."""
    generator, template = request.generator, request.template_address
    paths = await resolve_source_paths(
        SourcesPathsRequest(generator[ProgramsSourcesField]), **implicitly()
    )
    programs = []
    for path in paths.files:
        if not path.endswith(C_FAMILY_SUFFIXES):
            raise GpuBuildError(
                f"{generator.address} has {path}, which cannot be a program.\n"
                "Put headers in the `sources` of a library."
            )
        relative = posixpath.relpath(path, template.spec_path or ".")
        fields: dict[str, Any] = {**request.template, "sources": [escape(relative)]}
        programs.append(
            generator.generated_target_cls(
                fields,
                Address(
                    template.spec_path,
                    target_name=template.target_name,
                    parameters=template.parameters,
                    relative_file_path=relative,
                ),
                members,
                residence_dir=posixpath.dirname(path),
            )
        )
    return GeneratedTargets(generator, programs)
