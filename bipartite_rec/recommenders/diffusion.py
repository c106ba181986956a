"""The diffusion family: resource flows from a user's items to their users, and on to those users' items."""

from __future__ import annotations

from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import Links, as_csr, links_of
from bipartite_rec.engine.formulas import PER_TARGET
from bipartite_rec.engine.lists import Query
from bipartite_rec.errors import Argument, DataError, require_attribute_name, require_number
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import link_numbers
from bipartite_rec.holdout.masks import MIN_LINKS_TO_VALIDATE, latest_links, validation_split
from bipartite_rec.holdout.metrics import is_clear_gain, ndcg_of_lists
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.fitted import Learned, LinkAttributes, TrainingData, require_array
from bipartite_rec.recommenders.walks.walk import Walk

# Beyond this exponent, powers of degrees leave the range of float32.
_MAX_EXPONENT = 4
# float32 holds so many powers of ten on either side of 1, with room for a sum.
_FLOAT32_DECADES = 36
_TENTHS = tuple(tenth / 10 for tenth in range(11))

# How `Hybrid` and `RP3Beta` choose an argument: by the NDCG of some users' lists on held-out links.
_VALIDATION_SHARE = 0.1
_MAX_VALIDATION_USERS = 3072
_VALIDATION_LIST_LENGTH = 20
# The search stops at a value whose NDCG is under this share of the best so far.
_STOP_BELOW = 0.98


class Exponents(NamedTuple):
    """The power of its degree that each node on a walk divides the resource by."""

    source_item: float
    user: float
    target_item: float


def degree_power(degrees: np.ndarray, exponent: float) -> np.ndarray:
    """Return ``degrees ** exponent``, with 1 for an isolated node, which no resource reaches anyway."""
    return np.where(degrees > 0, degrees, 1.0) ** exponent


def _require_exponent(name: str, value: Any) -> float:
    return require_number(name, value, -_MAX_EXPONENT, _MAX_EXPONENT)


class WalkModel(Recommender):
    """A model that walks along links, which may count by an attribute and fade with age."""

    def __init__(self, weight: str | None, half_life: float | None) -> None:
        """A subclass sets its own arguments first, since this checks them all."""
        self.weight = weight
        self.half_life = half_life
        self._checked_parameters()

    def _checked_parameters(self) -> dict[str, Any]:
        require_attribute_name(self.weight)
        if self.half_life is None:
            return {}
        return {"half_life": require_number("half_life", self.half_life, 0, exclusive=True)}

    def _link_attributes(self) -> LinkAttributes:
        return LinkAttributes(self.weight, uses_time=self.half_life is not None)

    def _recency(self, B: Biadjacency) -> np.ndarray | None:
        """Return a factor for each link of ``B.weighted(weight)``: a half per `half_life` newer links."""
        if self.half_life is None:
            return None
        times = pd.Series(link_numbers(B, "time", "half_life"))
        users = as_csr(B.matrix).entry_rows
        if self.weight is not None:
            is_link = link_numbers(B, self.weight, "weight") > 0
            times = times[is_link]
            users = users[is_link]
        newer_links = times.groupby(users).rank(method="min", ascending=False).to_numpy() - 1
        return 0.5 ** (newer_links / float(self.half_life))


class Diffusion(WalkModel, built_in=True):
    """Recommend by a flow from a user's items to their users, and on to those users' items.

    This is the general form of `NBI`, `HeatS` and `Hybrid`. The score of item j for user u is k_j^−b Σ_v
    (A_vj / k_v) Σ_i A_vi A_ui k_i^−a. Here k is a node's degree, and A_vj is 1 if user v has item j.

    Parameters
    ----------
    a : float
        From -4 to 4. A higher value makes the user's popular items count less.
    b : float
        From -4 to 4. A higher value lowers the scores of popular items.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1.
    half_life : float, optional
        Makes the user's recent links count more. A link's share halves for every `half_life` newer links of
        that user, so the unit is links and not days. Every link needs a ``time``.

    See Also
    --------
    NBI : Recommend by spreading a resource.
    Hybrid : Trade accuracy for less popular items.
    RP3Beta : Recommend by a walk with a penalty on popularity.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.Diffusion(a=1, b=1).fit(br.Biadjacency.from_scipy([[1, 0], [1, 1]])).scores(0).tolist()
    [0.375, 0.25]
    """

    grid: ClassVar = {"a": (0.2, 0.4, 0.6, 0.8, 1.0), "b": (0.0, 0.2, 0.4, 0.6, 0.8)}

    def __init__(
        self, a: float, b: float, *, weight: str | None = None, half_life: float | None = None
    ) -> None:
        self.a = a
        self.b = b
        super().__init__(weight, half_life)

    def _checked_parameters(self) -> dict[str, Any]:
        exponents = {"a": _require_exponent("a", self.a), "b": _require_exponent("b", self.b)}
        return super()._checked_parameters() | exponents

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Walk:
        exponents = Exponents(float(self.a), 1.0, float(self.b))
        return _diffusion_walk(data.links, exponents, self._recency(data.graph))


