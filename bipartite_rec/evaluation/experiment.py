"""Fit models on training links, and measure where the probe links land in their lists.

A model may be one of this package's, any object that can score users, or a table of ready-made lists. Each
gives a `Ranking` of the same users, from which the same metrics are computed.
"""

from __future__ import annotations

import copy
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.engine.csr import as_csr
from bipartite_rec.engine.lists import Query
from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_count
from bipartite_rec.evaluation.align import align
from bipartite_rec.evaluation.ready_lists import Ranking, rank_by_ready_lists
from bipartite_rec.evaluation.result import Evaluation, model_index
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.graph.arrow import from_arrow, is_table
from bipartite_rec.graph.biadjacency import link_numbers
from bipartite_rec.graph.item_choices import ItemChoice, read_item_choice
from bipartite_rec.holdout.metrics import AT_LENGTH, Placement, column_names, variety_of_lists
from bipartite_rec.recommenders import Forecast, Recommender
from bipartite_rec.recommenders.base import biadjacency_for, fit_copy, require_no_leak
from bipartite_rec.recommenders.candidates import Candidates


class Scoring(Protocol):
    """What `evaluate` needs of a model from elsewhere."""

    def fit(self, B: Biadjacency, /) -> Any: ...

    def score_users(self, rows: np.ndarray, /) -> Any: ...


Model: TypeAlias = Scoring | pd.DataFrame
NamedModels: TypeAlias = dict[Hashable, Recommender | pd.DataFrame]


def evaluate(
    models: Model | Iterable[Model] | Mapping[Any, Model],
    train: GraphLike,
    probe: GraphLike,
    *,
    at: int | Iterable[int] = (10, 20, 50, 100),
    among: Any = None,
    hide_disliked: bool = False,
    executor: Any = None,
) -> Evaluation:
    """Compare models: fit each on the training links, and measure how high it ranks the hidden links.

    Parameters
    ----------
    models : list or dict of models
        The models, in a list or in a dict by name. Copies are fitted, so yours do not change. A model may
        also be any object with the methods ``fit(B)`` and ``score_users(rows)``. The first gets a
        `Biadjacency`. The second gets row numbers of ``B.matrix``, and returns an array of rows x items. A
        table of ready-made lists, with the columns user, item and rank, counts as a model too.
    train : networkx.Graph or Biadjacency
        The links to learn from, as `split` returns them.
    probe : networkx.Graph or Biadjacency
        The hidden links. None of them may be in `train`. The two are matched by id, and the probe may have
        new users and items.
    at : int or list of int, default (10, 20, 50, 100)
        The list lengths at which to measure.
    among : list, dict, DataFrame or graph, optional
        Rank only these items. A list applies to everyone. A dict from user to items, a table with the columns
        user and item, or a graph gives each user's own. Probe links to other items do not count.
    hide_disliked : bool, default False
        Leave a user's disliked items out of the ranking, as ``recommend`` does. By default they are ranked
        too, as in the papers.
    executor : dask.distributed.Client, optional
        A Dask cluster to run on. By default the work runs on this machine's threads.

    Returns
    -------
    Evaluation
        Its ``table`` has a row of metrics for each model. A metric is NaN if ready-made lists are too short
        for it.

    See Also
    --------
    split : Hold out links for a test.
    cross_validate : Compare models on several splits.
    Evaluation.compare : Test whether models differ by more than luck.
    plot.hitting_rate : Draw the hits against the list length.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> train, probe = br.split(br.datasets.southern_women(), probe=0.2)
    >>> result = br.evaluate([br.GRM(), br.NBI()], train, probe, at=[3])
    >>> list(result.table.index), len(result.ranks)
    (['GRM', 'NBI'], 36)
    """
    named = by_name(models)
    lengths = _list_lengths(at)
    require_choice("hide_disliked", hide_disliked, (True, False))
    B, held_out = _checked_links(named, train, probe)
    choice = read_item_choice(among, B, "raise")
    has_later_probe = _is_wholly_later(B, probe, named)
    experiment = _Experiment(B, _among(held_out, choice), lengths, hide_disliked, choice, has_later_probe)
    outcomes = experiment.run(named, train, executor)
    placements = {name: outcome.placement for name, outcome in outcomes.items()}
    return Evaluation(_metrics_table(outcomes, lengths), lengths, experiment.link_table(), placements)


