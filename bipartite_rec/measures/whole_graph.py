"""The numbers that describe a graph as a whole."""

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import Links, links_of, multiplication_counts
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.measures.adjacency import components
from bipartite_rec.measures.butterflies import butterfly_count, closed_share
from bipartite_rec.measures.nodf import nodf


def describe(G: GraphLike) -> pd.Series:
    """Return the size and the shape of a graph in nine numbers. Every link counts as 1.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.

    Returns
    -------
    pandas.Series
        - ``users``, ``items``, ``links``, and ``density``: the share of user-item pairs that are linked.
        - ``components``: the connected parts. A node without links is one.
        - ``butterflies``: the 4-cycles, in which two users share two items.
        - ``clustering``: the share of the paths of three links that a fourth closes.
        - ``assortativity``: the correlation, over the links, of the user's degree with the item's;
          NaN if either never varies.
        - ``nestedness``: NODF, as `nestedness` gives it.

    References
    ----------
    G. Robins and M. Alexander (2004). Small worlds among interlocking directors: network structure and
    distance in bipartite graphs. Computational & Mathematical Organization Theory 10, 69-94.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> facts = br.describe(br.Biadjacency.from_scipy([[1, 1, 1], [1, 1, 0]]))
    >>> facts["links"], facts["butterflies"], facts["nestedness"]
    (5, 1, 75.0)
    """
    matrix = as_biadjacency(G).matrix
    links, (users, items) = links_of(matrix), matrix.shape
    butterflies = butterfly_count(links)
    facts = {
        "users": users,
        "items": items,
        "links": matrix.nnz,
        "density": matrix.nnz / (users * items),
        "components": int(components(links).max()) + 1,
        "butterflies": butterflies,
        "clustering": closed_share(links, butterflies),
        "assortativity": _assortativity(links),
        "nestedness": nodf(links.by_user, links.by_item),
    }
    return pd.Series(facts, dtype=object)  # so that counts stay whole numbers


def _assortativity(links: Links) -> float:
    sides = links.user_degrees, links.item_degrees
    if any(len(np.unique(degrees[degrees > 0])) < 2 for degrees in sides):
        return np.nan
    # A node of degree k is at the end of k links.
    user_mean, item_mean = (np.average(degrees, weights=degrees) for degrees in sides)
    user_offsets, item_offsets = sides[0] - user_mean, sides[1] - item_mean
    item_offsets_by_user = multiplication_counts(links.by_user, links.by_item) - item_mean * sides[0]
    spread = np.sqrt((sides[0] * user_offsets**2).sum() * (sides[1] * item_offsets**2).sum())
    return float(np.clip((user_offsets * item_offsets_by_user).sum() / spread, -1, 1))