class NBI(Diffusion, built_in=True):
    """Recommend by network-based inference, which spreads a resource from a user's items over the graph.

    Each of the user's items starts with one unit, and splits it evenly among its users. Each of those users
    then splits what arrived evenly among their items. An item's score is what it ends up with.

    The method is from Zhou, Ren, Medo and Zhang (2007), Physical Review E 76, 046115. It is `Diffusion` with
    a = 1 and b = 0.

    Parameters
    ----------
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1.
    half_life : float, optional
        Makes the user's recent links count more. A link's share halves for every `half_life` newer links of
        that user, so the unit is links and not days. Every link needs a ``time``.

    See Also
    --------
    Recommender.recommend : Recommend to one user.
    Recommender.explain : See where a score comes from.
    Hybrid : Trade accuracy for less popular items.
    GraphFilter : Recommend by walks that are fitted to the data.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0], [1, 1]])
    >>> br.NBI().fit(B).recommend(0)
       user  item  rank  score
    0     0     1     1   0.25
    """

    grid: ClassVar = {}

    def __init__(self, *, weight: str | None = None, half_life: float | None = None) -> None:
        super().__init__(a=1.0, b=0.0, weight=weight, half_life=half_life)


class HeatS(Diffusion, built_in=True):
    """Recommend little-known items, by heat spreading.

    The user's items start at 1 and all others at 0. Each user takes the mean of their items, and then each
    item takes the mean of its users. The lists are varied but not accurate, so `Hybrid` is usually the better
    choice.

    The method is from Zhou et al. (2010), PNAS 107, 4511. It is `Diffusion` with a = 0 and b = 1.

    Parameters
    ----------
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1.
    half_life : float, optional
        Makes the user's recent links count more. A link's share halves for every `half_life` newer links of
        that user, so the unit is links and not days. Every link needs a ``time``.

    See Also
    --------
    Hybrid : Trade accuracy for less popular items.
    NBI : Recommend by spreading a resource.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0], [1, 1]])
    >>> br.HeatS().fit(B).recommend(0)
       user  item  rank  score
    0     0     1     1    0.5
    """

    grid: ClassVar = {}

    def __init__(self, *, weight: str | None = None, half_life: float | None = None) -> None:
        super().__init__(a=0.0, b=1.0, weight=weight, half_life=half_life)


