"""Is a statistic higher on the data than on its shuffles? An exact test, and a quick one that stops early."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_LOOKS = (4, 8, 16, 32, 64)  # the numbers of shuffles at which the quick test may stop
_GUESS_COUNTS_FOR = 4  # shuffles


@dataclass(frozen=True, eq=False, repr=False)
class Significance:
    """A statistic of the data beside the same statistic of its shuffles. `significance` makes one.

    Attributes
    ----------
    observed
        Its value on the data.
    null
        An array of its values on the shuffles.
    statistic
        Its name.
    null_model
        What the shuffles kept: "degrees" or "counts".

    Examples
    --------
    >>> import numpy as np
    >>> import bipartite_rec as br
    >>> br.Significance(5.0, np.array([1.0, 2.0, 3.0]), "height")
    <Significance: height 5 against 2 ± 1 in 3 shuffles, z = 3.0, p = 0.25>
    """

    observed: float
    null: np.ndarray
    statistic: str = "statistic"
    null_model: str = "degrees"

    @property
    def z(self) -> float:
        """How many of the shuffles' sample standard deviations `observed` lies above their mean.

        If the shuffles are all alike it is 0 or infinite, and for a single shuffle NaN.
        """
        if len(self.null) < 2:
            return math.nan
        if not np.ptp(self.null):
            return (
                0.0
                if self.observed == self.null[0]
                else math.copysign(math.inf, self.observed - self.null[0])
            )
        return float((self.observed - self.null.mean()) / self.null.std(ddof=1))

    @property
    def p_value(self) -> float:
        """(1 + shuffles at or above `observed`) / (1 + shuffles)."""
        return (1 + int((self.null >= self.observed).sum())) / (1 + len(self.null))

    def __repr__(self) -> str:
        spread = f" ± {self.null.std(ddof=1):.2g}" if len(self.null) > 1 else ""
        shuffles = f"{len(self.null):,} shuffle{'s' * (len(self.null) > 1)}"
        return (
            f"<Significance: {self.statistic} {self.observed:.4g} against {self.null.mean():.4g}{spread} "
            f"in {shuffles}, z = {self.z:.1f}, p = {self.p_value:.2g}>"
        )


@dataclass(frozen=True)
class Verdict:
    """The outcome of the quick test. It has no p-value, since it stops as soon as the answer is plain.

    Attributes
    ----------
    observed, expected
        The statistic on the data, and its mean on the shuffles.
    shuffles
        How many were drawn.
    passed
        Whether the data beats them.
    """

    observed: float
    expected: float
    shuffles: int
    passed: bool


def quick_test(observed: float, draw: Callable[[range], list[float]], spread: float, alpha: float) -> Verdict:
    """Draw shuffles until it is plain whether `observed` is above them.

    The data passes where it lies beyond Student's prediction bound for one more shuffle. Each look spends
    a part of `alpha`, the most that noise may pass. `spread` is a generous guess at the shuffles' standard
    deviation: it keeps a few shuffles that happen to agree from passing noise.
    """
    from scipy.special import stdtrit

    def bound(count: int) -> float:
        """The lead that would pass at `count` shuffles, if those to come vary as those so far."""
        freedom = _GUESS_COUNTS_FOR + count - 1
        variance = (_GUESS_COUNTS_FOR * spread**2 + (count - 1) * null.var(ddof=1)) / freedom
        return -stdtrit(freedom, alpha * count / sum(_LOOKS)) * math.sqrt(variance * (1 + 1 / count))

    null = np.empty(0)
    for count in _LOOKS:
        null = np.append(null, draw(range(len(null), count)))
        lead, beaten = observed - null.mean(), null.max() >= observed
        passed = bool(lead > bound(count) and not beaten)
        hopeless = beaten or lead * (1 + 2 / math.sqrt(count)) < bound(_LOOKS[-1])
        if passed or hopeless:
            break
    return Verdict(observed, float(null.mean()), count, passed)
