"""Delimited text of plain numbers and unquoted ids, parsed in one pass."""

import numpy as np

from bipartite_rec.engine.jit import kernel

AS_TEXT, LENGTH_BITS = -1, 16
_LINE_FEED, _RETURN, _QUOTE, _POINT, _ZERO, _NINE, _HASH, _PERCENT = b'\n\r".09#%'
_MOST_DIGITS = 18  # an int64 holds these
_MOST_EXACT_DIGITS = 15  # and a float64 these, so that one division rounds as a full parser would


@kernel
def parse_cells(
    text: np.ndarray,
    offset: int,
    sep: int,
    slots: np.ndarray,
    decimals: np.ndarray,
    out: np.ndarray,
    row: int,
) -> bool:
    """Put column c of each line into ``out[slots[c]]``, from `row` on. A slot of -1 skips the column.

    A column with ``decimals[c]`` of 0 holds int64; any other the bits of float64, with that many decimals
    at most. With `AS_TEXT` it holds each cell's start plus `offset`, above `LENGTH_BITS` of length.
    The last line must end like the others. Return False at the first thing that is not plain:
    a sign, a leading zero, an empty cell, a quote, a comment mark, or a line of another width.
    """
    floats = out.view(np.float64)
    one = np.uint64(1)  # unsigned, an index needs no test for being negative
    at, last = np.uint64(0), len(slots) - 1
    while at < len(text):
        for column in range(last + 1):
            slot, start = slots[column], at
            if slot < 0 or decimals[column] == AS_TEXT:
                while text[at] != sep and text[at] != _LINE_FEED and text[at] != _RETURN:
                    if text[at] == _QUOTE:
                        return False
                    at += one
                if slot >= 0:
                    length = np.int64(at - start)
                    if not 0 < length < 1 << LENGTH_BITS or text[start] == _HASH or text[start] == _PERCENT:
                        return False
                    out[slot, row] = (offset + np.int64(start)) << LENGTH_BITS | length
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
