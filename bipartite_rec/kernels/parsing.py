"""Delimited text of plain numbers, parsed in one pass."""

import numpy as np

from bipartite_rec.kernels.jit import kernel

_LINE_FEED, _RETURN, _QUOTE, _POINT, _ZERO, _NINE = b'\n\r".09'
_MOST_DIGITS = 18  # an int64 holds these
_MOST_EXACT_DIGITS = 15  # and a float64 these, so that one division rounds as a full parser would


@kernel
def parse_numbers(
    text: np.ndarray, sep: int, slots: np.ndarray, decimals: np.ndarray, out: np.ndarray, row: int
) -> bool:
    """Put column c of each line into ``out[slots[c]]``, from `row` on. A slot of -1 skips the column.

    A column with ``decimals[c]`` of 0 holds int64; any other the bits of float64, with that many decimals
    at most. The last line must end like the others. Return False at the first thing that is not plain:
    a sign, a leading zero, an empty cell, a quote, or a line of another width.
    """
    floats = out.view(np.float64)
    one = np.uint64(1)  # unsigned, an index needs no test for being negative
    at, last = np.uint64(0), len(slots) - 1
    while at < len(text):
        for column in range(last + 1):
            slot, start = slots[column], at
            if slot < 0:
                while text[at] != sep and text[at] != _LINE_FEED and text[at] != _RETURN:
                    if text[at] == _QUOTE:
                        return False
                    at += one
            else:
                number = np.int64(0)
                while _ZERO <= text[at] <= _NINE:
                    number = number * 10 + (np.int64(text[at]) - _ZERO)
                    at += one
                if at == start or at - start > _MOST_DIGITS or (text[start] == _ZERO and at - start > 1):
                    return False
                if decimals[column] == 0:
                    out[slot, row] = number
                else:
                    scale, places = 1.0, 0
                    if text[at] == _POINT:
                        at += one
                        while _ZERO <= text[at] <= _NINE:
                            number, scale, places = (
                                number * 10 + (np.int64(text[at]) - _ZERO),
                                scale * 10,
                                places + 1,
                            )
                            at += one
                    if places > decimals[column] or at - start > _MOST_EXACT_DIGITS:
                        return False
                    floats[slot, row] = number / scale
            if column == last and text[at] == _RETURN:
                at += one
            if text[at] != (_LINE_FEED if column == last else sep):
                return False
            at += one
        row += 1
    return True
