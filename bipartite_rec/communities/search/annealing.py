"""Simulated annealing, for graphs whose communities are barely stronger than noise.

On such a graph, local moving joins the nodes that happen to be close, and locks these accidents in before
the real communities can show. Annealing starts from random labels instead, and draws each node's community
at random, with odds of exp(score / temperature). While it is hot, accidents melt away and only what many
nodes agree on lasts. As it cools, the draws become local moving.
"""

import numpy as np

from bipartite_rec.communities.network import Network
from bipartite_rec.communities.search.link_table import LinkTable, link_table, move_node, score_in
from bipartite_rec.communities.search.search_graph import SearchGraph
from bipartite_rec.engine.jit import no_alloc_kernel

_SWEEPS = 100
# The first and the last temperature, as multiples of the one at which communities begin to form.
_FIRST_TEMPERATURE = 1.6
_LAST_TEMPERATURE = 0.65
# Communities are faint if their modularity is under this multiple of what noise gives.
_MAX_FAINT_MODULARITY = 1.5
# A community whose odds against the best are below exp(-this) is never drawn.
_MAX_LOG_ODDS = 12.0


def are_faint(network: Network, labels: np.ndarray) -> bool:
    """Tell whether a partition's modularity is not much above what a search finds in a random graph.

    There, a node with k links has about √k more inside its community than expected (Reichardt and
    Bornholdt 2006). With weights, that is the root of the sum of their squares.
    """
    squares = network.matrix.power(2)
    excesses = np.sqrt(squares.sum(axis=1)).sum() + np.sqrt(squares.sum(axis=0)).sum()
    modularity_of_noise = excesses / (2 * network.matrix.sum())
    return bool(network.modularity(labels) < _MAX_FAINT_MODULARITY * modularity_of_noise)


def annealed_labels(graph: SearchGraph, n_labels: int, rng: np.random.Generator) -> np.ndarray:
    """Return the labels that annealing ends with. They are near a local optimum, and not yet in it."""
    labels = rng.integers(n_labels, size=len(graph.strengths), dtype=np.uint32)
    table = link_table(graph, labels, frozen_label=n_labels)
    temperatures = np.geomspace(_FIRST_TEMPERATURE, _LAST_TEMPERATURE, _SWEEPS)
    temperatures *= _critical_temperature(graph, n_labels)
    _anneal(graph, table, temperatures, np.empty(n_labels), rng)
    return labels


def _critical_temperature(graph: SearchGraph, n_labels: int) -> float:
    """Estimate the temperature at which noise begins to freeze into communities.

    For q communities and a mean degree of c, that is about 1 / ln(1 + q / √c) (after Zhang and Moore 2014).
    """
    mean_degree = len(graph.indices) / np.count_nonzero(np.diff(graph.indptr))
    typical_weight = np.sqrt(np.mean(graph.weights.astype(float) ** 2)) if len(graph.weights) else 1.0
    return float(typical_weight / np.log1p(n_labels / np.sqrt(mean_degree)))


@no_alloc_kernel
def _anneal(
    graph: SearchGraph, table: LinkTable, temperatures: np.ndarray, odds: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw a community for each node, once at each temperature. `odds` is a work array by community."""
    for temperature in temperatures:
        for node in range(len(table.labels)):
            best_score = -np.inf
            for label in range(len(odds)):
                odds[label] = score_in(graph, table, node, label)
                best_score = max(best_score, odds[label])

            # The scores become a running sum of the odds, in which a random point is then looked up.
            total_odds = 0.0
            for label in range(len(odds)):
                log_odds = (odds[label] - best_score) / temperature
                if log_odds > -_MAX_LOG_ODDS:
                    total_odds += np.exp(log_odds)
                odds[label] = total_odds
            point = rng.random() * total_odds
            drawn = np.int64(0)
            for label in range(len(odds) - 1):
                drawn += odds[label] <= point
            if drawn != table.labels[node]:
                move_node(graph, table, node, drawn)
