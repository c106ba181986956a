"""A community's traits: the genres and the span of years that its items have more often than by chance.

A trait must be common in the community, clearly more common there than among all items, and significant by a
likelihood-ratio test that is corrected for the number of traits and communities tried.
"""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from bipartite_rec.communities.partition_table import PartitionTable
from bipartite_rec.graph import Side

_PLACEHOLDER_GENRES = ("", "unknown", "(no genres listed)")
# This share of random partitions may get any genre, and the same share any span of years.
_ALPHA = 0.01
# A trait's lift is its share of the community's items, divided by its share of all items.
_MIN_GENRE_LIFT = 1.2
_MIN_SPAN_LIFT = 1.5
# A rarer genre does not describe a community, even if all the genre's items are in it.
_MIN_GENRE_SHARE = 0.2
# A span must hold more than this share of the community's items.
_MIN_SPAN_SHARE = 0.5
# Spans of years overlap, so choosing the best of them all counts as about this many tests.
_TESTS_PER_SPAN = 10
# The columns of a table of candidates. `count` items of the community have the trait, and `total` of all.
_CANDIDATE_COLUMNS = {"community": int, "trait": str, "count": int, "total": int}
# Each level, table and figure of a graph asks for its items' genres again.
_item_genres_cache: WeakKeyDictionary[Side, pd.DataFrame] = WeakKeyDictionary()


def traits_of(table: PartitionTable) -> pd.DataFrame:
    """Return all the rows of `Communities.traits`. Every item with a link counts, and counts once."""
    side = table.sides[-1]
    rows = table.nodes.span(side)
    has_links = table.degrees[rows] != 0
    labels = table.labels[rows]
    sizes = np.bincount(labels[has_links], minlength=len(table.sizes))

    genres = _count_genres(side, labels, has_links)
    n_genres = genres["trait"].nunique()
    common_genres = genres[genres["count"] >= _MIN_GENRE_SHARE * sizes[genres["community"]]]
    genre_traits = _significant_traits(common_genres, sizes, n_genres, _MIN_GENRE_LIFT)

    spans = _best_year_spans(labels[has_links], side.years[has_links], sizes)
    year_traits = _significant_traits(spans, sizes, _TESTS_PER_SPAN, _MIN_SPAN_LIFT)

    traits = pd.concat([genre_traits.assign(kind="genre"), year_traits.assign(kind="years")])
    traits = traits.sort_values("community", kind="stable")
    return traits[["community", "kind", "trait", "share", "overall"]]


def _count_genres(side: Side, labels: np.ndarray, has_links: np.ndarray) -> pd.DataFrame:
    """Return a table of candidates, with a row for each community and each genre that occurs in it."""
    item_genres = _item_genres(side)
    item_genres = item_genres[has_links[item_genres["item"]]]
    item_genres = item_genres.assign(community=labels[item_genres["item"]])
    counts = item_genres.groupby(["community", "trait"]).size().reset_index(name="count")
    counts["total"] = counts.groupby("trait")["count"].transform("sum")
    return counts


def _item_genres(side: Side) -> pd.DataFrame:
    """Return a row for each genre of each item: the item's position as ``item``, the genre as ``trait``."""
    if side not in _item_genres_cache:
        genre_lists = side.attribute_values("genres") if side.has_attribute("genres") else []
        genres = pd.Series(genre_lists, dtype=object).explode().dropna().astype(str)
        pairs = genres.rename_axis("item").reset_index(name="trait")
        _item_genres_cache[side] = pairs[~pairs["trait"].isin(_PLACEHOLDER_GENRES)].drop_duplicates()
    return _item_genres_cache[side]


def _best_year_spans(labels: np.ndarray, years: np.ndarray, sizes: np.ndarray) -> pd.DataFrame:
    """Return a table of candidates, with at most one span of years for each community.

    Of the spans that hold most of the community's items and have enough lift, it is the one whose share of
    the community most exceeds its share of all items.
    """
    has_year = ~np.isnan(years)
    known_years = years[has_year]
    known_labels = labels[has_year]
    sorted_years = np.sort(known_years)
    candidates = []
    for community in np.flatnonzero(np.bincount(known_labels) > 1):
        community_years, year_counts = np.unique(known_years[known_labels == community], return_counts=True)
        # The matrices below have a row for each first year of a span, and a column for each last year.
        count_through = year_counts.cumsum()
        count_before = count_through - year_counts
        counts = count_through - count_before[:, None]
        total_through = np.searchsorted(sorted_years, community_years, side="right")
        total_before = np.searchsorted(sorted_years, community_years)
        totals = total_through - total_before[:, None]

        shares = counts / sizes[community]
        overall_shares = totals / len(labels)
        is_eligible = (shares > _MIN_SPAN_SHARE) & (shares >= _MIN_SPAN_LIFT * overall_shares)
        excess = np.where(is_eligible, shares - overall_shares, -1)
        first, last = np.unravel_index(excess.argmax(), excess.shape)
        if excess[first, last] > 0:
            span = f"{community_years[first]:.0f}"
            if last != first:
                span += f"–{community_years[last]:.0f}"
            candidates.append((community, span, counts[first, last], totals[first, last]))
    return pd.DataFrame(candidates, columns=list(_CANDIDATE_COLUMNS)).astype(_CANDIDATE_COLUMNS)


def _significant_traits(
    candidates: pd.DataFrame, sizes: np.ndarray, tests_per_community: int, min_lift: float
) -> pd.DataFrame:
    """Return the candidates that pass the likelihood-ratio test and have enough lift, the strongest first."""
    count = candidates["count"].to_numpy(float)
    total = candidates["total"].to_numpy(float)
    size = sizes[candidates["community"].to_numpy(int)]
    n_items = int(sizes.sum()) or 1

    def entropy(*cells: np.ndarray) -> np.ndarray:
        """Return the entropy of a division of the items into these cells, times the number of items."""
        return -np.sum([cell * np.log(np.maximum(cell, 1) / n_items) for cell in cells], axis=0)

    # The log-likelihood ratio is that of a 2 x 2 table: in the community or not, with the trait or not.
    joint_entropy = entropy(count, size - count, total - count, n_items - size - total + count)
    log_ratio = entropy(size, n_items - size) + entropy(total, n_items - total) - joint_entropy
    n_tests = max(tests_per_community * int((sizes > 1).sum()), 1)
    is_significant = log_ratio > np.log(n_tests / _ALPHA)

    candidates = candidates.assign(share=count / size, overall=total / n_items, log_ratio=log_ratio)
    has_lift = candidates["share"] >= min_lift * candidates["overall"]
    return candidates[is_significant & has_lift].sort_values("log_ratio", ascending=False, kind="stable")
