"""How central each node is: by its degree, by closeness, by betweenness and by BiRank.

As in NetworkX's bipartite functions, the first three are scaled by the best value that a node of the same
side could have. Closeness and betweenness are summed from the breadth-first searches of `searches.py`.
"""

from math import comb
from typing import Any, Literal

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, Links
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.search_lanes import add_up_paths, count_bits, pass_back_dependency
from bipartite_rec.engine.simd import LANES
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.measures.adjacency import components, degrees, item_mask
from bipartite_rec.measures.searches import Searches, Workspace, mark
from bipartite_rec.settings import settings

Normalization = Literal["side", "pairs"] | None

# Exact betweenness is refused if it would take longer than this, unless the caller insists.
MAX_EXACT_SECONDS = 60
# The refusal suggests a number of sources that would take about this long.
_SUGGESTED_SECONDS = 10
# These costs were measured on one core. A link costs more as the nodes' rows outgrow the caches.
_MEASURED_NODE_COUNTS = (2e4, 7e4, 5e5)
_SECONDS_PER_LINK = (5e-9, 1.7e-8, 4.2e-8)
_SECONDS_PER_VISIT = 5e-8
# Searches over fewer links than this are not worth an estimate of their time.
_MIN_LINKS_TO_ESTIMATE = 1e7
_TRIAL_BATCHES = 4


def degree_centrality(links: Links) -> np.ndarray:
    """Return the share of the other side that each node is linked to."""
    n_users = links.by_user.n_rows
    n_items = links.by_item.n_rows
    return degrees(links) * np.repeat(1 / np.array([n_items, n_users]), [n_users, n_items])


def closeness(links: Links, normalized: bool = True, by_side: bool = True) -> np.ndarray:
    """Return each node's closeness: the least possible sum of distances, over its actual sum Σ_t d(v, t).

    For a node on a side of n nodes, with m on the other, the least sum is m + 2 (n − 1). Without `by_side`
    it is that of a one-mode graph: one step to each node that is reached. With `normalized`, the result is
    multiplied by the share of the other nodes that the node reaches. A node without links has 0.
    """
    n_users = links.by_user.n_rows
    n_items = links.by_item.n_rows
    searches = Searches(links)
    if by_side:
        min_sums_by_side = [_min_distance_sum(n_users, n_items), _min_distance_sum(n_items, n_users)]
        min_sums = np.repeat(min_sums_by_side, [n_users, n_items])
    else:
        min_sums = searches.reachable_counts
    scores = _closeness_from(searches, min_sums)
    return scores * _shares_reached(searches) if normalized else scores


def closeness_by_component(links: Links) -> np.ndarray:
    """Return each node's `closeness` within its own component, times the share of the others that it reaches.

    On a connected graph the two agree. On any other, `closeness` takes the least possible sum from the whole
    graph, as NetworkX does, and so gives the nodes of tiny components the highest values.
    """
    labels = components(links)
    is_item = item_mask(links)
    n_users = np.bincount(labels, ~is_item)[labels]
    n_items = np.bincount(labels, is_item)[labels]
    min_sums = np.where(is_item, _min_distance_sum(n_items, n_users), _min_distance_sum(n_users, n_items))
    searches = Searches(links)
    return _closeness_from(searches, min_sums) * _shares_reached(searches)


def _min_distance_sum(side_size: Any, other_side_size: Any) -> Any:
    """Return the sum of distances of a node that is linked to the whole other side."""
    return other_side_size + 2.0 * (side_size - 1)


def _closeness_from(searches: Searches, min_sums: np.ndarray) -> np.ndarray:
    """Divide each node's least possible sum of distances by its actual one."""
    distance_sums = searches.totals(_add_distances, "Measuring closeness")
    return np.divide(min_sums, distance_sums, out=np.zeros(len(min_sums)), where=distance_sums > 0)


def _shares_reached(searches: Searches) -> np.ndarray:
    """Return the share of the other nodes that each node can reach."""
    counts = searches.reachable_counts
    return counts / (len(counts) - 1)


@no_alloc_kernel
def _add_distances(neighbors: CSR, workspace: Workspace, n_levels: int, totals: np.ndarray) -> None:
    """Add to each node its distances from the sources of one batch, which are also its distances to them."""
    level_starts, nodes, lanes = workspace.visits
    for level in range(1, n_levels):
        for visit in range(level_starts[level], level_starts[level + 1]):
            totals[nodes[visit]] += level * count_bits(lanes[visit])


