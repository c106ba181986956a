"""Rows to links: one for each pair, and only those rated well enough."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import Side

log = logging.getLogger("bipartite_rec")
_ROWS_A_STEP = 1 << 17
_KEY_BITS = 63


def from_rows(
    users: Side, rows: np.ndarray, items: Side, columns: np.ndarray, values: dict[str, np.ndarray]
) -> Biadjacency:
    """Link ``users[rows]`` to ``items[columns]``. Of a pair's rows the latest counts, else the last."""
    item_bits, row_bits = len(items).bit_length(), len(rows).bit_length()
    keys, pairs = _sorted_keys(rows, columns, len(users).bit_length(), item_bits, row_bits)
    repeats = np.empty(max(len(keys) - 1, 0), bool)
    _in_steps(len(repeats), lambda s: np.less(keys[1:][s] ^ keys[:-1][s], 1 << row_bits, out=repeats[s]))
    if repeats.any():
        keys = keys[_latest(repeats, keys, row_bits, values.get("time"))]
        log.info(f"Rows that repeat a pair: {len(rows) - len(keys):,}. The latest row of each pair counts.")
    firsts = np.arange(len(users) + 1) << item_bits
    firsts = firsts if pairs is None else np.searchsorted(pairs, firsts)
    starts = np.searchsorted(keys, firsts << row_bits).astype(np.int32 if len(keys) < 2**31 else np.int64)
    indices = np.empty(len(keys), starts.dtype)
    link_values = {name: np.empty(len(keys), column.dtype) for name, column in values.items()}
    ones = keys.view(float)  # fresh memory is slow, and each key is used only once

    def unpack(step: slice) -> None:
        pair, order = keys[step] >> row_bits, keys[step] & ((1 << row_bits) - 1)
        indices[step] = (pair if pairs is None else pairs[pair]) & ((1 << item_bits) - 1)
        for name, column in values.items():
            column.take(order, out=link_values[name][step], mode="clip")
        ones[step] = 1

    _in_steps(len(keys), unpack)
    matrix = sparse.csr_array((ones, indices, starts), shape=(len(users), len(items)))
    return Biadjacency(matrix, users, items, link_values)


def _sorted_keys(
    rows: np.ndarray, columns: np.ndarray, user_bits: int, item_bits: int, row_bits: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """A key for each row, of its pair and then its number: sorting these is many times faster than argsort.

    Where the pairs are too wide for that, a key holds a position among them, and they are returned too.
    """
    pairs = positions = None
    if user_bits + item_bits + row_bits > _KEY_BITS:
        pairs, positions = np.unique(rows.astype(np.int64) << item_bits | columns, return_inverse=True)
    keys = np.empty(len(rows), np.int64)

    def pack(step: slice) -> None:
        pair = (
            rows[step].astype(np.int64) << item_bits | columns[step] if positions is None else positions[step]
        )
        np.bitwise_or(pair << row_bits, np.arange(step.start, step.start + len(pair)), out=keys[step])

    _in_steps(len(keys), pack)
    keys.sort()
    return keys, pairs


def _in_steps(count: int, work: Callable[[slice], object]) -> None:
    steps = [slice(start, start + _ROWS_A_STEP) for start in range(0, count, _ROWS_A_STEP)]
    map_blocks(lambda _, step: work(step), None, steps, label="Sorting")


def _latest(repeats: np.ndarray, keys: np.ndarray, row_bits: int, times: np.ndarray | None) -> np.ndarray:
    """Mark the key that counts for each pair. `repeats` marks those whose pair the next one repeats."""
    keep = np.append(~repeats, True)
    if times is None:
        return keep
    rivals = np.flatnonzero(~keep | np.append(False, repeats))
    starts = np.flatnonzero(np.append(True, keep[rivals][:-1]))
    when = np.nan_to_num(times[keys[rivals] & ((1 << row_bits) - 1)], nan=-np.inf)
    latest = np.repeat(np.maximum.reduceat(when, starts), np.diff(starts, append=len(rivals)))
    keep[rivals] = False
    keep[np.maximum.reduceat(np.where(when == latest, rivals, -1), starts)] = True
    return keep


def rated_at_least(B: Biadjacency, min_rating: float | None, source: str) -> Biadjacency:
    """Turn the links that are not rated `min_rating` or more into dislikes."""
    if min_rating is None:
        return B
    if "rating" not in B.link_values:
        raise DataError(
            f"min_rating needs ratings, but none were found in {source}. "
            "Name their column with rating=, or leave min_rating out."
        )
    ratings = B.link_values["rating"].astype(float, copy=False)
    liked = ratings >= min_rating
    if liked.all():
        return B
    unrated = int(np.isnan(ratings).sum())
    log.info(
        f"Rows rated under {min_rating:g}, which are no links: {len(liked) - liked.sum() - unrated:,}."
        + f" Rows with no rating, which are none either: {unrated:,}." * (unrated > 0)
    )
    disliked = replace(B, link_values={}).select_links(~liked).matrix
    return replace(B.select_links(liked), disliked=disliked if B.disliked is None else disliked + B.disliked)
