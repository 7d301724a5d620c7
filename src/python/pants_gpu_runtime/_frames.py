"""Places a host function's arguments in registers and on the stack, as x86-64 Linux does.

A frame is the words that a library's guard makes the call from. helpers/guard.cc has its fields.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ._values import align_of, members_of

if TYPE_CHECKING:
    from ._manifest import Layout

_RESULT, _INTEGERS, _REALS, _STACK = 2, 4, 10, 18
MAX_STACK_WORDS = 512
_REAL_DTYPES = ("float32", "float64", "complex64", "complex128")


def _words(layout: Layout) -> int:
    return -(-(layout["size"] or 0) // 8)


def _integer_offsets(layout: Layout, start: int) -> Iterator[int]:
    if layout["kind"] == "array" or layout["kind"] == "struct":
        for _, offset, member in members_of(layout):
            yield from _integer_offsets(member, start + offset)
    elif not (layout["kind"] == "scalar" and layout["dtype"] in _REAL_DTYPES):
        yield start


def _are_real(layout: Layout) -> list[bool] | None:
    """Whether each word takes a floating-point register. None is for what always goes in memory."""
    if _words(layout) > 2:
        return None
    integers = {offset // 8 for offset in _integer_offsets(layout, 0)}
    return [word not in integers for word in range(_words(layout))]


class Frame:
    def __init__(self, parameters: Sequence[Layout], result: Layout) -> None:
        returned = _are_real(result)
        # The first register then says where to write it.
        self.returns_in_memory = returned is None
        self.returns = sum(is_real << word for word, is_real in enumerate(returned or ()))
        # Where each argument starts, when they are packed one after another in whole words.
        self.offsets: list[int] = []
        # A packed word, its place in the frame, and the shift that extends its sign.
        self.moves: list[tuple[int, int, int]] = []
        self.stack_words = 0
        self._result_size = result["size"] or 0
        integers = list(range(_INTEGERS + self.returns_in_memory, _REALS))
        reals = list(range(_REALS, _STACK))
        for layout in parameters:
            kinds = _are_real(layout)
            if kinds and kinds.count(False) <= len(integers) and kinds.count(True) <= len(reals):
                targets = [(reals if is_real else integers).pop(0) for is_real in kinds]
            else:
                start = self.stack_words + -self.stack_words % max(align_of(layout) // 8, 1)
                self.stack_words = start + _words(layout)
                targets = list(range(_STACK + start, _STACK + self.stack_words))
            is_signed = layout["kind"] == "scalar" and layout["dtype"].startswith(("int", "char"))
            shift = 64 - 8 * (layout["size"] or 0) if is_signed else 0
            self.offsets.append(8 * len(self.moves))
            self.moves += [(i, to, shift) for i, to in enumerate(targets, len(self.moves))]

    def call(self, guard: Any, function: int, arguments: Sequence[bytes]) -> tuple[bytes, int]:
        """The result's bytes, and what the guard gave."""
        packed = memoryview(b"".join(a + bytes(-len(a) % 8) for a in arguments)).cast("q")
        frame = (ctypes.c_int64 * (_STACK + self.stack_words))(self.returns, self.stack_words)
        for source, target, shift in self.moves:
            frame[target] = ctypes.c_int64(packed[source] << shift).value >> shift
        result = ctypes.addressof(frame) + 8 * _RESULT
        if self.returns_in_memory:
            # No type asks for more alignment than its size.
            room = ctypes.create_string_buffer(2 * self._result_size)
            result = ctypes.addressof(room) + -ctypes.addressof(room) % self._result_size
            frame[_INTEGERS] = result
        thrown = guard(ctypes.c_void_p(function), frame)
        return ctypes.string_at(result, self._result_size), thrown or 0