def betweenness(
    links: Links,
    sources: np.ndarray | None = None,
    refuse_slow: bool = False,
    normalization: Normalization = "side",
) -> np.ndarray:
    """Return each node's betweenness: its shares of the shortest paths between others, Σ σ_st(v) / σ_st.

    σ_st counts the shortest paths between s and t, and σ_st(v) those among them that pass through v.

    Parameters
    ----------
    sources
        Search from these nodes only. If they are drawn at random, the result is an unbiased estimate.
    refuse_slow
        Raise a `DataError` if the searches would take over `MAX_EXACT_SECONDS`.
    normalization
        Divide by the highest value that a node of that side can have ("side"), by the number of pairs of
        other nodes ("pairs"), or by nothing (None).
    """
    n_users = links.by_user.n_rows
    n_items = links.by_item.n_rows
    n_nodes = n_users + n_items
    searches = Searches(links, sources, counts_paths=True)
    if refuse_slow:
        _require_tolerable_time(searches, n_nodes)
    # Each path is met from both of its ends.
    path_shares = searches.totals(_add_dependencies, "Measuring betweenness") / 2
    if not np.isfinite(path_shares).all():
        raise DataError(
            "Two nodes are joined by over 1e308 shortest paths, too many to count. Use closeness instead."
        )
    if sources is not None:
        path_shares *= n_nodes / len(sources)

    if normalization == "side":
        maxima = [_max_betweenness(n_users, n_items), _max_betweenness(n_items, n_users)]
        divisors = np.repeat(maxima, [n_users, n_items])
    elif normalization == "pairs":
        divisors = np.array(comb(n_nodes - 1, 2))
    else:
        divisors = np.array(1)
    return np.divide(path_shares, divisors, out=np.zeros(n_nodes), where=divisors > 0)


@no_alloc_kernel
def _add_dependencies(neighbors: CSR, workspace: Workspace, n_levels: int, totals: np.ndarray) -> None:
    """Add to each node v Brandes' dependency δ(v) of each source of one batch.

    The outward sweep counts the shortest paths from the source: σ(v) = Σ σ(u), over the neighbors u that
    are one level nearer. The sweep back gives δ(v) = σ(v) Σ (1 + δ(w)) / σ(w), over the neighbors w that are
    one level farther. Both gather from the level that they have just finished, so they share one loop.
    """
    visits, _, marks, path_counts, gathered_nodes, gathered_lanes = workspace
    level_starts, nodes, lanes = visits
    for lane in range(level_starts[1]):
        path_counts[nodes[lane], lane] = 1
    for step in range(1, 2 * n_levels - 1):
        is_outward = step < n_levels
        if is_outward:
            level = step
            finished_level = level - 1
        else:
            level = 2 * n_levels - 1 - step
            finished_level = level + 1
        if finished_level < n_levels:
            mark(visits, finished_level, marks, True)
        for visit in range(level_starts[level], level_starts[level + 1]):
            node = nodes[visit]
            node_lanes = lanes[visit]
            count = 0
            for link in range(neighbors.indptr[node], neighbors.indptr[node + 1]):
                neighbor = neighbors.indices[link]
                common_lanes = marks[neighbor] & node_lanes
                # To spare a branch, every neighbor is written, and counted only if it has a lane in common.
                gathered_nodes[np.uint64(count)] = neighbor
                gathered_lanes[np.uint64(count)] = common_lanes
                count += common_lanes != 0
            if is_outward:
                add_up_paths(path_counts, node, node_lanes, gathered_nodes, gathered_lanes, count)
            else:
                totals[node] += pass_back_dependency(
                    path_counts, node, node_lanes, gathered_nodes, gathered_lanes, count
                )
        if finished_level < n_levels:
            mark(visits, finished_level, marks, False)


def _max_betweenness(side_size: int, other_side_size: int) -> float:
    """Return the highest betweenness that a node can have on a side of that size.

    Such a node is the root of a tree: it is linked to the whole other side, and the rest of its side
    are leaves, dealt out evenly among those branches.
    """
    branches = other_side_size
    leaves_per_branch, spare_leaves = divmod(side_size - 1, branches)
    branch_size = leaves_per_branch + 1
    twice_the_pairs = (
        branches**2 * branch_size**2
        + branches * branch_size * (2 * spare_leaves - branch_size)
        - spare_leaves * (2 * leaves_per_branch - spare_leaves + 3)
    )
    return twice_the_pairs / 2


