"""The columns of an evaluation's table, from where the probe links stand and what the lists hold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR
from bipartite_rec.errors import Argument, UsageError

ACCURACY = ("hitting_rate", "precision", "recall", "ndcg", "map", "mrr")
VARIETY = ("coverage", "diversity", "novelty")
AT_LENGTH = ACCURACY + VARIETY


def parse_metric(metric: Any, names: Sequence[str]) -> tuple[str, int]:
    """The name and the length in a text such as "ndcg@20". The ranking score has none, and gets 1."""
    name, _, length = str(metric).partition("@")
    if metric != "ranking_score" and not (name in names and length.isdecimal() and length[0] != "0"):
        raise UsageError(
            Argument("metric", bare=True),
            f" must be 'ranking_score', or one of {', '.join(names)} with a length as in 'ndcg@20', "
            f"not {metric!r}.",
        )
    return name, int(length or 1)


def lower_is_better(metric: str) -> bool:
    return metric == "ranking_score"


def column_names(metrics: Sequence[str], lengths: Sequence[int]) -> list[str]:
    return ["ranking_score", *(f"{metric}@{length}" for metric in metrics for length in lengths)]


class Placement(NamedTuple):
    """Where one model put the probe links, which come user by user."""

    counts: np.ndarray  # each user's probe links, one at least
    candidates: np.ndarray  # for each link, the number that its user has
    positions: np.ndarray  # from 1; NaN for a link that a ready-made list lacks
    reach: float = np.inf  # the greatest length at which the lists can be judged

    @property
    def owners(self) -> np.ndarray:
        return np.arange(len(self.counts)).repeat(self.counts)

    def only(self, links: np.ndarray) -> "Placement":
        """As if the probe held just the links of this mask."""
        counts = np.bincount(self.owners[links])
        return Placement(counts[counts > 0], self.candidates[links], self.positions[links], self.reach)

    def weights(self, column: str) -> np.ndarray:
        """What each user counts for: the papers' two metrics are means over links, the rest over users."""
        over_links = column.startswith(("ranking_score", "hitting_rate"))
        return self.counts if over_links else np.ones_like(self.counts)

    def by_user(self, lengths: Sequence[int]) -> dict[str, np.ndarray]:
        """Each user's own value of every column of accuracy."""
        counts, everyone = self.counts, self.owners
        users = len(counts)
        columns = {"ranking_score": np.bincount(everyone, self.positions / self.candidates) / counts}
        found = np.flatnonzero(self.positions <= max(lengths))
        keys = np.sort(everyone[found] << 32 | self.positions[found].astype(np.int64))
        owners, positions = keys >> 32, keys & 0xFFFFFFFF
        hits_so_far = np.arange(1, len(keys) + 1) - np.searchsorted(owners, np.arange(users))[owners]
        terms = hits_so_far / positions, (hits_so_far == 1) / positions
        for length in lengths:
            within = np.flatnonzero(positions <= length)
            hits = np.bincount(owners[within], minlength=users)
            precisions, first = (np.bincount(owners[within], term[within], users) for term in terms)
            ndcg = _ndcg(owners[within], positions[within], counts, length)
            values = hits / counts, hits / length, hits / counts, ndcg, precisions / counts, first
            for metric, value in zip(ACCURACY, values, strict=True):
                columns[f"{metric}@{length}"] = value if length <= self.reach else np.full(users, np.nan)
        return columns

    def accuracy(self, lengths: Sequence[int]) -> dict[str, float]:
        weighted = ((name, values, self.weights(name)) for name, values in self.by_user(lengths).items())
        return {name: (values * weights).sum() / weights.sum() for name, values, weights in weighted}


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
        counted, entries = length, listed.sum()
        # An item on c lists is shared by c (c - 1) ordered pairs of users.
        shared = float((listed * (listed - 1)).sum())
        columns[f"coverage@{length}"] = np.count_nonzero(listed) / len(listed)
        columns[f"diversity@{length}"] = 1 - shared / pairs / length if pairs else np.nan
        columns[f"novelty@{length}"] = (listed * surprisal).sum() / entries if entries else np.nan
    return columns
