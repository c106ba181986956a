"""The communities of an explorer as a tree, each with its name, its color and its evidence in words."""

from colorsys import hls_to_rgb
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from bipartite_rec.colors import GRAY, REST, hex_color, own_color
from bipartite_rec.communities import Communities, table_of, traits
from bipartite_rec.communities.evidence import verdict_sentence
from bipartite_rec.communities.result import all_traits
from bipartite_rec.display.graph_view import GraphView
from bipartite_rec.display.shown_communities import ShownCommunities
from bipartite_rec.display.wording import NAME_SEPARATOR, Sides, community_names, is_nameless, one_line
from bipartite_rec.graph.partitions import NO_COMMUNITY
from bipartite_rec.plurals import counted

# Once the figures' colors are taken, a community needs this share of the map's nodes to get a color.
_MIN_SHARE_FOR_A_COLOR = 0.002
# The golden angle, as a share of the color wheel, keeps successive hues far apart.
_HUE_STEP = 0.382
_VALUES_IN_NOTE = 2
_EVIDENCE_SENTENCES = {
    "beats chance": "It beats chance.",
    "weak": "It does not beat chance.",
    "too small": "It is too small to judge.",
    "untested": "It was not tested against chance.",
}


class Community(TypedDict):
    """One community, as the type of this name in ``web/catalog.js`` describes it."""

    path: str
    parent: int
    name: str
    note: str
    color: str
    evidence: list[str]


class CommunityTree(NamedTuple):
    """The communities of all levels, and the nodes that are in them.

    Attributes
    ----------
    communities
        The communities, each after its parent.
    finest
        For each node on the map, the place in `communities` of its smallest one, or `NO_COMMUNITY`.
    """

    communities: list[Community]
    finest: np.ndarray

    def node_colors(self) -> np.ndarray:
        """Return the color of each node's community at the first level, or gray if it is in none."""
        colors: list[str] = []
        for community in self.communities:
            colors.append(community["color"] or colors[community["parent"]])
        # `NO_COMMUNITY` is -1, and so picks the last color.
        return np.array([*colors, GRAY])[self.finest]


def tree_of(view: GraphView, nodes: np.ndarray, sides: Sides, min_users: int) -> CommunityTree:
    """Return the communities of `nodes`, level by level.

    A community with fewer than `min_users` users is left out, since its items might be one person's links.
    """
    tree = CommunityTree([], np.full(len(nodes), NO_COMMUNITY))
    nodes_in_graph = view.in_graph(nodes)
    first_level = view.tested.communities
    level = first_level
    while level is not None:
        members = _shown_members(level, nodes_in_graph, tree.finest, min_users)
        if level is first_level:
            colors = _first_level_colors(level, nodes_in_graph)
        else:
            members = _in_split_parents(members)
            colors = {}
        _add_level(tree, level, members, colors, sides, min_users)
        level = level.districts
    return tree


def _shown_members(
    level: ShownCommunities, nodes_in_graph: np.ndarray, parents: np.ndarray, min_users: int
) -> pd.DataFrame:
    """Return the ``parent`` and the ``label`` of each node whose community at this level may be shown.

    The table's index holds the nodes' places on the map. A lone node is no community.
    """
    is_shown = np.bincount(level.labels) > 1
    if min_users:
        user_labels, _ = level.network.by_side(level.labels)
        is_shown &= np.bincount(user_labels, minlength=len(is_shown)) >= min_users
    labels = level.labels[nodes_in_graph]
    return pd.DataFrame({"parent": parents, "label": labels})[is_shown[labels]]


def _in_split_parents(members: pd.DataFrame) -> pd.DataFrame:
    """Keep the members whose parent has several parts. A community that stays whole is no part of itself."""
    n_parts = members.groupby("parent")["label"].transform("nunique")
    return members[(members["parent"] != NO_COMMUNITY) & (n_parts > 1)]


