"""The sum of bent terms, as docs/fitted-models.md defines it."""

import numpy as np


def blend(A, terms, gates, links, learned):
    """The scores of all items, from `terms` x items, for a source with so many `links`."""
    k_users, k_items = A.sum(axis=1), A.sum(axis=0)
    s = np.log1p(k_items) - np.log1p(k_items) @ k_items / A.sum()
    t, u = np.log1p(links) - np.log1p(k_users) @ k_users / A.sum(), 1 / (1 + links)
    r = np.sqrt(np.array(terms) / learned["scales"][:, None])
    q = r / (1 + r)
    traits = [1, t, u, s, s * t, s * u, s * s, *q[list(gates)]]
    return sum(
        shape * sum(c * trait for c, trait in zip(row, traits, strict=True))
        for shape, row in zip([*r, *q, 1], learned["coefficients"], strict=True)
    )
