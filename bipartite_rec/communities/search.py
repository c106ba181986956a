"""The Leiden search for the partition of highest modularity, on arrays."""

import numpy as np

from bipartite_rec.kernels.modules import Level, merge, move, renumber, totals_of


def search(level: Level, start: np.ndarray | None, seed: int) -> np.ndarray:
    """A label for each node."""
    rng = np.random.default_rng(seed)
    labels = np.arange(len(level.strengths), dtype=np.uint32) if start is None else start.astype(np.uint32)
    for _ in range(3):
        labels = _iterate(level, labels, rng)
    return labels


def _iterate(level: Level, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    top = np.arange(len(labels), dtype=np.uint32)
    sums, reached = np.zeros(len(top)), np.zeros(len(top) + 1, np.uint32)
    while True:
        size = len(labels)
        renumber(labels)
        order, due = rng.permutation(size).astype(np.uint32), np.ones(size, bool)
        totals = totals_of(level, labels, size)
        while move(level, order, labels, totals, due, order[:0], sums, reached) > 0:
            pass
        groups = np.arange(size, dtype=np.uint32)
        move(level, order, groups, totals_of(level, groups, size), due, labels, sums, reached)
        count = renumber(groups)
        if count == size:
            return top
        room = len(level.columns) + 1
        strengths = totals_of(level, groups, count)[:, :2].copy()
        merged = Level(
            np.zeros(count + 1, np.uint32),
            np.empty(room, np.uint32),
            np.empty(room, np.float32),
            strengths,
            level.chance,
        )
        merge(level, groups, np.argsort(groups, kind="stable"), merged, sums)
        coarse = np.empty(count, np.uint32)
        coarse[groups] = labels
        level, labels, top = merged, coarse, groups[top]
