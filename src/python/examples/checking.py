"""What the example programs share."""

import sys
from typing import Any


def exit_unless_usable(library: Any) -> None:
    if problem := library.problem():
        print(f"No GPU to run on. {problem}")
        print(library)
        sys.exit(0)


def compare(name: str, actual: Any, expected: Any, tolerance: float) -> None:
    """Both are NumPy arrays. The error is relative to the largest expected value."""
    error = float(abs(actual - expected).max() / abs(expected).max())
    if not error <= tolerance:
        sys.exit(f"{name} differs from NumPy: relative error {error:.1e}")
    print(f"{name} matches NumPy: relative error {error:.1e}")
