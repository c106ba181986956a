"""Divide a graph's links into training links and a probe."""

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
from bipartite_rec.graph.dates import require_time
from bipartite_rec.holdout.masks import latest_links, random_links

SPLITS = ("random", "time", "last", "cutoff")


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
        held = random_links(B.matrix.nnz, share, rng)
    elif by == "cutoff":
        held = _from_cutoff(B, cutoff, share)
    else:
        held = _latest(B, share if by == "time" else None, rng)
    return in_kind_of(G, select_links(B, ~held)), in_kind_of(G, select_links(B, held))


def cutoff_for(B: Biadjacency, share: float) -> float:
    """The time from which about that share of the links date, with one link before it at least."""
    times = _times(B)
    if (later := times[times > times.min()]).size == 0:
        raise DataError("All links have the same time, so that no cutoff divides them. Split in another way.")
    return max(np.quantile(times, 1 - share, method="higher"), later.min())


def _times(B: Biadjacency) -> np.ndarray:
    return link_numbers(B, "time", "a split in time")


def _from_cutoff(B: Biadjacency, cutoff: Any, share: float) -> np.ndarray:
    times = _times(B)
    if cutoff is not None and 0 < (held := times >= require_time("cutoff", cutoff)).sum() < len(times):
        return held
    fault = "No cutoff was given" if cutoff is None else f"{cutoff!r} leaves every link on one side"
    raise DataError(
        f"{fault}. The links run from {_shown(times.min())} to {_shown(times.max())}: ",
        Argument("cutoff", _shown(cutoff_for(B, share))),
        f" holds out the last {share:.0%} of them.",
    )


def _shown(seconds: float) -> str | float:
    """A time as a date, unless it is more likely a year or a count."""
    if 1e8 < abs(seconds) < 9e9:
        return str(pd.Timestamp(np.floor(seconds), unit="s")).removesuffix(" 00:00:00")
    return float(seconds)


def _latest(B: Biadjacency, share: float | None, rng: np.random.Generator) -> np.ndarray:
    """That share of each user's links, or for None one link."""
    times, degrees = _times(B), np.diff(B.matrix.indptr)
    counts = np.minimum(1 if share is None else np.floor(share * degrees + 0.5), degrees - 1)
    if degrees.max() < 2:
        raise DataError("No user has two links: one to learn from, and a later one to hold out.")
    if not (counts > 0).any():
        raise DataError(
            f"No user has enough links for {share:g} of them to make one. Raise ", Argument("probe"), "."
        )
    return latest_links(as_csr(B.matrix), times, counts, rng)
