"""Grids, blocks and clusters, as the runtime checks them."""

import numpy
import pytest

from pants_gpu_runtime._shapes import cluster_shape, launch_shape


@pytest.mark.parametrize(
    ("grid", "block", "shape"),
    [
        (2, 3, (2, 1, 1, 3, 1, 1)),
        ((2, 3), [4, 5, 6], (2, 3, 1, 4, 5, 6)),
        (numpy.int64(2**31 - 1), (numpy.uint8(16),) * 2, (2**31 - 1, 1, 1, 16, 16, 1)),
        ((5, 0), 1, (5, 0, 1, 1, 1, 1)),
    ],
)
def test_missing_sizes_are_one(grid, block, shape):
    assert launch_shape(grid, block, 256) == shape


@pytest.mark.parametrize(
    "grid", [-1, 2**31, (1, 65536), (1, 1, 65536), 2.0, (1, 2.0), (), (1,) * 4, None, "1"]
)
def test_an_impossible_grid_raises(grid):
    with pytest.raises((TypeError, ValueError), match=r"^grid"):
        launch_shape(grid, 1, 256)


@pytest.mark.parametrize("block", [0, 257, (16, 17), (1, 1, 65), (-1, -1), (2.0,)])
def test_an_impossible_block_raises(block):
    with pytest.raises((TypeError, ValueError), match=r"^block"):
        launch_shape(1, block, 256)


def test_a_cluster_divides_the_grid():
    assert cluster_shape((2, 3), (4, 6, 1, 1, 1, 1)) == (2, 3, 1)
    with pytest.raises(ValueError, match="does not divide"):
        cluster_shape(3, (4, 6, 1, 1, 1, 1))
