"""The metrics of an evaluation, and the names of its columns.

The metrics of accuracy come from the positions of the probe links in their users' rankings. The metrics of
variety come from the items that the lists hold. All but the ranking score are taken at a list length, which
follows the name in a column such as "ndcg@20".
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR
from bipartite_rec.errors import Argument, UsageError

ACCURACY = ("hitting_rate", "precision", "recall", "ndcg", "map", "mrr")
VARIETY = ("coverage", "diversity", "novelty")
AT_LENGTH = ACCURACY + VARIETY


def parse_metric(metric: Any, names: Sequence[str]) -> tuple[str, int]:
    """Return the name and the length in a text such as "ndcg@20". The ranking score gets the length 1."""
    if metric == "ranking_score":
        return "ranking_score", 1
    name, _, length = str(metric).partition("@")
    if name not in names or not length.isdecimal() or length.startswith("0"):
        raise UsageError(
            Argument("metric", bare=True),
            f" must be 'ranking_score', or one of {', '.join(names)} with a length as in 'ndcg@20', "
            f"not {metric!r}.",
        )
    return name, int(length)


def lower_is_better(metric: str) -> bool:
    return metric == "ranking_score"


def column_names(metrics: Sequence[str], lengths: Sequence[int]) -> list[str]:
    """Return the column of the ranking score, and one for each of `metrics` at each length."""
    return ["ranking_score"] + [f"{metric}@{length}" for metric in metrics for length in lengths]


class Placement(NamedTuple):
    """Where one model put the probe links, which are grouped by user.

    Attributes
    ----------
    link_counts
        For each user, the number of probe links, which is at least 1.
    candidate_counts
        For each link, the number of items in its user's ranking.
    positions
        For each link, its position in that ranking, from 1. It is NaN if a ready-made list lacks the item.
    max_length
        The greatest length at which the lists can be judged.
    """

    link_counts: np.ndarray
    candidate_counts: np.ndarray
    positions: np.ndarray
    max_length: float = np.inf

    @classmethod
    def concatenate(cls, parts: Sequence["Placement"]) -> "Placement":
        """Join the placements of several splits. A user counts once for each split that has that user."""
        return cls(
            link_counts=np.concatenate([part.link_counts for part in parts]),
            candidate_counts=np.concatenate([part.candidate_counts for part in parts]),
            positions=np.concatenate([part.positions for part in parts]),
            max_length=min(part.max_length for part in parts),
        )

    @property
    def link_users(self) -> np.ndarray:
        """The user of each link, as a position in `link_counts`."""
        return np.arange(len(self.link_counts)).repeat(self.link_counts)

    def select(self, is_kept: np.ndarray) -> "Placement":
        """Return the placement as if the probe held only the links of this mask."""
        counts = np.bincount(self.link_users[is_kept])
        return Placement(
            counts[counts > 0], self.candidate_counts[is_kept], self.positions[is_kept], self.max_length
        )

    def user_weights(self, column: str) -> np.ndarray:
        """Return what each user counts for in the mean of a column.

        As in the papers, the ranking score and the hitting rate are means over links. The other metrics are
        means over users.
        """
        if column.startswith(("ranking_score", "hitting_rate")):
            return self.link_counts
        return np.ones_like(self.link_counts)

    def accuracy(self, lengths: Sequence[int]) -> dict[str, float]:
        """Return the mean of every column of accuracy."""
        means = {}
        for column, values in self.accuracy_by_user(lengths).items():
            weights = self.user_weights(column)
            means[column] = (values * weights).sum() / weights.sum()
        return means

    def accuracy_by_user(self, lengths: Sequence[int]) -> dict[str, np.ndarray]:
        """Return each user's value of every column of accuracy. It is NaN at a length beyond `max_length`."""
        link_users = self.link_users
        relative_positions = self.positions / self.candidate_counts
        columns = {"ranking_score": np.bincount(link_users, relative_positions) / self.link_counts}
        hits = _sorted_hits(link_users, self.positions, len(self.link_counts), max(lengths))
        for length in lengths:
            for metric, values in _accuracy_at(length, hits, self.link_counts).items():
                if length > self.max_length:
                    values = np.full(len(values), np.nan)
                columns[f"{metric}@{length}"] = values
        return columns


class _Hits(NamedTuple):
    """The probe links that are on their users' lists, sorted by user and then by position."""

    users: np.ndarray
    positions: np.ndarray
    precisions: np.ndarray  # The precision of the list that ends with this hit.
    reciprocal_ranks: np.ndarray  # 1 / position for a user's first hit, and 0 for the others.


