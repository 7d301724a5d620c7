"""Format CUDA, HIP and shader sources with clang-format."""

from __future__ import annotations

from pants.engine.rules import Rule
from pants.engine.unions import UnionRule

from pants_gpu.clang_format import rules as clang_format_rules
from pants_gpu.goals import rules as shared_rules


def rules() -> list[Rule | UnionRule]:
    return [*shared_rules.rules(), *clang_format_rules.rules()]
