"""Divide a graph's links into training links and a probe, at random or by their times."""

from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import as_csr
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
    link_numbers,
    select_links,
    with_all_attributes,
)
from bipartite_rec.graph.times import require_time
from bipartite_rec.holdout.masks import latest_links, random_links

SPLITS = ("random", "time", "last", "cutoff")
# A message shows a time as a date if it is between these many seconds from 1970: about 3 and 285 years.
_MIN_DATE_SECONDS = 1e8
_MAX_DATE_SECONDS = 9e9


def split(
    G: SameKind, probe: float = 0.1, *, by: str | None = None, cutoff: Any = None, seed: int = 0
) -> tuple[SameKind, SameKind]:
    """Return ``(train, probe)``: two graphs of the same type as `G`, each with every node.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    probe
        The share of the links to hold out, for "random" and "time".
    by
        "random", the default without a `cutoff`, draws them from all links. "time" takes each user's
        latest, rounded to the nearest whole link, and "last" each user's one latest link; both leave every
        user one at least. "cutoff" takes every link from `cutoff` on.
    cutoff
        A date, its text or Unix seconds. Without a time zone it is in UTC.
    seed
        Decides the draw, and ties in time.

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
        is_held_out = random_links(B.matrix.nnz, share, rng)
    elif by == "cutoff":
        is_held_out = _links_from_cutoff(B, cutoff, share)
    elif by == "time":
        is_held_out = _latest_of_each_user(B, share, rng)
    else:
        is_held_out = _latest_of_each_user(B, None, rng)
    return in_kind_of(G, select_links(B, ~is_held_out)), in_kind_of(G, select_links(B, is_held_out))


def cutoff_for(B: Biadjacency, share: float) -> float:
    """Return the cutoff that holds out about that share of the links, but leaves one link at least."""
    times = _link_times(B)
    later_times = times[times > times.min()]
    if not len(later_times):
        raise DataError("All links have the same time, so that no cutoff divides them. Split in another way.")
    return max(np.quantile(times, 1 - share, method="higher"), later_times.min())


def _link_times(B: Biadjacency) -> np.ndarray:
    return link_numbers(B, "time", "a split in time")


def _links_from_cutoff(B: Biadjacency, cutoff: Any, share: float) -> np.ndarray:
    """Mark the links from `cutoff` on. If it divides nothing, the error suggests a cutoff for `share`."""
    times = _link_times(B)
    if cutoff is None:
        problem = "No cutoff was given"
    else:
        is_held_out = times >= require_time("cutoff", cutoff, times)
        if is_held_out.any() and not is_held_out.all():
            return is_held_out
        problem = f"{cutoff!r} leaves every link on one side"
    raise DataError(
        f"{problem}. The links run from {_readable_time(times.min())} to {_readable_time(times.max())}: ",
        Argument("cutoff", _readable_time(cutoff_for(B, share))),
        f" holds out the last {share:.0%} of them.",
    )


def _readable_time(seconds: float) -> str | float:
    """Return a time as the text of a date, unless the number is more likely a year or a count."""
    if _MIN_DATE_SECONDS < abs(seconds) < _MAX_DATE_SECONDS:
        return str(pd.Timestamp(np.floor(seconds), unit="s")).removesuffix(" 00:00:00")
    return float(seconds)


def _latest_of_each_user(B: Biadjacency, share: float | None, rng: np.random.Generator) -> np.ndarray:
    """Mark that share of each user's links, or one link if it is None. Every user keeps one at least."""
    times = _link_times(B)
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
    return latest_links(as_csr(B.matrix), times, counts, rng)
