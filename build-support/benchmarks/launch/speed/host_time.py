"""The time for one call of a C function of three doubles, beside plain ctypes."""

import ctypes
import os
import timeit
from functools import partial

import plain_c

from .sampling import compare

_CALLS = 10_000


def measure() -> None:
    file = plain_c.library.manifest["host"]["file"]
    bare = ctypes.CDLL(os.path.join(os.path.dirname(plain_c.__file__), "_plain_c_gpu", file)).sum
    bare.argtypes, bare.restype = [ctypes.c_double] * 3, ctypes.c_double

    def sample(timer: timeit.Timer) -> float:
        return timer.timeit(_CALLS) / _CALLS

    cases = {
        name: partial(sample, timeit.Timer("call(1.0, 2.0, 3.0)", globals={"call": call}))
        for name, call in (("checked", plain_c.sum), ("ctypes", bare))
    }
    times = compare(f"One host call with no GPU, as the mean of {_CALLS}", "us", 101, cases)
    print(f"  checked / ctypes: {times['checked'] / times['ctypes']:.3f}")
