"""Communities period by period, numbered so that one that lives on keeps its number."""

import logging
from collections.abc import Iterator
from datetime import timedelta
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.evidence import ALPHA, Origin, tested
from bipartite_rec.communities.network import Network, network_of
from bipartite_rec.communities.search.modularity_search import search
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError, require_count
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import link_numbers
from bipartite_rec.graph.partitions import largest_first
from bipartite_rec.graph.periods import require_period
from bipartite_rec.graph.side import id_index

log = logging.getLogger("bipartite_rec")
_MOST_PERIODS = 2000
_LEAST_OVERLAP = 0.15
_LEAST_Z = 3


class _Period(NamedTuple):
    nodes: np.ndarray  # those with a link in the period, by their position in the graph
    labels: np.ndarray
    shares: np.ndarray  # each node's share of its community's links
    beats_chance: bool


def track(
    G: GraphLike, every: str | timedelta = "90D", *, weight: str | None = None, seed: int = 0
) -> pd.DataFrame:
    """Find the communities of each period's links with `leiden`, and follow them from period to period.

    A community takes the number of the one in the period before that it overlaps most, if that is more than
    chance gives. After a split the larger part keeps the number, and no number is used twice.
    A warning names the periods whose communities do not beat chance.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`, with a ``time`` on every link.
    every
        The length of a period, such as "30D" or "12h". The first starts with the first link.
    weight, seed
        As in `leiden`.

    Returns
    -------
    DataFrame
        For each node with a link in a period: ``period`` (its start, in UTC), ``node`` and ``community``.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> links = pd.DataFrame({"user": [1, 2, 2], "item": ["a", "b", "b2"], "time": [0, 0, 86400]})
    >>> br.track(br.from_frame(links), every="1D").query("node == 'user:2'")
          period    node  community
    1 1970-01-01  user:2          1
    4 1970-01-02  user:2          1
    """
    B = as_biadjacency(G, "time", weight)
    length, seed = require_period("every", every), require_count("seed", seed, 0)
    network = network_of(B, weight)
    times = link_numbers(B, "time", "track")
    if not network.matrix.nnz:
        raise DataError("There are no links to find communities in.")
    links = network.matrix.tocoo()
    first, times = times.min(), times if weight is None else times[link_numbers(B, weight, "track") != 0]
    by_period = pd.Series(times).groupby((times - first) // length).indices
    if len(by_period) > _MOST_PERIODS:
        raise DataError(
            f"There are {len(by_period):,} periods, over the limit of {_MOST_PERIODS:,}. Pass a longer ",
            Argument("every"),
            ".",
        )
    starts = pd.to_datetime(first + length * np.array(list(by_period)), unit="s")
    periods = map_blocks(_period, (network, links, seed), list(by_period.values()), label="Periods")
    if weak := [start for start, period in zip(starts, periods, strict=True) if not period.beats_chance]:
        named = ", ".join([*(f"{start:%Y-%m-%d %H:%M}" for start in weak[:3]), "..."][: len(weak)])
        log.warning(
            "In %d of %d periods the communities do not beat chance: %s", len(weak), len(periods), named
        )
    return pd.DataFrame(
        {
            "period": starts.repeat([len(period.nodes) for period in periods]),
            "node": id_index(B.nodes)[np.concatenate([period.nodes for period in periods])],
            "community": np.concatenate(list(_numbered(periods))),
        }
    )


def _period(whole: tuple[Network, sparse.coo_array, int], entries: np.ndarray) -> _Period:
    network, links, seed = whole
    (users, rows), (items, columns) = (np.unique(end[entries], return_inverse=True) for end in links.coords)
    part = network.with_matrix(sparse.csr_array((links.data[entries], (rows, columns))))
    labels, strengths = largest_first(search(part, seed)), np.concatenate(part.strengths)
    return _Period(
        np.concatenate([users, items + links.shape[0]]),
        labels,
        strengths / np.bincount(labels, strengths)[labels],
        tested(Origin(part, search, seed), labels, ALPHA).verdict.passed,
    )


def _numbered(periods: list[_Period]) -> Iterator[np.ndarray]:
    """Each period's lasting numbers, by node."""
    unused = count()
    numbers: list[int] = []
    for before, period in zip([None, *periods], periods, strict=False):
        old = {} if before is None else _successions(before, period)
        numbers = [
            numbers[old[new]] if new in old else next(unused) for new in range(period.labels.max() + 1)
        ]
        yield np.array(numbers)[period.labels]


def _successions(before: _Period, after: _Period) -> dict[int, int]:
    """For each community that goes on from an earlier one, that one.

    Their overlap adds up, over the nodes that they share, the lesser of each node's two shares. So a node
    that strays in with one link counts for little.
    """
    _, olds, news = np.intersect1d(before.nodes, after.nodes, assume_unique=True, return_indices=True)
    nodes = pd.DataFrame({"old": before.labels[olds], "new": after.labels[news]})
    nodes["overlap"] = np.minimum(before.shares[olds], after.shares[news])
    pairs = nodes.groupby(["old", "new"])["overlap"].agg(["sum", "size"]).reset_index()
    a, b = (pairs.groupby(end)["size"].transform("sum") / len(nodes) for end in ("old", "new"))
    shared = pairs["size"] / len(nodes)
    striking = (shared - a * b) * np.sqrt(len(nodes)) > _LEAST_Z * np.sqrt(a * (1 - a) * b * (1 - b))
    # Among few nodes nothing is striking, and then it is enough that most stay together.
    lasting = pairs[(striking | (shared > 2 / 3 * np.maximum(a, b))) & (pairs["sum"] >= _LEAST_OVERLAP)]
    found: dict[int, int] = {}
    continued = set()
    for old, new, *_ in lasting.sort_values("sum", ascending=False, kind="stable").itertuples(index=False):
        if new not in found and old not in continued:
            found[new] = old
            continued.add(old)
    return found
