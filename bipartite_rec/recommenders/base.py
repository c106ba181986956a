"""`Recommender`: everything that a model can do, written once.

A built-in model adds its constructor and a few of the methods under "What a built-in model defines". Its
arithmetic is a `Scorer`. A user's own model defines ``learn`` and ``score_users``, and gets the scorer
`GivenScores`.
"""

from __future__ import annotations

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
from bipartite_rec.recommenders.parameters import format_call, parameter_defaults, refusing_data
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
    """The base class of all models, with the methods that they share.

    Create a model such as `NBI`, call `fit`, and then call `recommend`. A user or an item may be given by its
    id, its node name or its title.

    By default a list holds no item that the user has or disliked. Ties go to the item with more links, so a
    user without links gets the popular items. Scores are float32.

    To write a model of your own, subclass this, and define `learn` and `score_users`. Keep each argument of
    the constructor as an attribute of the same name. For `recommend_for`, also define
    ``score_baskets(baskets)``, which gets a sparse matrix of newcomers x items.

    See Also
    --------
    NBI : Recommend by spreading a resource.
    GraphFilter : Recommend by walks that are fitted to the data.
    evaluate : Compare the accuracy of models.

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
            cls.__init__ = refusing_data(cls.__init__)  # type: ignore[method-assign]

    # Fitting.

    def fit(self, G: GraphLike) -> Self:
        """Fit the model to a graph.

        Parameters
        ----------
        G : networkx.Graph or Biadjacency
            The bipartite graph of users and items. The model keeps its own copy.

        Returns
        -------
        Recommender
            The model itself, ready to `recommend`.

        See Also
        --------
        Recommender.recommend : Recommend to one user.
        Recommender.update : Add newer links to a fitted model.
        evaluate : Compare the accuracy of models.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> br.NBI().fit(G).graph
        <Biadjacency: 18 users, 14 items, 89 links>
        """
        return self._fit(biadjacency_for([self], G, "rating", "time"), G)

    def update(
        self, newer: GraphLike | None = None, repeats: str | None = None, *, forget: Names | None = None
    ) -> Self:
        """Return a new model that also knows newer links, or has forgotten some nodes.

        What the model learned at `fit` is kept, so this is faster than fitting again. The newer data is read
        by the older data's rules, such as its ``min_rating``.

        Parameters
        ----------
        newer : networkx.Graph or Biadjacency, optional
            The links to add. They may bring new users and items.
        repeats : {"last", "sum", "mean", "count"}, optional
            How to combine the ratings of a pair that has several rows. By default the older data's rule
            applies. "sum" also adds up a link's other numbers, except its ``time``. For amounts that add up,
            "last" treats the newer amounts as new totals.
        forget : list, optional
            Users or items to remove, with their links, dislikes and attributes.

        Returns
        -------
        Recommender
            A new model. The old one does not change.

        See Also
        --------
        merge : Add newer data to a graph.
        Recommender.fit : Fit a model from the start.

        Examples
        --------
        >>> import pandas as pd
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> newer = br.from_frame(pd.DataFrame({"user": ["Ann New"], "item": ["E1"]}))
        >>> model.update(newer).graph
        <Biadjacency: 19 users, 14 items, 90 links>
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
        """Write the fitted model to a file, which `load_model` reads.

        The file holds every user's links and ratings, and the items' titles, genres and years. Of other
        attributes, it holds only those that the scores and `update` need.

        Parameters
        ----------
        path : str or path
            The file to write, usually with the suffix .npz.
        keep : str or list of str, optional
            Further attributes to save, such as one that ``where`` will need.

        See Also
        --------
        load_model : Read a saved model.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.save(pathlib.Path(folder, "model.npz"))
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
        """Recommend items to one user of the graph.

        Parameters
        ----------
        user : int or str
            The user's id, node name or title.
        n : int, default 10
            The length of the list.
        among : list, dict, DataFrame or graph, optional
            List only these items. A list applies to everyone. To give each user their own candidates, pass a
            dict from user to items, a table with the columns user and item, or a graph. A user who is not in
            it gets no list.
        where : dict, optional
            List only the items whose attributes meet these conditions, such as ``{"genres": "Horror"}``. A
            condition is a value, a collection of values of which any will do, or a function that takes a
            value and returns a bool, as in ``{"price": lambda price: price < 13}``.
        exclude : list, dict, DataFrame or graph, optional
            Leave out these items, such as those that were shown yesterday. A list applies to everyone. A dict
            from user to items, a table with the columns user and item, or a graph names them for each user.
        seen : bool, default False
            Also list the items that the user already has. Disliked items are still left out.
        missing : {"raise", "skip"}, default "raise"
            What to do with a name that is not in the data. "raise" gives an error. "skip" ignores an unknown
            item, and treats an unknown user as one with no links.
        reasons : int, default 0
            If above 0, add the column ``reasons``. It holds the ids of this many of the user's own items,
            those that add most to the score.
            `GRM`, `Trending`, `CF` and `RACD` refuse this, because their scores come from other users.
        variety : float, default 0.0
            From 0 to 1. A higher value gives up some score for items that differ from those above them in the
            list.

        Returns
        -------
        pandas.DataFrame
            A row for each item, the best first: ``user``, ``item``, ``rank``, ``score``, and any ``title``
            and ``reasons``. A score only orders this user's items. It is not a predicted rating.

        See Also
        --------
        Recommender.recommend_all : Recommend to all users at once.
        Recommender.recommend_for : Recommend to a newcomer.
        Recommender.explain : See where a score comes from.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> model.recommend("Flora Price", n=2, reasons=1).round(2)
                  user item  rank  score reasons
        0  Flora Price   E8     1   0.23    [E9]
        1  Flora Price  E12     2   0.16   [E11]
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
        """Recommend items to every user, or to several. This is much faster than a loop over `recommend`.

        Parameters
        ----------
        n : int, default 10
            The length of each user's list.
        users : list, optional
            The users, by id, node name or title. By default all users get a list.
        among : list, dict, DataFrame or graph, optional
            List only these items. A list applies to everyone. To give each user their own candidates, pass a
            dict from user to items, a table with the columns user and item, or a graph. A user who is not in
            it gets no list.
        where : dict, optional
            List only the items whose attributes meet these conditions, such as ``{"genres": "Horror"}``. A
            condition is a value, a collection of values of which any will do, or a function that takes a
            value and returns a bool, as in ``{"price": lambda price: price < 13}``.
        exclude : list, dict, DataFrame or graph, optional
            Leave out these items, such as those that were shown yesterday. A list applies to everyone. A dict
            from user to items, a table with the columns user and item, or a graph names them for each user.
        seen : bool, default False
            Also list the items that the user already has. Disliked items are still left out.
        missing : {"raise", "skip"}, default "raise"
            What to do with a name that is not in the data. "raise" gives an error. "skip" ignores an unknown
            item, and treats an unknown user as one with no links.
        reasons : int, default 0
            If above 0, add the column ``reasons``. It holds the ids of this many of the user's own items,
            those that add most to the score.
            `GRM`, `Trending`, `CF` and `RACD` refuse this, because their scores come from other users.
        variety : float, default 0.0
            From 0 to 1. A higher value gives up some score for items that differ from those above them in the
            list.
        executor : dask.distributed.Client, optional
            A Dask cluster to run on. By default the work runs on this machine's threads.

        Returns
        -------
        pandas.DataFrame
            All the lists in one table: ``user``, ``item``, ``rank``, ``score``, and any ``title`` and
            ``reasons``.

        See Also
        --------
        Recommender.recommend : Recommend to one user.
        write_table : Write a table to a file.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> model.recommend_all(n=1).head(2).round(2)
                       user item  rank  score
        0     Brenda Rogers   E9     1   0.54
        1  Charlotte McDowd   E8     1   0.54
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
        """Recommend items to a newcomer, from the items that the newcomer likes. The model does not change.

        Parameters
        ----------
        items : list, dict, DataFrame or Basket
            The items that the newcomer likes, oldest first, by id, node name or title. A dict from item to
            rating, or a table with the column ``rating``, gives dislikes too. A rating is a dislike if it is
            under the graph's ``min_rating``. If the graph has none, the limit is 3, or 6 on a scale of ten.
        n : int, default 10
            The length of the list.
        disliked : list, optional
            Items that the newcomer dislikes. They are left out of the list.
        attributes : dict, optional
            The newcomer's attributes, such as ``{"age": 17}``, for a `GraphFilter` that was fitted with them.
        among : list, optional
            List only these items.
        where : dict, optional
            List only the items whose attributes meet these conditions, such as ``{"genres": "Horror"}``. A
            condition is a value, a collection of values of which any will do, or a function that takes a
            value and returns a bool, as in ``{"price": lambda price: price < 13}``.
        exclude : list, optional
            Other items to leave out.
        seen : bool, default False
            Also list the liked `items` themselves.
        missing : {"raise", "skip"}, default "raise"
            What to do with a name that is not in the data. "raise" gives an error, and "skip" ignores it.
        reasons : int, default 0
            If above 0, add the column ``reasons``. It holds the ids of this many of the user's own items,
            those that add most to the score.
            `GRM`, `Trending`, `CF` and `RACD` refuse this, because their scores come from other users.
        variety : float, default 0.0
            From 0 to 1. A higher value gives up some score for items that differ from those above them in the
            list.

        Returns
        -------
        pandas.DataFrame
            A row for each item, the best first: ``user`` (None), ``item``, ``rank``, ``score``, and any
            ``title`` and ``reasons``.

        See Also
        --------
        Recommender.explain_for : Explain a newcomer's recommendation.
        read_basket : Read one person's list from a file.
        Recommender.similar : List the items that are most like an item.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> model.recommend_for(["E1", "E2"], n=3)["item"].tolist()
        ['E8', 'E5', 'E6']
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
        """List the users who are most likely to want an item, among those who do not know it yet.

        The first call fits the same model with users and items swapped, so it takes as long as `fit`. `RACD`
        and a model of your own sort their ordinary scores instead.

        Parameters
        ----------
        item : int or str
            The item's id, node name or title.
        n : int, default 10
            The length of the list.
        among : list, optional
            List only these users.
        where : dict, optional
            List only the users whose attributes meet these conditions, such as ``{"gender": "F"}``. A
            condition is a value, a collection of values, or a function that takes a value and returns a bool.
        exclude : list, optional
            Leave out these users.
        missing : {"raise", "skip"}, default "raise"
            What to do with an unknown user or attribute value in the three arguments above. "raise" gives an
            error, and "skip" ignores it.

        Returns
        -------
        pandas.DataFrame
            A row for each user, the most likely first: ``item``, ``user``, ``rank`` and ``score``.

        See Also
        --------
        Recommender.recommend : Recommend to one user.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> model.audience("E1", n=1)["user"].tolist()
        ['Theresa Anderson']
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
        """List the items that are most like an item.

        The ranking is that of `bipartite_rec.similar`, and is the same for every model. For this model's own
        opinion, call ``recommend_for([item])``.

        Parameters
        ----------
        item : int or str
            The item's id, node name or title.
        n : int, default 10
            The length of the list.
        among : list, optional
            List only these items.
        where : dict, optional
            List only the items whose attributes meet these conditions, such as ``{"genres": "Horror"}``. A
            condition is a value, a collection of values of which any will do, or a function that takes a
            value and returns a bool, as in ``{"price": lambda price: price < 13}``.
        missing : {"raise", "skip"}, default "raise"
            What to do with an unknown name, or if `item` has no links. "raise" gives an error. "skip" ignores
            the name, and for `item` returns an empty table.
        reasons : int, default 0
            If above 0, add the column ``reasons``. It names the source item wherever the score is above 0.
            `GRM`, `Trending`, `CF` and `RACD` refuse this, because their scores come from other users.
        variety : float, default 0.0
            From 0 to 1. A higher value gives up some score for items that differ from those above them in the
            list.

        Returns
        -------
        pandas.DataFrame
            A row for each similar item, the best first, with its ``item``, ``rank``, ``score`` and any
            ``title``.
            The column ``user`` holds None.

        See Also
        --------
        Recommender.similar_all : List the similar items of every item.
        similar : List the most similar items or users.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> model.similar("E13", n=2)["item"].tolist()
        ['E14', 'E10']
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
        """List the most similar items for every item that has links. The ranking is the same for every model.

        Parameters
        ----------
        n : int, default 10
            The length of each item's list.
        among : list, optional
            List only these items.
        where : dict, optional
            List only the items whose attributes meet these conditions, such as ``{"genres": "Horror"}``. A
            condition is a value, a collection of values of which any will do, or a function that takes a
            value and returns a bool, as in ``{"price": lambda price: price < 13}``.
        missing : {"raise", "skip"}, default "raise"
            What to do with a name that is not in the data. "raise" gives an error, and "skip" ignores it.
        reasons : int, default 0
            If above 0, add the column ``reasons``. It names the source item wherever the score is above 0.
            `GRM`, `Trending`, `CF` and `RACD` refuse this, because their scores come from other users.
        variety : float, default 0.0
            From 0 to 1. A higher value gives up some score for items that differ from those above them in the
            list.
        executor : dask.distributed.Client, optional
            A Dask cluster to run on. By default the work runs on this machine's threads.

        Returns
        -------
        pandas.DataFrame
            All the lists in one table: ``source``, ``item``, ``rank``, ``score`` and any ``title``.

        See Also
        --------
        Recommender.similar : List the items that are most like an item.
        similar : List the most similar items or users.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> model.similar_all(n=1)[["source", "item"]].head(2)
          source item
        0     E1   E3
        1    E10  E12
        """
        options = self._list_options(n, where, missing, reasons=reasons, variety=variety, among=among)
        fitted = self._fitted
        linked = np.flatnonzero(fitted.similarity.is_known)
        owners = {"source": fitted.graph.items.array.take(linked)}
        return serve_similar(fitted, linked, owners, options, executor)

    def scores(self, user: Hashable) -> pd.Series:
        """Return one user's score for every item.

        Parameters
        ----------
        user : int or str
            The user's id, node name or title.

        Returns
        -------
        pandas.Series
            The scores by item id, including the items that the user already has.

        See Also
        --------
        Recommender.recommend : Recommend to one user.
        Recommender.explain : See where a score comes from.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> model.scores("Flora Price").idxmax()
        'E9'
        """
        fitted = self._fitted
        scores = fitted.scorer.scores(self._user_as_source(user))[0]
        return pd.Series(scores, index=fitted.graph.items.rename("item"), name="score")

    def explain(self, user: Hashable, item: Hashable) -> pd.DataFrame:
        """Explain a recommendation: split an item's score into the parts that it comes from.

        For most models the sources are the user's own items. For `CF` and `RACD` they are the similar users
        who have the item. For `GRM` and `Trending` they are all users who have it.

        Parameters
        ----------
        user : int or str
            The user's id, node name or title.
        item : int or str
            The item's id, node name or title.

        Returns
        -------
        pandas.DataFrame
            A row for each source that adds something, the largest first: ``source``, ``contribution``, and
            any ``title`` and ``rating``. The contributions add up to the score. A model with attributes adds
            the column ``attributes``, with the values that a source shares with `item`. A row without a
            source stands for a value of the user.

        See Also
        --------
        plot.explanation : Draw where a score comes from.
        Recommender.explain_for : Explain a newcomer's recommendation.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> model.explain("Flora Price", "E8")["source"].tolist()
        ['E9', 'E11']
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
        """Explain a recommendation to a newcomer: split an item's score into the parts that it comes from.

        Parameters
        ----------
        items : list, dict, DataFrame or Basket
            The items that the newcomer likes, oldest first, by id, node name or title. A dict from item to
            rating, or a table with the column ``rating``, gives dislikes too. A rating is a dislike if it is
            under the graph's ``min_rating``. If the graph has none, the limit is 3, or 6 on a scale of ten.
        item : int or str
            The recommended item, by id, node name or title.
        attributes : dict, optional
            The newcomer's attributes, such as ``{"age": 17}``, for a `GraphFilter` that was fitted with them.
        missing : {"raise", "skip"}, default "raise"
            What to do with an unknown name in `items`. "raise" gives an error, and "skip" ignores it.

        Returns
        -------
        pandas.DataFrame
            A row for each source that adds something, the largest first: ``source``, ``contribution`` and any
            ``title``. The contributions add up to the score.

        See Also
        --------
        Recommender.recommend_for : Recommend to a newcomer.
        Recommender.explain : See where a score comes from.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> sorted(model.explain_for(["E1", "E2"], "E3")["source"])
        ['E1', 'E2']
        """
        require_choice("missing", missing, _MISSING_CHOICES)
        liked = taste_of(items, self._fitted.graph, missing).liked
        return self._explanation(self._newcomer(liked, attributes, missing), item)

    # The arguments of the constructor, by scikit-learn's conventions.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the model's arguments as they were passed.

        With this method, ``sklearn.base.clone`` can copy a model.

        Parameters
        ----------
        deep : bool, default True
            It has no effect, and is there for scikit-learn.

        Returns
        -------
        dict
            The arguments by name. One that `fit` chooses is None.

        See Also
        --------
        Recommender.set_params : Change a model's arguments.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> br.Hybrid(lam=0.3).get_params()
        {'lam': 0.3, 'weight': None, 'half_life': None}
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
        """Change some of the model's arguments. The change takes effect at the next `fit`.

        Parameters
        ----------
        **changes
            The new values, by argument name.

        Returns
        -------
        Recommender
            The model itself.

        See Also
        --------
        Recommender.with_parameters : Copy a model with other arguments.
        tune : Choose a model's arguments.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> br.Hybrid(lam=0.3).set_params(lam=0.5)
        Hybrid(lam=0.5)
        """
        # Making a copy with the changes checks them, before any is made here.
        changed = self.with_parameters(**changes)._passed_parameters()
        for name in changes:
            setattr(self, name, changed[name])
        return self

    def with_parameters(self, **changes: Any) -> Self:
        """Copy the model with some arguments changed.

        Parameters
        ----------
        **changes
            The new values, by argument name.

        Returns
        -------
        Recommender
            A new model, which is not fitted.

        See Also
        --------
        Recommender.set_params : Change a model's arguments.
        tune : Choose a model's arguments.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> br.CF(neighbors=50).with_parameters(similarity="salton")
        CF(similarity='salton', neighbors=50)
        """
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
        """Learn from the data. Define this in a model of your own, and `fit` will call it.

        Parameters
        ----------
        B : Biadjacency
            A copy of the data. Keep what `score_users` needs as attributes of the model.

        See Also
        --------
        Recommender.score_users : Score every item for some users.

        Examples
        --------
        >>> import numpy as np
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> class Popular(br.Recommender):
        ...     def learn(self, B):
        ...         self.counts = B.matrix.sum(axis=0)
        ...     def score_users(self, rows):
        ...         return np.tile(self.counts, (len(rows), 1))
        >>> Popular().fit(G).recommend("Flora Price", n=1)["item"].tolist()
        ['E8']
        """

    def score_users(self, rows: np.ndarray) -> np.ndarray:
        """Score every item for some users. Define this in a model of your own.

        Parameters
        ----------
        rows : numpy.ndarray
            The users, as row numbers of ``graph.matrix``.

        Returns
        -------
        numpy.ndarray
            A row for each of these users, and a column for each item. A higher score is better.

        See Also
        --------
        Recommender.learn : Learn from the data in a model of your own.
        Recommender.scores : Get one user's scores by item.

        Examples
        --------
        >>> import numpy as np
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> model = br.NBI().fit(G)
        >>> model.score_users(np.array([0, 1])).shape
        (2, 14)
        """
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

    def _for_swapped_sides(self, fitted: Fitted) -> Recommender | None:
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
