"""The bipartite configuration model (BiCM): the most random links that keep every degree on average.

The row r and the column c are linked with the probability x_r y_c / (1 + x_r y_c), where x and y are fitted
so that each node's expected degree is its real one. Nodes of one side and one degree have the same parameter,
so we fit one for each degree class. Newton's method maximizes the likelihood over log x and log y.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.errors import Argument, DataError

# The fit is done once no expected degree is off by this share of the real one.
_TOLERANCE = 1e-12
_MAX_ITERATIONS = 1000
# A step changes no logarithm by more than the first of these, and is not halved once it is under the second.
_MAX_STEP = 4.0
_MIN_STEP_TO_HALVE = 1e-3
# A step is halved while the likelihood falls, at its end, by over this share of the slope at its start.
_MAX_REVERSE_SLOPE = 0.5
# The damping is this factor times the relative error, or times the floor if the error is smaller.
_DAMPING_FACTOR = 1e-3
_DAMPING_ERROR_FLOOR = 1e-9
# A little above this, the exponential overflows a float64.
_MAX_EXPONENT = 700


class DegreeClasses(NamedTuple):
    """The distinct degrees above 0 of one side, in rising order, and how many nodes have each."""

    degrees: np.ndarray
    sizes: np.ndarray


def link_probabilities(rows: DegreeClasses, columns: DegreeClasses) -> np.ndarray:
    """Return the probability of a link between a row of each degree class and a column of each."""
    n_row_classes = len(rows.degrees)
    degrees = np.concatenate([rows.degrees, columns.degrees])
    sizes = np.concatenate([rows.sizes, columns.sizes])
    is_forced, is_forbidden = _forced_and_forbidden(rows, columns)

    def evaluate(log_parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the probabilities, and each class's residual: its real degree less its expected one."""
        log_odds = np.add.outer(log_parameters[:n_row_classes], log_parameters[n_row_classes:])
        probabilities = 1 / (1 + np.exp(np.minimum(-log_odds, _MAX_EXPONENT)))
        probabilities[is_forced] = 1
        probabilities[is_forbidden] = 0
        expected_degrees = np.concatenate([probabilities @ columns.sizes, rows.sizes @ probabilities])
        return probabilities, degrees - expected_degrees

    # We start from x y = k_r k_c / links, which is nearly right for a sparse graph.
    n_links = rows.degrees @ rows.sizes
    log_parameters = np.log(degrees) - np.log(n_links) / 2
    probabilities, residuals = evaluate(log_parameters)
    for _ in range(_MAX_ITERATIONS):
        error = np.abs(residuals / degrees).max()
        if error < _TOLERANCE:
            return probabilities
        gradient = residuals * sizes
        variances = probabilities * (1 - probabilities) * np.outer(rows.sizes, columns.sizes)
        # Since x can grow as y shrinks, the Hessian alone is singular. The damping fades with the error.
        damping = _DAMPING_FACTOR * max(error, _DAMPING_ERROR_FLOOR) * sizes * degrees
        step = _newton_step(variances, damping, gradient)
        step *= min(1, _MAX_STEP / np.abs(step).max())

        probabilities, residuals = evaluate(log_parameters + step)
        while _overshoots(step, start_gradient=gradient, end_gradient=residuals * sizes):
            step /= 2
            probabilities, residuals = evaluate(log_parameters + step)
        log_parameters += step
    raise DataError(
        "The link probabilities for 'sdsm' did not converge. Use ", Argument("model", "hypergeometric"), "."
    )


def _newton_step(variances: np.ndarray, damping: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Solve H step = gradient, where H is the damped Hessian of the negative log-likelihood.

    `variances` is V, the variance of the number of links between each class of rows and each of columns.
    H is [[R, V], [Vᵀ, C]], where the diagonal R and C hold the row and column sums of V, plus the `damping`.
    We eliminate the rows' unknowns, and solve for those of the columns with the Schur complement C − VᵀR⁻¹V.
    """
    n_row_classes = len(variances)
    row_gradient = gradient[:n_row_classes]
    column_gradient = gradient[n_row_classes:]
    row_diagonal = variances.sum(axis=1) + damping[:n_row_classes]
    column_diagonal = variances.sum(axis=0) + damping[n_row_classes:]

    scaled_variances = variances / row_diagonal[:, None]
    schur_complement = np.diag(column_diagonal) - scaled_variances.T @ variances
    column_step = np.linalg.solve(schur_complement, column_gradient - row_gradient @ scaled_variances)
    row_step = row_gradient / row_diagonal - scaled_variances @ column_step
    return np.concatenate([row_step, column_step])


def _overshoots(step: np.ndarray, start_gradient: np.ndarray, end_gradient: np.ndarray) -> bool:
    """Tell whether the likelihood falls steeply at the end of a step that is long enough to be halved."""
    falls_steeply = end_gradient @ step < -_MAX_REVERSE_SLOPE * abs(start_gradient @ step)
    return falls_steeply and np.abs(step).max() > _MIN_STEP_TO_HALVE


def _forced_and_forbidden(rows: DegreeClasses, columns: DegreeClasses) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the links that the degrees force and forbid, for which x or y would be infinite.

    By the theorem of Gale and Ryser, the n longest rows can hold at most min(degree, n) links of each
    column. If they need all of these, we call n a tight cut. Those rows then have every column of degree n
    and up, and no other row has a column of degree n or less.
    """
    # A cut comes before each class of rows, from the longest down, and after the last.
    rows_before_cut = np.cumsum(np.append(0, rows.sizes[::-1]))
    links_needed = np.cumsum(np.append(0, (rows.sizes * rows.degrees)[::-1]))
    links_available = np.minimum.outer(rows_before_cut, columns.degrees) @ columns.sizes
    tight_cuts = rows_before_cut[links_needed == links_available]

    # For each class of rows, in their rising order, we look up the nearest tight cut on either side.
    rows_at_least_as_long = rows_before_cut[:0:-1]
    next_cut = np.searchsorted(tight_cuts, rows_at_least_as_long)
    is_forced = columns.degrees >= tight_cuts[next_cut, None]
    is_forbidden = columns.degrees <= tight_cuts[next_cut - 1, None]
    return is_forced, is_forbidden
