"""Shapes, shared memory, cooperative and cluster launches, threads and processes."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from gpu import launches
from gpu.support import ONE, GpuTest, add, cupy, numpy, vectors

FORK = """
import os, sys
from gpu import launches
kernel = launches.saxpy
assert "cupy" not in sys.modules
child = os.fork()
import cupy
y = cupy.ones(1, "float32")
kernel(2.0, y, y, 1, grid=1, block=1)
assert y.item() == 3
if child:
    assert os.waitpid(child, 0)[1] == 0
"""


def in_threads(function, values):
    with ThreadPoolExecutor(len(values)) as pool:
        list(pool.map(function, values))


class Shapes(GpuTest):
    def test_dimensions_arrive(self):
        out = cupy.zeros(6, "uint32")
        for grid, block, expected in (
            (2, 3, [2, 1, 1, 3, 1, 1]),
            ((2, 3), [4], [2, 3, 1, 4, 1, 1]),
            ((2, 3, 4), (5, 6, 2), [2, 3, 4, 5, 6, 2]),
            (numpy.int64(7), 128, [7, 1, 1, 128, 1, 1]),
        ):
            launches.shape(out, grid=grid, block=block)
            self.assertEqual(out.tolist(), expected)

    def test_no_parameters(self):
        launches.nothing(**ONE)

    def test_an_empty_grid_launches_nothing(self):
        out = cupy.zeros(6, "uint32")
        for grid in (0, (4, 0), (1, 1, 0)):
            launches.shape(out, grid=grid, block=1)
        self.assert_all(out, 0)

    def test_impossible_shapes_raise(self):
        out = cupy.zeros(6, "uint32")
        launches.shape(out, **ONE)
        grids = (-1, 2**31, 2**32 + 1, (1, 65536), 1.0, (1, 1.0), (1, 1, 1, 1))
        blocks = (0, 129, (16, 16), (1, 1, 65), (-1, -1), (2.0,))
        for name, value in (*(("grid", g) for g in grids), *(("block", b) for b in blocks)):
            with self.assertRaisesRegex((TypeError, ValueError), f"shape: {name}", msg=value):
                launches.shape(out, **{**ONE, name: value})


class SharedMemory(GpuTest):
    def test_48_kib_beside_static_memory(self):
        total = cupy.zeros(1, "int32")
        launches.use_shared(49152, total, shared_mem=49152, **ONE)
        self.assert_all(total, 1)

    def test_threads_alternate_small_and_large(self):
        total = cupy.zeros(1, "int32")

        def alternate(sizes):
            for size in sizes * 200:
                launches.use_shared(size, total, shared_mem=size, **ONE)

        in_threads(alternate, [(4, 65536), (65536, 4)])
        self.assert_all(total, 800)

    def test_the_most_that_the_device_allows(self):
        most = cupy.cuda.Device().attributes["MaxSharedMemoryPerBlockOptin"] - 16
        total = cupy.zeros(1, "int32")
        launches.use_shared(most, total, shared_mem=most, **ONE)
        self.assert_all(total, 1)
        with self.assertRaisesRegex(ValueError, f"use_shared.*allows it {most} bytes"):
            launches.use_shared(1, total, shared_mem=most + 1, **ONE)


class Groups(GpuTest):
    def test_cooperative(self):
        arrived, seen = cupy.zeros(1, "int32"), cupy.zeros(16, "int32")
        launches.count_blocks(arrived, seen, grid=16, block=1, cooperative=True)
        self.assert_all(seen, 16)

    def test_a_cooperative_grid_that_is_too_large_raises(self):
        with self.assertRaisesRegex(RuntimeError, "nothing could not be launched.*TOO_LARGE"):
            launches.nothing(grid=10**6, block=1024, cooperative=True)

    def test_clusters(self):
        self.need_capability(90, 100)
        for size, cooperative in ((2, False), (4, True), (16, False)):
            out = cupy.zeros(32, "int32")
            launches.cluster_ranks(out, grid=32, block=1, cluster=size, cooperative=cooperative)
            self.assertEqual(out.tolist(), [block % size for block in range(32)])

    def test_a_cluster_must_divide_the_grid(self):
        with self.assertRaisesRegex(ValueError, "does not divide"):
            launches.nothing(grid=3, block=1, cluster=2)


class Concurrency(GpuTest):
    def test_threads_keep_their_own_arguments(self):
        pairs = [vectors(value, 0) for value in range(8)]
        in_threads(lambda pair: [add(*pair) for _ in range(500)], pairs)
        for value, (_, y) in enumerate(pairs):
            self.assert_all(y, 500 * value)

    def test_a_thread_whose_first_gpu_call_is_a_launch(self):
        x, y = vectors(1, 0)
        add(x, y)
        in_threads(lambda _: add(x, y), [0])
        self.assert_all(y, 2)

    def test_import_then_fork(self):
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        subprocess.run([sys.executable, "-c", FORK], env=environment, check=True, timeout=120)