class _SelfTuningDiffusion(WalkModel):
    """A diffusion with one argument, the tuned one, that `fit` chooses on held-out links if it is None.

    The attribute of that name is a property: it gives the value that was passed, or else the chosen one.
    """

    _tuned_name: ClassVar[str]
    _values_to_try: ClassVar[tuple[float, ...]]  # From the value that gives NBI, toward ever rarer items.
    _passed_value: float | None

    def _require_tuned_value(self, value: Any) -> float:
        raise NotImplementedError

    def _exponents(self, tuned_value: float) -> Exponents:
        raise NotImplementedError

    def _passed_parameters(self) -> dict[str, Any]:
        parameters = super()._passed_parameters()
        # The constructor of a user's subclass need not have this argument.
        if self._tuned_name in parameters:
            parameters[self._tuned_name] = self._passed_value
        return parameters

    def _get_tuned_value(self) -> float | None:
        """The value that was passed, or else the one that `fit` chose, or None before that."""
        if self._passed_value is None and self._state is not None and self._tuned_name in self._state.learned:
            return float(self._state.learned[self._tuned_name])
        return self._passed_value

    def _set_tuned_value(self, value: float | None) -> None:
        self._passed_value = value

    def _checked_parameters(self) -> dict[str, Any]:
        checked = super()._checked_parameters()
        if self._passed_value is not None:
            checked[self._tuned_name] = self._require_tuned_value(self._passed_value)
        return checked

    def _learn(self, data: TrainingData) -> Learned:
        if self._passed_value is not None:
            return {}
        if data.reusable is not None:
            return data.reusable
        if len(data.links.by_user.indices) < MIN_LINKS_TO_VALIDATE:
            return {self._tuned_name: np.array(self._values_to_try[0])}
        return {self._tuned_name: np.array(self._best_value(data.graph))}

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Walk:
        value = self._passed_value
        if value is None:
            value = float(require_array(learned, self._tuned_name, np.floating))
        exponents = self._exponents(self._require_tuned_value(value))
        return _diffusion_walk(data.links, exponents, self._recency(data.graph))

    def _best_value(self, B: Biadjacency) -> float:
        """Try the values in turn on held-out links, and move on to each that clearly does better."""
        rng = np.random.default_rng(0)
        is_held_out = self._validation_links(B, rng)
        training, held_out = validation_split(B, ~is_held_out, is_held_out)
        links = links_of(training.weighted(self.weight), weighted=self.weight is not None)
        can_validate = (held_out.row_lengths > 0) & (links.user_degrees > 0)
        users = rng.permutation(np.flatnonzero(can_validate))[:_MAX_VALIDATION_USERS]
        best_value = self._values_to_try[0]
        if not len(users):
            return best_value

        # The query is the same for every value, so we take it from the first walk.
        walk = _diffusion_walk(links, self._exponents(best_value), self._recency(training))
        length = min(_VALIDATION_LIST_LENGTH, len(B.items))
        query = Query(walk.all_users.take(users), as_csr(training.matrix).take(users), walk.tie_order, length)
        held_out = held_out.take(users)
        best_ndcg = ndcg_of_lists(walk.lists(query).items, held_out)
        for value in self._values_to_try[1:]:
            walk = _diffusion_walk(links, self._exponents(value))
            ndcg = ndcg_of_lists(walk.lists(query).items, held_out)
            if is_clear_gain(ndcg - best_ndcg):
                best_value = value
                best_ndcg = ndcg
            elif ndcg.mean() < _STOP_BELOW * best_ndcg.mean():
                break
        return best_value

    def _validation_links(self, B: Biadjacency, rng: np.random.Generator) -> np.ndarray:
        """Mark about a tenth of the links. With `half_life`, each user gives as many, but the latest."""
        is_drawn = rng.random(B.matrix.nnz) < _VALIDATION_SHARE
        if self.half_life is None:
            return is_drawn
        user_items = as_csr(B.matrix)
        counts = np.bincount(user_items.entry_rows[is_drawn], minlength=user_items.n_rows)
        return latest_links(user_items, link_numbers(B, "time", "half_life"), counts, rng)


class Hybrid(_SelfTuningDiffusion, built_in=True):
    """Recommend by a blend of `NBI` and `HeatS`, which is often more accurate and more varied than NBI.

    The method is from Zhou et al. (2010), PNAS 107, 4511. It is `Diffusion` with a = lam and b = 1 − lam.

    Parameters
    ----------
    lam : float, optional
        From 0, which is `HeatS`, to 1, which is `NBI`. By default `fit` chooses it on held-out links, and the
        attribute ``lam`` then holds the choice.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1.
    half_life : float, optional
        Makes the user's recent links count more. A link's share halves for every `half_life` newer links of
        that user, so the unit is links and not days. Every link needs a ``time``.

    See Also
    --------
    RP3Beta : Recommend by a walk with a penalty on popularity.
    plot.tradeoff : Draw one metric against another.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0], [1, 1]])
    >>> br.Hybrid(lam=0.5).fit(B).recommend(0)
       user  item  rank     score
    0     0     1     1  0.353553
    """

    grid: ClassVar = {"lam": _TENTHS}
    lam = property(_SelfTuningDiffusion._get_tuned_value, _SelfTuningDiffusion._set_tuned_value)
    _tuned_name = "lam"
    _values_to_try = _TENTHS[::-1]

    def __init__(
        self, lam: float | None = None, *, weight: str | None = None, half_life: float | None = None
    ) -> None:
        self.lam = lam
        super().__init__(weight, half_life)

    def _require_tuned_value(self, value: Any) -> float:
        return require_number("lam", value, 0, 1)

    def _exponents(self, tuned_value: float) -> Exponents:
        return Exponents(source_item=tuned_value, user=1.0, target_item=1 - tuned_value)


