"""Dividing a graph by time, so that the training part is the data as it was, and knows nothing later.

A pair is held out only if it is new: one that occurred earlier is known, and finding it again is no feat.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import as_csr
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.history import Timeline
from bipartite_rec.graph.pairs import entry_pairs
from bipartite_rec.holdout.masks import latest_links


class Parts(NamedTuple):
    """The two parts of a graph. Each has every node."""

    train: Biadjacency
    probe: Biadjacency


def divide(timeline: Timeline, is_earlier: np.ndarray, is_later: np.ndarray) -> Parts:
    """Return the graph of the earlier occurrences, and that of the later ones of pairs that are new."""
    rows = timeline.rows
    if timeline.graph.occurrences is not None:
        is_known = is_earlier | np.isnan(timeline.seconds)
        is_later = is_later & ~rows.are_of_pairs_in(rows.take(is_known), timeline.graph.matrix.shape)
    return Parts(timeline.graph_of(is_earlier), timeline.graph_of(is_later))


def hold_out_latest(timeline: Timeline, counts: np.ndarray, rng: np.random.Generator) -> Parts:
    """Hold out the ``counts[user]`` links that each user came to last. Ties are decided at random.

    A user's training part ends where the first of those begins. So it lacks the later occurrences of the
    user's other links too. A user whom that would leave without a link keeps everything.
    """
    B = timeline.graph
    first_times = timeline.first_times()
    is_held_out = latest_links(as_csr(B.matrix), first_times, counts, rng)
    parts = _hold_out(timeline, first_times, is_held_out)
    has_no_training_link = (np.diff(parts.train.matrix.indptr) == 0) & (counts > 0)
    if not has_no_training_link.any():
        return parts
    link_users, _ = entry_pairs(B.matrix)
    return _hold_out(timeline, first_times, is_held_out & ~has_no_training_link[link_users])


def _hold_out(timeline: Timeline, first_times: np.ndarray, is_held_out: np.ndarray) -> Parts:
    B = timeline.graph
    link_users, _ = entry_pairs(B.matrix)
    user_cutoffs = np.full(len(B.users), np.inf)
    np.minimum.at(user_cutoffs, link_users[is_held_out], first_times[is_held_out])

    # The entry -1 of a dislike's row picks the False that is appended here.
    is_of_held_out_link = np.append(is_held_out, False)[timeline.entries]
    is_later = is_of_held_out_link | (timeline.seconds > user_cutoffs[timeline.rows.users])
    return divide(timeline, ~is_later, is_later)
