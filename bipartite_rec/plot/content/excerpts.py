"""The users and items that a drawing in two rows shows: all of them, a sample, or the surroundings of one."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.display.wording import Sides
from bipartite_rec.graph import Biadjacency
from bipartite_rec.plurals import counted
from bipartite_rec.similarity import Similarity

_MAX_ROW_LENGTH = 120
# So many users and items stand for a larger graph.
_N_USERS = 16
_N_ITEMS = 25


class Excerpt(NamedTuple):
    """Some users and items, as positions in their sides, and a caption that says how they were chosen."""

    users: np.ndarray
    items: np.ndarray
    caption: str
    is_sample: bool = False


def choose_excerpt(B: Biadjacency, focus: int | None, named: np.ndarray, sides: Sides, seed: int) -> Excerpt:
    """Return the nodes to draw: those around the node `focus` if there is one, and always the `named` nodes.

    `focus` and `named` are positions among all the nodes, where the users come first.
    """
    if focus is not None:
        excerpt = _surroundings(B, focus, sides, seed)
    elif max(B.matrix.shape) <= _MAX_ROW_LENGTH or not B.matrix.nnz:
        excerpt = _whole_graph(B, sides)
    else:
        excerpt = _sample(B, sides, seed)

    n_users = len(B.users)
    added = np.setdiff1d(named[:_MAX_ROW_LENGTH], np.concatenate([excerpt.users, excerpt.items + n_users]))
    if not len(added):
        return excerpt
    return excerpt._replace(
        users=np.append(excerpt.users, added[added < n_users]),
        items=np.append(excerpt.items, added[added >= n_users] - n_users),
        caption=f"{excerpt.caption} Added: {counted(len(added), 'named nodes')}.",
    )


def _whole_graph(B: Biadjacency, sides: Sides) -> Excerpt:
    n_users, n_items = B.matrix.shape
    links = counted(B.matrix.nnz, "links")
    caption = f"{counted(n_users, sides[0])}, {counted(n_items, sides[1])} and {links}."
    # Only a graph without links can be this large here.
    if max(n_users, n_items) > _MAX_ROW_LENGTH:
        caption += f" Drawn: the first {_MAX_ROW_LENGTH} of a side."
    return Excerpt(np.arange(n_users)[:_MAX_ROW_LENGTH], np.arange(n_items)[:_MAX_ROW_LENGTH], caption)


def _sample(B: Biadjacency, sides: Sides, seed: int) -> Excerpt:
    """Return the most linked items, and random users of those.

    The sample is blind to the communities, so that it cannot flatter them.
    """
    A = B.matrix
    items = _highest(A.sum(axis=0), _N_ITEMS)
    links_to_items = A[:, items].sum(axis=1)
    min_links = 2 if np.count_nonzero(links_to_items >= 2) >= _N_USERS else 1
    candidates = np.flatnonzero(links_to_items >= min_links)
    users = _random_subset(candidates, _N_USERS, seed)
    caption = (
        f"A sample: the {len(items)} most linked of {counted(A.shape[1], sides[1])}, and {len(users)} of "
        f"{counted(A.shape[0], sides[0])}, at random from those with {min_links} or more of them."
    )
    return Excerpt(users, items, caption, is_sample=True)


def _surroundings(B: Biadjacency, focus: int, sides: Sides, seed: int) -> Excerpt:
    """Return the node `focus`, the peers on its side that are most like it, and its neighbors.

    Of many neighbors we draw a random sample, so that each community has about its true share of them.
    """
    is_user = focus < len(B.users)
    if is_user:
        position = focus
        all_neighbors = B.matrix[[position]].indices
        peer_noun, neighbor_noun = sides
        max_peers = _N_USERS // 2 + 1
        max_neighbors = _N_ITEMS
    else:
        position = focus - len(B.users)
        all_neighbors, _ = B.matrix[:, [position]].nonzero()
        neighbor_noun, peer_noun = sides
        max_peers = _N_ITEMS // 2 + 1
        max_neighbors = _N_USERS

    similarity = Similarity.of_side(B.matrix, "user" if is_user else "item")
    nearest = similarity.nearest(np.array([position]), max_peers)
    peers = nearest.items[nearest.scores > 0]
    neighbors = _random_subset(all_neighbors, max_neighbors, seed)

    neighbor_words = counted(len(all_neighbors), neighbor_noun)
    if len(neighbors) < len(all_neighbors):
        caption = f"{len(neighbors)} of its {neighbor_words}, chosen at random (black links)"
    elif len(neighbors):
        caption = f"Its {neighbor_words} (black links)"
    else:
        caption = "It has no links"
    if len(peers):
        caption += f", and the {counted(len(peers), peer_noun)} most like it"
    caption += ". The rest are left out."

    focus_and_peers = np.append(position, peers)
    if is_user:
        return Excerpt(focus_and_peers, neighbors, caption)
    return Excerpt(neighbors, focus_and_peers, caption)


def _random_subset(nodes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return up to `count` of `nodes`, each with the same chance, in ascending order."""
    return np.sort(np.random.default_rng(seed).permutation(nodes)[:count])


def _highest(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of up to `count` positive scores, the highest first."""
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > 0]
