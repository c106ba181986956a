"""The summary of a partition, with a row for each community.

A row gives the community's size, the share of its links that stay inside it beside the share that chance
reaches, and the items and the traits that set it apart.
"""

import numpy as np
import pandas as pd

from bipartite_rec.communities.evidence import STORED_DECIMALS, Evidence
from bipartite_rec.communities.partition_table import PartitionTable
from bipartite_rec.communities.traits import join_by_community, traits_as_text, values_as_text
from bipartite_rec.graph import Side

# With fewer links, or fewer nodes of a side, a community is too small to mean anything.
MIN_LINKS = 10
MIN_NODES_PER_SIDE = 2


def summary_table(
    table: PartitionTable, n: int, traits: pd.DataFrame, evidence: Evidence | None
) -> pd.DataFrame:
    """Return the table that `Communities.summary` describes, but with a row for every number."""
    labels = table.labels
    n_communities = len(table.sizes)
    frame = pd.DataFrame(index=pd.RangeIndex(n_communities, name="community"))
    if table.names:
        frame["name"] = [table.names.get(number, "") for number in range(n_communities)]

    is_too_small = _link_counts(table) < MIN_LINKS
    for side in table.sides:
        rows = table.nodes.span(side)
        side_sizes = np.bincount(labels[rows][table.has_links[rows]], minlength=n_communities)
        frame[f"{side.kind}s"] = side_sizes
        is_too_small |= side_sizes < MIN_NODES_PER_SIDE

    strengths, inside_strengths = _node_strengths(table)
    volumes = np.bincount(labels, strengths)
    inside_shares = np.bincount(labels, inside_strengths) / np.where(volumes > 0, volumes, np.nan)
    frame["inside"] = inside_shares
    if evidence is None:
        judgments = np.full(n_communities, "untested")
    else:
        tested_shares = inside_shares
        if evidence.ranked is not None:
            tested_shares = evidence.ranked
            frame["ranked"] = evidence.ranked
        frame["chance"] = evidence.chance
        # The chance level is rounded, so a share must exceed it by more than the rounding.
        is_above_chance = tested_shares > evidence.chance + 10**-STORED_DECIMALS
        judgments = np.where(evidence.verdict.passed & is_above_chance, "beats chance", "weak")
    frame["evidence"] = np.where(is_too_small, "too small", judgments).tolist()
    if table.stabilities is not None:
        frame["stability"] = np.bincount(labels, table.stabilities) / table.sizes

    item_side = table.sides[-1]
    items = characteristic_nodes(table, item_side, n)
    frame["titles"] = join_by_community(items["community"], items["name"], "; ", n_communities)
    return frame.assign(**_trait_columns(table, traits))


def _trait_columns(table: PartitionTable, traits: pd.DataFrame) -> dict[str, list[str]]:
    """Return the columns ``genres`` and ``years`` of the items, and one for each side's other traits."""
    n_communities = len(table.sizes)
    item_side = table.sides[-1]
    is_of_items = traits["side"] == item_side.kind
    is_genre = is_of_items & (traits["kind"] == "genre")
    is_span = is_of_items & (traits["kind"] == "years")
    columns = {}
    if "genres" in item_side.attributes:
        columns["genres"] = values_as_text(traits[is_genre], n_communities)
    if np.isfinite(item_side.years).any():
        columns["years"] = values_as_text(traits[is_span], n_communities)

    other_traits = traits[~is_genre & ~is_span]
    for side in reversed(table.sides):
        of_side = other_traits[other_traits["side"] == side.kind]
        if not of_side.empty:
            columns[f"{side.kind}_traits"] = traits_as_text(of_side, n_communities)
    return columns


def characteristic_nodes(table: PartitionTable, side: Side, n: int) -> pd.DataFrame:
    """Return each community's `n` most characteristic nodes of `side`, which is one of the table's.

    Nodes are ranked by how many standard errors the share of their links inside their community is above
    chance. A hit that everyone has scores near 0, and so does an item that is too rare to tell.
    """
    rows = table.nodes.span(side)
    labels = table.labels[rows]
    popularity = table.degrees[rows]
    if len(table.sides) == 1:
        # In a projection, the evidence for a node is as strong as the degree it had in the bipartite graph.
        stated_popularity = side.attribute_numbers("popularity")
        popularity = np.where(stated_popularity >= 0, stated_popularity, popularity)
    popularity = np.nan_to_num(popularity)
    scores = np.nan_to_num(_excess_shares_inside(table, side) * np.sqrt(popularity))

    # The nodes are sorted by community, then by falling score, and then by falling popularity.
    order = np.lexsort((-popularity, -scores, labels))
    order = order[table.has_links[rows][order]]
    sorted_labels = labels[order]
    ranks_in_community = np.arange(len(order)) - np.searchsorted(sorted_labels, sorted_labels)
    chosen = order[ranks_in_community < n]
    node_names, display_names = _names_of(side, chosen)
    return pd.DataFrame({"community": labels[chosen], "node": node_names, "name": display_names})


def _excess_shares_inside(table: PartitionTable, side: Side) -> np.ndarray:
    """Return, for each node of a side, the share of its links inside its community, less that by chance."""
    rows = table.nodes.span(side)
    # A node's neighbors are on the other side, or on the same side if there is only one.
    neighbor_side = table.sides[-1] if side is table.sides[0] else table.sides[0]
    neighbor_rows = table.nodes.span(neighbor_side)
    strengths, inside_strengths = _node_strengths(table)
    observed_shares = inside_strengths[rows] / np.where(strengths[rows] > 0, strengths[rows], 1)
    neighbor_volumes = np.bincount(table.labels[neighbor_rows], strengths[neighbor_rows], len(table.sizes))
    expected_shares = neighbor_volumes[table.labels[rows]] / (neighbor_volumes.sum() or 1)
    return observed_shares - expected_shares


def _names_of(side: Side, positions: np.ndarray) -> tuple[pd.Series, list[str]]:
    """Return the node names at `positions`, and the names to show: each node's title, or else its id."""
    chosen = side.take(positions)
    ids = chosen.ids.tolist()
    node_names = [f"{side.kind}:{i}" for i in ids] if chosen.names is None else chosen.names
    titles = chosen.attribute("title")
    display_names = [str(i if pd.isna(title) else title) for i, title in zip(ids, titles, strict=True)]
    return pd.Series(node_names, dtype=object), display_names


def _node_strengths(table: PartitionTable) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's links, in all and inside its community, counted by the weight if there is one."""
    if table.strengths is None or table.inside_strengths is None:
        return table.degrees, table.inside
    return table.strengths, table.inside_strengths


def _link_counts(table: PartitionTable) -> np.ndarray:
    """Return the number of links inside each community."""
    link_ends = np.bincount(table.labels, table.inside)
    # A table that `Communities.only` made holds one end of each link, and any other holds both.
    holds_one_end = len(table.sides) == 1 and table.modularity_kind is None
    return link_ends if holds_one_end else link_ends / 2