def _list_lengths(at: int | Iterable[int]) -> list[int]:
    """Return the distinct lengths in `at`, in ascending order."""
    given = at if isinstance(at, Iterable) else [at]
    lengths = sorted({require_count("at", length) for length in given})
    if not lengths:
        raise UsageError("Give one list length at least, as in ", Argument("at", [10]), ".")
    return lengths


def _checked_links(
    named: NamedModels, train: GraphLike, probe: GraphLike
) -> tuple[Biadjacency, sparse.csr_array]:
    """Return the training graph and the probe's links in one shape, unless a model has seen the probe."""
    recommenders = [model for model in named.values() if isinstance(model, Recommender)]
    B, held_out = align(biadjacency_for(recommenders, train), as_biadjacency(probe))
    for model in recommenders:
        require_no_leak(model, B)
    return B, held_out


def _among(links: sparse.csr_array, choice: ItemChoice) -> sparse.csr_array:
    """Return the probe links that are candidates."""
    kept = choice.chosen_of(links)
    if not kept.nnz:
        raise DataError(
            "No probe link is in ", Argument("among"), ". It must hold the items to be found too."
        )
    return kept


def _is_wholly_later(B: Biadjacency, probe: GraphLike, named: NamedModels) -> bool:
    """Tell whether the probe begins after the last training link, if that matters to any model."""
    if not any(isinstance(model, Forecast) for model in named.values()):
        return False
    probe_times = as_biadjacency(probe, "time").link_values.get("time")
    if probe_times is None or pd.isna(probe_times).any():
        return False
    return bool(probe_times.min() >= link_numbers(B, "time", "Forecast").max())


class _Outcome(NamedTuple):
    """How one model did."""

    placement: Placement
    columns: dict[str, float]  # Its row of the table, without the columns that it has no value for.


class _Experiment:
    """The task that every model is given: to rank the items for each user who has probe links."""

    def __init__(
        self,
        B: Biadjacency,
        held_out: sparse.csr_array,
        lengths: list[int],
        hide_disliked: bool,
        among: ItemChoice,
        has_later_probe: bool,
    ) -> None:
        self.B = B
        self.held_out = held_out
        self.lengths = lengths
        self.has_later_probe = has_later_probe
        self.item_degrees = np.bincount(B.matrix.indices, minlength=len(B.items))
        self.link_counts = np.diff(held_out.indptr)

        # The work on a block goes by its user with the most probe links, so similar counts are put together.
        by_link_count = np.argsort(self.link_counts, kind="stable")
        self.users = by_link_count[self.link_counts[by_link_count] > 0]
        self.probe = as_csr(held_out[self.users])
        # This order brings the links of `probe` back into the order of `held_out`.
        self.link_order = np.argsort(self.users.repeat(self.link_counts[self.users]), kind="stable")

        hidden = B.matrix
        if hide_disliked and B.disliked is not None:
            # A disliked item that is also a probe link stays a candidate.
            hidden = hidden + (B.disliked > held_out)
        self.exclude = as_csr(hidden[self.users])
        self.candidates: Candidates = among.for_everyone
        if among.by_user is not None:
            self.candidates = as_csr(among.by_user.matrix[self.users])
        user_candidate_counts = among.counts(len(B.items)) - np.diff(among.chosen_of(hidden).indptr)
        self.candidate_counts = user_candidate_counts.repeat(self.link_counts)

    def run(self, named: NamedModels, train: GraphLike, executor: Any) -> dict[Hashable, _Outcome]:
        """Return the outcome of each model, in their order. `train` is the graph as the caller gave it."""
        outcomes = {}
        # Ready-made lists go first, so that a fault in one shows before any long fit.
        for name, model in named.items():
            if isinstance(model, pd.DataFrame):
                outcomes[name] = self._run_ready_lists(name, model)
        for name, model in named.items():
            if isinstance(model, Recommender):
                outcomes[name] = self._run_model(model, train, executor)
        return {name: outcomes[name] for name in named}

    def _run_ready_lists(self, name: Hashable, frame: pd.DataFrame) -> _Outcome:
        ranking = rank_by_ready_lists(
            name,
            frame,
            self.B,
            users=self.users,
            exclude=self.exclude,
            probe=self.probe,
            candidates=self.candidates,
            n=self.lengths[-1],
        )
        return self._measure(ranking, timings={})

    def _run_model(self, model: Recommender, train: GraphLike, executor: Any) -> _Outcome:
        start_time = time.perf_counter()
        fitted = fit_copy(model, self.B, train)
        fitted_time = time.perf_counter()
        sources = fitted.scorer.all_users.take(self.users)
        if not self.has_later_probe:
            fitted = replace(fitted, scorer=fitted.scorer.as_of_last_links())
        query = Query(sources, self.exclude, fitted.scorer.tie_order, self.lengths[-1], self.probe)
        lists = fitted.lists(query, executor, self.candidates)
        timings = {"fit_seconds": fitted_time - start_time, "rank_seconds": time.perf_counter() - fitted_time}
        return self._measure(Ranking(lists.items, lists.positions), timings)

    def _measure(self, ranking: Ranking, timings: dict[str, float]) -> _Outcome:
        placement = Placement(
            link_counts=self.link_counts[self.link_counts > 0],
            candidate_counts=self.candidate_counts,
            positions=ranking.positions[self.link_order],
            max_length=ranking.max_length,
        )
        covered_lengths = [length for length in self.lengths if length <= ranking.max_length]
        variety = variety_of_lists(ranking.top_items, self.item_degrees, len(self.B.users), covered_lengths)
        return _Outcome(placement, placement.accuracy(self.lengths) | variety | timings)

    def link_table(self) -> pd.DataFrame:
        """Return a row for each probe link: its user, its item, and how many training links each has."""
        user_degrees = np.diff(self.B.matrix.indptr)
        return pd.DataFrame(
            {
                "user": self.B.users.repeat(self.link_counts),
                "item": self.B.items[self.held_out.indices],
                "user_degree": user_degrees.repeat(self.link_counts),
                "item_degree": self.item_degrees[self.held_out.indices],
                "split": 0,
            }
        )


