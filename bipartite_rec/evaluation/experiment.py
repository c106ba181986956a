"""Fit models on training links, and see where the probe links land in their lists."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import rows_of
from bipartite_rec.errors import require_choice, require_count
from bipartite_rec.evaluation.align import aligned
from bipartite_rec.evaluation.metrics import AT_LENGTH, accuracy, variety
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.recommenders import Recommender

Models = Recommender | Iterable[Recommender] | Mapping[str, Recommender]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How each model did. `evaluate` makes it, and in Jupyter it displays the main columns of its table.

    Attributes
    ----------
    table
        A row for each model, by name: ``ranking_score``; ``hitting_rate@L``, ``precision@L``, ``recall@L``,
        ``ndcg@L``, ``coverage@L``, ``diversity@L`` and ``novelty@L`` for each length L;
        ``fit_seconds`` and ``rank_seconds``.
    """

    table: pd.DataFrame
    _users: pd.Index
    _items: pd.Index
    _candidates: np.ndarray
    _positions: list[np.ndarray]

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """A row for each model and probe link: model, user, item, position (from 1) and r."""
        links = np.tile(np.arange(len(self._users)), len(self.table))
        positions = np.concatenate(self._positions).astype(np.int64)
        return pd.DataFrame(
            {
                "model": self.table.index.repeat(len(self._users)),
                "user": self._users[links],
                "item": self._items[links],
                "position": positions,
                "r": positions / self._candidates[links],
            }
        )

    def _digest(self) -> tuple[str, pd.DataFrame]:
        lengths = [column.removeprefix("ndcg") for column in self.table if column.startswith("ndcg")]
        length = "@20" if "@20" in lengths else lengths[0]
        shown = self.table[["ranking_score", *(metric + length for metric in AT_LENGTH)]].round(4)
        return (
            f"{len(self._users):,} probe links. A lower ranking_score is better; .table has every column.",
            shown,
        )

    def __repr__(self) -> str:
        caption, shown = self._digest()
        return f"{caption}\n{shown.to_string()}"

    def _repr_html_(self) -> str:
        caption, shown = self._digest()
        return f"<p>{caption}</p>{shown.to_html()}"


def evaluate(
    models: Models,
    train: GraphLike,
    probe: GraphLike,
    *,
    at: int | Iterable[int] = (10, 20, 50, 100),
    hide_disliked: bool = False,
    executor: Any = None,
) -> Evaluation:
    """Fit a copy of each model on `train`, and measure how high it lists the links of `probe`.

    Parameters
    ----------
    models
        A list of models, or a dict of them by name.
    train, probe
        Graphs or `Biadjacency` objects with no link in common, such as `split` returns. They are
        matched by id, and a user or item that only the probe has joins without training links.
    at
        The list lengths to measure at.
    hide_disliked
        As in the papers, a user's candidates are all items without a training link to that user.
        This takes out the disliked ones too, as `Recommender.recommend` does.
    executor
        A Dask ``Client`` to rank on, in place of this machine's threads.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> train, probe = br.split(br.datasets.southern_women(), probe=0.2)
    >>> result = br.evaluate([br.GRM(), br.NBI()], train, probe, at=[3])
    >>> list(result.table.index), len(result.ranks)
    (['GRM', 'NBI'], 36)
    """
    named = _by_name(models)
    lengths = sorted({require_count("at", length) for length in (at if isinstance(at, Iterable) else [at])})
    if not lengths:
        raise ValueError("at must hold one list length at least, as in at=[10].")
    require_choice("hide_disliked", hide_disliked, (True, False))
    attributes = {name for model in named.values() for name in model._link_attributes()}
    B, held = aligned(as_biadjacency(train, *attributes), as_biadjacency(probe))
    for model in named.values():
        model._refuse_leaks(B)

    counts = np.diff(held.indptr)
    # Users with as many probe links share a block, whose work goes by its largest count.
    users = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
    hidden = B.matrix + (B.disliked > held) if hide_disliked and B.disliked is not None else B.matrix
    skip, sought = rows_of(hidden[users]), rows_of(held[users])
    owners = users.repeat(counts[users])
    in_node_order = np.argsort(owners, kind="stable")
    candidates = (len(B.items) - skip.lengths).repeat(counts[users])
    item_degrees = np.bincount(B.matrix.indices, minlength=len(B.items))

    rows, positions = [], []
    for model in named.values():
        started = time.perf_counter()
        copy = model.with_parameters()._fit(B, train)
        fitted = time.perf_counter()
        lists = copy._lists(copy._fitted.everyone.take(users), skip, lengths[-1], sought, executor)
        seconds = [fitted - started, time.perf_counter() - fitted]
        values = accuracy(lists.positions, counts[users], lengths) | variety(
            lists.items, item_degrees, len(B.users), lengths
        )
        by_length = [values[f"{metric}@{length}"] for metric in AT_LENGTH for length in lengths]
        rows.append([np.mean(lists.positions / candidates), *by_length, *seconds])
        positions.append(lists.positions[in_node_order])

    columns = [
        "ranking_score",
        *(f"{m}@{length}" for m in AT_LENGTH for length in lengths),
        "fit_seconds",
        "rank_seconds",
    ]
    table = pd.DataFrame(np.array(rows), pd.Index(list(named), name="model"), columns)
    return Evaluation(
        table, B.users.repeat(counts), B.items[held.indices], candidates[in_node_order], positions
    )


def _by_name(models: Models) -> dict[str, Recommender]:
    given = list(
        models.values()
        if isinstance(models, Mapping)
        else models
        if isinstance(models, Iterable)
        else [models]
    )
    if not given or not all(isinstance(model, Recommender) for model in given):
        raise ValueError(f"models must be a list or a dict of models, as in [NBI(), CF()], not {models!r}.")
    if isinstance(models, Mapping):
        return dict(models)
    named, seen = {}, Counter[str]()
    for model in given:
        seen[model.name] += 1
        named[model.name if seen[model.name] == 1 else f"{model.name} {seen[model.name]}"] = model
    return named
