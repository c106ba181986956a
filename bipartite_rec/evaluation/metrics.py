"""The columns of an evaluation's table, from where the probe links stand and what the lists hold."""

from collections.abc import Sequence

import numpy as np

AT_LENGTH = ("hitting_rate", "precision", "recall", "ndcg", "coverage", "diversity", "novelty")


def accuracy(positions: np.ndarray, probe_counts: np.ndarray, lengths: Sequence[int]) -> dict[str, float]:
    """`positions` holds each user's probe links in turn, and `probe_counts` how many each user has."""
    users = len(probe_counts)
    owners = np.repeat(np.arange(users), probe_counts)
    ideal_gains = np.cumsum(1 / np.log2(np.arange(probe_counts.max()) + 2))
    columns = {}
    for length in lengths:
        hits = np.flatnonzero(positions <= length)
        counts = probe_counts[owners[hits]]
        gains = 1 / np.log2(positions[hits] + 1.0) / ideal_gains[:length].take(counts - 1, mode="clip")
        columns[f"hitting_rate@{length}"] = len(hits) / len(positions)
        columns[f"precision@{length}"] = len(hits) / length / users
        columns[f"recall@{length}"] = float((1 / counts).sum()) / users
        columns[f"ndcg@{length}"] = float(gains.sum()) / users
    return columns


def variety(
    lists: np.ndarray, item_degrees: np.ndarray, all_users: int, lengths: Sequence[int]
) -> dict[str, float]:
    """`lists` has a row of items for each user, padded with -1; `lengths` ascend."""
    pairs = len(lists) * (len(lists) - 1)
    surprisal = np.log2(all_users / np.maximum(item_degrees, 1))
    listed, counted = np.zeros(len(item_degrees)), 0
    columns: dict[str, float] = {}
    for length in lengths:
        listed += np.bincount((lists[:, counted:length] + 1).ravel(), minlength=len(listed) + 1)[1:]
        counted = length
        # An item on c lists is shared by c (c - 1) ordered pairs of users.
        shared = float((listed * (listed - 1)).sum())
        columns[f"coverage@{length}"] = np.count_nonzero(listed) / len(listed)
        columns[f"diversity@{length}"] = 1 - shared / pairs / length if pairs else np.nan
        columns[f"novelty@{length}"] = float((listed * surprisal).sum() / listed.sum())
    return columns
