"""Closeness and betweenness, each scaled by the most that a node of its side can have."""

from math import comb
from typing import Literal

import numpy as np

from bipartite_rec.engine.csr import CSR, Links
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.engine.search_lanes import add_up_paths, count_bits, pass_back_dependency
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.measures.searches import Searches, Workspace, mark
from bipartite_rec.settings import settings

Scale = Literal["side", "pairs"] | None
MOST_SECONDS = 60
# Measured on one core. A link costs more as the nodes' rows outgrow the caches.
_NODES, _SECONDS_A_LINK = (2e4, 7e4, 5e5), (5e-9, 1.7e-8, 4.2e-8)
_SECONDS_A_VISIT = 5e-8
_FEW_STEPS = 1e7  # too few to be worth an estimate
_PROBES = 4


@lean_kernel
def _add_distances(neighbors: CSR, space: Workspace, distances: int, totals: np.ndarray) -> None:
    """Distances are symmetric, so a node can collect those from the sources as its own."""
    starts, nodes, lanes = space.visits
    for distance in range(1, distances):
        for visit in range(starts[distance], starts[distance + 1]):
            totals[nodes[visit]] += distance * count_bits(lanes[visit])


@lean_kernel
def _add_dependencies(neighbors: CSR, space: Workspace, distances: int, totals: np.ndarray) -> None:
    """Brandes' two sweeps: count the shortest paths outward, then pass each node's share of them back."""
    visits, _, marks, block, others, words = space
    starts, nodes, lanes = visits
    for lane in range(starts[1]):
        block[nodes[lane], lane] = 1
    for step in range(1, 2 * distances - 1):
        outward = step < distances
        distance = step if outward else 2 * distances - 1 - step
        before = distance - 1 if outward else distance + 1
        if before < distances:
            mark(visits, before, marks, True)
        for visit in range(starts[distance], starts[distance + 1]):
            node, own, count = nodes[visit], lanes[visit], 0
            for link in range(neighbors.indptr[node], neighbors.indptr[node + 1]):
                other = neighbors.indices[link]
                word = marks[other] & own
                others[np.uint64(count)], words[np.uint64(count)] = other, word
                count += word != 0
            if outward:
                add_up_paths(block, node, own, others, words, count)
            else:
                totals[node] += pass_back_dependency(block, node, own, others, words, count)
        if before < distances:
            mark(visits, before, marks, False)


def closeness(links: Links, normalized: bool = True, by_side: bool = True) -> np.ndarray:
    """The least possible sum of distances over each node's own; `normalized`, times the share it reaches.

    Unless `by_side`, the least is that of a one-mode graph: one step to each node that is reached.
    """
    users, items = links.by_user.n_rows, links.by_item.n_rows
    searches = Searches(links)
    distances = searches.totals(_add_distances, "Measuring closeness")
    least = np.repeat([items + 2.0 * (users - 1), users + 2.0 * (items - 1)], [users, items])
    least = least if by_side else searches.reached
    scores = np.divide(least, distances, out=np.zeros(users + items), where=distances > 0)
    return scores * (searches.reached / (users + items - 1)) if normalized else scores


def betweenness(
    links: Links, sources: np.ndarray | None = None, refuse_long: bool = False, scale: Scale = "side"
) -> np.ndarray:
    """Each node's shares of the shortest paths between others; with `sources`, an unbiased estimate.

    They are divided by the most that a node of its side can have, by the pairs of other nodes, or by nothing.
    """
    users, items = links.by_user.n_rows, links.by_item.n_rows
    searches = Searches(links, sources, counts_paths=True)
    if refuse_long:
        _require_time(searches, users + items)
    shares = searches.totals(_add_dependencies, "Measuring betweenness") / 2  # each path has two ends
    if not np.isfinite(shares).all():
        raise DataError(
            "Two nodes are joined by over 1e308 shortest paths, too many to count. Use closeness instead."
        )
    if sources is not None:
        shares *= (users + items) / len(sources)
    if scale == "side":
        most = np.repeat([_most_between(users, items), _most_between(items, users)], [users, items])
    else:
        most = np.array(comb(users + items - 1, 2) if scale else 1)
    return np.divide(shares, most, out=np.zeros(users + items), where=most > 0)


def _most_between(own: int, other: int) -> float:
    """The highest betweenness on a side of `own` nodes: linked to all the `other`, which share the rest."""
    each, spare = divmod(own - 1, other)
    branch = each + 1
    return (other**2 * branch**2 + other * branch * (2 * spare - branch) - spare * (2 * each - spare + 3)) / 2


def _require_time(searches: Searches, nodes: int) -> None:
    """Estimate from the steps of a few batches, not from a clock, so that a busy machine decides alike."""
    reached = np.cumsum(searches.spans)
    if searches.spans.sum() < _FEW_STEPS:
        return
    rates, degrees = [], searches.neighbors.row_lengths
    for batch in np.searchsorted(reached, (np.arange(_PROBES) + 0.5) * reached[-1] / _PROBES):
        space, distances = searches.run(batch)
        met = space.visits.nodes[: space.visits.starts[distances]]
        cost = np.interp(nodes, _NODES, _SECONDS_A_LINK) * degrees[met].sum() + _SECONDS_A_VISIT * len(met)
        rates.append(cost / searches.spans[batch])
    seconds = np.mean(rates) * reached[-1] / settings.threads
    if seconds > MOST_SECONDS:
        sample = max(int(float(f"{nodes * 10 / seconds:.1g}")), 64)
        raise DataError(
            f"Exact betweenness of these {nodes:,} nodes would take about {seconds / 60:,.1f} minutes. Pass ",
            Argument("sources", sample),
            " to estimate it from a seeded sample of nodes, or ",
            Argument("sources", "all"),
            " to wait.",
        )
