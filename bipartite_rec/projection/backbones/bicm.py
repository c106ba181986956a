"""The bipartite configuration model (BiCM): the most random links that keep every degree on average."""

import numpy as np

from bipartite_rec.errors import Argument, DataError

_PRECISION = 1e-12  # of each expected degree
_MOST_ITERATIONS = 1000
_LONGEST_STEP = 4.0


def link_chances(
    row_degrees: np.ndarray, row_sizes: np.ndarray, column_degrees: np.ndarray, column_sizes: np.ndarray
) -> np.ndarray:
    """The probability x y / (1 + x y) of a link between a row and a column of each distinct degree above 0.

    The degrees rise, and the sizes say how many nodes have each. Newton's method finds log x and log y.
    """
    scale = np.log(row_degrees @ row_sizes) / 2
    logs = np.log(np.concatenate([row_degrees, column_degrees])) - scale
    degrees, sizes = np.concatenate([row_degrees, column_degrees]), np.concatenate([row_sizes, column_sizes])
    rows = len(row_degrees)
    forced, forbidden = _settled(row_degrees, row_sizes, column_degrees, column_sizes)

    def state(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = 1 / (1 + np.exp(np.minimum(-np.add.outer(logs[:rows], logs[rows:]), 700)))
        chances[forced], chances[forbidden] = 1, 0
        return chances, degrees - np.concatenate([chances @ column_sizes, row_sizes @ chances])

    chances, lacking = state(logs)
    for _ in range(_MOST_ITERATIONS):
        if (error := np.abs(lacking / degrees).max()) < _PRECISION:
            return chances
        spread = chances * (1 - chances) * np.outer(row_sizes, column_sizes)
        # Damping that fades with the error: x can grow as y shrinks, so the system alone is singular.
        damping = 1e-3 * max(error, 1e-9) * sizes * degrees
        by_row, by_column = spread.sum(axis=1) + damping[:rows], spread.sum(axis=0) + damping[rows:]
        gradient, shares = lacking * sizes, spread / by_row[:, None]
        across = np.linalg.solve(
            np.diag(by_column) - shares.T @ spread, gradient[rows:] - gradient[:rows] @ shares
        )
        step = np.concatenate([gradient[:rows] / by_row - shares @ across, across])
        step *= min(1, _LONGEST_STEP / np.abs(step).max())
        # Halve the step until the likelihood at its end is not falling steeply.
        chances, lacking = state(logs + step)
        while (lacking * sizes) @ step < -0.5 * abs(gradient @ step) and np.abs(step).max() > 1e-3:
            step /= 2
            chances, lacking = state(logs + step)
        logs += step
    raise DataError(
        "The link probabilities for 'sdsm' did not converge. Use ", Argument("model", "hypergeometric"), "."
    )


def _settled(
    row_degrees: np.ndarray, row_sizes: np.ndarray, column_degrees: np.ndarray, column_sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the links that the degrees force and forbid, for which x or y would have to be infinite.

    By Gale and Ryser, the n longest rows can hold min(degree, n) links of each column at most. If they
    need all of these, they have every column of degree n and up, and no other row has one of n or less.
    """
    longest = np.cumsum(np.append(0, row_sizes[::-1]))
    needed = np.cumsum(np.append(0, (row_sizes * row_degrees)[::-1]))
    cuts = longest[needed == np.minimum.outer(longest, column_degrees) @ column_sizes]
    after = np.searchsorted(cuts, longest[:0:-1])
    return column_degrees >= cuts[after, None], column_degrees <= cuts[after - 1, None]
