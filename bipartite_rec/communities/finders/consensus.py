"""Consensus clustering: the communities that many searches agree on, and how firmly each node belongs.

Searches with different seeds end in different local optima. In each round we run many, and weaken the links
whose ends they often put apart. The next round searches the reweighted graph, where the runs agree more.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.communities.evidence import STORED_DECIMALS, Finder
from bipartite_rec.communities.network import AnyGraph, Network, network_of
from bipartite_rec.communities.result import Communities, found_on, with_columns
from bipartite_rec.communities.search.modularity_search import maximize_modularity
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import require_count, require_number
from bipartite_rec.resource_limits import require_memory

# After each round, this share of a link's weight depends on how often its ends fell together. The share
# starts low, so that the searches go on exploring instead of settling on what the first round hit upon.
_VOTE_SHARES = (0.1, 0.1, 0.1, 0.1, 0.2, 0.5, 1.0)
# To break ties, each node scales its links up by a random part of this share.
_JITTER = 1e-3


class _Voting(NamedTuple):
    """The outcome of the rounds of voting. A run is an array with a label for each node."""

    first_runs: list[np.ndarray]  # Only these are independent of each other.
    last_runs: list[np.ndarray]
    reweighted: Network


def consensus(
    G: AnyGraph, *, runs: int = 20, resolution: float = 1.0, weight: str | None = None, seed: int = 0
) -> Communities:
    """Find communities that depend little on the seed, by letting many runs of `leiden` vote.

    Each link is reweighted by how often its two ends fell in one community. The runs are then repeated, for
    seven rounds or until they agree. The result scores no lower than the average run.

    Parameters
    ----------
    G : networkx.Graph, Biadjacency or Projection
        A bipartite graph, or a one-mode graph such as a projection.
    runs : int, default 20
        The number of searches in each round.
    resolution : float, default 1.0
        A value above 1 gives more and smaller communities. A value below 1 gives fewer and larger ones.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link of a bipartite graph counts as 1, and a one-mode graph uses its attribute ``weight``.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.

    Returns
    -------
    Communities
        Its ``stability`` tells how firmly each node belongs. That is the share of the first round's runs in
        which the node stayed with the largest part of its community.

    See Also
    --------
    leiden : Find the communities of highest modularity.
    compare : Measure how well two partitions agree.

    References
    ----------
    A. Lancichinetti and S. Fortunato (2012). Consensus clustering in complex networks.
    Scientific Reports 2, 336.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> groups = br.consensus(br.datasets.southern_women())
    >>> groups, float(groups.stability.min())
    (<Communities: 4 communities of 32 nodes; Barber's modularity 0.3455>, 1.0)
    """
    network = network_of(G, weight)
    runs = require_count("runs", runs, 2)
    resolution = require_number("resolution", resolution, 0)
    seed = require_count("seed", seed, 0)
    require_memory("The runs", runs * len(network.degrees), 8, "Ask for fewer runs.", unit="labels")

    finder = partial(maximize_modularity, resolution=resolution)
    voting = _vote(network, finder, runs, seed)
    agreed_labels = finder(voting.reweighted, seed, start=voting.last_runs[0])
    labels = finder(network, seed, start=agreed_labels)
    # If the consensus scores below the mean run, the best run takes its place.
    run_modularities = [network.modularity(run, resolution) for run in voting.first_runs]
    if network.modularity(labels, resolution) < np.mean(run_modularities):
        labels = voting.first_runs[int(np.argmax(run_modularities))]

    communities = found_on(network, labels, finder, seed)
    times_stayed = sum(_stays_with_largest_part(communities.labels, run) for run in voting.first_runs)
    return with_columns(communities, stabilities=np.round(times_stayed / runs, STORED_DECIMALS))


def _vote(network: Network, finder: Callable[..., np.ndarray], n_runs: int, seed: int) -> _Voting:
    """Search and reweight round by round, until the runs agree on every link or the rounds are over."""
    rng = np.random.default_rng(seed)
    reweighted = network
    for round_number, vote_share in enumerate(_VOTE_SHARES, 1):
        seeds = rng.integers(2**63, size=n_runs).tolist()
        progress_label = f"Round {round_number}"
        if round_number == 1:
            runs = map_blocks(partial(_search_with_jitter, finder), network, seeds, label=progress_label)
            first_runs = runs
        else:
            runs = map_blocks(partial(finder, thorough=False), reweighted, seeds, label=progress_label)
        share_together = _share_together(network, runs)
        reweighted = _with_scaled_links(network, 1 - vote_share + vote_share * share_together)
        if np.isin(share_together, (0, 1)).all():
            break
    return _Voting(first_runs, runs, reweighted)


def _search_with_jitter(finder: Finder, network: Network, seed: int) -> np.ndarray:
    """Search with a little noise on the weights. Without it a tie would always go one way and look stable."""
    rng = np.random.default_rng([seed, 1])
    node_factors = 1 + _JITTER * rng.random(len(network.degrees))
    row_factors, column_factors = network.by_side(node_factors)
    links = network.matrix.tocoo()
    jittered = _with_scaled_links(network, row_factors[links.row] * column_factors[links.col])
    return finder(jittered, seed)


def _with_scaled_links(network: Network, factors: np.ndarray) -> Network:
    """Return the network with each link's weight multiplied by its factor. A factor of 0 removes the link."""
    matrix = network.matrix.copy()
    matrix.data *= factors
    matrix.eliminate_zeros()
    return replace(network.with_matrix(matrix), weighted=True)


def _share_together(network: Network, runs: list[np.ndarray]) -> np.ndarray:
    """Return, for each link, the share of the runs that put its ends in one community."""
    links = network.matrix.tocoo()
    times_together = np.zeros(links.nnz)
    for run in runs:
        row_labels, column_labels = network.by_side(run)
        times_together += row_labels[links.row] == column_labels[links.col]
    return times_together / len(runs)


def _stays_with_largest_part(labels: np.ndarray, run: np.ndarray) -> np.ndarray:
    """Tell for each node whether `run` puts it with the largest part of its community in `labels`."""
    contingency = sparse.csr_array((np.ones(len(labels)), (labels, run)))
    largest_parts = contingency.argmax(axis=1)
    return largest_parts[labels] == run
