from __future__ import annotations

from pants.engine.target import COMMON_TARGET_FIELDS, InvalidTargetException, StringField, Target

from pants_gpu.plan.cutlass import CUTLASS_REPOSITORY, check_cutlass


class CutlassVersionField(StringField):
    alias = "version"
    help = "A release whose lock ships with the plugin: `3.8.0` or `4.3.5`."


class CutlassCommitField(StringField):
    alias = "commit"
    help = "The full hash of a git commit. Only its headers are fetched."


class CutlassRepositoryField(StringField):
    alias = "repository"
    default = CUTLASS_REPOSITORY
    help = "The git repository that has `commit`."


class CutlassUrlField(StringField):
    alias = "url"
    help = "A tar or zip archive with `include/` at its top, or under one enclosing directory."


class CutlassSha256Field(StringField):
    alias = "sha256"
    help = "The SHA-256 of the archive at `url`."


class CutlassHeadersTarget(Target):
    alias = "cutlass_headers"
    core_fields = (
        *COMMON_TARGET_FIELDS,
        CutlassVersionField,
        CutlassCommitField,
        CutlassRepositoryField,
        CutlassUrlField,
        CutlassSha256Field,
    )
    help = (
        "The headers of NVIDIA's CUTLASS and CuTe. Set one of `version`, `commit` and `url`.\n\n"
        "A library that includes `<cutlass/...>` or `<cute/...>` depends on this by inference."
    )

    def validate(self) -> None:
        pin = {field.alias: field.value for field in self.field_values.values()}
        if error := check_cutlass(str(self.address), pin):
            raise InvalidTargetException(error)
