"""What every model can do, written once."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import CSR, indptr_of, one_hot_rows, one_row
from bipartite_rec.engine.lists import Lists, Sources
from bipartite_rec.errors import (
    Argument,
    DataError,
    UsageError,
    require_choice,
    require_count,
    require_number,
)
from bipartite_rec.graph.side import id_index
from bipartite_rec.io.personal_lists import Basket
from bipartite_rec.memory import require_memory
from bipartite_rec.recommenders.model import Model
from bipartite_rec.recommenders.serving.candidates import look_up, positions_of
from bipartite_rec.recommenders.serving.tables import explanation_table, list_table
from bipartite_rec.recommenders.serving.variety import pool_size, varied

Names = Iterable[Hashable]
Conditions = Mapping[str, Any]
_ROW_BYTES = 80
_REASON_BYTES = 100


class _Request(NamedTuple):
    """What a caller asks of each list, checked."""

    n: int
    allowed: np.ndarray | None
    reasons: int
    variety: float


class Recommender(Model):
    """The contract of every model.

    A user or an item may be named by its id, the id as text, its node name or its title. A list
    never holds an item that the user has or disliked. Equal scores go to the item with more links,
    then to the first in node order, so a user with no links gets the popular items. Scores are float32.

    A model of your own is a subclass that keeps each argument of its constructor as an attribute of that
    name, and defines ``learn(B)`` and ``score_users(rows)``. If it also defines ``score_baskets(baskets)``,
    which gets a sparse matrix of newcomers x items, it has `recommend_for`, `similar` and `similar_all`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0, 0], [1, 1, 0], [0, 1, 1]], ["ann", "bob", "cy"], "xyz")
    >>> br.NBI().fit(B).recommend("ann")
      user item  rank  score
    0  ann    y     1   0.25
    1  ann    z     2   0.00
    >>> class Paths(br.Recommender):
    ...     def learn(self, B):
    ...         self.A = B.matrix
    ...     def score_users(self, rows):
    ...         return (self.A[rows] @ self.A.T @ self.A).toarray()
    >>> Paths().fit(B).recommend("ann", n=1)
      user item  rank  score
    0  ann    y     1    1.0
    """

    def recommend(
        self,
        user: Hashable,
        n: int = 10,
        among: Names | None = None,
        *,
        where: Conditions | None = None,
        missing: str = "raise",
        reasons: int = 0,
        variety: float = 0.0,
    ) -> pd.DataFrame:
        """The best `n` items for `user`: user, item, rank, score, any title, and any reasons.

        Parameters
        ----------
        user
            An id, a node name or a title.
        n
            The list has so many rows, whenever so many items are allowed.
        among
            List only these items.
        where
            List only the items with these attributes, as in ``{"genres": "Horror"}``. An item may have
            several values, in a list or joined by ``|``. Of several wanted values, any will do.
        missing
            "raise" refuses an unknown name. "skip" passes over an unknown item, and gives an unknown user
            the list of a user with no links.
        reasons
            Add the column ``reasons``: the ids of so many of the user's items that add most to the score.
        variety
            From 0 to 1: how much score to trade for items unlike those above them in the list.
        """
        request = self._request(n, among, where, missing, reasons, variety)
        return self._serve(*self._users([_one("user", user)], missing), request)

    def recommend_all(
        self,
        n: int = 10,
        users: Names | None = None,
        *,
        among: Names | None = None,
        where: Conditions | None = None,
        missing: str = "raise",
        reasons: int = 0,
        variety: float = 0.0,
        executor: Any = None,
    ) -> pd.DataFrame:
        """The lists of every user, or of `users`, in one table. `executor` is a Dask ``Client``.

        The other arguments are those of `recommend`.
        """
        request, fitted = self._request(n, among, where, missing, reasons, variety), self._fitted
        if users is not None:
            return self._serve(*self._users(users, missing), request, executor)
        return self._serve(fitted.graph.users.array, fitted.everyone, fitted.seen, request, executor)

    def recommend_for(
        self,
        items: Names | Basket,
        n: int = 10,
        *,
        disliked: Names = (),
        among: Names | None = None,
        where: Conditions | None = None,
        missing: str = "raise",
        reasons: int = 0,
        variety: float = 0.0,
    ) -> pd.DataFrame:
        """The list for a newcomer who likes `items`, with None as ``user``. The model does not change.

        `items` come oldest first. A `Basket` gives both what is liked and what is to be left out.
        The other arguments are those of `recommend`.
        """
        request = self._request(n, among, where, missing, reasons, variety)
        liked = self._liked(items, missing)
        excluded = items.exclude if isinstance(items, Basket) else ()
        seen = (positions_of(self._fitted.graph.item_side, names, missing) for names in (excluded, disliked))
        skip = one_row(np.unique(np.concatenate([liked, *seen])))
        return self._serve(np.array([None]), self._newcomers(one_row(liked)), skip, request)

    def similar(
        self,
        item: Hashable,
        n: int = 10,
        *,
        among: Names | None = None,
        where: Conditions | None = None,
        missing: str = "raise",
        reasons: int = 0,
        variety: float = 0.0,
    ) -> pd.DataFrame:
        """The list for someone who likes `item` alone. The other arguments are those of `recommend`.

        Nothing is similar to an unknown item, or to one without links: that is an error, or with
        ``missing="skip"`` an empty table.
        """
        request = self._request(n, among, where, missing, reasons, variety)
        found = self._liked([_one("item", item)], missing)
        linked = found[self._fitted.links.item_degrees[found] > 0]
        if not len(linked) and missing == "raise":
            raise DataError(
                f"The item {self._fitted.graph.item_side.describe(found.tolist())} has no links, so "
                "nothing is known to be similar to it. With ",
                Argument("missing", "skip"),
                " its list is empty.",
            )
        alone = one_hot_rows(linked)
        return self._serve(np.full(len(linked), None), self._newcomers(alone), alone, request)

    def similar_all(
        self,
        n: int = 10,
        *,
        among: Names | None = None,
        where: Conditions | None = None,
        missing: str = "raise",
        reasons: int = 0,
        variety: float = 0.0,
        executor: Any = None,
    ) -> pd.DataFrame:
        """`similar` for every item that has links, in one table: source, item, rank, score and any title."""
        request = self._request(n, among, where, missing, reasons, variety)
        self._require_baskets()
        linked = np.flatnonzero(self._fitted.links.item_degrees)
        ids, alone = self._fitted.graph.items.array.take(linked), one_hot_rows(linked)
        return self._serve(ids, self._newcomers(alone), alone, request, executor, "source")

    def scores(self, user: Hashable) -> pd.Series:
        """The score of every item for `user`, by id, the user's own items included."""
        scorer, source = self._scoring(self._source(user))
        items = self._fitted.graph.items.rename("item")
        return pd.Series(scorer.scores(source, slice(None))[0], index=items, name="score")

    def explain(self, user: Hashable, item: Hashable) -> pd.DataFrame:
        """Split the score of `item`, largest first: source, contribution, any title and rating.

        The sources are the user's own items, each with the user's rating of it. For CF and RACD they are the
        neighbors, and for GRM and Trending all users, who have `item`. Those that add nothing are left out.
        """
        return self._explanation(self._source(user), item)

    def explain_for(self, items: Names | Basket, item: Hashable, *, missing: str = "raise") -> pd.DataFrame:
        """`explain`, for the newcomer of `recommend_for` who likes `items`."""
        require_choice("missing", missing, ("raise", "skip"))
        return self._explanation(self._newcomers(one_row(self._liked(items, missing))), item)

    def _request(
        self, n: int, among: Any, where: Any, missing: str, reasons: int, variety: float
    ) -> _Request:
        require_choice("missing", missing, ("raise", "skip"))
        if reasons := require_count("reasons", reasons, 0):
            self._require_explanations()
            if self.explained_by != "item":
                raise UsageError(
                    f"The sources of {self.name}'s scores are other users, whom a list must not name. "
                    "Leave out ",
                    Argument("reasons"),
                    ", or take a model that walks from the user's own items, such as NBI.",
                )
        allowed = self._fitted.catalog.allowed(among, where, missing)
        return _Request(require_count("n", n), allowed, reasons, require_number("variety", variety, 0, 1))

    def _require_baskets(self) -> None:
        if self._defines("score_users") and not self._defines("score_baskets"):
            raise UsageError(
                f"{self.name} scores only the users that it was fitted on. For newcomers and similar items, "
                "define score_baskets(baskets)."
            )

    def _require_explanations(self) -> None:
        if self._defines("score_users"):
            raise UsageError(
                f"{self.name} gives scores by score_users, which does not say where they come from."
            )

    def _source(self, user: Hashable) -> Sources:
        return self._fitted.everyone.take(np.array([self._fitted.graph.user_side.locate(user)]))

    def _users(self, names: Any, missing: str) -> tuple[Any, Sources, CSR]:
        """The distinct users that `names` gives: their ids, they as sources, and what each has seen."""
        fitted = self._fitted
        names, rows = look_up(fitted.graph.user_side, names, missing)
        if (rows >= 0).all():
            rows = pd.unique(rows)
            return fitted.graph.users.array.take(rows), fitted.everyone.take(rows), fitted.seen.take(rows)
        own_ids = fitted.graph.users[rows].tolist()
        row_of = {own if row >= 0 else name: row for name, own, row in zip(names, own_ids, rows, strict=True)}
        rows = np.fromiter(row_of.values(), np.intp)
        links, _, degrees = fitted.everyone
        sources = Sources(_rows_or_empty(links, rows), rows, np.where(rows >= 0, degrees[rows], 0))
        return id_index(row_of).array, sources, _rows_or_empty(fitted.seen, rows)

    def _liked(self, items: Any, missing: str) -> np.ndarray:
        """A newcomer's items, oldest first. One that is named twice stands at its later place."""
        self._require_baskets()
        names = items.liked if isinstance(items, Basket) else items
        return pd.unique(positions_of(self._fitted.graph.item_side, names, missing)[::-1])[::-1]

    def _serve(
        self,
        owners: Any,
        sources: Sources,
        skip: CSR,
        request: _Request,
        executor: Any = None,
        whose: str = "user",
    ) -> pd.DataFrame:
        fitted, (n, allowed, k, variety) = self._fitted, request
        lists = self._lists(sources, skip, pool_size(n) if variety else n, None, executor, allowed)
        if variety:
            lists = varied(lists, min(n, lists.items.shape[1]), variety, fitted.links)
        reasons = None
        if k:
            k = min(k, sources.links.row_lengths.max(initial=1))
            _require_room(lists.items.size, _REASON_BYTES + 24 * k)
            reasons = self._reasons(sources, lists.items, k)
        return list_table(whose, owners, lists, reasons, fitted.graph.item_side)

    def _lists(
        self,
        sources: Sources,
        skip: CSR,
        n: int,
        probe: CSR | None = None,
        executor: Any = None,
        allowed: np.ndarray | None = None,
    ) -> Lists:
        popularity = self._fitted.popularity if allowed is None else self._fitted.popularity.among(allowed)
        n = min(n, len(popularity.order))
        if not (n and skip.n_rows):
            nothing = np.full((skip.n_rows, max(n, 1)), -1, np.int32)
            return Lists(nothing, np.zeros(nothing.shape, np.float32), np.empty(0, np.uint32))
        _require_room(n * skip.n_rows, _ROW_BYTES)
        scorer, sources = self._scoring(sources)
        return scorer.lists(sources, skip, popularity, n, probe, executor)

    def _explanation(self, source: Sources, item: Hashable) -> pd.DataFrame:
        self._require_explanations()
        B = self._fitted.graph
        side = B.item_side if self.explained_by == "item" else B.user_side
        return explanation_table(
            *self._contributions(source, B.item_side.locate(item)), side, B, source.users[0]
        )


def _one(kind: str, name: Any) -> Hashable:
    if isinstance(name, bool) or not isinstance(name, Hashable):
        raise UsageError(f"Name one {kind} by its id, node name or title, not by {name!r}.")
    return name


def _rows_or_empty(source: CSR, rows: np.ndarray) -> CSR:
    """The `rows` of `source`, with an empty one for each -1."""
    return source.take(rows[rows >= 0])._replace(
        indptr=indptr_of(np.where(rows >= 0, source.row_lengths[rows], 0))
    )


def _require_room(rows: int, bytes_each: int) -> None:
    advice = "Ask for a smaller ", Argument("n", bare=True), ", or for fewer users."
    require_memory("The lists", rows, bytes_each, *advice, unit="rows")
