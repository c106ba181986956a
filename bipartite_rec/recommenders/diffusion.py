"""The diffusion family: resource flows from a user's items to their users, and on to those users' items."""

from typing import ClassVar

import numpy as np

from bipartite_rec.engine.csr import Links, as_csr, links_of
from bipartite_rec.engine.formulas import PER_TARGET
from bipartite_rec.engine.lists import Scorer, TieOrder
from bipartite_rec.errors import Argument, DataError, require_attribute_name, require_number
from bipartite_rec.graph import Biadjacency, GraphLike
from bipartite_rec.graph.biadjacency import link_numbers
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.held_out import (
    FEWEST_LINKS,
    hold_out,
    is_clear_gain,
    ndcg_by_user,
    oldest_first,
)
from bipartite_rec.recommenders.fitted import Fitted, Learned, Moved
from bipartite_rec.recommenders.walks.walk import Walk

_LARGEST_EXPONENT = 4  # beyond it, powers of degrees leave the range of float32
_TENTHS = tuple(tenth / 10 for tenth in range(11))
_TRIAL_USERS = 3072
_TRIAL_LENGTH = 20
_DECADES = 36  # either side of 1, that float32 holds with room for a sum


def degree_power(degrees: np.ndarray, exponent: float) -> np.ndarray:
    """``degrees ** exponent``, with 1 for an isolated node, which no resource reaches anyway."""
    return np.where(degrees > 0, degrees, 1.0) ** exponent


def _exponent(name: str, value: float) -> float:
    return require_number(name, value, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)


class WalkModel(Recommender):
    """A model that walks along links, which may count by an attribute and fade with age."""

    def __init__(self, weight: str | None, half_life: float | None) -> None:
        self.weight = require_attribute_name(weight)
        self.half_life = (
            None if half_life is None else require_number("half_life", half_life, 0, exclusive=True)
        )


class Diffusion(WalkModel):
    """Any two-step diffusion: the score of j is k_j^−b Σ_v (A_vj / k_v) Σ_i A_vi A_ui k_i^−a.

    Parameters
    ----------
    a
        How thinly a popular item of the user spreads its resource.
    b
        How much a popular item's score is held down.
    weight
        An edge attribute, such as "rating", that a link counts for in place of 1.
    half_life
        Let the user's newest links send the most: the resource halves every `half_life` links back.
        Links of one time send alike. Every link needs a ``time``.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.Diffusion(a=1, b=1).fit(br.Biadjacency.from_scipy([[1, 0], [1, 1]])).scores(0).tolist()
    [0.375, 0.25]
    """

    grid: ClassVar = {"a": (0.2, 0.4, 0.6, 0.8, 1.0), "b": (0.0, 0.2, 0.4, 0.6, 0.8)}
    _user_exponent = 1.0

    def __init__(
        self, a: float, b: float, *, weight: str | None = None, half_life: float | None = None
    ) -> None:
        super().__init__(weight, half_life)
        self.a, self.b = _exponent("a", a), _exponent("b", b)

    def _scorer(self, links: Links, learned: Learned) -> Scorer:
        if self.weight is not None:
            self._require_range(links)
        return Walk(
            links,
            item_shares=degree_power(links.item_degrees, -self.a),
            formula=PER_TARGET,
            user_sizes=degree_power(links.user_degrees, self._user_exponent),
            item_sizes=degree_power(links.item_degrees, self.b),
        )

    def _require_range(self, links: Links) -> None:
        """Refuse weights under which what a walk carries could become 0 or infinite on its way."""
        weights, items, users = (
            np.log10([numbers[numbers > 0].min(), numbers.max()])
            for numbers in (links.by_user.data, links.item_degrees, links.user_degrees)
        )
        factors = np.sort(
            [-self.a * items, weights, weights, -self._user_exponent * users, weights, -self.b * items]
        )
        if not (abs(np.vstack([factors, factors.cumsum(axis=0)])) <= _DECADES).all():
            raise DataError(
                f"With weights from {10 ** weights[0]:g} to {10 ** weights[1]:g}, the scores could leave "
                "the range of float32. Bring the weights closer to 1, as by a logarithm, take smaller "
                "exponents, or leave ",
                Argument("weight"),
                " out.",
            )


