"""The communities that many searches agree on, and how firmly each node belongs."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from bipartite_rec.communities.evidence import DECIMALS, Finder
from bipartite_rec.communities.network import AnyGraph, Network, network_of
from bipartite_rec.communities.result import Communities, found_on, with_columns
from bipartite_rec.communities.search.modularity_search import search
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import require_count, require_number
from bipartite_rec.memory import require_memory

# After each round, the part of a link's weight that depends on how often its ends fell together.
# It starts low, so that the searches go on exploring instead of settling on the first round's luck.
_PULLS = (0.1, 0.1, 0.1, 0.1, 0.2, 0.5, 1.0)
_SHAKE = 1e-3


def consensus(
    G: AnyGraph, *, runs: int = 20, resolution: float = 1.0, weight: str | None = None, seed: int = 0
) -> Communities:
    """Find communities that depend little on the seed, by letting many runs of `leiden` vote.

    Each link is reweighted by how often its ends fell together, and the runs are repeated, for seven rounds
    or until they agree. The outcome is polished on `G` itself, and scores no lower than the mean run.

    Parameters
    ----------
    G
        A bipartite graph, a `Biadjacency`, a one-mode graph or a `Projection`.
    runs
        How many searches vote in each round.
    resolution, weight, seed
        As in `leiden`.

    Returns
    -------
    Communities
        Its ``stability`` is a Series by node: the share of the first round's runs in which the node
        stayed with the largest part of its community.

    References
    ----------
    A. Lancichinetti and S. Fortunato (2012). Consensus clustering in complex networks.
    Scientific Reports 2, 336.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> groups = br.consensus(br.datasets.southern_women())
    >>> groups, float(groups.stability.min())
    (<Communities: 4 of 32 nodes, Barber's modularity 0.3455>, 1.0)
    """
    network, runs = network_of(G, weight), require_count("runs", runs, 2)
    resolution, seed = require_number("resolution", resolution, 0), require_count("seed", seed, 0)
    require_memory("The runs", runs * len(network.degrees), 8, "Ask for fewer runs.", unit="labels")
    finder, rng = partial(search, resolution=resolution), np.random.default_rng(seed)
    reweighted, independent = network, None
    for number, pull in enumerate(_PULLS, 1):
        seeds = rng.integers(2**63, size=runs).tolist()
        vote = partial(_untied, finder) if number == 1 else partial(finder, thorough=False)
        votes = map_blocks(vote, reweighted, seeds, label=f"Round {number}")
        independent = independent or votes
        together = _together(network, votes)
        reweighted = _scaled(network, 1 - pull + pull * together)
        if np.isin(together, (0, 1)).all():
            break
    assert independent is not None
    labels = finder(network, seed, start=finder(reweighted, seed, start=votes[0]))
    scores = [network.measure(run, resolution)[0] for run in independent]
    if network.measure(labels, resolution)[0] < np.mean(scores):
        labels = independent[int(np.argmax(scores))]
    found = found_on(network, labels, finder, seed)
    stayed = sum(_with_largest_part(found.labels, run) for run in independent)
    return with_columns(found, stabilities=np.round(stayed / runs, DECIMALS))


def _untied(finder: Finder, network: Network, seed: int) -> np.ndarray:
    """Search with the weights shaken a little. Else a tie would always go one way, and look stable."""
    rows, columns = network.by_side(
        1 + _SHAKE * np.random.default_rng([seed, 1]).random(len(network.degrees))
    )
    links = network.matrix.tocoo()
    return finder(_scaled(network, rows[links.row] * columns[links.col]), seed)


def _scaled(network: Network, factors: np.ndarray) -> Network:
    matrix = network.matrix.copy()
    matrix.data *= factors
    matrix.eliminate_zeros()
    return replace(network.with_matrix(matrix), weighted=True)


def _together(network: Network, votes: list[np.ndarray]) -> np.ndarray:
    """For each link, the share of the `votes` that put its ends in one community."""
    links = network.matrix.tocoo()
    together = np.zeros(links.nnz)
    for rows, columns in map(network.by_side, votes):
        together += rows[links.row] == columns[links.col]
    return together / len(votes)


def _with_largest_part(labels: np.ndarray, run: np.ndarray) -> np.ndarray:
    """Whether each node is in the community of `run` that holds most of its own."""
    shared = sparse.csr_array((np.ones(len(labels)), (labels, run)))
    return shared.argmax(axis=1)[labels] == run
