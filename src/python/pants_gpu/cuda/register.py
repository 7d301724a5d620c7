"""Compile CUDA and CUTLASS kernels, and import them from Python."""

from __future__ import annotations

from pants.engine.rules import Rule
from pants.engine.target import Target
from pants.engine.unions import UnionRule

from pants_gpu.cuda import rules as cuda_rules
from pants_gpu.cuda.target_types import CUDA_PROGRAM_TARGETS, CudaLibraryTarget
from pants_gpu.engine.header_libraries import HEADERS_TARGETS
from pants_gpu.engine.requirements import NativeRequirementTarget
from pants_gpu.goals import rules as shared_rules


def target_types() -> list[type[Target]]:
    return [CudaLibraryTarget, *CUDA_PROGRAM_TARGETS, NativeRequirementTarget, *HEADERS_TARGETS]


def rules() -> list[Rule | UnionRule]:
    return [*shared_rules.rules(), *cuda_rules.rules()]
