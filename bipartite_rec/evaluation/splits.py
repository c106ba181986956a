"""Divide a graph's links into training links and a probe, at random or by their times."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from bipartite_rec.errors import (
    Argument,
    DataError,
    UsageError,
    require_choice,
    require_count,
    require_number,
)
from bipartite_rec.graph.biadjacency import (
    Biadjacency,
    SameKind,
    in_kind_of,
    rules_of,
    select_links,
    with_all_attributes,
)
from bipartite_rec.graph.history import Timeline
from bipartite_rec.graph.occurrences import remembered
from bipartite_rec.graph.pairs import entry_pairs, select_entries
from bipartite_rec.graph.times import MAX_COUNTER, MAX_UNIX_SECONDS, require_time
from bipartite_rec.holdout.by_time import Parts, divide, hold_out_latest
from bipartite_rec.holdout.masks import random_links

RANDOM_SPLITS = ("random", "items", "users")
SPLITS = (*RANDOM_SPLITS, "time", "last", "cutoff")


def split(
    G: SameKind, probe: float = 0.1, *, by: str | None = None, cutoff: Any = None, seed: int = 0
) -> tuple[SameKind, SameKind]:
    """Split the links into a training set and a probe, which is the test set.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    probe : float, default 0.1
        The share to hold out: of the links for "random" and "time", and of the nodes for "items" and "users".
    by : {"random", "time", "last", "cutoff", "items", "users"}, optional
        Which links to hold out. By default it is "random", or "cutoff" if a `cutoff` is given.

        - "random" draws from all links.
        - "time" takes each user's latest new items, and "last" only the very latest. Every user keeps a link.
        - "cutoff" takes every pair that first occurs at `cutoff` or later.
        - "items" and "users" draw some nodes and take all their links, so that they are new to a model.

        In the three splits by time, the training links are as they were before the probe began.
    cutoff : date, str or int, optional
        The start of the probe: a date, text such as "2015-01-31", a year or Unix seconds. Without a time zone
        it is in UTC.
    seed : int, default 0
        The seed for the draw, and for breaking ties in time.

    Returns
    -------
    train, probe : networkx.Graph or Biadjacency
        Two graphs of the same type as `G`. Each has all the nodes.

    See Also
    --------
    evaluate : Compare the accuracy of models.
    cross_validate : Compare models on several splits.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> [part.number_of_edges() for part in br.split(br.datasets.southern_women(), probe=0.2)]
    [71, 18]
    """
    B = with_all_attributes(G)
    share = require_number("probe", probe, 0, 1, exclusive=True)
    if by is None:
        by = "random" if cutoff is None else "cutoff"
    require_choice("by", by, SPLITS)
    if cutoff is not None and by != "cutoff":
        raise UsageError(Argument("cutoff"), " does not go with ", Argument("by", by), ". Leave one out.")
    rng = np.random.default_rng(require_count("seed", seed, 0))
    if B.matrix.nnz < 2:
        raise DataError(f"A split needs two links at least, and the graph has {B.matrix.nnz}.")
    if by == "random":
        parts = _split_at_random(B, share, rng)
    elif by in ("items", "users"):
        parts = _split_nodes(B, by, share, rng)
    elif by == "cutoff":
        parts = _split_at_cutoff(B, cutoff, share)
    elif by == "time":
        parts = _split_each_user(B, share, rng)
    else:
        parts = _split_each_user(B, None, rng)
    return in_kind_of(G, parts.train), in_kind_of(G, parts.probe)


def _split_at_random(B: Biadjacency, share: float, rng: np.random.Generator) -> Parts:
    """Hold out that share of the links. Both parts have every dislike."""
    is_held_out = random_links(B.matrix.nnz, share, rng)
    probe = select_links(B, is_held_out)
    rows = probe.occurrences
    if rows is not None and rules_of(B).adds_up and "time" not in rows.values:
        # Amounts without times always add up. If both parts had those of the dislikes, merging the parts
        # would double them, and make links of some.
        probe = replace(probe, occurrences=remembered(rows.take(rows.entries_in(probe.matrix) >= 0)))
    return Parts(select_links(B, ~is_held_out), probe)


def _split_nodes(B: Biadjacency, side: str, share: float, rng: np.random.Generator) -> Parts:
    """Hold out that share of the linked "items" or "users", with all their links and dislikes."""
    axis = 0 if side == "users" else 1
    linked = np.unique(entry_pairs(B.matrix)[axis])
    if len(linked) < 2:
        raise DataError(f"A split by {side} needs two {side} with links at least.")
    is_held_out = np.zeros(B.matrix.shape[axis], bool)
    is_held_out[linked[random_links(len(linked), share, rng)]] = True
    return Parts(_rows_of_nodes(B, axis, ~is_held_out), _rows_of_nodes(B, axis, is_held_out))


def _rows_of_nodes(B: Biadjacency, axis: int, is_kept: np.ndarray) -> Biadjacency:
    """Return every node, but only the links and dislikes of the marked users (axis 0) or items (axis 1)."""
    part = select_links(B, is_kept[entry_pairs(B.matrix)[axis]])
    disliked = B.disliked
    if disliked is not None:
        kept_dislikes = np.flatnonzero(is_kept[entry_pairs(disliked)[axis]])
        disliked = select_entries(disliked, kept_dislikes) if len(kept_dislikes) else None
    rows = part.occurrences
    if rows is not None:
        rows = remembered(rows.take(is_kept[(rows.users, rows.items)[axis]]))
    return replace(part, disliked=disliked, occurrences=rows)


def cutoff_for(B: Biadjacency, share: float) -> float:
    """Return the cutoff that holds out about that share of the links, but leaves one link at least."""
    times = _timeline(B).first_times()
    later_times = times[times > times.min()]
    if not len(later_times):
        raise DataError(
            "All links first occur at the same time, so that no cutoff divides them. Split in another way."
        )
    return max(np.quantile(times, 1 - share, method="higher"), later_times.min())


def _timeline(B: Biadjacency) -> Timeline:
    return Timeline(B, "a split in time")


def _split_at_cutoff(B: Biadjacency, cutoff: Any, share: float) -> Parts:
    """Hold out the pairs that are new from `cutoff` on. If that fails, suggest a cutoff for `share`."""
    timeline = _timeline(B)
    if cutoff is None:
        problem = "No cutoff was given"
    else:
        is_later = timeline.seconds >= require_time("cutoff", cutoff, timeline.seconds)
        parts = divide(timeline, ~is_later, is_later)
        if parts.train.matrix.nnz and parts.probe.matrix.nnz:
            return parts
        problem = f"{cutoff!r} leaves every link on one side"
    times = timeline.first_times()
    raise DataError(
        f"{problem}. The links run from {_readable_time(times.min())} to {_readable_time(times.max())}: ",
        Argument("cutoff", _readable_time(cutoff_for(B, share))),
        f" holds out the last {share:.0%} of them.",
    )


def _readable_time(seconds: float) -> str | float:
    """Return a time as the text of a date, unless the number is more likely a step of a counter."""
    if 0 <= seconds < MAX_COUNTER or abs(seconds) > MAX_UNIX_SECONDS:
        return float(seconds)
    date = np.datetime64(int(np.floor(seconds)), "s")
    return str(date).replace("T", " ").removesuffix(" 00:00:00")


def _split_each_user(B: Biadjacency, share: float | None, rng: np.random.Generator) -> Parts:
    """Hold out that share of each user's links, or one link if it is None. Every user keeps one at least."""
    timeline = _timeline(B)
    degrees = np.diff(B.matrix.indptr)
    if degrees.max() < 2:
        raise DataError("No user has two links: one to learn from, and a later one to hold out.")
    # A half is rounded up, where `np.round` would round it to the even number.
    wanted_counts = 1 if share is None else np.floor(share * degrees + 0.5)
    counts = np.minimum(wanted_counts, degrees - 1)
    if not (counts > 0).any():
        raise DataError(
            f"No user has enough links for {share:g} of them to make one. Raise ", Argument("probe"), "."
        )
    return hold_out_latest(timeline, counts, rng)
