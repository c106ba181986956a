"""The links from each color's users to each color's items, and the captions that tell of them."""

from dataclasses import dataclass

import numpy as np

from bipartite_rec.graph import Biadjacency
from bipartite_rec.plot.drawing.canvas import Box, Canvas
from bipartite_rec.plot.drawing.coloring import BADGE, Groups, badge
from bipartite_rec.plot.drawing.palette import INK, MUTED, REST, ink
from bipartite_rec.plot.drawing.text import LINE, shorten, width_of, wrap
from bipartite_rec.plot.drawing.wording import counted

_HEAD, _BODY = 9.5, 8.0
_MOST_AMONG_MANY = 20


@dataclass(frozen=True, eq=False)
class CommunityLinks:
    """What is drawn of a bipartite graph. `users` and `items` are positions on their sides."""

    groups: Groups
    users: np.ndarray
    items: np.ndarray
    nodes: np.ndarray  # the users and then the items, as positions in `groups`
    degrees: np.ndarray  # of `nodes`
    links: np.ndarray  # [the user's shade, the item's shade]
    drawn_links: np.ndarray  # those among `nodes`
    verdict: str  # a caption's sentence on how sharp the communities are
    left_out: str

    @property
    def shades(self) -> list[int]:
        return np.unique(self.groups.shades[self.nodes]).tolist()

    @property
    def lift(self) -> np.ndarray:
        """`links` over the number that the degrees alone would give."""
        return (
            self.links
            * self.links.sum()
            / np.maximum(np.outer(self.links.sum(axis=1), self.links.sum(axis=0)), 1)
        )

    def cohesion(self, shade: int) -> list[str]:
        """The share of a community's links that stay inside, as in its summary, and that against chance."""
        kept = 2 * self.links[shade, shade] / (self.links[shade].sum() + self.links[:, shade].sum())
        lift = self.lift[shade, shade]
        return [f"{kept:.0%} of links inside", f"{lift:,.{int(lift < 9.95)}f}× chance"]

    def members(self, shade: int) -> tuple[np.ndarray, np.ndarray]:
        """The degrees of a shade's users, and of its items."""
        own, cut = self.groups.shades[self.nodes] == shade, len(self.users)
        return self.degrees[:cut][own[:cut]], self.degrees[cut:][own[cut:]]

    def card_width(self) -> float:
        """The room in which every card has two names in its first line."""
        heads = [" · ".join(self.groups.names[shade][:2]) for shade in self.shades if shade < REST]
        return 2 * BADGE + 5 + max([175, *(width_of(head, _HEAD, True) for head in heads)])

    def card(self, canvas: Canvas, box: Box, shade: int, figures: str) -> float:
        """Name a shade in as many lines as `box` holds, and return the level of the first."""
        left, room = box.left + 2 * BADGE + 4, box.width - 2 * BADGE - 4
        if shade == REST:
            gray = self.groups.labels[self.nodes][self.groups.shades[self.nodes] == REST]
            names, note = [counted(len(np.unique(gray)), "smaller communities")], ""
        else:
            names, note = self.groups.names[shade], self.groups.notes[shade]
        paired = len(names) > 1 and width_of(" · ".join(names[:2]), _HEAD, True) <= room
        head = shorten(" · ".join(names[: 1 + paired]), room, _HEAD, True)
        more = wrap(names[1 + paired :], room, _BODY, joint=" · ")
        # By their worth, since a low box drops the last.
        body = [(3, figures, MUTED)] + [(0, line, INK) for line in more[:1]] + [(2, note, MUTED)]
        body += [(1, line, INK) for line in more[1:2]]
        body = sorted([line for line in body if line[1]][: max(int((box.height / LINE - _HEAD) / _BODY), 0)])
        y = (box.top + box.bottom - LINE * (_HEAD + _BODY * len(body))) / 2
        level = y + _HEAD * LINE / 2
        if shade < REST:
            badge(canvas, box.left + BADGE, level, shade)
        y = canvas.lines(left, y, [head], _HEAD, bold=True, color=ink(shade))
        for _, line, color in body:
            y = canvas.lines(left, y, [shorten(line, room, _BODY)], _BODY, color=color)
        return level


def table_of(B: Biadjacency, groups: Groups) -> CommunityLinks:
    A, cut = B.matrix, len(B.users)
    degrees = np.concatenate([np.diff(A.indptr), np.bincount(A.indices, minlength=A.shape[1])])
    shown = degrees > 0
    count = len(np.unique(groups.labels[shown]))
    if 2 * (groups.shades[shown] < REST).sum() < (groups.shades[shown] == REST).sum():
        # Among thousands of communities, the largest would be specks.
        shown &= groups.labels < _MOST_AMONG_MANY
    pairs = np.repeat(groups.shades[:cut] * (REST + 1), degrees[:cut]) + groups.shades[cut:][A.indices]
    drawn = np.repeat(shown[:cut], degrees[:cut]) & shown[cut:][A.indices]
    links, drawn_links = (
        np.bincount(own, minlength=(REST + 1) ** 2).reshape(REST + 1, -1).astype(float)
        for own in (pairs, pairs[drawn])
    )
    kept = np.count_nonzero(np.repeat(groups.labels[:cut], degrees[:cut]) == groups.labels[cut:][A.indices])
    inside, score = kept / max(A.nnz, 1), groups.modularity
    verdict = (
        f"{inside:.0%} of the {counted(A.nnz, 'links')} stay inside {counted(count, 'communities')}"
        f" (by chance: {abs(inside - score):.0%}; Barber's modularity {score:.2f})."
    )
    nodes = np.flatnonzero(shown)
    omitted = [
        f"{counted(number, noun)}{remark}"
        for number, noun, remark in (
            (count - len(np.unique(groups.labels[nodes])), "communities", " smaller than these"),
            (int((degrees == 0).sum()), "nodes", " without links"),
        )
        if number
    ]
    return CommunityLinks(
        groups,
        nodes[nodes < cut],
        nodes[nodes >= cut] - cut,
        nodes,
        degrees[nodes],
        links,
        drawn_links,
        verdict if A.nnz else "There are no links.",
        f" Left out: {' and '.join(omitted)}." if omitted else "",
    )
