"""Compile Vulkan and Metal shaders, and import them from Python."""

from __future__ import annotations

from pants.engine.rules import Rule
from pants.engine.target import Target
from pants.engine.unions import UnionRule

from pants_gpu.goals import rules as shared_rules
from pants_gpu.shader import rules as shader_rules
from pants_gpu.shader.target_types import ShaderLibraryTarget


def target_types() -> list[type[Target]]:
    return [ShaderLibraryTarget]


def rules() -> list[Rule | UnionRule]:
    return [*shared_rules.rules(), *shader_rules.rules()]
