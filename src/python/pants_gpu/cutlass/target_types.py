from __future__ import annotations

import re

from pants.engine.target import COMMON_TARGET_FIELDS, InvalidTargetException, StringField, Target


class CutlassVersionField(StringField):
    alias = "version"
    help = "A release whose lock ships with the plugin: `3.8.0` or `4.3.5`."


class CutlassCommitField(StringField):
    alias = "commit"
    help = "The full hash of a git commit. Only its headers are fetched."


class CutlassRepositoryField(StringField):
    alias = "repository"
    default = "https://github.com/NVIDIA/cutlass.git"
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
        if problem := self._problem():
            raise InvalidTargetException(f"{self.address} {problem}")

    def _problem(self) -> str | None:
        commit, url = self[CutlassCommitField].value, self[CutlassUrlField].value
        sha256 = self[CutlassSha256Field].value
        if sum(map(bool, (self[CutlassVersionField].value, commit, url))) != 1:
            return "must set exactly one of `version`, `commit` and `url`."
        if commit and not re.fullmatch(r"[0-9a-f]{40}", commit):
            return (
                f"has `commit` set to `{commit}`. Branches, tags and short hashes can move, so "
                "they are not reproducible. Use the commit's 40-digit hash."
            )
        if url and not re.fullmatch(r"[0-9a-fA-F]{64}", sha256 or ""):
            return "sets `url`, so it needs `sha256`: the 64 digits that `sha256sum` prints."
        if sha256 and not url:
            return "sets `sha256` without `url`. Remove it."
        if not commit and self[CutlassRepositoryField].value != CutlassRepositoryField.default:
            return "sets `repository` without `commit`. Remove it."
        return None