def _add_level(
    tree: CommunityTree,
    level: ShownCommunities,
    members: pd.DataFrame,
    colors: dict[int, str],
    sides: Sides,
    min_users: int,
) -> None:
    """Add the communities of `members` to the tree, the largest first, and move their nodes into them."""
    names = community_names(level.described, members["label"].unique().tolist())
    notes = _notes_for_page(level.described, sides, min_users)
    summaries = level.table.to_dict("index")
    groups = members.groupby(["parent", "label"]).groups
    for (parent, label), places in sorted(groups.items(), key=lambda group: -len(group[1])):
        path = str(level.numbers[label])
        if parent != NO_COMMUNITY:
            path = f"{tree.communities[parent]['path']}.{path}"
        if is_nameless(names[label], label):
            name = f"Community {path}"
        else:
            name = NAME_SEPARATOR.join(names[label][:2])
        community = Community(
            path=path,
            parent=int(parent),
            name=name,
            note=one_line(notes[label]),
            color=colors.get(label, ""),
            evidence=_summary_in_words(summaries[label], sides) + _split_in_words(level, label),
        )
        tree.finest[places] = len(tree.communities)
        tree.communities.append(community)


def _notes_for_page(communities: Communities, sides: Sides, min_users: int) -> list[str]:
    """Return a note on each community that a shared page may hold.

    It has the genres and years of the items, and those traits of the users that `min_users` or more have.
    """
    table = table_of(communities)
    found = all_traits(communities)
    is_of_users = found["side"] == "user"
    of_items = found[~is_of_users & found["kind"].isin(traits.KIND_OF_ATTRIBUTE.values())]
    users = table.nodes.span(table.sides[0])
    user_counts = np.bincount(table.labels[users], table.has_links[users], len(communities))
    holder_counts = (found["share"] * user_counts[found["community"]]).round()
    of_users = found[is_of_users & (holder_counts >= min_users)]
    item_notes = traits.traits_as_text(traits.most_telling(of_items, _VALUES_IN_NOTE), len(communities))
    user_notes = traits.traits_as_text(traits.most_telling(of_users, _VALUES_IN_NOTE), len(communities))
    return [traits.note_on_both_sides(*pair, sides[0]) for pair in zip(item_notes, user_notes, strict=True)]


def _first_level_colors(level: ShownCommunities, nodes_in_graph: np.ndarray) -> dict[int, str]:
    """Return a color by label: the one that it has in the figures, or else one from the color wheel."""
    coloring = level.coloring(nodes_in_graph)
    shades = dict(zip(coloring.labels.tolist(), coloring.shades.tolist(), strict=True))
    colors = {label: hex_color(shade) for label, shade in shades.items() if shade != REST}
    shares = np.bincount(coloring.labels) / max(len(nodes_in_graph), 1)
    for rank, label in enumerate(sorted(shades.keys() - colors.keys())):
        if color := own_color(level.numbers[label]):
            colors[label] = color
        elif shares[label] < _MIN_SHARE_FOR_A_COLOR:
            colors[label] = GRAY
        else:
            hue = _HUE_STEP * rank % 1
            lightness = 0.66 if rank % 2 == 0 else 0.52
            colors[label] = to_hex(hls_to_rgb(hue, lightness, 0.45))
    return colors


def _summary_in_words(row: dict[str, Any], sides: Sides) -> list[str]:
    """Return a row of `Communities.summary` as two paragraphs: its figures, and its test against chance."""
    nouns = {"users": sides[0], "items": sides[1], "nodes": "nodes"}
    sizes = [counted(row[column], noun) for column, noun in nouns.items() if column in row]
    text = " and ".join(sizes) + "."
    if np.isfinite(row["inside"]):
        text += f" {row['inside']:.0%} of their links stay inside"
        if "ranked" in row:
            text += f" by weight, and {row['ranked']:.0%} by ranked weight"
        if "chance" in row:
            text += f", against {row['chance']:.0%} for the best community of this size in shuffled graphs"
        text += "."
    return [text, _EVIDENCE_SENTENCES[row["evidence"]]]


def _split_in_words(level: ShownCommunities, label: int) -> list[str]:
    """Return a sentence on the next level's test of this community's parts, if there was such a test."""
    districts = level.districts
    # A level that `summary` left untested is too large to test unasked, as reading its evidence would do.
    if districts is None or "chance" not in districts.table:
        return []
    evidence = districts.described.evidence
    if evidence is None or label not in evidence.splits:
        return []
    return [verdict_sentence(evidence.splits[label], "Among its own links, its parts")]
