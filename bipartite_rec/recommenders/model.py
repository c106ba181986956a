"""A model's arguments and its fitting, with the hooks that the package's own models fill in."""

import inspect
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import CSR, Links, links_of
from bipartite_rec.engine.lists import Scorer, Sources, TieOrder
from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.files import PathLike
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency, merge
from bipartite_rec.progress import progress_bar
from bipartite_rec.recommenders.fitted import Fitted, Learned, Moved, copied, read_only, recency, sources_of
from bipartite_rec.recommenders.serving.given_scores import GivenScores
from bipartite_rec.recommenders.storage import write_model
from bipartite_rec.recommenders.walks.walk import Walk

_signature: Callable[[Any], inspect.Signature] = cache(inspect.signature)


class _Chosen(float):
    """The value that `fit` chose for an argument left as None. The next fit chooses again."""


class Relay(NamedTuple):
    """The users of an item, and what each passes on to it of a unit that reaches them, up to one factor."""

    users: np.ndarray
    shares: np.ndarray
    exact: bool  # whether the model itself works so; if not, the shares are those of a plain walk


class Model:
    """The half of `Recommender` that takes data in."""

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {}
    """The values that `tune` tries, by argument."""
    explained_by: ClassVar[str] = "item"
    """Whether the sources in `explain` are items or users."""
    personal: ClassVar[bool] = True
    """Whether the scores depend on the user."""
    trials: pd.DataFrame | None = None
    """On a model that `tune` returned: each combination that it tried, best first."""
    weight: str | None = None
    half_life: float | None = None
    _state: Fitted | None = None

    def fit(self, G: GraphLike) -> Self:
        """Learn from a bipartite graph or a `Biadjacency`, and return the model."""
        return self._fit(biadjacency_for([self], G, "rating"), G)

    def update(self, newer: GraphLike, repeats: str = "last") -> Self:
        """Return a new model on ``merge(model.graph, newer, repeats)``, with what was learned kept.

        New users and items get in. A model that learns nothing gives the lists of a fit on the merged data.
        """
        before = self._fitted
        B, model = merge(before.graph, newer, repeats), type(self)(**before.parameters)
        if self._defines("fit"):
            return model.fit(B)
        moved = Moved(B.users.get_indexer(before.graph.users), B.items.get_indexer(before.graph.items))
        return model._fit(B, B, model._carry_over(before, B, moved))

    def save(self, path: PathLike, *, keep: str | Iterable[str] = ()) -> None:
        """Write the fitted model, with its links, as arrays and JSON. `load_model` reads it.

        Of the data's attributes, the file has those that scores depend on, ratings, titles, genres and years.
        `keep` names any others to save.
        """
        fitted, model = self._fitted, type(self)
        if not model.__module__.startswith("bipartite_rec.") or self._defines("score_users"):
            raise UsageError(
                f"A model file holds no code, so it cannot hold your class {model.__name__}. Use pickle."
            )
        needed = *model(**fitted.parameters)._link_attributes(), "rating"
        kept = [keep] if isinstance(keep, str) else list(keep)
        write_model(path, model.__name__, fitted.parameters, fitted.graph, fitted.learned, needed, kept)

    @property
    def graph(self) -> Biadjacency:
        """The data that the model was fitted on, read-only."""
        return read_only(self._fitted.graph)

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments of the constructor. One that `fit` chose is None here; its attribute has it."""
        return {name: None if isinstance(value, _Chosen) else value for name, value in self._values().items()}

    @property
    def name(self) -> str:
        """The class, with any arguments that differ from their defaults."""
        return repr(self).removesuffix("()")

    def with_parameters(self, **changes: Any) -> Self:
        """An unfitted copy, with some arguments changed."""
        if unknown := changes.keys() - self.parameters.keys():
            known = ", ".join(self.parameters) or "none"
            raise UsageError(f"{type(self).__name__} has no argument {min(unknown)!r}. It has {known}.")
        return type(self)(**self.parameters | changes)

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        changed = {k: v for k, v in self._values().items() if not _is_default(v, defaults[k])}
        return f"{type(self).__name__}({', '.join(f'{k}={_short(v)}' for k, v in changed.items())})"

    # What a subclass from outside the package defines.

    def learn(self, B: Biadjacency) -> None:
        """For a subclass to define: keep, as attributes, what `score_users` needs of `B`. `fit` calls it."""

    def score_users(self, rows: np.ndarray) -> np.ndarray:
        """The scores of the users at `rows` of ``graph.matrix``, as a dense array of rows x items."""
        fitted, rows = self._fitted, np.asarray(rows)
        if isinstance(fitted.scorer, GivenScores):
            raise TypeError("Recommender has no scores of its own for super().score_users to give.")
        if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
            raise UsageError("score_users takes a list of row numbers. For one user by name, call scores.")
        users = np.arange(len(fitted.graph.users))[rows.astype(np.intp)]
        return fitted.scorer.scores(self._prepared(fitted.everyone.take(users)), slice(None))

    # What the package's own models define.

    def _link_attributes(self) -> tuple[str | None, ...]:
        """The edge attributes that the scores depend on."""
        return self.weight, None if self.half_life is None else "time"

    def _learn(self, B: Biadjacency, G: GraphLike) -> Learned:
        """Do the slow or random part of `fit`, whose arrays are saved. `G` is `B` as the caller gave it.

        A number under the name of an argument that is None becomes that attribute's value.
        """
        return {}

    def _carry_over(self, before: Fitted, B: Biadjacency, moved: Moved) -> Learned:
        """For `update`: what was learned `before`, made to fit the grown graph `B`."""
        return before.learned

    def _assemble(self, B: Biadjacency, links: Links, learned: Learned) -> tuple[Scorer, Sources]:
        """The arithmetic, and every user as its source. It runs at loading too, and draws nothing.

        `learned` may come from a file: take each array through `require_array`, here or in `_scorer`.
        """
        everyone = sources_of(links)
        if self.half_life is not None:
            everyone = everyone._replace(links=links.by_user.scaled(recency(B, self.weight, self.half_life)))
        return self._scorer(links, learned), everyone

    def _scorer(self, links: Links, learned: Learned) -> Scorer:
        """The arithmetic of a model that needs no more of the graph than its `links`."""
        raise TypeError(f"{type(self).__name__} must define score_users(rows), as Recommender's help shows.")

    def _popularity(self, links: Links, scorer: Scorer) -> TieOrder:
        return TieOrder.by(links.by_item.row_lengths)

    def _newcomers(self, baskets: CSR) -> Sources:
        """A source for each row of `baskets`, which holds distinct items, oldest first, or none."""
        owners = np.arange(baskets.n_rows).repeat(baskets.row_lengths)
        in_node_order = baskets._replace(indices=baskets.indices[np.lexsort((baskets.indices, owners))])
        return Sources(in_node_order, np.full(baskets.n_rows, -1), baskets.row_lengths.astype(float))

    def _prepared(self, sources: Sources) -> Sources:
        """Put `sources` in the terms of the scorer."""
        return sources

    def _refuse_leaks(self, train: Biadjacency) -> None:
        """Raise if the model's arguments know of links beyond `train`."""

    def _contributions(self, source: Sources, item: int) -> tuple[np.ndarray, np.ndarray]:
        """The items, or users, that the score of `item` comes from, and what each adds."""
        return source.links.indices, self._fitted.scorer.link_shares(self._prepared(source), item)

    def _reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        """For `items`, sources x n, the `k` links that add most to each; -1 for none."""
        if in_batch := getattr(self._fitted.scorer, "reasons", None):
            return in_batch(self._prepared(sources), items, k)
        # The GraphFilter of a format 1 file explains one score at a time.
        found = np.full((*items.shape, k), -1, np.int32)
        with progress_bar("Finding reasons", int((items >= 0).sum())) as bar:
            for row, place in np.argwhere(items >= 0):
                own, shares = self._contributions(sources.part(slice(row, row + 1)), items[row, place])
                best = own[np.argsort(-shares, kind="stable")[: min(k, np.count_nonzero(shares > 0))]]
                found[row, place, : len(best)] = best
                bar.update()
        return found

    # The shared machinery.

    def _values(self) -> dict[str, Any]:
        if lacking := [name for name in _defaults(type(self)) if not hasattr(self, name)]:
            raise TypeError(
                f"{type(self).__name__} must keep each argument of its constructor as an attribute of that "
                f"name, so that it can be copied. Add self.{lacking[0]} = {lacking[0]}."
            )
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def _defines(self, method: str) -> bool:
        """Whether the model's `method` comes from outside the package, or stands for code that does."""
        return getattr(type(self), method, None) is not getattr(Model, method, None)

    def _fit(self, B: Biadjacency, G: GraphLike, learned: Learned | None = None) -> Self:
        """A fit that fails leaves the model as it was."""
        before = vars(self).copy()
        try:
            if getattr(type(self).__init__, "__module__", "").startswith("bipartite_rec."):
                # An argument may have been assigned since, so check them again, and derive what follows.
                type(self).__init__(self, **self.parameters)
            self._state = self._state_for(copied(B), G, learned)
            if self._defines("learn"):
                self.learn(copied(B))
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _state_for(self, B: Biadjacency, G: GraphLike, learned: Learned | None) -> Fitted:
        # A subclass that only gives scores may mean anything by `weight`.
        only_given = self._defines("score_users") and not (
            self._defines("_scorer") or self._defines("_assemble")
        )
        parameters, weight = self.parameters, None if only_given else self.weight
        links = links_of(B.weighted(weight), weight is not None)
        if not len(links.by_user.indices):
            raise DataError(
                "The graph is empty: it has no links to learn from. Is ",
                Argument("min_rating", bare=True),
                " above every rating?",
            )
        learned = self._learn(B, G) if learned is None else learned
        for name in learned.keys() & parameters.keys():
            if parameters[name] is None:
                setattr(self, name, _Chosen(learned[name]))
        scorer, everyone = (
            (self._given_scores(B), sources_of(links)) if only_given else self._assemble(B, links, learned)
        )
        return Fitted(B, parameters, learned, links, scorer, everyone, self._popularity(links, scorer))

    def _fitted_copy(self, B: Biadjacency, G: GraphLike) -> Self:
        """A copy, fitted on `B`. `G` is `B` as the caller gave it."""
        copy = self.with_parameters()
        return copy.fit(copied(B)) if self._defines("fit") else copy._fit(B, G)

    @property
    def _fitted(self) -> Fitted:
        if self._state is None:
            advice = " Its own fit must call super().fit(G)." if self._defines("fit") else ""
            raise UsageError(f"This {type(self).__name__} is not fitted yet. Call .fit(G) first.{advice}")
        return self._state

    def _given_scores(self, B: Biadjacency) -> GivenScores:
        return GivenScores(self.name, len(B.items), self.score_users, getattr(self, "score_baskets", None))

    def _scoring(self, sources: Sources) -> tuple[Scorer, Sources]:
        """What scores `sources`, and they in its terms."""
        if self._defines("score_users"):
            return self._given_scores(self._fitted.graph), sources
        return self._fitted.scorer, self._prepared(sources)

    def _relay(self, item: int) -> Relay:
        links, scorer = self._fitted.links, self._fitted.scorer
        holders = links.by_item.part(slice(item, item + 1))
        if isinstance(scorer, Walk) and self.explained_by == "item":
            return Relay(holders.indices, holders.scaled(1 / scorer.user_sizes[holders.indices]).data, True)
        return Relay(holders.indices, holders.scaled(1 / links.user_degrees[holders.indices]).data, False)


def biadjacency_for(models: Collection[Model], G: GraphLike, *wanted: str) -> Biadjacency:
    """`G` with the edge attributes that `models` need, and with those `wanted` that any link has."""
    if not isinstance(G, nx.Graph):
        return as_biadjacency(G)
    if any(model._defines("score_users") for model in models):
        return Biadjacency.from_graph(G)
    B = as_biadjacency(G, *{name for model in models for name in model._link_attributes()} | set(wanted))
    present = {name: values for name, values in B.link_values.items() if any(v is not None for v in values)}
    return replace(B, link_values=present)


def _defaults(model: type) -> dict[str, Any]:
    arguments = _signature(model).parameters.values()
    return {a.name: a.default for a in arguments if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)}


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (isinstance(default, str | int | float | tuple) and (value == default) is True)


def _short(argument: Any) -> str:
    """A function by its name, and anything large by a word."""
    if argument is None or np.isscalar(argument) or isinstance(argument, Model):
        return repr(argument)
    return getattr(argument, "__name__", "given")