class RP3Beta(_SelfTuningDiffusion, built_in=True):
    """Recommend by a random walk of three steps, with a penalty on popular items.

    The score of item j for user u is k_j^−beta Σ_v Σ_i A_ui A_vi A_vj (k_i k_v)^−alpha. Here k is a node's
    degree, and A_vj is 1 if user v has item j. The method is from Paudel, Christoffel, Newell and Bernstein
    (2016), ACM TiiS 7(1).

    Parameters
    ----------
    alpha : float, default 1.0
        From 0 to 4. A higher value makes paths through popular items and very active users count less.
    beta : float, optional
        From -4 to 4. A higher value lowers the scores of popular items. By default `fit` chooses it on
        held-out links, and the attribute ``beta`` then holds the choice.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1.
    half_life : float, optional
        Makes the user's recent links count more. A link's share halves for every `half_life` newer links of
        that user, so the unit is links and not days. Every link needs a ``time``.

    See Also
    --------
    Hybrid : Trade accuracy for less popular items.
    GraphFilter : Recommend by walks that are fitted to the data.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0], [1, 1]])
    >>> br.RP3Beta(beta=1).fit(B).recommend(0)
       user  item  rank  score
    0     0     1     1   0.25
    """

    grid: ClassVar = {"alpha": (0.4, 0.6, 0.8, 1.0, 1.2), "beta": (0.0, 0.2, 0.4, 0.6, 0.8)}
    beta = property(_SelfTuningDiffusion._get_tuned_value, _SelfTuningDiffusion._set_tuned_value)
    _tuned_name = "beta"
    _values_to_try = _TENTHS

    def __init__(
        self,
        alpha: float = 1.0,
        beta: float | None = None,
        *,
        weight: str | None = None,
        half_life: float | None = None,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        super().__init__(weight, half_life)

    def _checked_parameters(self) -> dict[str, Any]:
        return super()._checked_parameters() | {
            "alpha": require_number("alpha", self.alpha, 0, _MAX_EXPONENT)
        }

    def _require_tuned_value(self, value: Any) -> float:
        return _require_exponent("beta", value)

    def _exponents(self, tuned_value: float) -> Exponents:
        return Exponents(source_item=float(self.alpha), user=float(self.alpha), target_item=tuned_value)


def _diffusion_walk(links: Links, exponents: Exponents, recency: np.ndarray | None = None) -> Walk:
    if len(links.by_user.data):
        _require_float32_range(links, exponents)
    return Walk(
        links,
        item_shares=degree_power(links.item_degrees, -exponents.source_item),
        formula=PER_TARGET,
        user_sizes=degree_power(links.user_degrees, exponents.user),
        item_sizes=degree_power(links.item_degrees, exponents.target_item),
        recency=recency,
    )


def _require_float32_range(links: Links, exponents: Exponents) -> None:
    """Refuse weights under which what a walk carries could become 0 or infinite on its way."""
    weights = _log_range(links.by_user.data)
    item_degrees = _log_range(links.item_degrees)
    user_degrees = _log_range(links.user_degrees)
    # Each row is the least and the greatest logarithm of one factor, in the order in which a walk meets them.
    factors = np.sort(
        [
            -exponents.source_item * item_degrees,
            weights,
            weights,
            -exponents.user * user_degrees,
            weights,
            -exponents.target_item * item_degrees,
        ]
    )
    running_products = factors.cumsum(axis=0)
    if not (np.abs([factors, running_products]) <= _FLOAT32_DECADES).all():
        raise DataError(
            f"With weights from {10 ** weights[0]:g} to {10 ** weights[1]:g}, the scores could leave "
            "the range of float32. Bring the weights closer to 1, as by a logarithm, take smaller "
            "exponents, or leave ",
            Argument("weight"),
            " out.",
        )


def _log_range(numbers: np.ndarray) -> np.ndarray:
    """Return the decimal logarithms of the least positive number and of the greatest."""
    return np.log10([numbers[numbers > 0].min(), numbers.max()])
