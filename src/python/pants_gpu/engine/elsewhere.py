"""Lets a goal go on where the machine has no toolchain, as a Mac has no CUDA.

A test may need a library's module and none of its images. What is shipped must have both.
"""

from __future__ import annotations

from dataclasses import dataclass

from pants.engine.internals.options_parsing import _Options
from pants.engine.rules import Rule, collect_rules

from pants_gpu.compat import rule

_SHIPPING_GOALS = ("package", "publish", "deploy", "experimental-deploy")


@dataclass(frozen=True)
class ShippingRequest:
    """It is asked only once a build has been refused, since its answer is new in each run."""


@dataclass(frozen=True)
class Shipping:
    value: bool


@rule
async def is_shipping(request: ShippingRequest, parsed: _Options) -> Shipping:
    return Shipping(any(goal in _SHIPPING_GOALS for goal in parsed.options.goals))


def rules() -> list[Rule]:
    return [*collect_rules()]
