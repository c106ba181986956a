"""`significance`: a Monte Carlo test of modularity, nestedness or any other statistic of a graph.

The statistic is worked out on the data and on shuffles of it, whose values make the null distribution.
"""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.chance import Significance
from bipartite_rec.chance.monte_carlo import ALTERNATIVES
from bipartite_rec.chance.ranked_weights import RankedWeights
from bipartite_rec.chance.shuffles import Shuffle, shuffle_of
from bipartite_rec.communities import leiden
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_count
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import link_attribute, with_all_attributes, with_values
from bipartite_rec.measures.nodf import nestedness

log = logging.getLogger("bipartite_rec")
STATISTICS = ("modularity", "nestedness")
Statistic = str | Callable[[Biadjacency], float]
# A shuffle's value that is this close to the observed one, as a share of it, is a tie.
_TIE_TOLERANCE = 1e-12


def significance(
    G: GraphLike,
    statistic: Statistic = "modularity",
    *,
    null: str = "degrees",
    weight: str | None = None,
    alternative: str = "greater",
    samples: int = 99,
    seed: int = 0,
    executor: Any = None,
) -> Significance:
    """Test whether a graph's communities, or any other statistic, could be due to chance.

    The statistic is computed on the graph and on many shuffles of it.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    statistic : {"modularity", "nestedness"} or function, default "modularity"
        "modularity" runs `leiden` on the data and on each shuffle. "nestedness" is NODF. A function takes a
        `Biadjacency` and returns a number. Several threads may call it at once.
    null : {"degrees", "counts"}, default "degrees"
        What the shuffles keep: every node's number of links, or every node's sum of `weight`.
    weight : str, optional
        The edge attribute that links are weighted by. With "degrees", modularity uses ranked weights: a link
        counts by how far its weight exceeds what is usual for its user and its item. A function of your own
        must read the weights from ``B.weighted(weight)``.
    alternative : {"greater", "less", "two-sided"}, default "greater"
        Whether to test that the data is higher than its shuffles, lower, or either.
    samples : int, default 99
        The number of shuffles. The smallest possible p-value is 1 / (1 + samples).
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.
    executor : dask.distributed.Client, optional
        A Dask cluster to run on. By default the work runs on this machine's threads.

    Returns
    -------
    Significance
        The ``observed`` value, the shuffles' values in ``null``, ``z``, ``p_value``, and a ``verdict`` in
        words.

    See Also
    --------
    randomize : Shuffle the links of a graph.
    plot.significance : Draw the result of a test against chance.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B, truth = br.datasets.planted(400, 200, 6000, communities=4)
    >>> br.significance(B, samples=19).p_value
    0.05
    """
    if not callable(statistic):
        require_choice("statistic", statistic, STATISTICS)
    require_choice("alternative", alternative, ALTERNATIVES)
    samples = require_count("samples", samples)
    seed = require_count("seed", seed, 0)
    B = _graph_to_shuffle(G, statistic, weight)
    name = _name_of(statistic)
    shuffle = shuffle_of(B, null, weight)
    if statistic == "modularity" and null == "degrees" and weight is not None:
        name = "modularity of the ranked weights"
        ranked = RankedWeights(B.weighted(weight))
        B = _with_weights(B, weight, ranked.of_data())
        shuffle = partial(_ranked_shuffle, B, weight, ranked)
    test = _ShuffleTest(statistic, weight, shuffle, seed)
    observed = test.value_on(B, seed, "the data")
    if callable(statistic) and weight is not None:
        _check_weights_are_read(B, statistic, weight, observed, null)
    null_values = np.array(
        map_blocks(_ShuffleTest.value_on_shuffle, test, range(samples), label="Shuffling", executor=executor)
    )
    # A tie must count as a tie, in whichever order the terms of the statistic were added.
    null_values[np.isclose(null_values, observed, rtol=_TIE_TOLERANCE, atol=0)] = observed
    return Significance(observed, null_values, name, null, alternative)


def _graph_to_shuffle(G: GraphLike, statistic: Statistic, weight: str | None) -> Biadjacency:
    """Return the graph with the link attributes that the statistic may read: for a function, all of them."""
    if callable(statistic):
        return with_all_attributes(G)
    B = as_biadjacency(G, weight)
    kept_name = None if weight is None else link_attribute(B, weight)
    link_values = {name: values for name, values in B.link_values.items() if name == kept_name}
    return replace(B, link_values=link_values, occurrences=None)


def _with_weights(B: Biadjacency, weight: str, matrix: sparse.csr_array) -> Biadjacency:
    """Return the nodes of `B` with the links of `matrix`, whose entries become the attribute `weight`."""
    return Biadjacency(
        with_values(matrix, np.ones(matrix.nnz)), B.user_side, B.item_side, {weight: matrix.data}
    )


def _ranked_shuffle(
    B: Biadjacency, weight: str, ranked: RankedWeights, rng: np.random.Generator
) -> Biadjacency:
    return _with_weights(B, weight, ranked.of_shuffle(rng))


def _check_weights_are_read(
    B: Biadjacency, statistic: Callable[[Biadjacency], float], weight: str, observed: float, null: str
) -> None:
    """Object if the caller's function gives the same value when the links have no such attribute."""
    unread = link_attribute(B, weight)
    other_values = {name: values for name, values in B.link_values.items() if name != unread}
    try:
        if statistic(replace(B, link_values=other_values, occurrences=None)) != observed:
            return
    except Exception:
        # The function worked with the weights, so it is those that it misses, whatever it raises.
        return
    problem = (
        f"The function does not read the links' {weight!r}. Its argument's .matrix holds a 1 for each link: "
        f"for the weights, use .weighted({weight!r})"
    )
    if null == "degrees":
        raise UsageError(f"{problem}, or else leave ", Argument("weight"), " out.")
    # The counts decide how many links a shuffle has, so a function of the links alone can be meant.
    log.warning("%s.", problem)


def _name_of(statistic: Statistic) -> str:
    """Return the name to show. A function without a proper name, such as a lambda, is "statistic"."""
    name = statistic if isinstance(statistic, str) else getattr(statistic, "__name__", "")
    return name if name.isidentifier() else "statistic"


class _ShuffleTest(NamedTuple):
    """All that a thread or a Dask worker needs to draw a shuffle and to work out its statistic."""

    statistic: Statistic
    weight: str | None
    shuffle: Shuffle
    seed: int

    def value_on_shuffle(self, sample_number: int) -> float:
        """Return the statistic of one shuffle, which depends only on the seed and on `sample_number`."""
        rng = np.random.default_rng([self.seed, sample_number, 1])
        shuffled = self.shuffle(rng)
        search_seed = int(rng.integers(2**63))
        return self.value_on(shuffled, search_seed, "a shuffle")

    def value_on(self, B: Biadjacency, search_seed: int, description: str) -> float:
        """Return the statistic of `B`. `search_seed` is for `leiden`, and `description` for an error."""
        if callable(self.statistic):
            value = self.statistic(B)
        elif self.statistic == "modularity":
            value = leiden(B, weight=self.weight, seed=search_seed).modularity
        else:
            value = nestedness(B, weight=self.weight)
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise DataError(f"The statistic of {description} is {value!r}. It must be one finite number.")
        return float(value)
