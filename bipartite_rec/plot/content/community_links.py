"""The links from each community's users to each community's items, and the captions that tell of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.display.colors import PLAIN, REST
from bipartite_rec.display.shown_communities import Coloring, LegendEntry
from bipartite_rec.display.wording import counted, one_line
from bipartite_rec.graph import Biadjacency
from bipartite_rec.plot.content.figure_data import FigureData

_MOST_AMONG_MANY = 20


@dataclass(frozen=True, eq=False)
class CommunityLinks:
    """The `nodes` of a bipartite graph that are drawn, users first, with their coloring and their links."""

    nodes: np.ndarray
    coloring: Coloring
    matrix: sparse.csr_array  # the drawn users x the drawn items, weighted
    degrees: np.ndarray
    inside: list[list[str]]  # for each plate: how much of its links stays in it, and would by chance
    summary: str  # a caption's sentences on the whole partition
    left_out: str

    @property
    def cut(self) -> int:
        """Where the items start."""
        return int(self.matrix.shape[0])

    @cached_property
    def plates(self) -> list[LegendEntry]:
        """One for each colored community, and one for all the rest."""
        if self.coloring.gray:
            return [*self.coloring.entries, LegendEntry(-1, REST, [self.coloring.gray], "")]
        return self.coloring.entries or [LegendEntry(-1, PLAIN, [], "")]

    @cached_property
    def between(self) -> np.ndarray:
        """The weight of the links from each plate's users to each plate's items."""
        links, places, count = self.matrix.tocoo(), self.coloring.places, len(self.plates)
        pairs = places[links.row] * count + places[self.cut + links.col]
        return np.bincount(pairs, links.data, count**2).reshape(count, count)

    def members(self, place: int) -> tuple[np.ndarray, np.ndarray]:
        """A plate's users and its items, as places in `nodes`."""
        own = np.flatnonzero(self.coloring.places == place)
        return own[own < self.cut], own[own >= self.cut]


def degrees_of(A: sparse.csr_array) -> np.ndarray:
    """Of the users and then the items."""
    return np.concatenate([np.diff(A.indptr), np.bincount(A.indices, minlength=A.shape[1])])


def share_inside(A: sparse.csr_array, labels: np.ndarray) -> float:
    """The share of the weight of `A` whose user and item have one label."""
    links = A.tocoo()
    return float(links.data @ (labels[links.row] == labels[A.shape[0] + links.col]) / (links.data.sum() or 1))


def weight_words(weight: str | None) -> str:
    """What a share is a share of."""
    return "links" if weight is None else one_line(weight)


def _cohesion(row: pd.Series, weight: str | None) -> list[str]:
    """A community's row of `Communities.summary` in words."""
    tested = row["evidence"] in ("beats chance", "weak")
    return [
        f"{row['inside']:.0%} of {weight_words(weight)} inside",
        f"{row['chance']:.0%} by chance" if tested else row["evidence"],
    ]


def community_links(
    B: Biadjacency, data: FigureData, most: int = REST, *, grouped: bool = True
) -> CommunityLinks:
    """What to draw of `B`, with `most` communities in color; with none, unless `grouped`."""
    A, cut = B.weighted(data.weight), len(B.users)
    degrees = degrees_of(A)
    nodes = np.flatnonzero(degrees)
    coloring = data.coloring(nodes, most) if grouped else Coloring.plain(len(nodes))
    omitted = [f"{counted(len(degrees) - len(nodes), 'nodes')} without links"] * (len(nodes) < len(degrees))
    summary, inside = "" if A.nnz else "There are no links.", []
    if A.nnz and grouped:
        summary = data.tested.verdict
    if A.nnz and grouped and (communities := data.tested.communities):
        sizes = np.bincount(coloring.labels)
        count, weighted = (
            int(np.count_nonzero(sizes)),
            f", weighted by {weight_words(data.weight)}," * bool(data.weight),
        )
        share = f"{share_inside(A, communities.labels):.0%} of the {counted(A.nnz, 'links')}{weighted}"
        summary = f"{share} stay inside {counted(count, 'communities')}.{summary}"
        own = [coloring.labels[coloring.places == place][0] for place in range(len(coloring.entries))]
        inside = [_cohesion(row, data.weight) for _, row in communities.table.loc[own].iterrows()]
        if count > _MOST_AMONG_MANY and (coloring.shades == REST).mean() > 2 / 3:
            # Among thousands of communities, the largest would be specks.
            nodes = nodes[np.isin(coloring.labels, np.argsort(-sizes, kind="stable")[:_MOST_AMONG_MANY])]
            coloring = data.coloring(nodes, most)
            omitted.insert(0, f"{counted(count - _MOST_AMONG_MANY, 'communities')} no larger than these")
    left_out = f" Left out: {' and '.join(omitted)}." if omitted else ""
    matrix = A[nodes[nodes < cut]][:, nodes[nodes >= cut] - cut]
    return CommunityLinks(nodes, coloring, matrix, degrees[nodes], [*inside, []], summary, left_out)
