"""A shared library's launcher, and how its failures surface."""

import os
import subprocess
import sys

from gpu import launchers
from gpu.support import GpuTest, cupy, vectors

NO_CUPY = """
import sys
sys.modules["cupy"] = None
from concurrent.futures import ThreadPoolExecutor
import torch
from gpu import launchers
x, y = torch.ones(32, device="cuda"), torch.zeros(32, device="cuda")
def add():
    for stream in (None, None, None, torch.cuda.Stream(), torch.cuda.Stream()):
        launchers.add.checked(1.0, x, y, 32, 32, stream)
add()
ThreadPoolExecutor(1).submit(add).result()
assert y.tolist() == [10] * 32 and launchers.library.problem() is None
"""


class Launchers(GpuTest):
    def test_cupy_arrays(self):
        x, y = vectors(1, 0)
        with cupy.cuda.Stream(non_blocking=True):
            self.assertEqual([launchers.add(1.0, x, y, 32, 32) for _ in range(4)], [0] * 4)
            self.assert_all(y, 4)

    def test_tensors_need_no_cupy(self):
        self.need("torch")
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        subprocess.run([sys.executable, "-c", NO_CUPY], env=environment, check=True, timeout=120)

    def test_failures_surface(self):
        x, y = vectors(1, 0)
        for _ in range(3):
            with self.assertRaisesRegex(RuntimeError, "add returned cudaErrorInvalid"):
                launchers.add.checked(1.0, x, y, 32, 2048)
            with self.assertRaisesRegex(RuntimeError, "std::invalid_argument: n is negative"):
                launchers.add(1.0, x, y, -1, 32)
            launchers.add.checked(1.0, x, y, 32, 32)
        self.assert_all(y, 3)
