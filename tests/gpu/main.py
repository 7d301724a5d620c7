"""Runs the on-device tests. Takes unittest's arguments, such as `-v` and `-k PATTERN`.

With `--plain`, no call takes the compiled caller.
"""

import importlib
import os
import pkgutil
import sys
import unittest
import warnings

from gpu import support


def main() -> None:
    # JAX would take most of the device's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if support.PROBLEM:
        print(f"No GPU to run on. {support.PROBLEM}", flush=True)
    warnings.filterwarnings("error", module="pants_gpu_runtime")
    warnings.filterwarnings("ignore", "Sparse CSR tensor support")
    if "--plain" in sys.argv:
        sys.argv.remove("--plain")
        importlib.import_module("pants_gpu_runtime._loading").Loader.caller = lambda _: b""
    found = pkgutil.iter_modules([os.path.dirname(support.__file__)])
    names = [module.name for module in found if module.name.startswith("test_")]
    for name in names:
        importlib.import_module(f"gpu.{name}")
    result = unittest.main("gpu", names, warnings=False, exit=False).result
    sys.exit(not (result.wasSuccessful() and (result.testsRun or result.skipped)))


if __name__ == "__main__":
    main()
