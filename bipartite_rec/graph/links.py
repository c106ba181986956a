"""Rows to links: one for each pair, and only those rated well enough."""

import logging
from dataclasses import replace

import numpy as np
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import Side
from bipartite_rec.kernels.runner import map_blocks

log = logging.getLogger("bipartite_rec")
_ROWS_A_STEP = 1 << 20


def from_rows(
    users: Side, rows: np.ndarray, items: Side, columns: np.ndarray, values: dict[str, np.ndarray]
) -> Biadjacency:
    """Link ``users[rows]`` to ``items[columns]``. Of a pair's rows the latest counts, else the last."""
    item_bits = len(items).bit_length()
    pairs = rows.astype(np.int64)
    pairs <<= item_bits
    pairs |= columns
    pairs, order = _sorted(pairs)
    if (repeats := pairs[1:] == pairs[:-1]).any():
        keep = _latest(repeats, order, values.get("time"))
        pairs, order = pairs[keep], order[keep]
        log.info(f"Rows that repeat a pair: {repeats.sum():,}. The latest row of each pair counts.")
    index_type = np.int32 if len(pairs) < 2**31 else np.int64
    starts = np.searchsorted(pairs, np.arange(len(users) + 1) << item_bits).astype(index_type)
    pairs &= (1 << item_bits) - 1
    matrix = sparse.csr_array(
        (np.ones(len(pairs)), pairs.astype(index_type), starts), shape=(len(users), len(items))
    )
    return Biadjacency(matrix, users, items, {name: _taken(column, order) for name, column in values.items()})


def _taken(column: np.ndarray, order: np.ndarray) -> np.ndarray:
    """``column[order]`` on all threads: for shuffled rows it is the slowest step."""
    out = np.empty(len(order), column.dtype)
    steps = [slice(start, start + _ROWS_A_STEP) for start in range(0, len(order), _ROWS_A_STEP)]
    map_blocks(
        lambda _, step: column.take(order[step], out=out[step], mode="clip"), None, steps, label="Sorting"
    )
    return out


def _sorted(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort stably, in place where possible, and tell the row that each pair came from."""
    row_bits = len(pairs).bit_length()
    if int(pairs.max(initial=0)).bit_length() + row_bits > 63:
        order = np.argsort(pairs, kind="stable")
        return pairs[order], order
    # With the row number in the low bits, a plain sort does it, and is many times faster than argsort.
    order = np.arange(len(pairs))
    pairs <<= row_bits
    pairs |= order
    pairs.sort()
    np.bitwise_and(pairs, (1 << row_bits) - 1, out=order)
    pairs >>= row_bits
    return pairs, order


def _latest(repeats: np.ndarray, order: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    """Mark the sorted row that counts for each pair. `repeats` marks those that the next one repeats."""
    keep = np.append(~repeats, True)
    if times is None:
        return keep
    rivals = np.flatnonzero(~keep | np.append(False, repeats))
    starts = np.flatnonzero(np.append(True, keep[rivals][:-1]))
    when = np.nan_to_num(times[order[rivals]], nan=-np.inf)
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
