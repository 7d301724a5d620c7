"""Settings for property-based tests, and the recorded compiler outputs."""

import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture
def quickly():
    """Calls a function on input so large that anything worse than linear would take minutes."""

    def call(function, *args):
        start = time.process_time()
        result = function(*args)
        assert time.process_time() - start < 2
        return result

    return call


@pytest.fixture
def compiler_outputs():
    """What CUDA 13.0 wrote for fixtures/kernels.cu, built as `k.cu`."""
    suffixes = {"ptx": "ptx", "device": "gpu", "stub": "stub", "usage": "usage"}
    fixtures = Path(__file__).parent / "fixtures"
    return {role: (fixtures / f"kernels.{end}").read_text() for role, end in suffixes.items()}
