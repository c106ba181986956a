"""Communities period by period, numbered so that one that lives on keeps its number.

The links of each period are searched on their own. The communities of consecutive periods are then matched
one to one, the pairs that overlap most first.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator
from datetime import timedelta
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.evidence import ALPHA, Origin, compare_with_shuffles
from bipartite_rec.communities.network import Network, network_of
from bipartite_rec.communities.search.modularity_search import maximize_modularity
from bipartite_rec.communities.succession import Members, predecessors_of
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError, require_count
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import link_attribute, rules_of
from bipartite_rec.graph.history import Timeline
from bipartite_rec.graph.occurrences import Occurrences, links_from
from bipartite_rec.graph.pairs import entry_pairs
from bipartite_rec.graph.partitions import largest_first
from bipartite_rec.graph.side import id_index
from bipartite_rec.graph.times import require_period

log = logging.getLogger("bipartite_rec")
_MAX_PERIODS = 2000
_MAX_PERIODS_IN_WARNING = 3


class _Period(NamedTuple):
    """The communities of the nodes with a link in one period, and the result of their test against chance."""

    members: Members
    beats_chance: bool


def track(
    G: GraphLike, every: str | timedelta = "90D", *, weight: str | None = None, seed: int = 0
) -> pd.DataFrame:
    """Find the communities of each period, and follow them over time.

    A community takes the number of the earlier one that it overlaps most, if the overlap is above chance.
    After a split, the larger part keeps the number. No number is used twice. A warning names the periods
    whose communities do not beat chance.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph, with a ``time`` on every link.
    every : str or timedelta, default "90D"
        The period. A length such as "30D" or "12h" counts from the first link. "1M", "1Q" and "1Y" are
        calendar months, quarters and years. A link belongs to every period in which it occurred.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.

    Returns
    -------
    pandas.DataFrame
        A row for each period and each node with a link in it: ``period`` (its start, in UTC), ``node`` and
        ``community``.

    See Also
    --------
    plot.alluvial : Draw partitions side by side.
    Communities.on : Carry communities over to other data.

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
    period_length = require_period("every", every)
    seed = require_count("seed", seed, 0)
    timeline = Timeline(B, "track")
    network = network_of(B, weight)
    if not network.matrix.nnz:
        raise DataError("There are no links to find communities in.")

    dated_rows = np.flatnonzero(~np.isnan(timeline.seconds))
    row_starts = period_length.period_starts(timeline.seconds[dated_rows], timeline.first_link_time())
    places_by_start = pd.Series(row_starts).groupby(row_starts).indices
    if len(places_by_start) > _MAX_PERIODS:
        raise DataError(
            f"There are {len(places_by_start):,} periods, over the limit of {_MAX_PERIODS:,}. Pass a longer ",
            Argument("every"),
            ".",
        )
    rows_by_period = [dated_rows[places] for places in places_by_start.values()]
    results = map_blocks(_search_period, (timeline, network, seed), rows_by_period, label="Periods")
    # A period may have nothing but dislikes, or links of weight zero.
    period_by_start = {
        start: period for start, period in zip(places_by_start, results, strict=True) if period is not None
    }
    periods = list(period_by_start.values())
    starts = _as_dates(np.array(list(period_by_start)))
    _warn_of_weak_periods(starts, periods)
    partitions = [period.members for period in periods]
    return pd.DataFrame(
        {
            "period": starts.repeat([len(members.nodes) for members in partitions]),
            "node": id_index(B.nodes)[np.concatenate([members.nodes for members in partitions])],
            "community": np.concatenate(list(_lasting_numbers(partitions))),
        }
    )


def _as_dates(seconds: np.ndarray) -> pd.DatetimeIndex:
    """Convert through microseconds, since pandas' nanoseconds do not reach back before 1677."""
    return pd.DatetimeIndex(np.rint(seconds * 1e6).astype("datetime64[us]"))


def _search_period(payload: tuple[Timeline, Network, int], rows: np.ndarray) -> _Period | None:
    """Find and test the communities of the links that these occurrences make. None if they make none."""
    timeline, network, seed = payload
    links = _links_of_period(timeline, rows, network)
    if not links.nnz:
        return None
    users, local_users = np.unique(links.row, return_inverse=True)
    items, local_items = np.unique(links.col, return_inverse=True)
    subgraph = network.with_matrix(sparse.csr_array((links.data, (local_users, local_items))))
    labels = largest_first(maximize_modularity(subgraph, seed))
    evidence = compare_with_shuffles(Origin(subgraph, maximize_modularity, seed), labels, ALPHA)
    nodes = np.concatenate([users, items + links.shape[0]])
    return _Period(Members(nodes, labels, subgraph.node_strengths), evidence.verdict.passed)


def _links_of_period(timeline: Timeline, rows: np.ndarray, network: Network) -> sparse.coo_array:
    """Return the entries that the network's matrix would have if the data were only these occurrences."""
    B = timeline.graph
    occurrences = timeline.rows.take(rows)
    # We work on the period's own nodes, so that many short periods cost no more than a few long ones.
    users, local_users = np.unique(occurrences.users, return_inverse=True)
    items, local_items = np.unique(occurrences.items, return_inverse=True)
    local = Occurrences(local_users, local_items, occurrences.values)
    links = links_from((len(users), len(items)), local, rules_of(B), by_time=False)
    link_users, link_items = entry_pairs(links.matrix)
    pairs = (users[link_users], items[link_items])

    if network.weight is None or not len(link_users):
        weights = links.matrix.data
    elif link_attribute(B, network.weight) == "rating" and "rating" in links.link_values:
        weights = links.link_values["rating"] / network.unit
    else:
        weights = network.matrix[pairs]
    # Returns may outweigh a period's purchases, and that leaves no link.
    is_link = weights > 0
    return sparse.coo_array((weights[is_link], (pairs[0][is_link], pairs[1][is_link])), B.matrix.shape)


def _warn_of_weak_periods(starts: pd.DatetimeIndex, periods: list[_Period]) -> None:
    """Log a warning if there are periods whose communities do not beat chance, and name the first few."""
    weak_starts = [start for start, period in zip(starts, periods, strict=True) if not period.beats_chance]
    if not weak_starts:
        return
    dates = ", ".join(f"{start:%Y-%m-%d %H:%M}" for start in weak_starts[:_MAX_PERIODS_IN_WARNING])
    if len(weak_starts) > _MAX_PERIODS_IN_WARNING:
        dates += ", ..."
    log.warning(
        "In %d of %d periods the communities do not beat chance: %s", len(weak_starts), len(periods), dates
    )


def _lasting_numbers(periods: list[Members]) -> Iterator[np.ndarray]:
    """Yield the community number of each node of each period. A community inherits its predecessor's."""
    unused_numbers = count()
    previous: Members | None = None
    previous_numbers: list[int] = []
    for period in periods:
        predecessors = {} if previous is None else predecessors_of(previous, period)
        numbers = [
            previous_numbers[predecessors[label]] if label in predecessors else next(unused_numbers)
            for label in range(period.labels.max() + 1)
        ]
        yield np.array(numbers)[period.labels]
        previous = period
        previous_numbers = numbers
