"""Test modularity, nestedness or any other statistic against shuffles of the data."""

import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.chance import Significance
from bipartite_rec.chance.shuffles import Shuffle, shuffle_of
from bipartite_rec.communities import leiden
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError, require_choice, require_count
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import with_all_attributes
from bipartite_rec.measures.nodf import nestedness

STATISTICS = ("modularity", "nestedness")
Statistic = str | Callable[[Biadjacency], float]


def significance(
    G: GraphLike,
    statistic: Statistic = "modularity",
    *,
    null: str = "degrees",
    weight: str | None = None,
    samples: int = 99,
    seed: int = 0,
    executor: Any = None,
) -> Significance:
    """Test whether a statistic is higher on `G` than on its shuffles.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    statistic
        "modularity" is that of `leiden`, which searches each shuffle as it does the data. "nestedness"
        is NODF. Or a function from a `Biadjacency` to a number, which several threads may call at once.
    null
        What the shuffles keep, as in `randomize`: "degrees" or "counts".
    weight
        The edge attribute that a named statistic weighs links by, and that holds the counts.
    samples
        How many shuffles. The least p-value is 1 / (1 + samples).
    seed
        The same seed gives the same result, on any number of threads or workers.
    executor
        A ``dask.distributed.Client`` to share the shuffles among.

    Returns
    -------
    Significance
        With ``observed``, ``null``, ``z`` and ``p_value``.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B, truth = br.datasets.planted(400, 200, 6000, communities=4)
    >>> br.significance(B, samples=19).p_value
    0.05
    """
    if not callable(statistic):
        require_choice("statistic", statistic, STATISTICS)
    samples, seed = require_count("samples", samples), require_count("seed", seed, 0)
    B = with_all_attributes(G) if callable(statistic) else as_biadjacency(G, weight)
    if not callable(statistic):
        B = replace(B, link_values={name: values for name, values in B.link_values.items() if name == weight})
    test = _Test(statistic, weight, shuffle_of(B, null, weight), seed)
    observed = test.value(B, seed, "the data")
    values = np.array(map_blocks(_Test.sample, test, range(samples), label="Shuffling", executor=executor))
    # A tie must count as one, in whichever order its terms were added.
    values[np.isclose(values, observed, rtol=1e-12, atol=0)] = observed
    name = statistic if isinstance(statistic, str) else getattr(statistic, "__name__", "")
    return Significance(observed, values, name if name.isidentifier() else "statistic", null)


class _Test(NamedTuple):
    statistic: Statistic
    weight: str | None
    shuffle: Shuffle
    seed: int

    def sample(self, number: int) -> float:
        rng = np.random.default_rng([self.seed, number, 1])
        return self.value(self.shuffle(rng), int(rng.integers(2**63)), "a shuffle")

    def value(self, B: Biadjacency, seed: int, source: str) -> float:
        if callable(self.statistic):
            value = self.statistic(B)
        elif self.statistic == "modularity":
            value = leiden(B, weight=self.weight, seed=seed).modularity
        else:
            value = nestedness(B, weight=self.weight)
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise DataError(f"The statistic of {source} is {value!r}. It must be one finite number.")
        return float(value)
