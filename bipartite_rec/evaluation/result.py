"""The result of an evaluation: its table, the differences between models, and the metrics by segment.

The position of every probe link is kept, so that comparisons and segments need no second fit.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bipartite_rec.errors import require_choice, require_count
from bipartite_rec.holdout.metrics import ACCURACY, AT_LENGTH, Placement, column_names, parse_metric
from bipartite_rec.notebook_html import frame_table, paragraph
from bipartite_rec.plurals import counted

SEGMENTS = ("user_degree", "item_degree")
# The summary shows the columns of this length, if the evaluation has them.
_SUMMARY_LENGTH = 20
# A two-sided 95% interval ends at this quantile.
_UPPER_QUANTILE = 0.975


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The accuracy of several models. `evaluate` and `cross_validate` make it.

    In Jupyter it displays the main columns of its table.

    Attributes
    ----------
    table
        A row for each model, with the columns below. For several splits, they are the means. L is the length
        of the lists, and a hit is a hidden link that is in its user's list. If in doubt, read ``ndcg@20``.

        - ``ndcg@L``: from 0 to 1. It counts a user's hits, and more so the nearer they are to the top.
        - ``recall@L``: the share of a user's hidden links that are hits, averaged over the users.
        - ``hitting_rate@L``: the share of all hidden links that are hits, so active users count more.
        - ``precision@L``: the share of a list that consists of hits.
        - ``map@L``: the mean average precision, which also rewards hits near the top.
        - ``mrr@L``: 1 divided by the position of a user's first hit, averaged over the users.
        - ``ranking_score``: how far down the whole ranking a hidden link is. Lower is better, and a random
          order gives 0.5.
        - ``coverage@L``: the share of all items that are in some list.
        - ``diversity@L``: from 0 to 1, how much two users' lists differ.
        - ``novelty@L``: how rare the listed items are. An item scores n if 1 user in 2^n has it.
        - ``fit_seconds``, ``rank_seconds``: the time to fit, and the time to rank.

    See Also
    --------
    evaluate : Compare the accuracy of models.
    plot.compare : Draw the differences between models.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> result = br.evaluate([br.GRM(), br.NBI()], *br.split(G, probe=0.2), at=3)
    >>> result.table[["ranking_score", "recall@3"]].round(2)
           ranking_score  recall@3
    model
    GRM             0.40      0.58
    NBI             0.26      0.80
    """

    table: pd.DataFrame
    _lengths: list[int]
    _links: pd.DataFrame  # A row for each probe link: user, item, user_degree, item_degree and split.
    _placements: dict[Hashable, Placement]
    _tables: list[pd.DataFrame] | None = None  # The table of each split, if there are several.

    @cached_property
    def folds(self) -> pd.DataFrame:
        """A row for each ``split``, from 0, and each ``model``, with the columns of `table`."""
        tables = self._tables or [self.table]
        parts = [table.reset_index().assign(split=number) for number, table in enumerate(tables)]
        return pd.concat(parts, ignore_index=True)[["split", "model", *self.table]]

    @property
    def _user_rows(self) -> pd.DataFrame:
        """The first of `_links` for each user in each split, in the order of a placement's users."""
        return self._links.drop_duplicates(["split", "user"])

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """A row for each model and probe link: model, user, item, position (from 1) and r.

        The last two are NaN for a link that a ready-made list lacks.
        """
        placements = self._placements.values()
        links = np.tile(np.arange(len(self._links)), len(placements))
        positions = np.concatenate([placement.positions for placement in placements])
        candidate_counts = np.concatenate([placement.candidate_counts for placement in placements])
        return pd.DataFrame(
            {
                "model": self.table.index.repeat(len(self._links)),
                "user": self._links["user"].array[links],
                "item": self._links["item"].array[links],
                "position": positions if np.isnan(positions).any() else positions.astype(np.int64),
                "r": positions / candidate_counts,
            }
        )

    def compare(self, baseline: Hashable, metric: str = "ndcg@20") -> pd.DataFrame:
        """Test whether the other models differ from one model by more than luck.

        Parameters
        ----------
        baseline : str
            The name of the model to compare with, as in the table.
        metric : str, default "ndcg@20"
            "ranking_score", or one of hitting_rate, precision, recall, ndcg, map and mrr with a list length,
            as in "recall@10".

        Returns
        -------
        pandas.DataFrame
            A row for each other model. ``difference`` is its metric minus that of `baseline`. ``low`` and
            ``high`` bound a 95% interval, paired by user. If the interval holds 0, the data cannot tell the
            two models apart.

        See Also
        --------
        plot.compare : Draw the differences between models.
        Evaluation.by : Break the accuracy down by degree.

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
        user_values = {
            name: placement.accuracy_by_user([length])[metric] for name, placement in self._placements.items()
        }
        baseline_values = user_values.pop(baseline)
        weights = self._placements[baseline].user_weights(metric)
        # A user who is in several splits is still one user, or the interval would be too narrow.
        users = pd.factorize(self._user_rows["user"])[0]
        user_weights = np.bincount(users, weights)
        rows = []
        for values in user_values.values():
            differences = np.bincount(users, weights * (values - baseline_values)) / user_weights
            rows.append(_mean_with_interval(differences, user_weights))
        return pd.DataFrame(rows, model_index(list(user_values)), ["difference", "low", "high"], dtype=float)

    def by(self, segment: str, groups: int = 4) -> pd.DataFrame:
        """Break the accuracy down by how active the users are, or by how popular the items are.

        Parameters
        ----------
        segment : {"user_degree", "item_degree"}
            Whether to group the users or the items, by their number of training links.
        groups : int, default 4
            The number of groups. Each has about as many users, or for items as many probe links. Equal
            degrees stay together, so there may be fewer. Degree 0 is an extra group.

        Returns
        -------
        pandas.DataFrame
            By model and range, such as "1 to 19": the group's ``users`` and probe ``links``, and each
            metric of accuracy as if the probe held those links alone.

        See Also
        --------
        Evaluation.compare : Test whether models differ by more than luck.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> result = br.evaluate([br.NBI()], *br.split(br.datasets.southern_women(), probe=0.2))
        >>> int(result.by("user_degree", groups=2).loc["NBI", "links"].sum())
        18
        """
        require_choice("segment", segment, SEGMENTS)
        masks = self._segment_masks(segment, require_count("groups", groups))
        rows = []
        for placement in self._placements.values():
            for mask in masks.values():
                part = placement.select(mask)
                sizes = {"users": len(part.link_counts), "links": len(part.positions)}
                rows.append(sizes | part.accuracy(self._lengths))
        # `MultiIndex.from_product` would sort the ranges as text, and `unstack` would keep that order.
        model_codes, range_codes = np.divmod(np.arange(len(rows)), len(masks))
        index = pd.MultiIndex(
            levels=[self.table.index, list(masks)], codes=[model_codes, range_codes], names=["model", segment]
        )
        return pd.DataFrame(rows, index, ["users", "links", *column_names(ACCURACY, self._lengths)])

    def _segment_masks(self, segment: str, n_groups: int) -> dict[str, np.ndarray]:
        """Return a mask of the probe links for each range of degrees, by its label, in ascending order."""
        link_degrees = self._links[segment].to_numpy()
        if segment == "user_degree":
            degrees_to_divide = self._user_rows["user_degree"].to_numpy()
        else:
            degrees_to_divide = link_degrees
        link_groups = np.searchsorted(_upper_bounds(degrees_to_divide, n_groups), link_degrees)
        masks = [link_groups == group for group in np.unique(link_groups)]
        return {_range_label(link_degrees[mask]): mask for mask in masks}

    def _summary(self) -> tuple[str, pd.DataFrame]:
        """Return a caption, and the columns of the table at one length."""
        user_degrees = self._user_rows["user_degree"]
        n_cold_users = (user_degrees == 0).sum()
        caption = f"{counted(len(self._links), 'probe links')} of {counted(len(user_degrees), 'users')}"
        if self._tables is not None:
            caption = f"Means over {counted(len(self._tables), 'splits')}. In all, {caption}"
        if n_cold_users:
            caption += f", {n_cold_users:,} of them without a training link"
        caption += ". Higher is better, except for ranking_score. If in doubt, read ndcg. "
        caption += "help(br.Evaluation) explains each metric, and .table has them all."

        max_length = min(placement.max_length for placement in self._placements.values())
        if _SUMMARY_LENGTH in self._lengths and max_length >= _SUMMARY_LENGTH:
            length = _SUMMARY_LENGTH
        else:
            length = self._lengths[0]
        return caption, self.table[column_names(AT_LENGTH, [length])].round(4)

    def __repr__(self) -> str:
        caption, table = self._summary()
        return f"{caption}\n{table.to_string()}"

    def _repr_html_(self) -> str:
        caption, table = self._summary()
        return paragraph(caption) + frame_table(table)


def pooled(results: list[Evaluation]) -> Evaluation:
    """Join the evaluations of the same models on several splits."""
    first = results[0]
    tables = [result.table for result in results]
    means = pd.DataFrame(np.mean(tables, axis=0), first.table.index, first.table.columns)
    links = [result._links.assign(split=number) for number, result in enumerate(results)]
    placements = {
        name: Placement.concatenate([result._placements[name] for result in results])
        for name in first._placements
    }
    return Evaluation(means, first._lengths, pd.concat(links, ignore_index=True), placements, tables)


def model_index(names: list[Hashable]) -> pd.Index:
    """Return the index of a table by model. A name that is a tuple stays one label."""
    return pd.Index(names, name="model", tupleize_cols=False)


def _mean_with_interval(values: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """Return a weighted mean, and the two ends of Student's 95% interval around it.

    The standard error is the jackknife's, which for equal weights is the usual one.
    """
    from scipy.special import stdtrit

    total_weight = weights.sum()
    mean = np.average(values, weights=weights)
    if len(values) < 2:
        return mean, np.nan, np.nan
    leave_one_out_shifts = weights * (values - mean) / (total_weight - weights)
    standard_error = np.sqrt(len(values) - 1) * np.std(leave_one_out_shifts)
    # If a few heavy users dominate, the sample is worth less than its size. This is Kish's effective size.
    effective_size = max(1 / ((weights / total_weight) ** 2).sum(), 2)
    margin = stdtrit(effective_size - 1, _UPPER_QUANTILE) * standard_error
    return mean, mean - margin, mean + margin


def _upper_bounds(degrees: np.ndarray, n_groups: int) -> list[int]:
    """Return the highest degree of each group, after a first group for degree 0.

    Each group takes as nearly as it can an even share of what remains. So if one common degree overfills
    a group, the later groups divide the rest evenly.
    """
    bounds = [0]
    remaining = degrees[degrees > 0]
    while len(remaining):
        distinct, counts = np.unique(remaining, return_counts=True)
        groups_left = n_groups + 1 - len(bounds)
        even_share = len(remaining) / groups_left
        bound = distinct[np.abs(counts.cumsum() - even_share).argmin()]
        bounds.append(bound)
        remaining = remaining[remaining > bound]
    return bounds


def _range_label(degrees: np.ndarray) -> str:
    low = degrees.min()
    high = degrees.max()
    return f"{low}" if low == high else f"{low} to {high}"
