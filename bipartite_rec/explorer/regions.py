"""The communities of an explorer: a tree, each with its name, color and evidence."""

from colorsys import hls_to_rgb
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from bipartite_rec.communities.evidence import verdict_sentence
from bipartite_rec.display.colors import COLORS, GRAY
from bipartite_rec.display.shown_communities import ShownCommunities
from bipartite_rec.display.wording import Sides, community_names, counted
from bipartite_rec.maps import Map

_LEAST_FOR_A_COLOR = (
    0.002  # the share of the map that a community needs, once the figures' ten colors are out
)
_JUDGMENTS = {
    "beats chance": "It beats chance.",
    "weak": "It does not beat chance.",
    "too small": "It is too small to judge.",
    "untested": "It was not tested against chance.",
}


def tree_of(
    level: ShownCommunities | None, node_map: Map, sides: Sides, fewest_others: int
) -> tuple[list[dict[str, Any]], np.ndarray]:
    """The communities, parents first, and the place among them of each node's finest: -1 for none.

    One with under `fewest_others` on the other side is left out: its members might be one person's links.
    """
    tree: list[dict[str, Any]] = []
    finest, above = np.full(len(node_map.nodes), -1), None
    while level is not None:
        users = len(level.labels) - len(level.network.sides[-1])
        of_users = level.network.bipartite and node_map.side.kind == "user"
        labels = level.labels[node_map.nodes + (0 if of_users else users)]
        shown = np.bincount(level.labels) > 1
        if level.network.bipartite:
            others = level.labels[users:] if of_users else level.labels[:users]
            shown &= np.bincount(others, minlength=len(shown)) >= fewest_others
        placed = pd.DataFrame({"parent": finest, "label": labels})[shown[labels]]
        if above is not None:
            # A community that a level leaves whole is no part of itself.
            placed = placed[
                (placed["parent"] >= 0) & (placed.groupby("parent")["label"].transform("nunique") > 1)
            ]
        groups = sorted(placed.groupby(["parent", "label"]).groups.items(), key=lambda group: -len(group[1]))
        names = community_names(level.described, placed["label"].unique().tolist())
        rows = level.table.to_dict("index")
        colors = _colors(level, labels, node_map.nodes + (0 if of_users else users)) if above is None else {}
        for (parent, label), members in groups:
            path = (f"{tree[parent]['path']}." if parent >= 0 else "") + str(level.numbers[label])
            named = names[label] != [f"Community {label}"]
            tree.append(
                {
                    "path": path,
                    "parent": int(parent),
                    "name": " · ".join(names[label][:2]) if named else f"Community {path}",
                    "note": level.notes[label],
                    "color": colors.get(label, ""),
                    "evidence": [*_evidence(rows[label], sides), *_split(level, label)],
                }
            )
            finest[members] = len(tree) - 1
        above, level = level, level.districts
    return tree, finest


def _colors(level: ShownCommunities, labels: np.ndarray, nodes: np.ndarray) -> dict[int, str]:
    """The figures' colors for the largest, and paler ones from around the color wheel for the next."""
    coloring, shares = level.coloring(nodes), np.bincount(labels) / max(len(labels), 1)
    shades = dict(zip(labels.tolist(), coloring.shades.tolist(), strict=True))
    colors = {label: COLORS[shade] for label, shade in shades.items() if shade < len(COLORS)}
    for turn, label in enumerate(sorted(shades.keys() - colors.keys())):
        wheel = to_hex(hls_to_rgb(0.382 * turn % 1, (0.66, 0.52)[turn % 2], 0.45))
        colors[label] = wheel if shares[label] >= _LEAST_FOR_A_COLOR else GRAY
    return colors


def _evidence(row: dict[str, Any], sides: Sides) -> list[str]:
    """A row of ``summary`` in words."""
    nouns = {"users": sides[0], "items": sides[1], "nodes": "nodes"}
    size = " and ".join(counted(row[column], noun) for column, noun in nouns.items() if column in row)
    inside = f" {row['inside']:.0%} of their links stay inside" if np.isfinite(row["inside"]) else ""
    if inside and "chance" in row:
        inside += f", against {row['chance']:.0%} for the best community of this size in shuffled graphs"
    return [f"{size}.{inside}{'.' * bool(inside)}", _JUDGMENTS[row["evidence"]]]


def _split(level: ShownCommunities, label: int) -> list[str]:
    """How the next level's test of this community's parts came out, if there was one."""
    evidence = level.districts and level.districts.described.evidence
    verdict = evidence.splits.get(label) if evidence else None
    if verdict is None:
        return []
    return [verdict_sentence(verdict, "Among its own links, its parts")]
