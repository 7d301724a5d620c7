"""The rules that every backend registers."""

from __future__ import annotations

from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.engine import (
    build,
    bundle,
    files,
    inference,
    listing,
    planning,
    python,
    steps,
    units,
)
from pants_gpu.goals import (
    check,
    doctor,
    export,
    lock,
    package,
    report,
    repro,
    selection,
    tailor,
    test,
)
from pants_gpu.toolchain import locks, system


def rules() -> list[Rule | UnionRule]:
    goals = (check, doctor, export, lock, package, report, repro, selection, tailor, test)
    library = (build, bundle, files, inference, listing, python, steps, units)
    modules = (*goals, *library, locks, system)
    return [*collect_rules(planning), *(rule for module in modules for rule in module.rules())]
