"""NumPy's C API. Its functions are looked up at import, so only its two archives are linked."""

from __future__ import annotations

from pants_gpu.plan.packages.model import python_library

# The headers are in `core` before version 2, and in `_core` since.
NUMPY = python_library("numpy", "NumPy", keep=["numpy/*core/include/*", "numpy/*/lib/*.a"])