def _sorted_hits(link_users: np.ndarray, positions: np.ndarray, n_users: int, length: int) -> _Hits:
    """Return the hits in lists of that length."""
    hit_links = np.flatnonzero(positions <= length)
    # User and position are packed into one integer, so that a single plain sort orders by both.
    keys = np.sort((link_users[hit_links] << 32) | positions[hit_links].astype(np.int64))
    hit_users = keys >> 32
    hit_positions = keys & 0xFFFFFFFF

    first_hit_of_user = np.searchsorted(hit_users, np.arange(n_users))
    hits_so_far = np.arange(1, len(keys) + 1) - first_hit_of_user[hit_users]
    precisions = hits_so_far / hit_positions
    reciprocal_ranks = np.where(hits_so_far == 1, 1 / hit_positions, 0.0)
    return _Hits(hit_users, hit_positions, precisions, reciprocal_ranks)


def _accuracy_at(length: int, hits: _Hits, link_counts: np.ndarray) -> dict[str, np.ndarray]:
    """Return each user's value of each metric in `ACCURACY`, at one length."""
    n_users = len(link_counts)
    within = np.flatnonzero(hits.positions <= length)
    users = hits.users[within]
    hit_counts = np.bincount(users, minlength=n_users)
    # For one user, the hitting rate is the recall. They differ in how the users are averaged.
    recall = hit_counts / link_counts
    return {
        "hitting_rate": recall,
        "precision": hit_counts / length,
        "recall": recall,
        "ndcg": _ndcg(users, hits.positions[within], link_counts, length),
        "map": np.bincount(users, hits.precisions[within], minlength=n_users) / link_counts,
        "mrr": np.bincount(users, hits.reciprocal_ranks[within], minlength=n_users),
    }


def _ndcg(hit_users: np.ndarray, hit_positions: np.ndarray, counts: np.ndarray, length: int) -> np.ndarray:
    """Return each user's NDCG at `length`, from the hits and the users' `counts` of held-out links."""
    gains = np.bincount(hit_users, 1 / np.log2(hit_positions + 1), minlength=len(counts))
    ideal_positions = np.arange(1, min(length, counts.max()) + 1)
    ideal_gains = np.cumsum(1 / np.log2(ideal_positions + 1))
    return gains / ideal_gains.take(counts - 1, mode="clip")


def ndcg_of_lists(lists: np.ndarray, held_out: CSR) -> np.ndarray:
    """Return the NDCG of each row of `lists` for that row of `held_out`, which is not empty."""
    users = held_out.entry_rows
    links, places = np.nonzero(lists[users] == held_out.indices[:, None])
    return _ndcg(users[links], places + 1, held_out.row_lengths, lists.shape[1])


def is_clear_gain(gains: np.ndarray) -> bool:
    """Tell whether the mean of the users' `gains` is above two standard errors."""
    return bool(gains.sum() > 2 * gains.std() * np.sqrt(len(gains)))


def variety_of_lists(
    lists: np.ndarray, item_degrees: np.ndarray, n_users: int, lengths: Sequence[int]
) -> dict[str, float]:
    """Return the columns of variety at each of `lengths`, which ascend.

    `lists` has a row of items for each user who has a list, padded with -1. `n_users` counts all users.
    """
    n_items = len(item_degrees)
    n_list_pairs = len(lists) * (len(lists) - 1)
    self_information = np.log2(n_users / np.maximum(item_degrees, 1))
    times_listed = np.zeros(n_items)
    previous_length = 0
    columns: dict[str, float] = {}
    for length in lengths:
        # Adding 1 moves the padding into a first bin, which is dropped.
        new_entries = lists[:, previous_length:length] + 1
        times_listed += np.bincount(new_entries.ravel(), minlength=n_items + 1)[1:]
        previous_length = length

        n_entries = times_listed.sum()
        # An item on c lists is shared by c (c - 1) ordered pairs of lists.
        n_shared = float((times_listed * (times_listed - 1)).sum())
        total_information = (times_listed * self_information).sum()
        columns[f"coverage@{length}"] = np.count_nonzero(times_listed) / n_items
        columns[f"diversity@{length}"] = 1 - n_shared / n_list_pairs / length if n_list_pairs else np.nan
        columns[f"novelty@{length}"] = total_information / n_entries if n_entries else np.nan
    return columns
