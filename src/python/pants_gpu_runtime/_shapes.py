"""Checks a launch's grid, block and cluster."""

from __future__ import annotations

import math
import operator
from typing import Any

_MAX_GRID = (2**31 - 1, 65535, 65535)
_MAX_BLOCK = (1024, 1024, 64)


def _dimensions(name: str, value: Any, low: int, limits: tuple[int, ...]) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, value if isinstance(value, (tuple, list)) else [value]))
    except TypeError:
        sizes = ()
    if not 1 <= len(sizes) <= 3:
        raise TypeError(f"{name} needs an integer or up to three of them, and got {value!r}")
    for size, limit in zip(sizes, limits):
        if not low <= size <= limit:
            raise ValueError(f"{name} is {value!r}, and its sizes must be from {low} to {limits}")
    return (*sizes, 1, 1)[:3]


def launch_shape(grid: Any, block: Any, max_threads: int) -> tuple[int, ...]:
    """The grid's three sizes, then the block's. A zero among them means an empty grid."""
    blocks = _dimensions("grid", grid, 0, _MAX_GRID)
    threads = _dimensions("block", block, 1, _MAX_BLOCK)
    if math.prod(threads) > max_threads:
        raise ValueError(
            f"block is {block!r}, and this kernel allows {max_threads} threads in a block"
        )
    return (*blocks, *threads)


def cluster_shape(cluster: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    sizes = _dimensions("cluster", cluster, 1, _MAX_GRID)
    if any(blocks % size for blocks, size in zip(shape, sizes)):
        raise ValueError(f"cluster is {cluster!r}, which does not divide the grid {shape[:3]}")
    return sizes
