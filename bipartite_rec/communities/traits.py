"""A community's traits: the rows of its profile that are worth telling, and those rows in words.

A trait is a value that is significantly and clearly more common in the community than on its whole side.
"""

import numpy as np
import pandas as pd

from bipartite_rec.communities.partition_table import PartitionTable
from bipartite_rec.communities.profile import MIN_COUNT, AttributeCounts, count_attributes, q_values
from bipartite_rec.graph.categories import band_text

# The columns of a table of traits, with their types.
COLUMNS = {"side": str, "community": int, "kind": str, "trait": str, "share": float, "overall": float}
# This stands between the attributes in a note.
SEPARATOR = " · "
# A trait's kind is the name of its attribute, but for these two of the items.
KIND_OF_ATTRIBUTE = {"genres": "genre", "year": "years"}
_PLACEHOLDERS = ("", "unknown", "(no genres listed)")
# Traits are told unasked and without their q, so they must pass a strict test.
_MAX_Q = 0.01
# A value must be this many times as common in the community as on its whole side.
_MIN_LIFT = 1.2
_MIN_SHARE_TOLD = 0.1
_MAX_ATTRIBUTES_IN_TEXT = 3


def traits_of(table: PartitionTable) -> pd.DataFrame:
    """Return the traits of all communities and of both sides. Each one's most significant come first."""
    if table.stored_traits is not None:
        return table.stored_traits
    counted = count_attributes(table)
    candidates = [_candidates(attribute) for attribute in counted]
    # Only the candidates are tested, but every row of the profile counts as a test. So a trait's q is never
    # lower here than in the profile.
    p_values = np.concatenate([[], *(rows["p"] for rows in candidates)])
    is_significant = q_values(p_values, sum(attribute.n_tests for attribute in counted)) < _MAX_Q
    if not is_significant.any():
        return traits_from_rows([])

    max_p = p_values[is_significant].max()
    found = []
    for attribute, rows in zip(counted, candidates, strict=True):
        significant = rows[rows["p"] <= max_p]
        bounds = attribute.categories.bounds
        is_band = significant["place"] < len(bounds)
        found.append(significant[~is_band])
        if is_band.any():
            found.append(_best_spans(significant[is_band], bounds))
    traits = pd.concat(found).sort_values(["community", "p", "share"], ascending=[True, True, False])
    kinds_of_items = traits["attribute"].replace(KIND_OF_ATTRIBUTE)
    traits["kind"] = np.where(traits["side"] == "user", traits["attribute"], kinds_of_items)
    traits = traits.rename(columns={"value": "trait", "expected": "overall"})
    return traits[list(COLUMNS)].astype(COLUMNS).reset_index(drop=True)


def traits_from_rows(rows: list[list[object]]) -> pd.DataFrame:
    """Return a table of traits from rows that have a value for each of `COLUMNS`."""
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def first_of_each(traits: pd.DataFrame, n: int) -> pd.DataFrame:
    """Keep each community's first `n` values of each attribute."""
    return traits.groupby(["side", "community", "kind"]).head(n)


def most_telling(traits: pd.DataFrame, n: int) -> pd.DataFrame:
    """Keep each community's `n` most significant values of each attribute, for a description in words.

    A value that few of its nodes have would mislead there, so it is kept only if there is no commoner one.
    """
    is_common = traits["share"] >= _MIN_SHARE_TOLD
    has_common = is_common.groupby([traits["side"], traits["community"]]).transform("any")
    return first_of_each(traits[is_common | ~has_common], n)


def by_lift(traits: pd.DataFrame) -> pd.DataFrame:
    """Sort each community's traits by falling lift."""
    lifts = traits["share"] / traits["overall"]
    return traits.iloc[np.lexsort((-lifts, traits["community"]))]


def _candidates(counted: AttributeCounts) -> pd.DataFrame:
    """Return the profile's rows for the values that are common enough in a community to be traits."""
    cells = counted.counts.tocoo()
    is_common = cells.data >= MIN_COUNT
    rows = counted.rows(cells.row[is_common], cells.col[is_common], cells.data[is_common])
    return rows[(rows["lift"] >= _MIN_LIFT) & ~rows["value"].isin(_PLACEHOLDERS)]


def _best_spans(rows: pd.DataFrame, bounds: list[tuple[object, object]]) -> pd.DataFrame:
    """Join each community's neighboring bands into spans, and return a row for the most significant."""
    rows = rows.sort_values(["community", "place"])
    starts_span = (rows["community"].diff() != 0) | (rows["place"].diff() != 1)
    spans = rows.groupby(starts_span.cumsum()).agg(
        side=("side", "first"),
        community=("community", "first"),
        attribute=("attribute", "first"),
        share=("share", "sum"),
        expected=("expected", "sum"),
        p=("p", "min"),
        first_band=("place", "min"),
        last_band=("place", "max"),
    )
    ends = zip(spans["first_band"], spans["last_band"], strict=True)
    spans["value"] = [band_text(bounds[first][0], bounds[last][1]) for first, last in ends]
    return spans.sort_values("p", kind="stable").drop_duplicates("community")


# Traits in words.


def values_as_text(traits: pd.DataFrame, n_communities: int) -> list[str]:
    """Return each community's values of one attribute, such as "Drama, War"."""
    return join_by_community(traits["community"], traits["trait"], ", ", n_communities)


def traits_as_text(traits: pd.DataFrame, n_communities: int) -> list[str]:
    """Return each community's traits of one side, such as "age up to 23 · occupation student".

    Genres and years come first, and then the other attributes by their most significant value.
    """
    # For each community, this holds the values of each kind of trait, and the share of nodes that have one.
    values: dict[int, dict[str, list[str]]] = {}
    shares: dict[tuple[int, str], float] = {}
    for community, kind, trait, share in traits[["community", "kind", "trait", "share"]].to_numpy().tolist():
        values_by_kind = values.setdefault(community, {"genre": [], "years": []})
        values_by_kind.setdefault(kind, []).append(trait)
        shares[community, kind] = shares.get((community, kind), 0.0) + share

    texts = [""] * n_communities
    for community, values_by_kind in values.items():
        phrases = [
            _phrase(kind, kind_values, shares[community, kind])
            for kind, kind_values in values_by_kind.items()
            if kind_values
        ]
        texts[community] = SEPARATOR.join(phrases[:_MAX_ATTRIBUTES_IN_TEXT])
    return texts


def note_on_users(of_users: str, noun: str = "users") -> str:
    """Put the users' traits in a phrase, unless there are none. `noun` is what to call the users."""
    return f"more {noun} with {of_users}" if of_users else ""


def note_on_both_sides(of_items: str, of_users: str, noun: str = "users") -> str:
    """Join the traits of the items and of the users in one line."""
    parts = [of_items, note_on_users(of_users, noun)]
    return SEPARATOR.join(part for part in parts if part)


def _phrase(kind: str, values: list[str], share: float) -> str:
    """Put the values of one attribute into words. `share` is that of the community's nodes that have one."""
    listed = ", ".join(values)
    if kind == "genre":
        return listed
    if kind == "years":
        return f"mostly {listed}" if share > 0.5 else f"often {listed}"
    return f"{kind} {listed}"


def join_by_community(labels: pd.Series, texts: pd.Series, separator: str, n_communities: int) -> list[str]:
    """Return, for each community, the texts that have its label, joined in their order."""
    joined = [""] * n_communities
    for label, text in zip(labels.tolist(), texts.tolist(), strict=True):
        if joined[label]:
            joined[label] += separator
        joined[label] += text
    return joined
