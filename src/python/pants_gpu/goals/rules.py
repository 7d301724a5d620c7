"""The rules that every backend registers."""

from __future__ import annotations

from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.engine import (
    backend,
    build,
    bundle,
    disk,
    editing,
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
    tailor,
    test,
)
from pants_gpu.toolchain import choice, locks, resolve, system


def rules() -> list[Rule | UnionRule]:
    goals = (check, doctor, export, lock, package, report, repro, tailor, test)
    engine = (
        build,
        bundle,
        disk,
        editing,
        files,
        inference,
        listing,
        planning,
        python,
        steps,
        units,
    )
    modules = (*goals, *engine, locks, resolve, system)
    return [
        *collect_rules(backend, choice),
        *(rule for module in modules for rule in module.rules()),
    ]
