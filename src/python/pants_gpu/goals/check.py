"""`check`: compiles each library without packaging it, and holds it to its budgets."""

from __future__ import annotations

import logging
from dataclasses import dataclass

from pants.core.goals.check import CheckRequest, CheckResult, CheckResults
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import FieldSet
from pants.engine.unions import UnionRule
from pants.util.logging import LogLevel

from pants_gpu.compat import concurrently, implicitly, rule
from pants_gpu.engine.bundle import usage_of
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.target_types import BudgetsField, LibrarySourcesField
from pants_gpu.errors import GpuBuildError, NotBuiltHere
from pants_gpu.reports.usage import over_budget

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LibraryCheckFieldSet(FieldSet):
    required_fields = (LibrarySourcesField,)

    sources: LibrarySourcesField


class LibraryCheckRequest(CheckRequest):  # type: ignore[type-arg]
    field_set_type = LibraryCheckFieldSet
    tool_name = "gpu"


@dataclass(frozen=True)
class Problems:
    text: str


@rule
async def check_library(field_set: LibraryCheckFieldSet, index: LibraryIndex) -> Problems:
    """Any architecture, and any stage up to the assembler, can have an error of its own."""
    target = index.libraries[field_set.address].target
    try:
        rows = await usage_of(target)
    except NotBuiltHere as error:
        logger.warning(f"{target.address} is not checked. {error}")
        return Problems("")
    except GpuBuildError as error:
        return Problems(str(error))
    budgets = target.get(BudgetsField).value or {}
    return Problems("\n".join(over_budget(str(target.address), rows, budgets)))


@rule(desc="Check GPU libraries", level=LogLevel.DEBUG)
async def check_libraries(request: LibraryCheckRequest) -> CheckResults:
    found = await concurrently(check_library(each, **implicitly()) for each in request.field_sets)
    text = "\n\n".join(problems.text for problems in found if problems.text)
    return CheckResults([CheckResult(int(bool(text)), "", text)], checker_name=request.tool_name)


def rules() -> list[Rule | UnionRule]:
    return [*collect_rules(), UnionRule(CheckRequest, LibraryCheckRequest)]
