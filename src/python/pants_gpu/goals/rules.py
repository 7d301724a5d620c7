"""The rules that every backend registers."""

from __future__ import annotations

from pants.engine.rules import Rule, collect_rules
from pants.engine.unions import UnionRule

from pants_gpu.engine import (
    advice,
    backend,
    bundle,
    carrying,
    cycles,
    disk,
    editing,
    elsewhere,
    embedding,
    extensions,
    files,
    inference,
    listing,
    memory,
    planning,
    preparing,
    python,
    requirements,
    steps,
    third_party,
    timings,
    units,
)
from pants_gpu.goals import (
    check,
    doctor,
    export,
    lock,
    package,
    python_test,
    report,
    repro,
    run,
    tailor,
    test,
)
from pants_gpu.toolchain import choice, locks, resolve, system


def rules() -> list[Rule | UnionRule]:
    modules = (
        *(check, doctor, export, lock, package, python_test, report, repro, run, tailor, test),
        *(advice, bundle, carrying, disk, editing, files, inference, listing, planning, preparing),
        *(extensions, memory, python, requirements, steps, third_party, timings, units),
        *(cycles, elsewhere, locks, resolve, system),
    )
    return [
        *collect_rules(backend, choice, embedding),
        *(rule for module in modules for rule in module.rules()),
    ]
