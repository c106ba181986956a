"""`Recommender`: everything that a model can do, written once.

A built-in model adds its constructor and a few of the methods under "What a built-in model defines". Its
arithmetic is a `Scorer`. A user's own model defines ``learn`` and ``score_users``, and gets the scorer
`GivenScores`.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import join_rows, links_of, one_row
from bipartite_rec.engine.lists import Sources
from bipartite_rec.errors import (
    Argument,
    DataError,
    UsageError,
    require_choice,
    require_count,
    require_number,
)
from bipartite_rec.files import PathLike
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency, merge, nodes_of
from bipartite_rec.graph.conditions import Conditions
from bipartite_rec.graph.merging import has_no_nodes
from bipartite_rec.graph.parts import without_nodes
from bipartite_rec.io.personal_lists import Basket
from bipartite_rec.recommenders.attributes import AttributeValues
from bipartite_rec.recommenders.audience import audience_table, with_sides_swapped
from bipartite_rec.recommenders.display import model_html
from bipartite_rec.recommenders.fitted import Fitted, Learned, LinkAttributes, TrainingData, copied, read_only
from bipartite_rec.recommenders.given_scores import GivenScores
from bipartite_rec.recommenders.newcomers import taste_of
from bipartite_rec.recommenders.parameters import format_call, parameter_defaults, refusing_graphs
from bipartite_rec.recommenders.scorer import Scorer
from bipartite_rec.recommenders.serving.lists import (
    ListOptions,
    Recipients,
    all_users,
    explanation_table,
    explanation_with_attributes,
    named_users,
    refuse_item_as_user,
    serve,
    serve_similar,
)
from bipartite_rec.recommenders.storage import StoredModel, write_model

Names = Iterable[Hashable]
# Items for everyone, or items for each user.
Items = Names | GraphLike
_MISSING_CHOICES = ("raise", "skip")


class Recommender:
    """The contract of every model.

    A user or an item may be named by its id, the id as text, its node name or its title. By default a list
    holds no item that the user has or disliked. Equal scores go to the item with more links,
    then to the first in node order, so a user with no links gets the popular items. Scores are float32.

    A model of your own is a subclass that keeps each argument of its constructor as an attribute of that
    name, and defines ``learn(B)`` and ``score_users(rows)``. If it also defines ``score_baskets(baskets)``,
    which gets a sparse matrix of newcomers x items, it has `recommend_for`.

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

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {}
    """The values that `tune` tries, by argument."""
    explained_by: ClassVar[str] = "item"
    """Whether the sources in `explain` are items or users: "item" or "user"."""
    personal: ClassVar[bool] = True
    """Whether the scores depend on the user."""
    trials: pd.DataFrame | None = None
    """On a model that `tune` returned: each combination that it tried, best first."""
    _state: Fitted | None = None
    _is_built_in: ClassVar[bool] = False

    def __init_subclass__(cls, built_in: bool = False, **options: Any) -> None:
        """The package's own models say ``built_in=True``. A user's subclass of one does not inherit that."""
        super().__init_subclass__(**options)
        cls._is_built_in = built_in
        if built_in and "__init__" in vars(cls):
            cls.__init__ = refusing_graphs(cls.__init__)  # type: ignore[method-assign]

    # Fitting.

    def fit(self, G: GraphLike) -> Self:
        """Learn from a bipartite graph or a `Biadjacency`, and return the model."""
        return self._fit(biadjacency_for([self], G, "rating", "time"), G)

    def update(
        self, newer: GraphLike | None = None, repeats: str | None = None, *, forget: Names | None = None
    ) -> Self:
        """Return a new model on ``merge(model.graph, newer, repeats)``, with what was learned kept.

        New users and items get in. The ``min_rating`` and the rule for repeats that the model's data was read
        with apply to `newer` too. A model that learns nothing gives the lists of a fit on the merged data.

        `forget` names users or items to remove, with their links, dislikes and attributes.
        """
        previous = self._fitted
        B = previous.graph if newer is None else merge(previous.graph, newer, repeats)
        nodes = nodes_of(B)
        forgotten = nodes.locate_all(() if forget is None else forget)
        model = type(self)(**previous.parameters)
        if len(forgotten):
            model = model._without_nodes([nodes.names[position] for position in forgotten])
            B = without_nodes(B, np.bincount(forgotten, minlength=len(nodes)) > 0)
        elif self._is_built_in and (newer is None or has_no_nodes(newer)):
            return model._fit(B, B, learned=previous.learned)
        return model._fit_converted(B, B, previous)

    def save(self, path: PathLike, *, keep: str | Iterable[str] = ()) -> None:
        """Write the fitted model, with its links, as arrays and JSON. `load_model` reads it.

        Of the data's attributes, the file has those that scores and `update` depend on, the ratings, and the
        items' titles, genres and years. It has no other attribute of the users. `keep` names more to save.
        """
        fitted = self._fitted
        class_name = type(self).__name__
        if not self._is_built_in:
            raise UsageError(
                f"A model file holds no code, so it cannot hold your class {class_name}. Use pickle."
            )
        # An argument may have been assigned since `fit`, and the file is to hold the model as it was fitted.
        as_fitted = type(self)(**fitted.parameters)
        write_model(
            path,
            StoredModel(class_name, fitted.parameters, fitted.graph, fitted.learned),
            link_attributes=[*as_fitted._link_attributes().names, "rating"],
            keep=[keep] if isinstance(keep, str) else list(keep),
            node_attributes={} if fitted.values is None else fitted.values.names_by_kind,
        )

    @property
    def graph(self) -> Biadjacency:
        """The data that the model was fitted on, read-only."""
        return read_only(self._fitted.graph)

    # Lists and scores.

    def recommend(
        self,
        user: Hashable,
        n: int = 10,
        among: Items | None = None,
        *,
        where: Conditions | None = None,
        exclude: Items | None = None,
        seen: bool = False,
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
            List only these items: a collection for everyone, or each user's own, as a dict from user to
            items, a table with the columns user and item, or a graph. A user whom those lack gets no list.
        where
            List only the items with these attributes, as in ``{"genres": "Horror"}``. An item may have
            several values, in a list or joined by ``|``. Of several wanted values, any will do. A function
            gets one value and returns a bool, as in ``{"price": lambda price: price < 13}``.
        exclude
            Leave out these items, such as those that were shown yesterday. It takes what `among` takes.
        seen
            Allow the items that the user already has. Dislikes are still left out.
        missing
            "raise" refuses an unknown name. "skip" passes over an unknown item, and gives an unknown user
            the list of a user with no links.
        reasons
            Add the column ``reasons``: the ids of so many of the user's items that add most to the score.
        variety
            From 0 to 1: how much score to trade for items unlike those above them in the list.
        """
        options = self._list_options(n, where, missing, reasons=reasons, variety=variety)
        options = options.with_choices(self._fitted.graph, among, exclude, seen)
        fitted = self._fitted
        fitted.graph.user_side.require_single_key(user)
        if missing == "raise":
            refuse_item_as_user(fitted.graph, user)
        return serve(fitted, named_users(fitted, [user], missing), options)

    def recommend_all(
        self,
        n: int = 10,
        users: Names | None = None,
        *,
        among: Items | None = None,
        where: Conditions | None = None,
        exclude: Items | None = None,
        seen: bool = False,
        missing: str = "raise",
        reasons: int = 0,
        variety: float = 0.0,
        executor: Any = None,
    ) -> pd.DataFrame:
        """The lists of every user, or of `users`, in one table. `executor` is a Dask ``Client``.

        The other arguments are those of `recommend`.
        """
        options = self._list_options(n, where, missing, reasons=reasons, variety=variety)
        options = options.with_choices(self._fitted.graph, among, exclude, seen)
        fitted = self._fitted
        recipients = all_users(fitted) if users is None else named_users(fitted, users, missing)
        return serve(fitted, recipients, options, executor)

    def recommend_for(
        self,
        items: Names | Basket,
        n: int = 10,
        *,
        disliked: Names = (),
        attributes: Mapping[str, Any] | None = None,
        among: Items | None = None,
        where: Conditions | None = None,
        exclude: Items | None = None,
        seen: bool = False,
        missing: str = "raise",
        reasons: int = 0,
        variety: float = 0.0,
    ) -> pd.DataFrame:
        """The list for a newcomer who likes `items`, with None as ``user``. The model does not change.

        `items` come oldest first. A `Basket` gives both what is liked and what is to be left out. So do a
        dict from item to rating and a table with the column ``rating``: a rating under the graph's
        ``min_rating`` is a dislike, or without one under 3, or under 6 on a scale of ten. `attributes` are
        the newcomer's, such as ``{"age": 17}``, for a `GraphFilter` that was fitted with them.
        The other arguments are those of `recommend`.
        """
        options = self._list_options(n, where, missing, reasons=reasons, variety=variety)
        options = options.with_choices(self._fitted.graph, among, exclude, seen)
        fitted = self._fitted
        if options.differs_by_user:
            raise UsageError("A newcomer is none of the users. For among and exclude, pass only the items.")
        taste = taste_of(items, fitted.graph, missing)
        dislikes = np.append(taste.disliked, fitted.graph.item_side.locate_all(disliked, missing))
        if options.seen:
            # A dislike stays out even if the item is among the liked ones too.
            options = options.only_among(~np.isin(np.arange(len(fitted.graph.items)), dislikes))
        known = np.union1d(taste.liked, dislikes)
        newcomer = self._newcomer(taste.liked, attributes, missing)
        return serve(fitted, Recipients(np.array([None]), newcomer, one_row(known)), options)

    def audience(
        self,
        item: Hashable,
        n: int = 10,
        *,
        among: Names | None = None,
        where: Conditions | None = None,
        exclude: Names | None = None,
        missing: str = "raise",
    ) -> pd.DataFrame:
        """The `n` users who are likeliest to want `item`, and do not know it yet: item, user, rank, score.

        The first call fits the same model with users and items swapped, and so takes as long as `fit`.
        `RACD` and a model of your own sort their ordinary scores instead.

        Parameters
        ----------
        item
            An id, a node name or a title.
        n
            The number of users.
        among, where, exclude
            List only these users, only users with these attributes, and not these users.
        missing
            "raise" refuses an unknown user or attribute value, and "skip" passes over it.
        """
        require_choice("missing", missing, _MISSING_CHOICES)
        n = require_count("n", n)
        fitted = self._fitted
        users = fitted.graph.user_side
        position = fitted.graph.item_side.locate(item)
        allowed = fitted.user_catalog.allowed(among, where, missing)
        if allowed is None:
            allowed = np.ones(len(users), bool)
        if exclude is not None:
            allowed &= ~users.mask_of(exclude, missing)
        if fitted.swapped is None and self._is_built_in:
            model = type(self)(**fitted.parameters)._for_swapped_sides(fitted)
            fitted.swapped = None if model is None else model.fit(with_sides_swapped(fitted.graph))._fitted
        return audience_table(fitted, fitted.swapped, position, allowed, n)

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
        """The items most like `item`, as `bipartite_rec.similar` ranks them, whatever the model.

        The other arguments are those of `recommend`. The model's own list is ``recommend_for([item])``.
        Nothing is similar to an unknown item, or to one without links: that is an error, or with
        ``missing="skip"`` an empty table.
        """
        options = self._list_options(n, where, missing, reasons=reasons, variety=variety, among=among)
        fitted = self._fitted
        item_side = fitted.graph.item_side
        item_side.require_single_key(item)
        found = item_side.locate_all([item], missing)
        linked = found[fitted.similarity.is_known[found]]
        if not len(linked) and missing == "raise":
            raise DataError(
                f"The item {item_side.describe(found.tolist())} has no links, so "
                "nothing is known to be similar to it. With ",
                Argument("missing", "skip"),
                " its list is empty.",
            )
        return serve_similar(fitted, linked, {"user": np.full(len(linked), None)}, options)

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
        options = self._list_options(n, where, missing, reasons=reasons, variety=variety, among=among)
        fitted = self._fitted
        linked = np.flatnonzero(fitted.similarity.is_known)
        owners = {"source": fitted.graph.items.array.take(linked)}
        return serve_similar(fitted, linked, owners, options, executor)

    def scores(self, user: Hashable) -> pd.Series:
        """The score of every item for `user`, by id, the user's own items included."""
        fitted = self._fitted
        scores = fitted.scorer.scores(self._user_as_source(user))[0]
        return pd.Series(scores, index=fitted.graph.items.rename("item"), name="score")

    def explain(self, user: Hashable, item: Hashable) -> pd.DataFrame:
        """Split the score of `item`, largest first: source, contribution, any title and rating.

        The sources are the user's own items, each with the user's rating of it. For CF and RACD they are the
        neighbors, and for GRM and Trending all users, who have `item`. Those that add nothing are left out.
        A model with attributes adds the column ``attributes``: the values that a source shares with `item`,
        or in a row without a source, a value of the user.
        """
        return self._explanation(self._user_as_source(user), item)

    def explain_for(
        self,
        items: Names | Basket,
        item: Hashable,
        *,
        attributes: Mapping[str, Any] | None = None,
        missing: str = "raise",
    ) -> pd.DataFrame:
        """`explain`, for the newcomer of `recommend_for` who likes `items`."""
        require_choice("missing", missing, _MISSING_CHOICES)
        liked = taste_of(items, self._fitted.graph, missing).liked
        return self._explanation(self._newcomer(liked, attributes, missing), item)

    # The arguments of the constructor, by scikit-learn's conventions.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the arguments of the constructor as they were passed, so None for one that `fit` chooses.

        With this, ``sklearn.base.clone`` copies a model. `deep` is there for scikit-learn, and has no effect.
        """
        return self._passed_parameters()

    def _passed_parameters(self) -> dict[str, Any]:
        """The package calls this and not `get_params`, which a subclass may take from scikit-learn."""
        model_class: type = type(self)
        names = parameter_defaults(model_class)
        for name in names:
            if not hasattr(self, name):
                raise TypeError(
                    f"{type(self).__name__} must keep each argument of its constructor as an attribute of "
                    f"that name, so that it can be copied. Add self.{name} = {name}."
                )
        return {name: getattr(self, name) for name in names}

    def set_params(self, **changes: Any) -> Self:
        """Change some arguments, and return the model. They count from the next `fit`."""
        # Making a copy with the changes checks them, before any is made here.
        changed = self.with_parameters(**changes)._passed_parameters()
        for name in changes:
            setattr(self, name, changed[name])
        return self

    def with_parameters(self, **changes: Any) -> Self:
        """Return an unfitted copy, with some arguments changed."""
        parameters = self._passed_parameters()
        if unknown := changes.keys() - parameters.keys():
            known = ", ".join(parameters) or "none"
            raise UsageError(f"{type(self).__name__} has no argument {min(unknown)!r}. It has {known}.")
        return type(self)(**(parameters | changes))

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments of the constructor, as `get_params` gives them."""
        return self._passed_parameters()

    @property
    def name(self) -> str:
        """What `evaluate` calls the model: its class, with the arguments that differ from their defaults.

        A subclass that has a ``__repr__`` of its own goes by that.
        """
        if type(self).__repr__ is not Recommender.__repr__:
            return repr(self).removesuffix("()")
        return format_call(type(self), self._parameters_to_show()).removesuffix("()")

    def __repr__(self) -> str:
        return format_call(type(self), self._parameters_to_show() | self._chosen_parameters())

    def _repr_html_(self) -> str:
        summary, _, _ = (type(self).__doc__ or "").strip().partition("\n")
        graph = None if self._state is None else self._state.graph
        return model_html(repr(self), summary.replace("`", ""), graph, self._is_built_in)

    def _standard_parameters(self) -> dict[str, Any]:
        """Return the arguments in their standard form, so that ``lam=1`` and ``lam=1.0`` are one model."""
        checked = self._checked_parameters()
        return {name: checked.get(name, value) for name, value in self._passed_parameters().items()}

    def _parameters_to_show(self) -> dict[str, Any]:
        try:
            return self._standard_parameters()
        except (ValueError, TypeError):
            # A faulty value that was assigned is shown as it is, and left for `fit` to refuse.
            return self._passed_parameters()

    def _chosen_parameters(self) -> dict[str, float]:
        """Return the values that `fit` chose for arguments that are still None."""
        if self._state is None:
            return {}
        learned = self._state.learned
        return {
            name: float(learned[name])
            for name, value in self._passed_parameters().items()
            if value is None and name in learned
        }

    # What a user's own model defines.

    def learn(self, B: Biadjacency) -> None:
        """For a subclass to define: keep, as attributes, what `score_users` needs of `B`. `fit` calls it."""

    def score_users(self, rows: np.ndarray) -> np.ndarray:
        """The scores of the users at `rows` of ``graph.matrix``, as a dense array of rows x items."""
        fitted = self._fitted
        scorer = fitted.built_in_scorer
        if scorer is None:
            raise TypeError("Recommender has no scores of its own for super().score_users to give.")
        rows = np.asarray(rows)
        if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
            raise UsageError("score_users takes a list of row numbers. For one user by name, call scores.")
        # Indexing checks the range of the rows, which the kernels would not.
        users = np.arange(len(fitted.graph.users))[rows.astype(np.intp)]
        return scorer.scores(scorer.all_users.take(users))

    # What a built-in model defines.

    def _checked_parameters(self) -> dict[str, Any]:
        """Check the arguments, and return them in their standard form, such as a number as a float.

        The constructor calls this, and so does `fit`, since an argument may have been assigned since.
        """
        return {}

    def _link_attributes(self) -> LinkAttributes:
        """Return the edge attributes that the scores depend on."""
        return LinkAttributes()

    def _attribute_values(self, B: Biadjacency, learned: Learned) -> AttributeValues | None:
        """Return the values of the node attributes that the scores depend on, if there are any."""
        return None

    def _learn(self, data: TrainingData) -> Learned:
        """Do the slow or random part of `fit` or `update`. A model file stores the arrays that this returns.

        The value that it chooses for an argument that is None goes under that argument's name.
        """
        return {}

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer | None:
        """Return the model's arithmetic. This runs at loading too, so it must draw no random numbers.

        `learned` may come from a file, so take each array through `require_array`.
        """
        return None

    def _for_swapped_sides(self, fitted: Fitted) -> "Recommender | None":
        """Return the model for `audience` to fit with the sides swapped, or None if that makes no sense."""
        return self

    def _without_nodes(self, names: list[Hashable]) -> Self:
        """Return a model whose arguments do not mention these nodes."""
        return self

    def _require_no_leak(self, train: Biadjacency) -> None:
        """Raise if the model's arguments hold knowledge of links beyond `train`."""

    # The steps that all models share.

    def _fit_converted(self, B: Biadjacency, as_given: GraphLike, previous: Fitted | None = None) -> Self:
        """Fit on data that `evaluate` or `update` has converted to `B`."""
        # A subclass may have a `fit` of its own, which must not be passed over.
        if type(self).fit is not Recommender.fit:
            return self.fit(copied(B))
        return self._fit(B, as_given, previous)

    def _fit(
        self,
        B: Biadjacency,
        as_given: GraphLike,
        previous: Fitted | None = None,
        learned: Learned | None = None,
    ) -> Self:
        """Fit the model, or leave it as it was if that fails. `learned` comes from a model file."""
        attributes_before = vars(self).copy()
        try:
            parameters = self._standard_parameters()
            data = self._training_data(copied(B), as_given, previous)
            if learned is None:
                learned = self._learn(data)
            data = data._replace(values=self._attribute_values(data.graph, learned))
            built_in_scorer = self._build_scorer(data, learned)
            scorer = self._choose_scorer(data, built_in_scorer)
            self._state = Fitted(data.graph, parameters, learned, scorer, built_in_scorer, data.values)
            if not self._is_built_in:
                self.learn(copied(B))
        except BaseException:
            self.__dict__ = attributes_before
            raise
        return self

    def _training_data(self, B: Biadjacency, as_given: GraphLike, previous: Fitted | None) -> TrainingData:
        weight = self._link_attributes().weight
        links = links_of(B.weighted(weight), weighted=weight is not None)
        if not len(links.by_user.indices):
            raise DataError(
                "The graph is empty: it has no links to learn from. Is ",
                Argument("min_rating", bare=True),
                " above every rating?",
            )
        return TrainingData(B, links, as_given, previous)

    def _choose_scorer(self, data: TrainingData, built_in_scorer: Scorer | None) -> Scorer:
        if type(self).score_users is not Recommender.score_users:
            return GivenScores(data.links, self)
        if built_in_scorer is None:
            raise TypeError(
                f"{type(self).__name__} must define score_users(rows), as Recommender's help shows."
            )
        return built_in_scorer

    def __copy__(self) -> Self:
        """A shallow copy of a user's own model must score by its own attributes, not by the original's."""
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        if self._state is not None and isinstance(self._state.scorer, GivenScores):
            duplicate._state = replace(self._state, scorer=GivenScores(self._state.scorer.links, duplicate))
        return duplicate

    @property
    def _fitted(self) -> Fitted:
        if self._state is None:
            message = f"This {type(self).__name__} is not fitted yet. Call .fit(G) first."
            if not self._is_built_in:
                message += " If it has a fit of its own, that must call super().fit(G)."
            raise UsageError(message)
        return self._state

    def _list_options(
        self, n: int, where: Any, missing: str, *, reasons: int, variety: float, among: Any = None
    ) -> ListOptions:
        """Check the arguments that all lists take, of users or of similar items."""
        require_choice("missing", missing, _MISSING_CHOICES)
        reasons = require_count("reasons", reasons, 0)
        if reasons and self.explained_by != "item":
            raise UsageError(
                f"The sources of {self.name}'s scores are other users, whom a list must not name. Leave out ",
                Argument("reasons"),
                ", or take a model that walks from the user's own items, such as NBI.",
            )
        allowed = self._fitted.catalog.allowed(among, where, missing)
        variety = require_number("variety", variety, 0, 1)
        return ListOptions(require_count("n", n), allowed, missing, reasons, variety)

    def _user_as_source(self, user: Hashable) -> Sources:
        refuse_item_as_user(self._fitted.graph, user)
        row = self._fitted.graph.user_side.locate(user)
        return self._fitted.scorer.all_users.take(np.array([row]))

    def _newcomer(self, liked: np.ndarray, attributes: Mapping[str, Any] | None, missing: str) -> Sources:
        fitted = self._fitted
        source = fitted.scorer.newcomers(one_row(liked))
        if attributes is None:
            return source
        if fitted.values is None or not isinstance(attributes, Mapping):
            raise UsageError(
                Argument("attributes", bare=True),
                " must be a dict such as {'age': 17}, for a model such as GraphFilter(attributes=['age']).",
            )
        values = one_row(fitted.values.of_newcomer(attributes, missing))
        return source._replace(links=join_rows(source.links, values))

    def _explanation(self, source: Sources, item: Hashable) -> pd.DataFrame:
        B = self._fitted.graph
        position = B.item_side.locate(item)
        contributions = self._fitted.scorer.contributions(source, position)
        if self._fitted.values is not None:
            return explanation_with_attributes(contributions, self._fitted, source.users[0], position)
        side = B.item_side if self.explained_by == "item" else B.user_side
        return explanation_table(contributions, side, B, source.users[0])


# What the other packages may ask of a model beyond its public methods.


def biadjacency_for(models: Collection[Recommender], G: GraphLike, *wanted: str) -> Biadjacency:
    """Convert `G`, with the edge attributes that `models` need and those `wanted` that any link has."""
    if not isinstance(G, nx.Graph):
        return as_biadjacency(G)
    if not all(model._is_built_in for model in models):
        return Biadjacency.from_graph(G)
    needed = {name for model in models for name in link_attributes_of(model).names}
    return as_biadjacency(G, *needed.union(wanted))


def link_attributes_of(model: Recommender) -> LinkAttributes:
    """Return the edge attributes that the model's scores depend on."""
    return model._link_attributes()


def fitted_state(model: Recommender) -> Fitted:
    """Return what a fitted model holds."""
    return model._fitted


def fit_copy(model: Recommender, B: Biadjacency, as_given: GraphLike) -> Fitted:
    """Fit a copy of `model` on `B`, which the caller passed as `as_given`, and return its state."""
    return model.with_parameters()._fit_converted(B, as_given)._fitted


def require_no_leak(model: Recommender, train: Biadjacency) -> None:
    """Refuse to evaluate a model whose arguments know of links beyond `train`."""
    model._require_no_leak(train)


def restore(model: Recommender, B: Biadjacency, learned: Learned) -> Recommender:
    """Make `model` ready to recommend on `B` with what was `learned` before, as when a file is loaded."""
    return model._fit(B, B, learned=learned)
