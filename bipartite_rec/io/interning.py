"""Number the distinct cells of a column of text, without making a string of each."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.jit import kernel
from bipartite_rec.io.parsing import LENGTH_BITS

_LENGTH = (1 << LENGTH_BITS) - 1
_FNV_PRIME, _MIX = np.uint64(0x100000001B3), np.uint64(0x9E3779B97F4A7C15)


class _Table(NamedTuple):
    slots: np.ndarray  # int32: a code plus 1, or 0 for an empty slot; a power of two of them
    letters: np.ndarray  # the text of every code, end to end, where the cache can hold it
    starts: np.ndarray  # of each code in `letters`


class Interner:
    """Codes for cells as `parse_cells` gives them, counting up in order of first appearance."""

    def __init__(self) -> None:
        self._table, self._count = _empty_table(1, 1), 0

    def encode(self, text: np.ndarray, cells: np.ndarray, codes: np.ndarray) -> None:
        letters, starts = self.distinct()
        most_codes, most_letters = self._count + len(cells), len(letters) + int((cells & _LENGTH).sum())
        if most_codes >= len(self._table.starts) or most_letters > len(self._table.letters):
            self._table = _empty_table(most_codes, 2 * most_letters)
            known = starts[:-1] << LENGTH_BITS | np.diff(starts)
            _encode(letters, known, self._table, 0, np.empty(len(known), np.int32))
        self._count = _encode(text, cells, self._table, self._count, codes)

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The text of every code, end to end, and the bounds of each."""
        starts = self._table.starts[: self._count + 1]
        return self._table.letters[: starts[-1]], starts


def _empty_table(codes: int, letters: int) -> _Table:
    size = 1 << codes.bit_length()
    return _Table(np.zeros(2 * size, np.int32), np.empty(letters, np.uint8), np.zeros(size, np.int64))


@kernel
def _encode(text: np.ndarray, cells: np.ndarray, table: _Table, count: int, codes: np.ndarray) -> int:
    slots, letters, starts = table
    last_slot = np.uint64(len(slots) - 1)
    # Hashing first, in a loop of its own, lets the processor wait for several cells' memory at once.
    for row in range(len(cells)):
        start, hashed = np.uint64(cells[row] >> LENGTH_BITS), np.uint64(0)
        for at in range(np.uint64(cells[row] & _LENGTH)):
            hashed = (hashed ^ text[start + at]) * _FNV_PRIME
        codes[row] = (hashed * _MIX >> np.uint64(32)) & last_slot
    for row in range(len(cells)):
        start, length = np.uint64(cells[row] >> LENGTH_BITS), np.uint64(cells[row] & _LENGTH)
        slot = np.uint64(codes[row])
        while slots[slot]:
            code = np.uint64(slots[slot])
            other = np.uint64(starts[code - np.uint64(1)])
            if np.uint64(starts[code]) - other == length:
                same = np.uint64(0)
                while same < length and text[start + same] == letters[other + same]:
                    same += np.uint64(1)
                if same == length:
                    break
            slot = (slot + np.uint64(1)) & last_slot
        if not slots[slot]:
            for at in range(length):
                letters[np.uint64(starts[count]) + at] = text[start + at]
            count += 1
            slots[slot], starts[count] = count, starts[count - 1] + np.int64(length)
        codes[row] = slots[slot] - 1
    return count