class _Choosing(Diffusion):
    """A diffusion with one argument that `fit` chooses, if it is None."""

    _argument: ClassVar[str]
    _values_to_try: ClassVar[tuple[float, ...]]  # from that of NBI to ever rarer items

    def _learn(self, B: Biadjacency, G: GraphLike) -> Learned:
        if getattr(self, self._argument) is not None:
            return {}
        enough = B.weighted(self.weight).nnz >= FEWEST_LINKS
        return {self._argument: np.array(self._best_value(B) if enough else self._values_to_try[0])}

    def _carry_over(self, before: Fitted, B: Biadjacency, moved: Moved) -> Learned:
        return before.learned if len(before.links.by_user.indices) >= FEWEST_LINKS else self._learn(B, B)

    def _scorer(self, links: Links, learned: Learned) -> Scorer:
        self.a, self.b = self._exponents(getattr(self, self._argument))
        return super()._scorer(links, learned)

    def _exponents(self, value: float) -> tuple[float, float]:
        raise NotImplementedError

    def _best_value(self, B: Biadjacency) -> float:
        """Try the values in turn on a held-out tenth, and move on to each that clearly does better."""
        rng, own = np.random.default_rng(0), as_csr(B.matrix)
        hidden = rng.random(B.matrix.nnz) < 0.1
        if self.half_life is not None:  # each user hides as many, but the latest
            order = oldest_first(own, link_numbers(B, "time", "half_life"), rng)
            hidden[order] = hidden[oldest_first(own, hidden)]
        rest, held = hold_out(B, ~hidden, hidden)
        links = links_of(rest.weighted(self.weight), self.weight is not None)
        users = rng.permutation(np.flatnonzero((held.row_lengths > 0) & (links.user_degrees > 0)))[
            :_TRIAL_USERS
        ]
        best, tried = self._values_to_try[0], dict[float, np.ndarray]()
        if not len(users):
            return best
        popularity = TieOrder.by(links.by_item.row_lengths)
        sources = self.with_parameters(**{self._argument: best})._assemble(rest, links, {})[1].take(users)
        held, skip, length = (
            held.take(users),
            as_csr(rest.matrix).take(users),
            min(_TRIAL_LENGTH, len(B.items)),
        )
        for value in self._values_to_try:
            scorer = self.with_parameters(**{self._argument: value})._scorer(links, {})
            ndcg = tried[value] = ndcg_by_user(
                scorer.lists(sources, skip, popularity, length, None, None).items, held
            )
            if is_clear_gain(ndcg - tried[best]):
                best = value
            elif ndcg.mean() < 0.98 * tried[best].mean():
                break
        return best


class NBI(Diffusion):
    """Network-based inference: each of a user's items sends one unit to its users, and on to their items.

    `Diffusion` with a = 1 and b = 0, from Zhou, Ren, Medo and Zhang (2007), Physical Review E 76, 046115.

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
        super().__init__(1.0, 0.0, weight=weight, half_life=half_life)


class HeatS(Diffusion):
    """Heat spreading: each node takes the mean of its neighbors, which favors little-known items.

    `Diffusion` with a = 0 and b = 1, from Zhou et al. (2010), PNAS 107, 4511.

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
        super().__init__(0.0, 1.0, weight=weight, half_life=half_life)


class Hybrid(_Choosing):
    """The blend of `HeatS` (``lam=0``) and `NBI` (``lam=1``), often more accurate and more varied than NBI.

    `Diffusion` with a = lam and b = 1 − lam, from Zhou et al. (2010), PNAS 107, 4511.
    Without `lam`, `fit` chooses it on held-out links, and the attribute ``lam`` then has the choice.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0], [1, 1]])
    >>> br.Hybrid(lam=0.5).fit(B).recommend(0)
       user  item  rank     score
    0     0     1     1  0.353553
    """

    grid: ClassVar = {"lam": _TENTHS}
    _argument, _values_to_try = "lam", _TENTHS[::-1]

    def __init__(
        self, lam: float | None = None, *, weight: str | None = None, half_life: float | None = None
    ) -> None:
        self.lam = None if lam is None else require_number("lam", lam, 0, 1)
        super().__init__(*self._exponents(self.lam or 0), weight=weight, half_life=half_life)

    def _exponents(self, value: float) -> tuple[float, float]:
        return value, 1 - value


class RP3Beta(_Choosing):
    """A three-step random walk with popularity held down: k_j^−beta Σ_v Σ_i A_ui A_vi A_vj (k_i k_v)^−alpha.

    From Paudel, Christoffel, Newell and Bernstein (2016), ACM TiiS 7(1).
    Without `beta`, `fit` chooses it on held-out links, and the attribute ``beta`` then has the choice.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0], [1, 1]])
    >>> br.RP3Beta(beta=1).fit(B).recommend(0)
       user  item  rank  score
    0     0     1     1   0.25
    """

    grid: ClassVar = {"alpha": (0.4, 0.6, 0.8, 1.0, 1.2), "beta": (0.0, 0.2, 0.4, 0.6, 0.8)}
    _argument, _values_to_try = "beta", _TENTHS

    def __init__(
        self,
        alpha: float = 1.0,
        beta: float | None = None,
        *,
        weight: str | None = None,
        half_life: float | None = None,
    ) -> None:
        self.alpha = self._user_exponent = require_number("alpha", alpha, 0, _LARGEST_EXPONENT)
        self.beta = None if beta is None else _exponent("beta", beta)
        super().__init__(*self._exponents(self.beta or 0), weight=weight, half_life=half_life)

    def _exponents(self, value: float) -> tuple[float, float]:
        return self.alpha, value
