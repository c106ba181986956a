"""Two Monte Carlo tests of whether a statistic differs between the data and its shuffles.

`Significance` is the exact test: it holds the statistic of a fixed number of shuffles, and gives a p-value.
`quick_test` is a sequential test, for a statistic that is costly. It draws shuffles in batches, and stops as
soon as the answer is plain.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bipartite_rec import notebook_html
from bipartite_rec.plurals import counted

ALTERNATIVES = ("greater", "less", "two-sided")
# A display says in words that the data is higher or lower than chance, if its p-value is at most this.
_MAX_P_FOR_WORDS = 0.05
# The numbers of shuffles at which the quick test may stop.
_CHECKPOINTS = (4, 8, 16, 32, 64)
# In the estimate of the shuffles' variance, the caller's guess counts for this many shuffles.
_PRIOR_SHUFFLES = 4


@dataclass(frozen=True, eq=False, repr=False)
class Significance:
    """The result of a test against shuffled graphs. `significance` makes it.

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
    alternative
        What `p_value` tests: that the data is "greater" than its shuffles, "less", or either ("two-sided").

    See Also
    --------
    significance : Test a statistic against shuffled graphs.
    plot.significance : Draw the result of a test against chance.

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
    alternative: str = "greater"

    @property
    def z(self) -> float:
        """How many of the shuffles' sample standard deviations `observed` lies above their mean.

        If the shuffles are all alike it is 0 or infinite, and for a single shuffle NaN.
        """
        if len(self.null) < 2:
            return math.nan
        if np.ptp(self.null):
            return float((self.observed - self.null.mean()) / self.null.std(ddof=1))
        if self.observed == self.null[0]:
            return 0.0
        return math.copysign(math.inf, self.observed - self.null[0])

    @property
    def p_value(self) -> float:
        """(1 + shuffles as extreme as `observed`) / (1 + shuffles); twice that if the test is two-sided."""
        p_value = (1 + self.extreme_shuffles) / (1 + len(self.null))
        return min(2 * p_value, 1.0) if self.alternative == "two-sided" else p_value

    @property
    def extreme_shuffles(self) -> int:
        """How many shuffles are at or beyond `observed`. A two-sided test counts on the nearer side."""
        n_at_or_above = int((self.null >= self.observed).sum())
        n_at_or_below = int((self.null <= self.observed).sum())
        if self.alternative == "two-sided":
            return min(n_at_or_above, n_at_or_below)
        return n_at_or_above if self.alternative == "greater" else n_at_or_below

    @property
    def is_lower_than_chance(self) -> bool:
        """Whether the data is significantly below its shuffles, at 5%, whatever the `alternative`."""
        return replace(self, alternative="less").p_value <= _MAX_P_FOR_WORDS

    @property
    def verdict(self) -> str:
        """The outcome in a sentence, at the significance level of 5%."""
        subject = f"The data's {self.statistic}"
        if self.p_value <= _MAX_P_FOR_WORDS:
            direction = "lower" if self.is_lower_than_chance else "higher"
            return f"{subject} is {direction} than chance would give."
        if not self.extreme_shuffles:
            return f"{subject} is beyond every shuffle's, but too few were drawn to be sure. Raise samples."
        if self.alternative == "two-sided":
            return f"{subject} does not differ significantly from chance."
        if self.alternative == "less":
            return f"{subject} is not significantly lower than chance."
        if self.is_lower_than_chance:
            return f"{subject} is not higher than chance but lower, which alternative='less' tests."
        return f"{subject} is not significantly higher than chance."

    def _null_in_words(self) -> str:
        expected = f"{self.null.mean():.4g}"
        if len(self.null) > 1:
            expected += f" ± {self.null.std(ddof=1):.2g}"
        return f"{expected} in {counted(len(self.null), 'shuffles')}"

    def _repr_html_(self) -> str:
        facts = {
            "In the data": f"{self.observed:.4g}",
            "By chance": self._null_in_words(),
            "z": f"{self.z:z.1f} (the data's distance from the shuffles' mean, in standard deviations)",
            "p": f"{self.p_value:.2g} (shuffles as extreme as the data: {self.extreme_shuffles:,})",
        }
        return notebook_html.heading("Significance", self.verdict) + notebook_html.facts_table(facts)

    def __repr__(self) -> str:
        text = (
            f"{self.statistic} {self.observed:.4g} against {self._null_in_words()}, "
            f"z = {self.z:.1f}, p = {self.p_value:.2g}"
        )
        if self.alternative != "greater":
            text += f" ({self.alternative})"
        if self.is_lower_than_chance:
            text += "; it is lower than chance"
            if self.alternative == "greater":
                text += ", which alternative='less' tests"
        return f"<Significance: {text}>"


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
    ranked
        Whether the statistic is that of the ranked weights, as it is for communities with a ``weight``.
    """

    observed: float
    expected: float
    shuffles: int
    passed: bool
    ranked: bool = False


def quick_test(
    observed: float, draw: Callable[[range], list[float]], prior_std: float, alpha: float
) -> Verdict:
    """Draw shuffles until it is plain whether `observed` is above them.

    The data passes if it is above every shuffle so far, and beyond Student's prediction bound for one more.

    Parameters
    ----------
    observed
        The statistic on the data.
    draw
        A function that returns the statistic of the shuffles with the given numbers.
    prior_std
        A generous guess at the shuffles' standard deviation. It keeps a few shuffles that happen to agree
        from letting noise pass.
    alpha
        How often noise may pass at most. Each checkpoint spends a part of it.
    """
    null = np.empty(0)
    for n_shuffles in _CHECKPOINTS:
        null = np.append(null, draw(range(len(null), n_shuffles)))
        if null.max() >= observed:
            passed = False
            break
        lead = observed - null.mean()
        passed = bool(lead > _required_lead(null, n_shuffles, prior_std, alpha))
        # The test gives up if even a somewhat larger lead would fail at the last checkpoint.
        optimistic_lead = lead * (1 + 2 / math.sqrt(n_shuffles))
        if passed or optimistic_lead < _required_lead(null, _CHECKPOINTS[-1], prior_std, alpha):
            break
    return Verdict(observed, float(null.mean()), n_shuffles, passed)


def _required_lead(null: np.ndarray, n_shuffles: int, prior_std: float, alpha: float) -> float:
    """Return the lead over the mean that would pass at `n_shuffles`, if those vary as the ones in `null`."""
    from scipy.special import stdtrit

    degrees_of_freedom = _PRIOR_SHUFFLES + n_shuffles - 1
    sum_of_squares = _PRIOR_SHUFFLES * prior_std**2 + (n_shuffles - 1) * null.var(ddof=1)
    variance = sum_of_squares / degrees_of_freedom
    checkpoint_alpha = alpha * n_shuffles / sum(_CHECKPOINTS)
    t_quantile = -stdtrit(degrees_of_freedom, checkpoint_alpha)
    return t_quantile * math.sqrt(variance * (1 + 1 / n_shuffles))
