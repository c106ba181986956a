"""What an evaluation found: the table, differences with their intervals, and the metrics by segment."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bipartite_rec.errors import require_choice, require_count
from bipartite_rec.holdout.metrics import ACCURACY, AT_LENGTH, Placement, column_names, parse_metric

SEGMENTS = ("user_degree", "item_degree")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How each model did. `evaluate` makes it, and in Jupyter it displays the main columns of its table.

    Attributes
    ----------
    table
        A row for each model, by name: ``ranking_score``; ``hitting_rate@L``, ``precision@L``, ``recall@L``,
        ``ndcg@L``, ``map@L``, ``mrr@L``, ``coverage@L``, ``diversity@L`` and ``novelty@L`` for each
        length L; ``fit_seconds`` and ``rank_seconds``.
    """

    table: pd.DataFrame
    _lengths: list[int]
    _links: pd.DataFrame  # a row for each probe link: user, item, and the training links of each
    _placements: dict[Hashable, Placement]

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """A row for each model and probe link: model, user, item, position (from 1) and r.

        The last two are NaN for a link that a ready-made list lacks.
        """
        placed = self._placements.values()
        links = np.tile(np.arange(len(self._links)), len(placed))
        positions = np.concatenate([placement.positions for placement in placed])
        return pd.DataFrame(
            {
                "model": self.table.index.repeat(len(self._links)),
                "user": self._links["user"].array[links],
                "item": self._links["item"].array[links],
                "position": positions if np.isnan(positions).any() else positions.astype(np.int64),
                "r": positions / np.concatenate([placement.candidates for placement in placed]),
            }
        )

    def compare(self, baseline: Hashable, metric: str = "ndcg@20") -> pd.DataFrame:
        """How far each other model is from `baseline`, with a 95% interval, paired by user.

        Parameters
        ----------
        baseline
            A model's name in the table.
        metric
            "ranking_score", or hitting_rate, precision, recall, ndcg, map or mrr at any length.

        Returns
        -------
        pandas.DataFrame
            By model: ``difference`` (that model − `baseline`), ``low`` and ``high``. Where the interval
            holds 0, these users cannot tell the two apart.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> result = br.evaluate([br.GRM(), br.NBI()], *br.split(br.datasets.southern_women(), probe=0.2))
        >>> list(result.compare("GRM", metric="recall@3").loc["NBI"].index)
        ['difference', 'low', 'high']
        """
        if not (isinstance(baseline, Hashable) and baseline in self._placements):
            require_choice("baseline", baseline, list(self._placements))
        _, length = parse_metric(metric, ACCURACY)
        values = {name: placed.by_user([length])[metric] for name, placed in self._placements.items()}
        base, weights = values.pop(baseline), self._placements[baseline].weights(metric)
        rows = [_mean_with_interval(own - base, weights) for own in values.values()]
        return pd.DataFrame(rows, model_index(list(values)), ["difference", "low", "high"], dtype=float)

    def by(self, segment: str, groups: int = 4) -> pd.DataFrame:
        """The accuracy for light to heavy users, or for tail to head items.

        Parameters
        ----------
        segment
            "user_degree" or "item_degree": the number of training links.
        groups
            How many ranges of degree, with about as many users in each, or for items as many probe links.
            Equal degrees stay together, so there may be fewer. Degree 0 is a further group.

        Returns
        -------
        pandas.DataFrame
            By model and range, such as "1 to 19": the group's ``users`` and probe ``links``, and each
            metric of accuracy as if the probe held those links alone.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> result = br.evaluate([br.NBI()], *br.split(br.datasets.southern_women(), probe=0.2))
        >>> int(result.by("user_degree", groups=2).loc["NBI", "links"].sum())
        18
        """
        require_choice("segment", segment, SEGMENTS)
        degrees = self._links[segment].to_numpy()
        counted = degrees[~self._links["user"].duplicated()] if segment == "user_degree" else degrees
        numbers = np.searchsorted(_upper_bounds(counted, require_count("groups", groups)), degrees)
        masks = {_range_of(degrees[numbers == n]): numbers == n for n in np.unique(numbers)}
        parts = [placed.only(mask) for placed in self._placements.values() for mask in masks.values()]
        rows = [
            {"users": len(part.counts), "links": len(part.positions)} | part.accuracy(self._lengths)
            for part in parts
        ]
        # Levels in this order, not the alphabet's, keep the ranges rising through `unstack`.
        index = pd.MultiIndex(
            [self.table.index, list(masks)],
            divmod(np.arange(len(rows)), len(masks)),
            names=["model", segment],
        )
        return pd.DataFrame(rows, index, ["users", "links", *column_names(ACCURACY, self._lengths)])

    def _digest(self) -> tuple[str, pd.DataFrame]:
        reach = min(placed.reach for placed in self._placements.values())
        length = 20 if 20 in self._lengths and reach >= 20 else self._lengths[0]
        degrees = self._links.drop_duplicates("user")["user_degree"]
        cold = f", {new:,} of whom have no training link" if (new := (degrees == 0).sum()) else ""
        return (
            f"{len(self._links):,} probe links of {len(degrees):,} users{cold}. "
            "A lower ranking_score is better; .table has every column.",
            self.table[column_names(AT_LENGTH, [length])].round(4),
        )

    def __repr__(self) -> str:
        caption, shown = self._digest()
        return f"{caption}\n{shown.to_string()}"

    def _repr_html_(self) -> str:
        caption, shown = self._digest()
        return f"<p>{caption}</p>{shown.to_html()}"


def model_index(names: list[Hashable]) -> pd.Index:
    return pd.Index(names, name="model", tupleize_cols=False)


def _mean_with_interval(values: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """Student's 95% interval on the jackknife's error, which for equal weights is the usual one."""
    from scipy.special import stdtrit

    total = weights.sum()
    mean = np.average(values, weights=weights)
    if len(values) < 2:
        return mean, np.nan, np.nan
    error = np.sqrt(len(values) - 1) * np.std(weights * (values - mean) / (total - weights))
    # A few heavy users are fewer independent witnesses than their number: Kish's effective sample size.
    witnesses = max(1 / ((weights / total) ** 2).sum(), 2)
    margin = stdtrit(witnesses - 1, 0.975) * error
    return mean, mean - margin, mean + margin


def _upper_bounds(degrees: np.ndarray, groups: int) -> list[int]:
    """The highest degree of each group. A degree that overfills one group leaves the rest to be shared."""
    bounds, left = [0], degrees[degrees > 0]
    while len(left):
        values, counts = np.unique(left, return_counts=True)
        even_share = len(left) / (groups + 1 - len(bounds))
        bounds.append(values[np.abs(counts.cumsum() - even_share).argmin()])
        left = left[left > bounds[-1]]
    return bounds


def _range_of(degrees: np.ndarray) -> str:
    low, high = degrees.min(), degrees.max()
    return f"{low}" if low == high else f"{low} to {high}"
