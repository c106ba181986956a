"""The genres and years that a community's items have more often than chance explains."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from bipartite_rec.communities.partition_table import PartitionTable
from bipartite_rec.graph import Side

_NO_GENRE = ("unknown", "(no genres listed)")
_ALPHA = 0.01  # the share of random partitions that get any genre, or any span
_GENRE_LIFT, _SPAN_LIFT = 1.2, 1.5  # how many times its share of all items a trait must have
_GENRE_SHARE = 0.2  # a rarer genre does not describe a community, however much of it is there
_SPANS_TRIED = 10  # spans overlap, so the best of all is worth about so many tests
# Each level, table and figure of a graph asks for these again.
_genres: WeakKeyDictionary[Side, pd.DataFrame] = WeakKeyDictionary()


def traits_of(table: PartitionTable) -> pd.DataFrame:
    """All the rows of `Communities.traits`. Every item with a link counts, and counts once."""
    side, rows = table.sides[-1], table.nodes.span(table.sides[-1])
    linked = table.degrees[rows] != 0
    labels = table.labels[rows]
    sizes = np.bincount(labels[linked], minlength=len(table.sizes))
    pairs = _genres_of(side)
    pairs = pairs[linked[pairs["item"]]].assign(community=lambda kept: labels[kept["item"]])
    genres = pairs.groupby(["community", "trait"]).size().reset_index(name="count")
    genres["total"] = genres.groupby("trait")["count"].transform("sum")
    common = genres[genres["count"] >= _GENRE_SHARE * sizes[genres["community"]]]
    spans = _spans(labels[linked], side.years[linked], sizes)
    kinds = [
        _striking(common, sizes, genres["trait"].nunique(), _GENRE_LIFT).assign(kind="genre"),
        _striking(spans, sizes, _SPANS_TRIED, _SPAN_LIFT).assign(kind="years"),
    ]
    found = pd.concat(kinds).sort_values("community", kind="stable")
    return found[["community", "kind", "trait", "share", "overall"]]


def _genres_of(side: Side) -> pd.DataFrame:
    """Return a row for each item, by position, and each of its genres."""
    if side not in _genres:
        lists = pd.Series(
            side.attribute_values("genres") if side.has_attribute("genres") else [], dtype=object
        )
        pairs = lists.explode().dropna().astype(str).rename_axis("item").reset_index(name="trait")
        _genres[side] = pairs[~pairs["trait"].isin(_NO_GENRE)].drop_duplicates()
    return _genres[side]


def _spans(labels: np.ndarray, years: np.ndarray, sizes: np.ndarray) -> pd.DataFrame:
    """Count the items in the span that holds most of a community's, and most exceeds its share of all."""
    dated = ~np.isnan(years)
    known, owners, ordered, records = years[dated], labels[dated], np.sort(years[dated]), []
    for number in np.flatnonzero(np.bincount(owners) > 1):
        values, counts = np.unique(known[owners == number], return_counts=True)
        count = counts.cumsum() - (counts.cumsum() - counts)[:, None]  # by first year and last
        total = np.searchsorted(ordered, values, side="right") - np.searchsorted(ordered, values)[:, None]
        share, overall = count / sizes[number], total / len(labels)
        excess = np.where((share > 1 / 2) & (share >= _SPAN_LIFT * overall), share - overall, -1)
        if excess[best := divmod(int(excess.argmax()), len(values))] > 0:
            span = "–".join(f"{year:.0f}" for year in np.unique(values[list(best)]))
            records.append((number, span, count[best], total[best]))
    types = {"community": int, "trait": str, "count": int, "total": int}
    return pd.DataFrame(records, columns=list(types)).astype(types)


def _striking(counts: pd.DataFrame, sizes: np.ndarray, tests_each: int, lift: float) -> pd.DataFrame:
    """The rows that pass a likelihood-ratio test, corrected for the number of tests; the strongest first."""
    count, total = counts["count"].to_numpy(float), counts["total"].to_numpy(float)
    size, everything = sizes[counts["community"].to_numpy(int)], int(sizes.sum()) or 1

    def entropy(*cells: np.ndarray) -> np.ndarray:
        return -np.sum([cell * np.log(np.maximum(cell, 1) / everything) for cell in cells], axis=0)

    joint = entropy(count, size - count, total - count, everything - size - total + count)
    log_ratio = entropy(size, everything - size) + entropy(total, everything - total) - joint
    counts = counts.assign(share=count / size, overall=total / everything, log_ratio=log_ratio)
    bar = np.log(max(tests_each * int((sizes > 1).sum()), 1) / _ALPHA)
    passing = counts[(log_ratio > bar) & (counts["share"] >= lift * counts["overall"])]
    return passing.sort_values("log_ratio", ascending=False, kind="stable")
