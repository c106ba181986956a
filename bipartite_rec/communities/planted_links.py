"""Draw the links of a graph with planted communities."""

import numpy as np

from bipartite_rec.engine.jit import kernel


@kernel
def draw_links(
    urn: np.ndarray,
    spans: np.ndarray,
    inside: np.ndarray,
    degrees: np.ndarray,
    items: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Give each user distinct items: `inside` of them from the user's span of `urn`, the rest from beyond it.

    The urn holds each item as often as it is popular. A link is returned as ``user * items + item``.
    """
    links = np.empty(degrees.sum(), np.int64)
    taken_by = np.full(items, -1, np.int32)
    count = 0
    for user in range(len(degrees)):
        first, width = spans[user, 0], spans[user, 1] - spans[user, 0]
        drawn = 0
        while drawn < degrees[user]:
            if drawn < inside[user]:
                place = first + int(rng.random() * width)
            else:
                place = int(rng.random() * (len(urn) - width))
                place += width * (place >= first)
            item = urn[place]
            if taken_by[item] != user:
                taken_by[item] = user
                links[count + drawn] = user * items + item
                drawn += 1
        count += drawn
    return links
