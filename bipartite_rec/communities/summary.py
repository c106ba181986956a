"""A row for each community: its size, its cohesion beside chance, and what sets it apart."""

import numpy as np
import pandas as pd

from bipartite_rec.communities.evidence import DECIMALS, Evidence
from bipartite_rec.communities.partition_table import PartitionTable

FEWEST_LINKS, FEWEST_OF_A_SIDE = 10, 2  # with fewer, a community is too small to mean anything


def table(nodes: PartitionTable, n: int, traits: pd.DataFrame, evidence: Evidence | None) -> pd.DataFrame:
    """What `Communities.summary` returns."""
    labels, count = nodes.labels, len(nodes.sizes)
    frame = pd.DataFrame(index=pd.RangeIndex(count, name="community"))
    if nodes.names:
        frame["name"] = [nodes.names.get(number, "") for number in range(count)]
    small = np.bincount(labels, nodes.inside) * (2 if _one_of_two_sides(nodes) else 1) < 2 * FEWEST_LINKS
    for side in nodes.sides:
        frame[f"{side.kind}s"] = members = np.bincount(labels[nodes.nodes.span(side)], minlength=count)
        small |= members < FEWEST_OF_A_SIDE
    total, inside = (np.bincount(labels, values) for values in _strengths(nodes))
    frame["inside"] = inside / np.where(total > 0, total, np.nan)
    judged = np.full(count, "untested")
    if evidence is not None:
        frame["chance"] = evidence.chance
        above = frame["inside"].to_numpy() > evidence.chance + 10**-DECIMALS
        judged = np.where(evidence.verdict.passed & above, "beats chance", "weak")
    frame["evidence"] = np.where(small, "too small", judged).tolist()
    if nodes.stabilities is not None:
        frame["stability"] = np.bincount(labels, nodes.stabilities) / nodes.sizes
    items, (genres, years) = characteristic_nodes(nodes, n), traits_as_text(traits, count)
    frame["titles"] = _joined(items["community"], items["name"], "; ", count)
    if "genres" in nodes.sides[-1].attributes:
        frame["genres"] = genres
    if np.isfinite(nodes.sides[-1].years).any():
        frame["years"] = years
    return frame


def traits_as_text(traits: pd.DataFrame, count: int) -> list[list[str]]:
    """Each community's genres, and each one's years."""
    kinds = (traits[traits["kind"] == kind] for kind in ("genre", "years"))
    return [_joined(rows["community"], rows["trait"], ", ", count) for rows in kinds]


def characteristic_nodes(nodes: PartitionTable, n: int, position: int = -1) -> pd.DataFrame:
    """Rank a side's nodes by how many standard errors the share of their links inside is above chance.

    A hit that everyone has scores near 0, and so does an item too rare to tell.
    """
    side = nodes.sides[position]
    own = nodes.nodes.span(side)
    neighbors = nodes.nodes.span(nodes.sides[-1 - position])
    labels, (total, inside) = nodes.labels[own], _strengths(nodes)
    reach = np.bincount(nodes.labels[neighbors], total[neighbors], len(nodes.sizes))
    excess = inside[own] / np.where(total[own] > 0, total[own], 1) - reach[labels] / (reach.sum() or 1)
    # In a projection, an item's weight of evidence is the degree that it had in the bipartite graph.
    given = side.attribute_numbers("popularity") if len(nodes.sides) == 1 else np.nan
    popularity = np.nan_to_num(np.where(given >= 0, given, nodes.degrees[own]))
    order = np.lexsort((-popularity, -np.nan_to_num(excess * np.sqrt(popularity)), labels))
    order = order[np.arange(len(order)) - np.searchsorted(labels[order], labels[order]) < n]
    ids = side.ids[order].tolist()
    titles = [None] * len(order) if side.titles is None else side.titles[order]
    chosen = [f"{side.kind}:{i}" for i in ids] if side.names is None else [side.names[p] for p in order]
    names = [str(i if pd.isna(title) else title) for i, title in zip(ids, titles, strict=True)]
    return pd.DataFrame({"community": labels[order], "node": pd.Series(chosen, dtype=object), "name": names})


def _strengths(nodes: PartitionTable) -> tuple[np.ndarray, np.ndarray]:
    """Each node's links, in all and inside its community, by the weight if there is one."""
    if nodes.strengths is None or nodes.inside_strengths is None:
        return nodes.degrees, nodes.inside
    return nodes.strengths, nodes.inside_strengths


def _one_of_two_sides(nodes: PartitionTable) -> bool:
    """Whether `Communities.only` made it, so that it holds one end of each link."""
    return len(nodes.sides) == 1 and nodes.modularity_kind is None


def _joined(labels: pd.Series, names: pd.Series, separator: str, count: int) -> list[str]:
    texts = [""] * count
    for label, name in zip(labels.tolist(), names.tolist(), strict=True):
        texts[label] += separator + name if texts[label] else name
    return texts