def _metrics_table(outcomes: dict[Hashable, _Outcome], lengths: list[int]) -> pd.DataFrame:
    columns = [*column_names(AT_LENGTH, lengths), "fit_seconds", "rank_seconds"]
    rows = [[outcome.columns.get(column, np.nan) for column in columns] for outcome in outcomes.values()]
    return pd.DataFrame(np.array(rows), model_index(list(outcomes)), columns)


# The argument `models`.


def by_name(models: Any) -> NamedModels:
    """Return the models, in their order, under the names that their rows get."""
    if isinstance(models, Mapping):
        named = {name: _checked_model(model) for name, model in models.items()}
    elif _is_single_model(models):
        named = _with_default_names([models])
    else:
        named = _with_default_names(models)
    if not named:
        raise UsageError("models must be a list or a dict of one model at least, as in [NBI(), CF()].")
    return named


def _is_single_model(models: Any) -> bool:
    return (
        is_table(models)
        or isinstance(models, str)
        or hasattr(models, "fit")
        or not isinstance(models, Iterable)
    )


def _with_default_names(models: Iterable[Any]) -> NamedModels:
    """Return each model under its own name. A name that repeats gets a number, as in "NBI 2"."""
    named: NamedModels = {}
    name_counts = Counter[str]()
    for model in map(_checked_model, models):
        name = model.name if isinstance(model, Recommender) else "lists"
        name_counts[name] += 1
        if name_counts[name] > 1:
            name = f"{name} {name_counts[name]}"
        named[name] = model
    return named


def _checked_model(model: Any) -> Recommender | pd.DataFrame:
    model = from_arrow(model)
    if isinstance(model, Recommender | pd.DataFrame):
        return model
    has_methods = all(callable(getattr(model, method, None)) for method in ("fit", "score_users"))
    if has_methods and not isinstance(model, type):
        return ExternalModel(model)
    raise UsageError(
        "models must be a list or a dict of models such as NBI(), of objects with fit(B) and "
        f"score_users(rows), or of tables with the columns user, item and rank, not of {model!r:.80}."
    )


class ExternalModel(Recommender):
    """A `Recommender` made of any object with ``fit(B)`` and ``score_users(rows)``.

    It fits a copy of that object, so the caller's stays as it was.
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def learn(self, B: Biadjacency) -> None:
        try:
            self._copy = copy.deepcopy(self.model)
        except TypeError:
            # The object holds something that cannot be copied, such as a lock or a connection.
            self._copy = copy.copy(self.model)
        self._copy.fit(B)

    def score_users(self, rows: np.ndarray) -> np.ndarray:
        return self._copy.score_users(rows)

    @property
    def name(self) -> str:
        return type(self.model).__name__
