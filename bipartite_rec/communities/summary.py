"""What sets each community apart: its size, its cohesion, and its characteristic items and genres."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bipartite_rec.graph import Side

if TYPE_CHECKING:
    from bipartite_rec.communities.result import Communities

_GENRE_SCORE = 1.0  # standard deviations above chance that a genre needs to be named


def table(communities: "Communities", n: int) -> pd.DataFrame:
    """A row for each community."""
    labels, count = communities.labels, len(communities)
    frame = pd.DataFrame(index=pd.RangeIndex(count, name="community"))
    start = 0
    for side in communities.sides:
        frame[f"{side.kind}s"] = np.bincount(labels[start : start + len(side)], minlength=count)
        start += len(side)
    links = np.bincount(labels, communities.degrees, count)
    frame["inside"] = np.bincount(labels, communities.inside, count) / np.where(links > 0, links, np.nan)
    items = characteristic_items(communities, n)
    frame["titles"] = _joined(items["community"], items["name"], "; ", count)
    if "genres" in communities.sides[-1].attributes:
        genres = _characteristic_genres(communities, n)
        frame["genres"] = _joined(genres["community"], genres["genre"], ", ", count)
    return frame


def characteristic_items(communities: "Communities", n: int) -> pd.DataFrame:
    """Rank items by how far the share of their links that stay inside is above chance, in standard errors.

    A hit that everyone has scores near 0, and so does an item too rare to tell.
    """
    side = communities.sides[-1]
    items = slice(len(communities.labels) - len(side), None)
    neighbors = slice(0, len(communities.sides[0]))
    labels, degrees = communities.labels[items], np.maximum(communities.degrees[items], 1)
    reach = np.bincount(communities.labels[neighbors], communities.degrees[neighbors], len(communities))
    excess = communities.inside[items] / degrees - reach[labels] / max(reach.sum(), 1)
    popularity = _popularity(communities)
    order = _best(labels, np.nan_to_num(excess * np.sqrt(popularity)), popularity, n)
    ids = side.ids[order].tolist()
    titles = [None] * len(order) if side.titles is None else side.titles[order]
    nodes = [f"{side.kind}:{i}" for i in ids] if side.names is None else [side.names[p] for p in order]
    names = [str(i if pd.isna(title) else title) for i, title in zip(ids, titles, strict=True)]
    return pd.DataFrame({"community": labels[order], "node": pd.Series(nodes, dtype=object), "name": names})


def popularity_of(side: Side) -> np.ndarray:
    """The attribute ``popularity``, which a projection's nodes have, as floats; NaN where it is lacking."""
    given = side.attributes.get("popularity", np.full(len(side), np.nan))
    return np.asarray(pd.to_numeric(given, errors="coerce"), float)


def _popularity(communities: "Communities") -> np.ndarray:
    """Each item's degree; in a projection, the one that it had in the bipartite graph."""
    side = communities.sides[-1]
    degrees = communities.degrees[len(communities.labels) - len(side) :]
    if len(communities.sides) == 1:
        given = popularity_of(side)
        degrees = np.where(given >= 0, given, degrees)
    return np.nan_to_num(degrees)


def _characteristic_genres(communities: "Communities", n: int) -> pd.DataFrame:
    """The genres whose share of a community's items, weighted by popularity, is furthest above chance."""
    side = communities.sides[-1]
    labels, weights = communities.labels[len(communities.labels) - len(side) :], _popularity(communities)
    lists = [g.split("|") if isinstance(g, str) else g for g in side.attributes["genres"]]
    rows = pd.DataFrame({"community": labels, "genre": pd.Series(lists, dtype=object), "links": weights})
    rows = rows.explode("genre").dropna().astype({"genre": str})
    rows = rows[~rows["genre"].isin(["", "unknown", "(no genres listed)"]) & (rows["links"] > 0)]
    pairs = rows.groupby(["community", "genre"], as_index=False)["links"].sum()
    share = pairs.groupby("genre")["links"].transform("sum").to_numpy() / max(weights.sum(), 1)
    own = np.bincount(labels, weights)[pairs["community"].to_numpy()]
    variance = own * share * (1 - share) * (1 - own / max(weights.sum(), 1))
    scores = (pairs["links"].to_numpy() - own * share) / np.sqrt(np.maximum(variance, 1e-6))
    order = _best(pairs["community"].to_numpy(), scores, share, n)
    return pairs.iloc[order[scores[order] > _GENRE_SCORE]]


def _best(labels: np.ndarray, scores: np.ndarray, tie_scores: np.ndarray, n: int) -> np.ndarray:
    """The positions of each label's `n` highest scores, by label and then best first."""
    order = np.lexsort((-tie_scores, -scores, labels))
    ordered = labels[order]
    return order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < n]


def _joined(labels: pd.Series, names: pd.Series, separator: str, count: int) -> list[str]:
    texts = [""] * count
    for label, name in zip(labels.tolist(), names.tolist(), strict=True):
        texts[label] += separator + name if texts[label] else name
    return texts
