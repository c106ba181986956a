"""`describe`: the numbers that give the size and the shape of a graph as a whole."""

from __future__ import annotations

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import Links, links_of, multiplication_counts
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.measures.adjacency import components
from bipartite_rec.measures.butterflies import butterfly_count, closed_path_share
from bipartite_rec.measures.nodf import nodf


def describe(G: GraphLike) -> pd.Series:
    """Summarize the size and the shape of a graph in nine numbers. Every link counts as 1.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.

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

    See Also
    --------
    measure : Compute measures for each node.
    significance : Test a statistic against shuffled graphs.
    plot.degrees : Draw the degree distributions.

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
    n_users, n_items = matrix.shape
    links = links_of(matrix)
    butterflies = butterfly_count(links)
    facts = {
        "users": n_users,
        "items": n_items,
        "links": matrix.nnz,
        "density": matrix.nnz / (n_users * n_items),
        "components": int(components(links).max()) + 1,
        "butterflies": butterflies,
        "clustering": closed_path_share(links, butterflies),
        "assortativity": _assortativity(links),
        "nestedness": nodf(links.by_user, links.by_item),
    }
    # With the dtype object, the counts stay whole numbers.
    return pd.Series(facts, dtype=object)


def _assortativity(links: Links) -> float:
    """Return Pearson's correlation, over the links, of the user's degree with the item's degree.

    That is Σ x_u y_i / √(Σ x_u² Σ y_i²), where x and y are the degrees less their means. A node of degree k
    is at the end of k links, so we sum over the nodes and count each k times.
    """
    user_degrees = links.user_degrees
    item_degrees = links.item_degrees
    if not (_varies(user_degrees) and _varies(item_degrees)):
        return np.nan
    user_mean = np.average(user_degrees, weights=user_degrees)
    item_mean = np.average(item_degrees, weights=item_degrees)
    user_deviations = user_degrees - user_mean
    item_deviations = item_degrees - item_mean

    item_degrees_by_user = multiplication_counts(links.by_user, links.by_item)
    item_deviations_by_user = item_degrees_by_user - item_mean * user_degrees
    sum_of_products = (user_deviations * item_deviations_by_user).sum()
    user_sum_of_squares = (user_degrees * user_deviations**2).sum()
    item_sum_of_squares = (item_degrees * item_deviations**2).sum()
    correlation = sum_of_products / np.sqrt(user_sum_of_squares * item_sum_of_squares)
    return float(np.clip(correlation, -1, 1))


def _varies(degrees: np.ndarray) -> bool:
    """Tell whether the nodes that have links differ in their degrees."""
    return len(np.unique(degrees[degrees > 0])) > 1
