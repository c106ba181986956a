"""The diffusion family: resource flows from a user's items to their users, and on to those users' items."""

from typing import ClassVar

import numpy as np

from bipartite_rec.engine.csr import Links
from bipartite_rec.engine.formulas import PER_TARGET
from bipartite_rec.engine.lists import Scorer
from bipartite_rec.errors import require_attribute_name, require_number
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.fitted import Learned
from bipartite_rec.recommenders.walks.walk import Walk

_LARGEST_EXPONENT = 4  # beyond it, powers of degrees leave the range of float32
_TENTHS = tuple(tenth / 10 for tenth in range(11))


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
        return Walk(
            links,
            item_shares=degree_power(links.item_degrees, -self.a),
            formula=PER_TARGET,
            user_sizes=degree_power(links.user_degrees, self._user_exponent),
            item_sizes=degree_power(links.item_degrees, self.b),
        )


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


class Hybrid(Diffusion):
    """The blend of `HeatS` (``lam=0``) and `NBI` (``lam=1``), often more accurate and more varied than NBI.

    `Diffusion` with a = lam and b = 1 − lam, from Zhou et al. (2010), PNAS 107, 4511.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0], [1, 1]])
    >>> br.Hybrid(lam=0.5).fit(B).recommend(0)
       user  item  rank     score
    0     0     1     1  0.353553
    """

    grid: ClassVar = {"lam": _TENTHS}

    def __init__(
        self, lam: float = 0.2, *, weight: str | None = None, half_life: float | None = None
    ) -> None:
        self.lam = require_number("lam", lam, 0, 1)
        super().__init__(self.lam, 1 - self.lam, weight=weight, half_life=half_life)


class RP3Beta(Diffusion):
    """A three-step random walk with popularity held down: k_j^−beta Σ_v Σ_i A_ui A_vi A_vj (k_i k_v)^−alpha.

    From Paudel, Christoffel, Newell and Bernstein (2016), ACM TiiS 7(1).

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0], [1, 1]])
    >>> br.RP3Beta(beta=1).fit(B).recommend(0)
       user  item  rank  score
    0     0     1     1   0.25
    """

    grid: ClassVar = {"alpha": (0.4, 0.6, 0.8, 1.0, 1.2), "beta": (0.0, 0.2, 0.4, 0.6, 0.8)}

    def __init__(
        self,
        alpha: float = 1.0,
        beta: float = 0.6,
        *,
        weight: str | None = None,
        half_life: float | None = None,
    ) -> None:
        self.alpha, self.beta = require_number("alpha", alpha, 0, _LARGEST_EXPONENT), _exponent("beta", beta)
        self._user_exponent = self.alpha
        super().__init__(self.alpha, self.beta, weight=weight, half_life=half_life)
