"""The weighted sum of basis functions, as docs/fitted-models.md defines it."""

import numpy as np


def blend(A, terms, gates, links, learned):
    """The scores of all items, from `terms` x items, for a source with so many `links`."""
    k_users, k_items = A.sum(axis=1), A.sum(axis=0)
    s = np.log1p(k_items) - np.log1p(k_items) @ k_items / A.sum()
    t, u = np.log1p(links) - np.log1p(k_users) @ k_users / A.sum(), 1 / (1 + links)
    r = np.sqrt(np.array(terms) / learned["scales"][:, None])
    q = r / (1 + r)
    features = [1, t, u, s, s * t, s * u, s * s, *q[list(gates)]]
    return sum(
        basis * sum(c * feature for c, feature in zip(row, features, strict=True))
        for basis, row in zip([*r, *q, 1], learned["coefficients"], strict=True)
    )
