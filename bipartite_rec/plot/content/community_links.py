"""The links from each community's users to each community's items, and the captions that describe them.

The overview of communities and the link matrix are both drawn from this.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.colors import COLORS, PLAIN, REST
from bipartite_rec.display.shown_communities import Coloring, LegendEntry, ShownCommunities
from bipartite_rec.display.wording import one_line
from bipartite_rec.plot.content.figure_data import BipartiteData
from bipartite_rec.plurals import counted

# Among thousands of communities, the largest would be specks. So if more than this share of the nodes
# would be gray, only the largest communities are drawn.
_MAX_GRAY_SHARE = 2 / 3
_N_LARGEST_COMMUNITIES = 20


@dataclass(frozen=True, eq=False)
class CommunityLinks:
    """The part of a bipartite graph that is drawn, with its communities.

    Attributes
    ----------
    nodes
        The nodes that are drawn, users first.
    coloring, degrees
        The community of each of them, and its number of links in the whole graph.
    matrix
        The weighted links from the drawn users to the drawn items.
    cohesion
        For each of `entries`, phrases on how much of its links stays inside it, and how much would by chance.
    summary, left_out
        A caption's sentences on the whole partition, and on the nodes that are not drawn.
    """

    nodes: np.ndarray
    coloring: Coloring
    degrees: np.ndarray
    matrix: sparse.csr_array
    cohesion: list[list[str]]
    summary: str
    left_out: str

    @property
    def n_users(self) -> int:
        """The number of drawn users, which is also the place in `nodes` of the first item."""
        return int(self.matrix.shape[0])

    @cached_property
    def entries(self) -> list[LegendEntry]:
        """An entry for each colored community and one for the rest; or, without communities, a blank one."""
        if self.coloring.gray:
            return [*self.coloring.entries, LegendEntry(-1, REST, [self.coloring.gray], "")]
        return self.coloring.entries or [LegendEntry(-1, PLAIN, [], "")]

    @cached_property
    def weights_between(self) -> np.ndarray:
        """The weight of the links from each entry's users (rows) to each entry's items (columns)."""
        links = self.matrix.tocoo()
        places = self.coloring.places
        n_entries = len(self.entries)
        pairs = places[links.row] * n_entries + places[self.n_users + links.col]
        return np.bincount(pairs, links.data, n_entries**2).reshape(n_entries, n_entries)

    def members(self, place: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the users and the items of the entry at `place`, as places in `nodes`."""
        members = np.flatnonzero(self.coloring.places == place)
        return members[members < self.n_users], members[members >= self.n_users]


def community_links(
    data: BipartiteData, max_colors: int = len(COLORS), *, with_communities: bool = True
) -> CommunityLinks:
    """Return the nodes that have links, with up to `max_colors` communities in color."""
    A = data.graph.weighted(data.weight)
    degrees = degrees_of(A)
    nodes = np.flatnonzero(degrees)
    coloring = data.coloring(nodes, max_colors) if with_communities else Coloring.plain(len(nodes))
    omitted = []
    if len(nodes) < len(degrees):
        omitted.append(f"{counted(len(degrees) - len(nodes), 'nodes')} without links")

    summary = ""
    communities = None
    if not A.nnz:
        summary = "There are no links."
    elif with_communities:
        summary = data.tested.verdict
        communities = data.tested.communities

    cohesion = []
    if communities is not None:
        sizes = np.bincount(coloring.labels)
        n_communities = int(np.count_nonzero(sizes))
        summary = _inside_sentence(A, communities.labels, n_communities, data.weight) + summary
        cohesion = _cohesion_of_entries(communities, coloring, data.weight)
        n_smaller = n_communities - _N_LARGEST_COMMUNITIES
        if n_smaller > 0 and (coloring.shades == REST).mean() > _MAX_GRAY_SHARE:
            largest = np.argsort(-sizes, kind="stable")[:_N_LARGEST_COMMUNITIES]
            nodes = nodes[np.isin(coloring.labels, largest)]
            coloring = data.coloring(nodes, max_colors)
            omitted.insert(0, f"{counted(n_smaller, 'communities')} no larger than these")

    users = nodes[nodes < data.n_users]
    items = nodes[nodes >= data.n_users] - data.n_users
    return CommunityLinks(
        nodes=nodes,
        coloring=coloring,
        degrees=degrees[nodes],
        matrix=A[users][:, items],
        cohesion=[*cohesion, []],  # The entry for all the rest has no phrases.
        summary=summary,
        left_out=f" Left out: {' and '.join(omitted)}." if omitted else "",
    )


def degrees_of(A: sparse.csr_array) -> np.ndarray:
    """Return the number of links of each user, and then of each item."""
    return np.concatenate([np.diff(A.indptr), np.bincount(A.indices, minlength=A.shape[1])])


def share_inside(A: sparse.csr_array, labels: np.ndarray) -> float:
    """Return the share of the weight of `A` on links whose user and item have the same label."""
    links = A.tocoo()
    is_inside = labels[links.row] == labels[A.shape[0] + links.col]
    return float(links.data @ is_inside / (links.data.sum() or 1))


def weight_noun(weight: str | None) -> str:
    """Return what a caption calls the thing that is added up: "links", or the name of their weight."""
    return "links" if weight is None else one_line(weight)


def _inside_sentence(A: sparse.csr_array, labels: np.ndarray, n_communities: int, weight: str | None) -> str:
    if A.nnz == 1:
        return f"The only link {'stays inside' if share_inside(A, labels) else 'leaves'} its community."
    subject = f"{share_inside(A, labels):.0%} of the {counted(A.nnz, 'links')}"
    if weight:
        subject += f", weighted by {weight_noun(weight)},"
    return f"{subject} stay inside {counted(n_communities, 'communities')}."


def _cohesion_of_entries(
    communities: ShownCommunities, coloring: Coloring, weight: str | None
) -> list[list[str]]:
    labels = [coloring.labels[coloring.places == place][0] for place in range(len(coloring.entries))]
    return [_cohesion_phrases(row, weight) for _, row in communities.table.loc[labels].iterrows()]


def _cohesion_phrases(row: pd.Series, weight: str | None) -> list[str]:
    """Put a community's row of `Communities.summary` into words."""
    inside = f"{row['inside']:.0%} of {weight_noun(weight)} inside"
    was_tested = row["evidence"] in ("beats chance", "weak")
    # With a weight, the chance level is a share of the ranks, which would mislead beside the share inside.
    if not was_tested or "ranked" in row:
        return [inside, row["evidence"]]
    return [inside, f"{row['chance']:.0%} by chance"]
