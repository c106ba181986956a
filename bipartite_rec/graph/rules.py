"""What a graph remembers of how it was read, so that newer data and parts of it are treated alike."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.errors import Argument, DataError

# The ways to make one rating of a pair's several.
REPEATS = ("last", "sum", "mean", "count")
# This stands in for one of those where the column's name does not tell. See `Rules.combination`.
AUTO = "auto"
# As `time`, this numbers each user's rows in the order of the file, unless a column has that name.
BY_ORDER = "order"
# A rating scale has whole or half steps, and goes no further from 0 than this.
_MAX_RATING = 10


class Rules(NamedTuple):
    """How rows became links. A graph holds the fields that are not None as its graph attributes.

    Attributes
    ----------
    min_rating
        A pair that is rated lower, or not at all, is a dislike.
    repeats
        One of `REPEATS`, or `AUTO`. None works as "last" does.
    rating_name
        The name of the column that the attribute ``rating`` came from, such as "plays".
    time
        `BY_ORDER` if the times only number each user's rows.
    """

    min_rating: float | None = None
    repeats: str | None = None
    rating_name: str | None = None
    time: str | None = None

    @classmethod
    def of(cls, graph_attributes: Mapping[str, Any]) -> "Rules":
        """Return a graph's rules. An attribute of such a name that holds something else is no rule."""
        min_rating = graph_attributes.get("min_rating")
        texts = {name: value for name, value in graph_attributes.items() if isinstance(value, str)}
        return cls(
            min_rating=float(min_rating) if isinstance(min_rating, Real) else None,
            repeats=texts["repeats"] if texts.get("repeats") in (*REPEATS, AUTO) else None,
            rating_name=texts.get("rating_name"),
            time=BY_ORDER if texts.get("time") == BY_ORDER else None,
        )

    def as_attributes(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    @property
    def adds_up(self) -> bool:
        """Whether a pair's rating is the total of its rows. In such data a row without ratings counts 1."""
        return self.repeats in ("sum", "count")

    @property
    def uses_every_row(self) -> bool:
        """Whether a pair's rating depends on more than its latest row."""
        return self.adds_up or self.repeats == "mean"

    def is_name_of_rating(self, name: str) -> bool:
        """Tell whether `name` is the name of the ratings' column, or "rating", in any letter case."""
        return name.casefold() in ("rating", (self.rating_name or "rating").casefold())

    def combination(self, ratings: np.ndarray) -> str:
        """Return how to combine the `ratings` of rows that repeat a pair: "last", "sum" or "mean"."""
        if self.adds_up:
            # Under "count", the ratings of the rows are all 1.
            return "sum"
        if self.repeats == AUTO and not _are_on_rating_scale(ratings):
            column = "the ratings" if self.rating_name is None else f"the values of {self.rating_name!r}"
            raise DataError(
                f"Some pairs occur several times, and {column} are on no rating scale. To add them up, pass ",
                Argument("repeats", "sum"),
                "; to keep each pair's latest, ",
                Argument("repeats", "last"),
                ".",
            )
        return "mean" if self.repeats == "mean" else "last"

    def reach_min_rating(self, ratings: np.ndarray) -> np.ndarray:
        """Mark the ratings that make a link. Where there is a `min_rating`, NaN does not reach it."""
        if self.min_rating is None:
            return np.ones(len(ratings), bool)
        return ratings >= self.min_rating


def without_rules(graph_attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Return a graph's other attributes."""
    rule_names = Rules.of(graph_attributes).as_attributes()
    return {name: value for name, value in graph_attributes.items() if name not in rule_names}


def _are_on_rating_scale(numbers: np.ndarray) -> bool:
    known = numbers[~np.isnan(numbers)]
    return bool(((abs(known) <= _MAX_RATING) & (known * 2 % 1 == 0)).all())
