"""Compile HIP kernels for AMD and NVIDIA GPUs, and import them from Python."""

from __future__ import annotations

from pants.engine.rules import Rule
from pants.engine.target import Target
from pants.engine.unions import UnionRule

from pants_gpu.engine.header_libraries import HEADERS_TARGETS
from pants_gpu.engine.requirements import NativeRequirementTarget
from pants_gpu.goals import rules as shared_rules
from pants_gpu.hip import rules as hip_rules
from pants_gpu.hip.target_types import HIP_PROGRAM_TARGETS, HipLibraryTarget


def target_types() -> list[type[Target]]:
    return [HipLibraryTarget, *HIP_PROGRAM_TARGETS, NativeRequirementTarget, *HEADERS_TARGETS]


def rules() -> list[Rule | UnionRule]:
    return [*shared_rules.rules(), *hip_rules.rules()]
