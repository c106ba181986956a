"""What every model can do, written once."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.engine.csr import Links, Rows, links_of, one_row, rows_of, side_by_side, starts_of
from bipartite_rec.engine.lists import Lists, Popularity, Scorer, Sources
from bipartite_rec.errors import DataError, require_count
from bipartite_rec.files import PathLike
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.memory import require_memory
from bipartite_rec.recommenders.storage import write_model

Learned = dict[str, np.ndarray]
_ROW_BYTES = 80
_signature: Callable[[Any], inspect.Signature] = cache(inspect.signature)


@dataclass
class Fitted:
    """All that a model holds after `fit`."""

    graph: Biadjacency
    learned: Learned
    scorer: Scorer
    everyone: Sources
    popularity: Popularity

    @cached_property
    def seen(self) -> Rows:
        """What each user has or disliked."""
        B = self.graph
        return (
            rows_of(B.matrix) if B.disliked is None else side_by_side(rows_of(B.matrix), rows_of(B.disliked))
        )


class Recommender(ABC):
    """The contract of every model.

    A user or an item may be named by its id, the id as text, its node name or its title. A list
    never holds an item that the user has or disliked. Equal scores go to the item with more links,
    then to the first in node order, so a user with no links gets the popular items. Scores are float32.

    A subclass keeps each argument of its constructor as an attribute of that name,
    and defines `_scorer`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0, 0], [1, 1, 0], [0, 1, 1]], ["ann", "bob", "cy"], "xyz")
    >>> br.NBI().fit(B).recommend("ann")
      user item  rank  score
    0  ann    y     1   0.25
    1  ann    z     2   0.00
    """

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {}
    """The values that `tune` tries, by argument."""
    explained_by: ClassVar[str] = "item"
    """Whether the sources in `explain` are items or users."""
    trials: pd.DataFrame | None = None
    """On a model that `tune` returned: each combination that it tried, best first."""
    weight: str | None = None
    half_life: float | None = None
    _state: Fitted | None = None

    def fit(self, G: GraphLike) -> Self:
        """Learn from a bipartite graph or a `Biadjacency`, and return the model."""
        return self._fit(as_biadjacency(G, *self._link_attributes()), G)

    def recommend(self, user: Hashable, n: int = 10, among: Iterable[Hashable] | None = None) -> pd.DataFrame:
        """The best `n` items for `user`, out of `among` if given: user, item, rank, score and any title."""
        users = np.array([self.graph.user_side.locate(user)])
        skip = self._fitted.seen.part(slice(users[0], users[0] + 1))
        if among is not None:
            barred = np.ones(len(self.graph.items), bool)
            barred[self.graph.item_side.locate_all(among)] = False
            barred[skip.columns] = True
            skip = one_row(np.flatnonzero(barred))
        return self._table(self.graph.users[users], self._lists(self._fitted.everyone.take(users), skip, n))

    def recommend_all(
        self, n: int = 10, users: Iterable[Hashable] | None = None, *, executor: Any = None
    ) -> pd.DataFrame:
        """The lists of every user, or of `users`, in one table. `executor` is a Dask ``Client``."""
        ids, sources, skip = self.graph.users, self._fitted.everyone, self._fitted.seen
        if users is not None:
            chosen = pd.unique(self.graph.user_side.locate_all(users))
            ids, sources, skip = ids[chosen], sources.take(chosen), skip.take(chosen)
        return self._table(ids, self._lists(sources, skip, n, executor=executor))

    def recommend_for(
        self, items: Iterable[Hashable], n: int = 10, *, disliked: Iterable[Hashable] = ()
    ) -> pd.DataFrame:
        """The list for a newcomer who likes `items`, with None as ``user``. The model does not change."""
        liked = np.unique(self.graph.item_side.locate_all(items))
        skip = one_row(np.union1d(liked, self.graph.item_side.locate_all(disliked)))
        newcomer = Sources(one_row(liked), np.array([-1]), np.array([float(len(liked))]))
        return self._table(pd.Index([None]), self._lists(newcomer, skip, n))

    def similar(self, item: Hashable, n: int = 10) -> pd.DataFrame:
        """The list for someone who likes `item` alone."""
        return self.recommend_for([item], n)

    def scores(self, user: Hashable) -> pd.Series:
        """The score of every item for `user`, by id, the user's own items included."""
        source = self._fitted.everyone.take(np.array([self.graph.user_side.locate(user)]))
        scores = self._fitted.scorer.scores(self._prepared(source), slice(None))[0]
        return pd.Series(scores, index=self.graph.items.rename("item"), name="score")

    def explain(self, user: Hashable, item: Hashable) -> pd.DataFrame:
        """Split the score of `item` by its sources, largest first: source, contribution and any title.

        The sources are the user's own items; for CF and RACD the neighbors, and for GRM all users,
        who have `item`. Those that contribute nothing are left out.
        """
        source = self._fitted.everyone.take(np.array([self.graph.user_side.locate(user)]))
        sources, shares = self._contributions(source, self.graph.item_side.locate(item))
        order = np.lexsort((sources, -shares))
        order = order[shares[order] != 0]
        side = self.graph.item_side if self.explained_by == "item" else self.graph.user_side
        columns = {"source": side.ids[sources[order]], "contribution": shares[order].astype(float)}
        if side.titles is not None:
            columns["title"] = side.title_column.take(sources[order])
        return pd.DataFrame(columns)

    def save(self, path: PathLike) -> None:
        """Write the fitted model, with its graph, as arrays and JSON. `load_model` reads it."""
        write_model(path, type(self).__name__, self.parameters, self.graph, self._fitted.learned)

    @property
    def graph(self) -> Biadjacency:
        """The data that the model was fitted on."""
        return self._fitted.graph

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments of the constructor."""
        return {name: getattr(self, name) for name in _signature(type(self)).parameters}

    @property
    def name(self) -> str:
        """The class, with any arguments that differ from their defaults."""
        return repr(self).removesuffix("()")

    def with_parameters(self, **changes: Any) -> Self:
        """An unfitted copy, with some arguments changed."""
        if unknown := changes.keys() - self.parameters.keys():
            known = ", ".join(self.parameters) or "none"
            raise ValueError(f"{type(self).__name__} has no argument {min(unknown)!r}. It has {known}.")
        return type(self)(**self.parameters | changes)

    def __repr__(self) -> str:
        defaults = _signature(type(self)).parameters
        changed = {k: v for k, v in self.parameters.items() if v != defaults[k].default}
        arguments = ", ".join(f"{k}={_short(v)}" for k, v in changed.items())
        return f"{type(self).__name__}({arguments})"

    # What a subclass defines.

    @abstractmethod
    def _scorer(self, links: Links, learned: Learned) -> Scorer:
        """Build the arithmetic. This runs at `fit` and again at loading, so it is quick and draws nothing."""

    def _learn(self, B: Biadjacency, G: GraphLike) -> Learned:
        """Do the slow or random part of `fit`, whose arrays are saved. `G` is `B` as the caller gave it."""
        return {}

    def _prepared(self, sources: Sources) -> Sources:
        """Put `sources` in the terms of the scorer."""
        return sources

    def _refuse_leaks(self, train: Biadjacency) -> None:
        """Raise if the model's arguments know of links beyond `train`."""
        return

    def _contributions(self, source: Sources, item: int) -> tuple[np.ndarray, np.ndarray]:
        """Score each of the user's links alone, which splits any score that is linear in them."""
        count = len(source.links.columns)
        alone = source.links._replace(starts=starts_of(np.ones(count, int)))
        apart = Sources(alone, source.users.repeat(count), source.degrees.repeat(count))
        return alone.columns, self._fitted.scorer.scores(self._prepared(apart), slice(item, item + 1))[:, 0]

    # The shared machinery.

    def _link_attributes(self) -> tuple[str | None, ...]:
        return self.weight, None if self.half_life is None else "time"

    def _fit(self, B: Biadjacency, G: GraphLike, learned: Learned | None = None) -> Self:
        matrix = B.weighted(self.weight)
        if not matrix.nnz:
            raise DataError(
                "The graph is empty: it has no links to learn from. Is min_rating above every rating?"
            )
        links = links_of(matrix, self.weight is not None)
        own = links.by_user if self.half_life is None else links.by_user.scaled(self._recency(B, matrix))
        everyone = Sources(own, np.arange(len(B.users)), links.user_degrees)
        learned = self._learn(B, G) if learned is None else learned
        self._state = Fitted(
            B, learned, self._scorer(links, learned), everyone, Popularity.by(links.by_item.lengths)
        )
        return self

    def _recency(self, B: Biadjacency, matrix: sparse.csr_array) -> np.ndarray:
        """For each link of `matrix`, a half for every `half_life` links of that user that are newer."""
        times = pd.Series(B.link_numbers("time", "half_life"))
        if self.weight is not None:
            times = times[B.link_numbers(self.weight, "weight") > 0]
        users = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        newer = times.groupby(users).rank(method="min", ascending=False).to_numpy() - 1
        return 0.5 ** (newer / self.half_life)

    @property
    def _fitted(self) -> Fitted:
        if self._state is None:
            raise ValueError(f"This {type(self).__name__} is not fitted yet. Call .fit(G) first.")
        return self._state

    def _lists(
        self, sources: Sources, skip: Rows, n: int, probe: Rows | None = None, executor: Any = None
    ) -> Lists:
        n = min(require_count("n", n), len(self.graph.items))
        require_memory(
            "The lists", n * skip.height, _ROW_BYTES, "Ask for a smaller n, or for fewer users.", unit="rows"
        )
        fitted = self._fitted
        return fitted.scorer.lists(self._prepared(sources), skip, fitted.popularity, n, probe, executor)

    def _table(self, users: pd.Index, lists: Lists) -> pd.DataFrame:
        count, n = lists.items.shape
        listed = slice(None) if (lists.items[:, -1] >= 0).all() else lists.items.ravel() >= 0
        items, side = lists.items.ravel()[listed], self.graph.item_side
        columns = {
            "user": users.array.repeat(n)[listed],
            "item": side.ids.array.take(items),
            "rank": np.tile(np.arange(1, n + 1), count)[listed],
            "score": lists.scores.ravel()[listed],
        }
        if side.titles is not None:
            columns["title"] = side.title_column.take(items)
        return pd.DataFrame(columns, copy=False)


def _short(argument: Any) -> str:
    """A function by its name, and communities by a word."""
    if argument is None or np.isscalar(argument):
        return repr(argument)
    return getattr(argument, "__name__", "given")
