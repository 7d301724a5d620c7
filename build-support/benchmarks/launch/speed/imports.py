"""The time to import a module of 500 kernels."""

import os
import shutil
import tempfile
from functools import partial

from .sampling import ROOT, compare, in_new_process

_PROGRAM = """
import sys, time
opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
start = time.perf_counter()
import many_kernels
{then}
print(time.perf_counter() - start)
assert len(many_kernels.library.kernels) == 500 and "cupy" not in sys.modules
assert not [name for name in opened if name.endswith((".ptx", ".cubin", ".fatbin"))]
"""


def measure() -> None:
    with tempfile.TemporaryDirectory() as directory:
        cases = {}
        for label, flags in (("with .pyc", []), ("without .pyc", ["-B"])):
            root = os.path.join(directory, label)
            shutil.copytree(ROOT, root, ignore=shutil.ignore_patterns("__pycache__", ".bootstrap"))
            for name, then in (("import", ""), ("import and get one kernel", "many_kernels.k100")):
                case = partial(in_new_process, *flags, "-c", _PROGRAM.format(then=then), root=root)
                case()
                cases[f"{name}, {label}"] = case
        compare("A module of 500 kernels, in a new process, with no image read", "ms", 11, cases)