def _require_tolerable_time(searches: Searches, n_nodes: int) -> None:
    """Refuse searches that would take over `MAX_EXACT_SECONDS`."""
    if searches.links_per_batch.sum() < _MIN_LINKS_TO_ESTIMATE:
        return
    seconds = _estimated_seconds(searches, n_nodes)
    if seconds > MAX_EXACT_SECONDS:
        affordable_sources = n_nodes * _SUGGESTED_SECONDS / seconds
        rounded_to_one_digit = int(float(f"{affordable_sources:.1g}"))
        raise DataError(
            f"Exact betweenness of these {n_nodes:,} nodes would take about {seconds / 60:,.1f} minutes. "
            "Pass ",
            Argument("sources", max(rounded_to_one_digit, LANES)),
            " to estimate it from a seeded sample of nodes, or ",
            Argument("sources", "all"),
            " to wait.",
        )


def _estimated_seconds(searches: Searches, n_nodes: int) -> float:
    """Estimate how long betweenness takes, from a few batches that are evenly spread over the work.

    We count their steps and do not read a clock, so that a busy machine comes to the same decision.
    """
    cumulative_links = np.cumsum(searches.links_per_batch)
    total_links = cumulative_links[-1]
    midpoints = (np.arange(_TRIAL_BATCHES) + 0.5) * total_links / _TRIAL_BATCHES
    seconds_per_link = np.interp(n_nodes, _MEASURED_NODE_COUNTS, _SECONDS_PER_LINK)
    node_degrees = searches.neighbors.row_lengths
    rates = []
    for batch in np.searchsorted(cumulative_links, midpoints):
        workspace, n_levels = searches.run(batch)
        visited = workspace.visits.nodes[: workspace.visits.level_starts[n_levels]]
        batch_seconds = seconds_per_link * node_degrees[visited].sum() + _SECONDS_PER_VISIT * len(visited)
        rates.append(batch_seconds / searches.links_per_batch[batch])
    return np.mean(rates) * total_links / settings.threads


def birank_scores(
    weights: sparse.csr_array,
    priors: np.ndarray | None = None,
    damping: tuple[float, float] = (1.0, 1.0),
    max_iterations: int = 10**6,
    tolerance: float = 1e-6,
) -> np.ndarray | None:
    """Return each node's BiRank, or None if it does not converge in `max_iterations`.

    Users and items pass scores to each other, over links that are divided by the roots of both degrees:
    S_ui = W_ui / √(k_u k_i). Each side takes its share of `damping`, (α, β), from its neighbors, and the
    rest from its `priors`:

        p ← α S q + (1 − α) p₀    for the users,
        q ← β Sᵀ p + (1 − β) q₀   for the items.

    The first scores and the test of convergence are those of NetworkX.
    """
    n_users, n_items = weights.shape
    alpha, beta = damping
    if priors is None:
        priors = np.zeros(n_users + n_items)
    user_priors, item_priors = np.split(priors, [n_users])
    user_scales = _inverse_roots(weights.sum(axis=1))
    item_scales = _inverse_roots(weights.sum(axis=0))
    weights_by_item = weights.T

    def update_users(item_scores: np.ndarray) -> np.ndarray:
        return alpha * user_scales * (weights @ (item_scales * item_scores)) + (1 - alpha) * user_priors

    def update_items(user_scores: np.ndarray) -> np.ndarray:
        return beta * item_scales * (weights_by_item @ (user_scales * user_scores)) + (1 - beta) * item_priors

    def has_converged(old: np.ndarray, new: np.ndarray) -> bool:
        return np.abs((old - new) / np.maximum(old, 1)).sum() < len(new) * tolerance

    user_scores = np.full(n_users, 1 / n_users)
    item_scores = update_items(user_scores)
    for _ in range(max_iterations):
        old_user_scores = user_scores
        old_item_scores = item_scores
        user_scores = update_users(item_scores)
        item_scores = update_items(user_scores)
        if has_converged(old_user_scores, user_scores) and has_converged(old_item_scores, item_scores):
            break
    else:
        return None

    if alpha == beta == 1:
        # Without priors only ratios matter, so each side is scaled to a sum of 1. Without links, that is NaN.
        with np.errstate(invalid="ignore"):
            user_scores = user_scores / user_scores.sum()
            item_scores = item_scores / item_scores.sum()
    return np.concatenate([user_scores, item_scores])


def _inverse_roots(weighted_degrees: np.ndarray) -> np.ndarray:
    """Return 1 / √k for each degree k, and 1 for a node without links."""
    return 1 / np.sqrt(np.where(weighted_degrees > 0, weighted_degrees, 1))
